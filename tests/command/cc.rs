//! nvcc's flags mean the same in front of either compiler.

use crate::common::Compiler;
use crate::folder::{Folder, LINKED, SQUARES, with_both_compilers};

with_both_compilers!(
    architectures_are_rewritten,
    arithmetic_flags_take_effect,
    separate_compilation_in_steps,
    an_archive_of_device_functions_is_linked,
    languages_mix,
    text_outputs,
    an_old_standard_is_raised_for_thrust,
    dependency_rules,
    mistakes_fail_by_name,
    make_builds_for_softwarp,
);

fn architectures_are_rewritten(folder: Folder) {
    let codes = "-gencode arch=compute_60,code=sm_60 -gencode arch=compute_86,code=sm_86";
    // The program runs by itself, too.
    folder.sh(&format!("softwarp cc {codes} modes.cu && ./a.out")).prints("arch 860, subnormals kept, fused\n");
    folder.sh("NVCC_APPEND_FLAGS=-arch=sm_35 softwarp cc modes.cu -run").shows("arch 750");
}

fn arithmetic_flags_take_effect(folder: Folder) {
    let run = |flags| folder.sh(&format!("softwarp run --flags '{flags}' modes.cu"));
    run("-arch=native --use_fast_math").prints("arch 900, subnormals flushed, fused\n");
    run("-fmad=false --default-stream per-thread").prints("arch 900, subnormals kept, unfused\n");
}

fn separate_compilation_in_steps(folder: Folder) {
    folder.sh("softwarp cc -dc caller.cu callee.cu && softwarp cc caller.o callee.o -o app && ./app").prints(LINKED);
    folder.sh("softwarp cc -dlink caller.o callee.o -o link.o").exits(0);
    let link = r#"eval "$(softwarp env)"; g++ caller.o callee.o link.o -L"$CUDA_HOME/lib64" -lcudadevrt -lcudart"#;
    folder.sh(&format!("{link} && ./a.out")).prints(LINKED);
}

fn an_archive_of_device_functions_is_linked(folder: Folder) {
    folder.write("half.cu", "__device__ int half_of(int x) { return x / 2; }");
    let main = r#"#include <cstdio>
        __device__ int half_of(int);
        __global__ void print() { printf("%d\n", half_of(42)); }
        int main() { print<<<1, 1>>>(); return cudaDeviceSynchronize(); }"#;
    folder.write("main.cu", main);
    folder.sh("softwarp cc -rdc=true -lib half.cu -o libhalf.a").exits(0);
    folder.sh("softwarp cc -rdc=true -L. -lhalf main.cu && ./a.out").prints("21\n");
}

fn languages_mix(folder: Folder) {
    folder.write("include/config.h", "#define FROM_HEADER 1");
    folder.write("plain.c", "int from_c(void) { int class = FROM_HOST; return class; }");
    folder.write("kernel.cpp", folder.read("squares.cu").replace("int main", "void squares"));
    let main = r#"#include <config.h>
        #include <cstdio>
        #include <cuda_runtime.h>
        extern "C" int from_c();
        void squares();
        int main() {
            int count = 0;
            cudaGetDeviceCount(&count);
            printf("%d %d %d %s\n", count, FROM_HEADER, from_c(), WORDS);
            squares();
        }"#;
    folder.write("main.cpp", main);
    folder.write("flags.txt", "\u{feff}-I include\r\n--compiler-options=-DFROM_HOST=7,-Wall\r\n");
    folder.sh("softwarp cc -x cu -c kernel.cpp -std=c++14").exits(0);
    let build = r#"softwarp cc -O2 -optf flags.txt -DWORDS='"two words"' main.cpp plain.c kernel.o -lm"#;
    folder.sh(&format!("{build} && ./a.out")).prints(&format!("1 1 7 two words\n{SQUARES}"));
}

fn text_outputs(folder: Folder) {
    folder.sh("softwarp cc --version").exits(0).shows("Cuda compilation tools, release 13.");
    folder.sh("softwarp cc --list-gpu-arch").exits(0).shows("compute_90\n");
    folder.sh("softwarp cc -ptx -arch=sm_80 squares.cu && cat squares.ptx").shows(".target sm_80").shows(".entry");
    folder.write("macro.cu", "int value = VALUE;");
    folder.sh("softwarp cc -E -DVALUE=6*7 macro.cu").exits(0).shows("int value = 6*7;");
}

fn an_old_standard_is_raised_for_thrust(folder: Folder) {
    // The preprocessor skips the header, which need not be installed.
    folder.write("uses.h", "#ifdef PARALLEL\n#include <thrust/sort.h>\n#endif\n");
    folder.write("main.cu", "#include \"uses.h\"\nlong standard = __cplusplus;");
    folder.sh("softwarp cc -std=c++11 -E main.cu | tail -9").shows("201703L");
    folder.write("own/thrust/sort.h", "");
    folder.sh("softwarp cc -std=c++11 -Iown -E main.cu | tail -9").shows("201103L");
    folder.write("groups.cu", "#include <cooperative_groups.h>");
    folder.sh("softwarp cc -std=c++11 -ptx groups.cu").exits(0);
}

fn dependency_rules(folder: Folder) {
    folder.write("host.h", "");
    folder.write("device.h", "");
    folder.write("both.cu", "#ifdef __CUDA_ARCH__\n#include \"device.h\"\n#else\n#include \"host.h\"\n#endif\n");
    folder.sh("softwarp cc -M both.cu").exits(0).shows("both.o").shows("host.h").shows("device.h");
    let rule = folder.sh("softwarp cc -c -MMD -MP -MT target -MF rule both.cu && cat rule");
    rule.exits(0).shows("target").shows("host.h:").shows("device.h:");
    assert!(folder.path("both.o").exists() && !rule.stdout.contains("/usr/include"), "{rule:?}");
}

fn mistakes_fail_by_name(folder: Folder) {
    folder.write("wrong.cu", "int main() { return undeclared; }");
    for (line, message) in
        [("--no-such-flag squares.cu", "--no-such-flag"), ("wrong.cu", "undeclared"), ("gone.cu", "gone.cu")]
    {
        assert_ne!(folder.sh(&format!("softwarp cc {line}")).says(message).status, Some(0));
    }
    folder.sh("softwarp cc squares.cu -o").exits(2).says("-o needs a value");
    folder.write("loop.txt", "-optf loop.txt");
    folder.sh("softwarp cc -optf loop.txt").exits(2).says("nested more than 16 deep");
}

/// The Makefile is of the common sort: an old architecture, and the static runtime by name.
fn make_builds_for_softwarp(folder: Folder) {
    let rules = "test: app\n\t@./app\n\
        app: squares.o\n\t@g++ $< -L$(CUDA_HOME)/lib64 -lcudart_static -lculibos -ldl -lrt -pthread -s -o $@\n\
        %.o: %.cu\n\t@nvcc -gencode arch=compute_50,code=sm_50 -I$(CUDA_HOME)/include -c $<\n";
    folder.write("Makefile", rules);
    folder.sh("softwarp run make --no-print-directory test").prints(SQUARES).is_quiet();
    folder.sh("./app").prints(SQUARES);
    folder.sh("softwarp doctor app").exits(0);
}

#[test]
fn nvcc_12_gets_the_runtime_of_its_version() {
    let folder = Folder::new(Compiler::Nvcc12);
    folder.sh("softwarp cc -arch=sm_60 modes.cu && ./a.out").prints("arch 600, subnormals kept, fused\n");
    folder.sh("readelf -d a.out").shows("libcudart.so.12");
    folder.sh("softwarp run --flags '-rdc=true callee.cu' caller.cu").prints(LINKED);
}

#[test]
fn clang_takes_what_was_meant_for_gcc() {
    let folder = Folder::new(Compiler::Clang);
    folder.write_script("mpicxx", "echo g++ -DFROM_WRAPPER=5 -lm");
    let main = r#"#include <cstdio>
        __global__ void print(int n) { int unused; printf("%d\n", n + FROM_WRAPPER); }
        int main() { print<<<1, 1>>>(2); return cudaDeviceSynchronize(); }"#;
    folder.write("main.cu", main);
    let flags = "-Wall,-Werror,-fno-gnu-unique,-finstrument-functions,-ftrapv";
    folder.sh(&format!("softwarp cc -ccbin ./mpicxx -Xcompiler {flags} main.cu && ./a.out")).prints("7\n");
    folder.write_script("mpicxx", "exit 1");
    folder.sh("softwarp cc -ccbin ./mpicxx main.cu").exits(2).says("does not answer -show");
}

#[test]
fn clang_refuses_what_only_nvcc_can_do() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc -optix-ir squares.cu").exits(2).says("-optix-ir needs nvcc");
    folder.write("network.cu", "#include <cudnn.h>");
    folder.sh("softwarp run network.cu").exits(125).says("no <cudnn.h>, so use nvcc");
}
