//! Which compiler is found, and what is said when none is.

use std::os::unix::fs::symlink;

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES};

/// Starts a command line on a machine where nothing is installed.
const BARE: &str =
    "unset CUDACXX CUDA_HOME CUDA_PATH VIRTUAL_ENV CONDA_PREFIX PYTHONPATH; export HOME=$PWD PATH=$PWD/bin;";

#[test]
fn without_a_compiler_run_says_how_to_get_one() {
    let folder = Folder::new(Compiler::Clang);
    let bare = |line: &str| folder.sh(&format!("{BARE} {line}"));
    bare("softwarp run squares.cu").exits(125).says("apt-get install clang-19").says("pip install");
    bare("softwarp run --compiler nvcc squares.cu").exits(125).says("nvcc was not found");
    bare("softwarp run /bin/sh -c 'nvcc squares.cu'").exits(125).says("apt-get install clang-19");
    bare("softwarp doctor").exits(1).shows("compiler  none");
    folder.sh("softwarp cc squares.cu").exits(0);
    bare("softwarp run ./a.out").prints(SQUARES).is_quiet();
}

#[test]
fn compilers_are_tried_in_order() {
    let folder = Folder::new(Compiler::Clang);
    let stand_in = |path: &str| {
        folder.write_script(path, &format!("echo '{path}: release 13.0, clang version 19.1'"));
    };
    let chosen = |variables: &str| folder.sh(&format!("{BARE} {variables} softwarp cc --version"));
    stand_in("bin/clang++-19");
    chosen("").shows("with clang 19.1");
    stand_in("venv/lib/python3.11/site-packages/nvidia/cu13/bin/nvcc");
    chosen("VIRTUAL_ENV=$PWD/venv").shows("site-packages");
    stand_in("bin/nvcc");
    chosen("VIRTUAL_ENV=$PWD/venv").prints("bin/nvcc: release 13.0, clang version 19.1\n");
    stand_in("home/bin/nvcc");
    chosen("CUDA_HOME=$PWD/home").shows("home/bin/nvcc");
    chosen("CUDA_HOME=$PWD/home CUDACXX=clang++-19").shows("with clang 19.1");
    chosen("CUDACXX=absent").exits(2).says("CUDACXX");
    folder.sh(&format!("{BARE} softwarp run --compiler clang nvcc --version")).shows("with clang 19.1");
}

#[test]
fn nvcc_from_a_wheel_links() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.write("packages/nvidia/__init__.py", "");
    symlink(Compiler::Nvcc13.path().ancestors().nth(2).unwrap(), folder.path("packages/nvidia/cu13")).unwrap();
    let run = "unset CUDACXX CUDA_HOME CUDA_PATH; PYTHONPATH=$PWD/packages softwarp run --compiler nvcc squares.cu";
    folder.sh(run).prints(SQUARES);
}

#[test]
fn an_unusable_compiler_is_named() {
    let folder = Folder::new(Compiler::Clang);
    folder.write_script("old/clang++", "echo 'Debian clang version 14.0.6'");
    folder.sh("CUDACXX=old/clang++ softwarp run squares.cu").exits(125).says("is clang 14.0").says("clang-19");
    folder.write_script("loop/nvcc", r#"exec "$SOFTWARP" cc "$@""#);
    folder.sh("CUDACXX=loop/nvcc softwarp run squares.cu").exits(125).says("leads back to softwarp");
}

#[test]
fn a_nested_command_keeps_the_compiler() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh(r#"eval "$(softwarp env)"; eval "$(softwarp env)"; softwarp run nvcc --version"#).shows("with clang");
}
