//! What `-v` and `-dryrun` say of the toolkit.
//!
//! CMake learns from these lines where the headers and libraries are. nvcc's own would lead it to NVIDIA's
//! runtime, and past the headers that only we supply.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitStatus, Stdio};

use super::Driver;
use super::architecture::Architecture;
use super::arguments::Arguments;
use crate::compiler::{Kind, find_cccl};
use crate::failure::{Result, tell_plainly};
use crate::toolkit::{self, Runtime};

/// The lines of nvcc's that [`describe`] replaces.
const REPLACED: [&str; 4] = ["#$ TOP=", "#$ INCLUDES=", "#$ SYSTEM_INCLUDES=", "#$ LIBRARIES="];

pub fn is_wanted(arguments: &Arguments) -> bool {
    arguments.has("verbose") || arguments.has("dryrun")
}

/// `library_flag` names our libraries just as the link command will, for that is how CMake picks the command out.
pub fn describe(driver: &Driver, architecture: Architecture, library_flag: &str) -> Result<()> {
    let folder = toolkit::make(driver.cache, &Runtime::unpack(driver.cache)?, Some(driver.compiler))?;
    let top = folder.display();
    tell_plainly(&format!("#$ TOP={top}\n#$ INCLUDES=\"-I{top}/include\"\n#$ LIBRARIES={library_flag}"));
    let cccl = match driver.compiler.kind {
        Kind::Nvcc => Some(folder.join("include/cccl")).filter(|cccl| cccl.is_dir()),
        Kind::Clang => {
            // CMake goes no further without these two, though it opens no such folder.
            tell_plainly(&format!(
                "#$ NVVMIR_LIBRARY_DIR={top}/nvvm/libdevice\n#$ ARCHITECTURE=-arch compute_{architecture}"
            ));
            find_cccl()
        }
    };
    if let Some(cccl) = cccl {
        tell_plainly(&format!("#$ SYSTEM_INCLUDES=\"-isystem\" \"{}\"", cccl.display()));
    }
    Ok(())
}

/// Runs nvcc, and passes on all that it says but its own description of the toolkit.
pub fn run_undescribed(nvcc: &mut Command) -> io::Result<ExitStatus> {
    let mut child = nvcc.stderr(Stdio::piped()).spawn()?;
    let said = BufReader::new(child.stderr.take().expect("it was piped"));
    for line in said.split(b'\n').map_while(io::Result::ok) {
        if !REPLACED.iter().any(|start| line.starts_with(start.as_bytes())) {
            // A reader that has gone away is no reason to stop the build.
            let _ = io::stderr().write_all(&[&line[..], b"\n"].concat());
        }
    }
    child.wait()
}
