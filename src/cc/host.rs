//! What a build asks of nvcc's host compiler, for when clang is that too.

use std::path::Path;
use std::process::{Command, Stdio};

use super::arguments::split_words;
use crate::failure::{Context, Result, usage};

/// The flags that the compiler of `-ccbin` would add by itself. Only MPI's wrappers add any.
pub fn implied_flags(compiler: &str) -> Result<Vec<String>> {
    let path = Path::new(compiler);
    if path.is_dir() || !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"mpi")) {
        return Ok(Vec::new());
    }
    // Open MPI and MPICH both answer this with the command that they would run.
    let mut wrapper = Command::new(compiler);
    let output = wrapper.arg("-show").stderr(Stdio::inherit()).output().cannot(format!("start {compiler}"))?;
    if !output.status.success() {
        return Err(usage(format!("{compiler} does not answer -show as MPI's compilers do")));
    }
    let words = split_words(&String::from_utf8_lossy(&output.stdout), compiler)?;
    Ok(words.into_iter().skip_while(|word| !word.starts_with('-')).collect())
}

/// The two compilers warn of different things, and a build that passes with nvcc and GCC should pass with clang.
pub fn makes_warnings_fatal(flag: &str) -> bool {
    flag.starts_with("-Werror") || flag == "-pedantic-errors"
}

/// How GCC's flags start that tune its optimiser or its messages. clang refuses them, and no program needs them.
const TUNING: &str = "-fconcepts-diagnostics -fgraphite -fipa- -floop- -fno-aggressive-loop -fno-gnu-unique -fno-ipa- \
    -fno-lifetime-dse -fno-tree- -fno-var-tracking -fopt-info -ftrack-macro-expansion -ftree-loop- \
    -ftree-parallelize-loops -ftree-vectorizer -fvar-tracking -fvect-cost-model";

/// How the flags start that instrument code or choose how the CPU's is made.
const FOR_THE_CPU: &str = "--coverage -fcf-protection -finstrument-functions -fprofile- -fsanitize -ftest-coverage \
    -ftrapv -mcmodel= -mfpmath= -pg";

pub fn only_tunes_gcc(flag: &str) -> bool {
    TUNING.split(' ').any(|start| flag.starts_with(start))
}

/// Any other flag goes to the device pass too, since it may change what the source means.
pub fn is_for_the_cpu(flag: &str) -> bool {
    FOR_THE_CPU.split(' ').any(|start| flag.starts_with(start))
}
