//! Choosing an engine, with LLVM and without.

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES};

fn built(source: &str) -> Folder {
    let folder = Folder::new(Compiler::Clang);
    folder.sh(&format!("softwarp cc {source} -o app")).exits(0);
    folder
}

/// The path that doctor gives.
fn llvm(folder: &Folder) -> String {
    let report = folder.sh("softwarp doctor").stdout;
    let line = report.lines().find(|line| line.starts_with("LLVM")).unwrap();
    let path = line.split([' ', ',', '(', ')']).find(|word| word.starts_with('/') && word.contains("libLLVM"));
    path.unwrap_or_else(|| panic!("doctor names no LLVM; install one (Debian: libllvm19): {line}")).to_owned()
}

#[test]
fn without_llvm_jit_is_an_error_and_auto_says_so_once() {
    let folder = built("long.cu");
    folder.sh("SOFTWARP_LLVM=none softwarp run --engine jit ./app").exits(125).says("--engine jit needs LLVM");
    folder.sh("SOFTWARP_LLVM=none softwarp doctor").exits(0).shows("SOFTWARP_LLVM is `none`");
    let outcome = folder.sh("SOFTWARP_LLVM=none softwarp run ./app");
    assert_eq!(outcome.prints("right\n").stderr.matches("with LLVM").count(), 1, "{outcome:?}");
    folder.sh("softwarp run ./app").prints("right\n").is_quiet();
}

#[test]
fn compiled_kernels_are_cached_until_the_cache_is_cleared() {
    let folder = built("squares.cu");
    let run = || folder.sh("SOFTWARP_JIT_LOG=1 softwarp run --engine jit ./app");
    run().prints(SQUARES).says("compiled kernel `square");
    run().prints(SQUARES).says("loaded kernel `square");
    folder.sh("softwarp cache").shows("kernels        1");
    folder.sh("softwarp cache clear").exits(0);
    run().prints(SQUARES).says("compiled kernel `square");
}

#[test]
fn a_read_only_home_is_no_error() {
    let start = "unset SOFTWARP_CACHE XDG_CACHE_HOME; export TMPDIR=$PWD HOME=/proc;";
    built("squares.cu").sh(&format!("{start} softwarp run --engine jit ./app")).prints(SQUARES).is_quiet();
}

#[test]
fn a_kernel_that_needs_the_interpreter_is_named() {
    let outcome = built("lock.cu").sh("softwarp run --engine jit ./app");
    outcome.prints("64\n").says("kernel `count_under_lock").says("needs the interpreter: ").says("wait");
}

#[test]
fn another_llvm_in_the_process_does_no_harm() {
    let folder = Folder::new(Compiler::Clang);
    let load = format!("int main() {{ if (!dlopen({:?}, RTLD_NOW | RTLD_GLOBAL)) return 1;", llvm(&folder));
    folder
        .write("host.cu", format!("#include <dlfcn.h>\n{}", folder.read("squares.cu").replace("int main() {", &load)));
    folder.sh("SOFTWARP_JIT_LOG=1 softwarp run --engine jit host.cu").prints(SQUARES).says("compiled kernel");
}
