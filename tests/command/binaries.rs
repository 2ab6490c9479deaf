//! Programs that nvcc built without softwarp, in each form of fat binary.

use crate::common::Compiler;
use crate::folder::{Folder, LINKED, SQUARES};

fn check(compiler: Compiler, arguments: &str, expected: &str) {
    let folder = Folder::new(compiler);
    folder.plain_nvcc(&format!("-cudart shared -o app {arguments}"));
    folder.sh("softwarp run ./app").prints(expected).is_quiet();
    folder.sh("softwarp doctor app").exits(0).shows("app can run");
}

macro_rules! with_both_versions {
    ($($name:ident: $arguments:expr => $expected:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn nvcc13() {
                check(Compiler::Nvcc13, $arguments, $expected);
            }

            #[test]
            fn nvcc12() {
                check(Compiler::Nvcc12, $arguments, $expected);
            }
        }
    )*};
}

with_both_versions! {
    compressed: "squares.cu" => SQUARES;
    uncompressed: "-arch=sm_90 -no-compress squares.cu" => SQUARES;
    several_architectures: "-gencode arch=compute_75,code=[sm_75,compute_75] -gencode arch=compute_86,code=compute_86 \
        -gencode arch=compute_100,code=compute_100 modes.cu" => "arch 860, subnormals kept, fused\n";
    architecture_specific: "-arch=sm_90a modes.cu" => "arch 900, subnormals kept, fused\n";
    several_units: "-arch=sm_90 callee.cu squares.cu" => SQUARES;
    relocatable: "-arch=sm_90 -rdc=true caller.cu callee.cu" => LINKED;
    fast_math: "-arch=sm_80 --use_fast_math -lineinfo modes.cu" => "arch 800, subnormals flushed, fused\n";
    device_debug: "-arch=sm_90 -G --default-stream per-thread squares.cu" => SQUARES;
}

#[test]
fn an_rpath_to_nvidias_runtime_is_overruled() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.plain_nvcc(r#"-cudart shared -Xlinker --disable-new-dtags,-rpath,"$lib" squares.cu -o app"#);
    folder.sh("readelf -d app").shows("(RPATH)");
    folder.sh("softwarp run ./app").prints(SQUARES);
    folder.sh("softwarp run sh -c './app; ./app'").prints(&SQUARES.repeat(2));
}

#[test]
fn nvidias_runtime_opened_by_its_path_is_overruled() {
    let folder = Folder::new(Compiler::Nvcc13);
    let source = r#"#include <dlfcn.h>
        int main(int count, char **words) {
            int (*get)(int *) = dlsym(dlopen(words[1], RTLD_NOW), "cudaGetDeviceCount");
            return get(&count) ? 1 : 40 + count;
        }"#;
    folder.write("open.c", source);
    folder.sh(r#"cc open.c -ldl && softwarp run ./a.out "${CUDACXX%/bin/nvcc}/lib/libcudart.so.13""#).exits(41);
}

#[test]
fn much_thread_local_storage_and_small_stacks_still_work() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("storage.c", "__thread char storage[20000]; int get(void) { return storage[1]; }");
    let main = "#include <pthread.h>
        int get(void);
        void *idle(void *unused) { return unused; }
        int main(void) {
            pthread_t thread;
            pthread_attr_t small;
            pthread_attr_init(&small);
            pthread_attr_setstacksize(&small, 32768);
            return get() || pthread_create(&thread, &small, idle, 0);
        }";
    folder.write("main.c", main);
    folder
        .sh("cc -shared -fPIC -ftls-model=initial-exec storage.c -o storage.so && cc -pthread main.c ./storage.so")
        .exits(0);
    folder.sh("softwarp run ./a.out").exits(0);
}
