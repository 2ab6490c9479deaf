//! Each of doctor's verdicts, and the same advice from `run`.

use std::fs;

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES, with_both_compilers};

with_both_compilers!(what_we_lack_is_named_and_stops_only_who_reaches_it, a_projects_own_library_is_examined);

#[test]
fn the_machine_is_described() {
    let outcome = Folder::new(Compiler::Nvcc13).sh("softwarp doctor");
    outcome.exits(0).shows("nvcc      13.").shows("\nclang ").shows("compiler  nvcc").shows("plain").shows("\nLLVM ");
}

#[test]
fn a_static_runtime_gets_advice() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.plain_nvcc("-Xlinker -s squares.cu -o app");
    folder.sh("softwarp doctor ./app").exits(1).shows("cannot run").shows("static runtime").shows("-cudart shared");
    folder.sh("softwarp run ./app").exits(125).says("static runtime").says("-cudart shared");
    // As a child it cannot be examined first. It ignores its errors, and must not pass all the same.
    folder.sh("softwarp run sh -c ./app").exits(125).says("-cudart shared");
}

#[test]
fn machine_code_alone_gets_advice() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.plain_nvcc("-cudart shared -gencode arch=compute_90,code=sm_90 -c squares.cu");
    folder.plain_nvcc("-cudart shared squares.o -o app");
    folder.sh("softwarp doctor ./app").exits(1).shows("no PTX, only machine code for sm_90").shows("code=compute_90");
    folder.sh("softwarp run ./app").exits(125).says("no PTX").says("code=compute_90");
    folder.sh("softwarp run sh -c ./app").exits(125).says("no PTX");

    folder.plain_nvcc("-cudart shared squares.o callee.cu -o mixed");
    folder.sh("softwarp doctor ./mixed").exits(1).shows("no PTX");
}

#[test]
fn ptx_for_a_newer_card_gets_advice() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.plain_nvcc("-cudart shared -arch=sm_100 squares.cu -o app");
    folder.sh("softwarp doctor ./app").exits(1).shows("compute capability 9.0").shows("compute_100");
}

fn what_we_lack_is_named_and_stops_only_who_reaches_it(folder: Folder) {
    folder.sh("softwarp cc lacking.cu -o app").exits(0);
    let verdict = folder.sh("softwarp doctor app");
    verdict.exits(1).shows("only if it never reaches").shows("cudaGraphicsUnregisterResource");
    verdict.shows("txq").shows("sample(unsigned long long, unsigned int*)").shows("lacking.cu:7");
    folder.sh("softwarp run ./app").prints("fine\n").is_quiet();
    folder.sh("softwarp run ./app call").exits(7).says("cudaGraphicsUnregisterResource");
}

fn a_projects_own_library_is_examined(folder: Folder) {
    folder.write("main.c", "void entry(void); int main(void) { entry(); }");
    folder.write("library.cu", folder.read("squares.cu").replace("int main", r#"extern "C" void entry"#));
    folder.sh("softwarp cc -shared -Xcompiler -fPIC library.cu -o libown.so").exits(0);
    folder.sh("cc main.c -L. -lown -Wl,-rpath,'$ORIGIN' -o app && softwarp doctor app").exits(0).shows("1 kernel,");
    folder.sh("softwarp run ./app").prints(SQUARES);
}

#[test]
fn other_libraries_of_nvidias_are_named() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("stub.c", "void cudaNovelty(void) {}");
    folder.write("main.c", "void cudaNovelty(void); int main(void) { cudaNovelty(); }");
    let linked_to = |soname: &str| {
        folder.sh(&format!("cc -shared -Wl,-soname,{soname} stub.c -o stub.so && cc main.c stub.so -o app")).exits(0);
        folder.sh("softwarp doctor app")
    };
    linked_to("libcudart.so.13").exits(1).shows("cannot run").shows("does not export:\n    cudaNovelty");
    linked_to("libcudart.so.11.0").exits(1).shows("cannot run").shows("CUDA 12 and 13");
    linked_to("libcudnn.so.9").exits(1).shows("libcudnn.so.9, which softwarp lacks");
    folder.sh("softwarp run ./app").says("libcudnn.so.9, which softwarp lacks");
}

#[test]
fn damaged_and_foreign_files_are_told_apart() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.sh("softwarp cc squares.cu -o app").exits(0);
    let mut bytes = fs::read(folder.path("app")).unwrap();
    folder.write("short", &bytes[..bytes.len() / 2]);
    let container = bytes.windows(6).rposition(|window| window == b"\x50\xed\x55\xba\x01\x00").unwrap();
    bytes[container + 10] = 0x7f;
    folder.write("app", bytes);
    folder.sh("softwarp doctor app").exits(1).shows("damaged fat binary, at byte");
    folder.sh("softwarp run ./app").exits(125).says("damaged fat binary, at byte");
    folder.sh("softwarp doctor short").exits(2).says("is damaged");
    folder.sh("softwarp doctor sh").exits(0).shows("no CUDA code");
    folder.sh("softwarp doctor squares.cu").exits(2).says("is a source file");
    folder.sh("softwarp doctor absent").exits(2).says("there is no file absent");
}
