//! Which programming models a source uses, by its text and that of the files it includes from its own folder.
//!
//! Nothing is preprocessed, so a directive counts even under a false `#if`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use softwarp_protocol::text;

/// The module in `include/fortran`.
pub const CUDA_MODULE: &str = "cuda_runtime";

#[derive(Debug, Default)]
pub struct Survey {
    pub models: BTreeSet<Model>,
    /// The files that were read.
    pub files: BTreeSet<PathBuf>,
    /// The included names that lead to none of the project's files.
    pub foreign: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Model {
    OpenAcc,
    /// Any of OpenMP, be it only for the host's threads.
    OpenMp,
    OpenMpTarget,
    OpenCl,
    Hip,
    /// NVIDIA's dialect.
    CudaFortran,
    UsesCudaModule,
    /// The program has a module of its own with the name of ours.
    DefinesCudaModule,
}

impl Survey {
    /// Adds a source. Included files are looked for beside the file that names them, and then in `folders`.
    pub fn read(&mut self, source: &Path, folders: &[&str]) {
        let mut pending = vec![source.to_owned()];
        while let Some(path) = pending.pop() {
            let is_new = path.canonicalize().is_ok_and(|real| self.files.insert(real));
            let Some(text) = is_new.then(|| text::read_source(&path)).flatten() else { continue };
            for line in text.replace("\\\n", "").lines() {
                self.models.extend(if is_fortran(source) { fortran_model(line) } else { c_model(line) });
                if let Some(name) = included(line) {
                    let folders = path.parent().into_iter().chain(folders.iter().map(Path::new));
                    let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
                    self.foreign.extend(found.is_none().then(|| name.to_owned()));
                    pending.extend(found);
                }
            }
        }
        if source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cuf")) {
            self.models.insert(Model::CudaFortran);
        }
    }

    pub fn has(&self, model: Model) -> bool {
        self.models.contains(&model)
    }
}

pub fn is_fortran(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["f", "for", "f90", "f95", "f03", "f08", "cuf"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn words(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect()
}

fn c_model(line: &str) -> Option<Model> {
    if let Some((_, operand)) = line.split_once("_Pragma") {
        return directive(&words(operand));
    }
    match words(line.trim_start().strip_prefix('#')?)[..] {
        ["pragma", ref rest @ ..] => directive(rest),
        ["include", "openacc", "h", ..] => Some(Model::OpenAcc),
        ["include", "omp", "h", ..] => Some(Model::OpenMp),
        ["include", "CL", ..] => Some(Model::OpenCl),
        ["include", "hip", ..] => Some(Model::Hip),
        _ => None,
    }
}

fn fortran_model(line: &str) -> Option<Model> {
    let line = line.to_ascii_lowercase();
    // Fixed form has two more ways to start a comment, in the first column only.
    let sentinel = line.trim_start().strip_prefix("!$").or(line.strip_prefix("c$")).or(line.strip_prefix("*$"));
    match (sentinel, &words(sentinel.unwrap_or(line.split('!').next()?))[..]) {
        (_, ["use", "openacc", ..] | ["include", "openacc_lib", ..]) => Some(Model::OpenAcc),
        (_, ["use", "omp_lib", ..] | ["include", "omp_lib", ..]) => Some(Model::OpenMp),
        (_, ["use", "cudafor", ..] | ["attributes", "global", "subroutine", ..]) => Some(Model::CudaFortran),
        (Some(_), ["cuf", "kernel", ..]) => Some(Model::CudaFortran),
        (Some(_), words) => directive(words),
        (None, ["use", CUDA_MODULE, ..] | ["use", "non_intrinsic", CUDA_MODULE, ..]) => Some(Model::UsesCudaModule),
        (None, ["module", CUDA_MODULE]) => Some(Model::DefinesCudaModule),
        _ => None,
    }
}

fn directive(words: &[&str]) -> Option<Model> {
    match words {
        ["acc", ..] => Some(Model::OpenAcc),
        ["omp", rest @ ..] if rest.contains(&"target") => Some(Model::OpenMpTarget),
        ["omp", ..] => Some(Model::OpenMp),
        _ => None,
    }
}

/// The name in an `#include`, or in Fortran's `include`.
fn included(line: &str) -> Option<&str> {
    let (keyword, rest) = line.trim_start().trim_start_matches('#').trim_start().split_at_checked("include".len())?;
    let name = rest.trim_start().strip_prefix(['"', '\'', '<']).filter(|_| keyword.eq_ignore_ascii_case("include"))?;
    name.split(['"', '\'', '>']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_told_from_comments() {
        assert_eq!(c_model("  #  pragma acc parallel loop"), Some(Model::OpenAcc));
        assert_eq!(c_model("#define LOOP _Pragma(\"omp target teams\")"), Some(Model::OpenMpTarget));
        assert_eq!(c_model("#pragma omp parallel for"), Some(Model::OpenMp));
        assert_eq!(c_model("// #pragma acc kernels"), None);
        assert_eq!(fortran_model("C$ACC KERNELS"), Some(Model::OpenAcc));
        assert_eq!(fortran_model("  !$ use omp_lib"), Some(Model::OpenMp));
        assert_eq!(fortran_model("  ! use cudafor"), None);
        assert_eq!(included("      INCLUDE 'sizes.inc'"), Some("sizes.inc"));
    }
}
