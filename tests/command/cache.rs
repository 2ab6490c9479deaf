//! A source is compiled when something that it depends on has changed, and only then.

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES, with_both_compilers};

with_both_compilers!(changes_are_noticed);

/// Puts a script in front of the compiler that logs each link, and returns the start of a line that uses it.
fn count_builds(folder: &Folder) -> String {
    let real = folder.sh("echo \"$CUDACXX\"").stdout.trim().to_owned();
    let wrapper = format!("wrapper/{}", real.rsplit('/').next().unwrap());
    folder.write("builds", "");
    folder.write_script(
        &wrapper,
        &format!("case \"$*\" in */program | */program' '*) echo >> builds;; esac; exec '{real}' \"$@\""),
    );
    format!("export CUDACXX={wrapper};")
}

fn builds(folder: &Folder) -> usize {
    folder.read("builds").lines().count()
}

fn changes_are_noticed(folder: Folder) {
    let source = r#"#include <cstdio>
        #ifdef __CUDA_ARCH__
        #include "device only é.h"
        #else
        #define VALUE 0
        #endif
        __global__ void print() { printf("%d\n", VALUE + EXTRA); }
        int main() { print<<<1, 1>>>(); return cudaDeviceSynchronize(); }"#;
    folder.write("value.cu", source);
    folder.write("device only é.h", "#define VALUE 1");
    let start = count_builds(&folder);
    let run = |extra: u32| folder.sh(&format!("{start} softwarp run --flags -DEXTRA={extra} value.cu"));
    run(0).prints("1\n");
    run(0).prints("1\n");
    assert_eq!(builds(&folder), 1);

    // Neither the size nor the modification time gives this edit away.
    folder.sh("cp -p device*.h old; printf '#define VALUE 2' > 'device only é.h'; touch -r old device*.h").exits(0);
    run(0).prints("2\n");
    run(10).prints("12\n");
    run(0).prints("2\n");
    assert_eq!(builds(&folder), 3);
}

#[test]
fn a_changed_library_or_compiler_is_noticed() {
    let folder = Folder::new(Compiler::Clang);
    let start = count_builds(&folder);
    folder.write("main.c", "int status(void); int main(void) { return status(); }");
    let run = || folder.sh(&format!("{start} softwarp run --flags '-L. -lstatus' main.c"));
    for status in [3, 4] {
        folder.write("status.c", format!("int status(void) {{ return {status}; }}"));
        folder.sh("cc -c status.c && ar rcs libstatus.a status.o").exits(0);
        run().exits(status);
    }
    folder.sh("touch wrapper/*").exits(0);
    run().exits(4);
    assert_eq!(builds(&folder), 3);
}

#[test]
fn processes_share_one_cache() {
    let folder = Folder::new(Compiler::Clang);
    let start = count_builds(&folder);
    let line = format!("{start} for i in 1 2 3 4; do softwarp run squares.cu > $i & done; wait; cat 1 2 3 4");
    folder.sh(&line).prints(&SQUARES.repeat(4)).is_quiet();
    assert_eq!(builds(&folder), 1);
}

#[test]
fn a_damaged_cache_is_mended_and_a_cleared_one_is_empty() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run squares.cu").prints(SQUARES);
    folder.sh("truncate -s 100 cache/runtime/*/lib/libcudart.so.13 cache/programs/*/bin/*").exits(0);
    folder.sh("softwarp run squares.cu").prints(SQUARES);
    folder.sh("softwarp cache").shows(folder.path("cache").to_str().unwrap()).shows("programs       1");
    folder.write("cache/not ours", "");
    folder.sh("softwarp cache clear && ls cache").prints("not ours\n");
}

#[test]
fn without_a_home_the_cache_is_temporary_and_private() {
    let folder = Folder::new(Compiler::Clang);
    let start = "unset SOFTWARP_CACHE XDG_CACHE_HOME; mkdir -p tmp; export TMPDIR=$PWD/tmp;";
    folder.sh(&format!("{start} HOME=$PWD/absent softwarp run squares.cu")).prints(SQUARES).is_quiet();
    // Not even root can write there.
    folder.sh(&format!("{start} HOME=/proc softwarp cache")).shows("/tmp/softwarp-").shows("programs       1");
    folder.sh("stat -c %a tmp/softwarp-*").prints("700\n");
    folder.sh(&format!("{start} chmod 777 tmp/softwarp-*; HOME=/proc softwarp cache")).exits(125).says("not private");
}
