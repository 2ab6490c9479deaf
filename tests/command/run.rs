//! `run`'s arguments, streams and exit status, and the commands that only print.

use crate::common::Compiler;
use crate::folder::{Folder, LINKED, SQUARES, with_both_compilers};

with_both_compilers!(files_as_users_save_them, more_files_come_with_the_flags, a_fault_names_its_source_line);

fn files_as_users_save_them(folder: Folder) {
    folder.write("mes données/carrés 1.CU", format!("\u{feff}{}", folder.read("squares.cu").replace('\n', "\r\n")));
    folder.sh("SOFTWARP_CACHE=\"$PWD/été 2\" softwarp run 'mes données/carrés 1.CU'").prints(SQUARES).is_quiet();
}

fn more_files_come_with_the_flags(folder: Folder) {
    folder.sh("softwarp run --flags '-rdc=true callee.cu' caller.cu").prints(LINKED).is_quiet();
}

fn a_fault_names_its_source_line(folder: Folder) {
    folder.write("stray.cu", folder.read("squares.cu").replace("(device);", "(nullptr);"));
    folder.sh("softwarp run stray.cu").prints("error 700\n").says("stray.cu:4");
}

#[test]
fn all_after_the_target_is_the_programs() {
    let folder = Folder::new(Compiler::Clang);
    let source = r#"#include <stdio.h>
        int main(int count, char **words) {
            for (int i = 0; i < count; i++) printf("[%s]", words[i]);
            putchar(getchar());
            return 42;
        }"#;
    folder.write("words.c", source);
    let outcome = folder.sh("echo x | softwarp run --threads 1 words.c --threads 'a b' --help -- ''");
    assert_eq!(outcome.exits(42).stdout, "[words][--threads][a b][--help][--][]x");
    folder.sh("softwarp run printf '[%s]' -- a").prints("[--][a]");
    folder.sh("softwarp run echo -- a").prints("-- a\n");
}

#[test]
fn options_reach_the_runtime() {
    let folder = Folder::new(Compiler::Clang);
    let options = "--device H100 --engine interp --threads 3 --seed 9 --gpus 2";
    let echo = "sh -c 'echo $SOFTWARP_DEVICE $SOFTWARP_ENGINE $SOFTWARP_THREADS $SOFTWARP_SEED $SOFTWARP_GPUS'";
    folder.sh(&format!("SOFTWARP_THREADS=1 softwarp run {options} {echo}")).prints("H100 interp 3 9 2\n");
    folder.sh(&format!(r#"eval "$(softwarp env {options})"; {echo}"#)).prints("H100 interp 3 9 2\n");
}

#[test]
fn a_source_that_does_not_compile_is_not_run() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp run squares.cu").prints(SQUARES);
    folder.write("squares.cu", "int main() { return undeclared; }");
    assert_eq!(folder.sh("softwarp run squares.cu").exits(125).says("undeclared").stdout, "");
}

#[test]
fn a_crash_is_named() {
    Folder::new(Compiler::Clang).sh("softwarp run sh -c 'kill -SEGV $$'").exits(139).says("SIGSEGV");
}

#[test]
fn wrong_usage_is_status_2() {
    let folder = Folder::new(Compiler::Clang);
    folder.write_script("local-script", "");
    folder.write("notes.txt", "");
    for (line, message) in [
        ("softwarp", "Usage"),
        ("softwarp start", "start"),
        ("softwarp run", "TARGET"),
        ("softwarp run --fast true", "--fast"),
        ("softwarp run --threads 0 true", "--threads"),
        ("softwarp run --timeout nan true", "seconds above 0"),
        ("softwarp run --engine warp true", "auto, jit and interp"),
        ("softwarp run --device x1 true", "the devices are: h100"),
        ("softwarp run absent.cu", "there is no file absent.cu"),
        ("softwarp run ./absent", "there is no program ./absent"),
        ("softwarp run local-script", "./local-script"),
        ("softwarp run notes.txt", "neither a program nor a source"),
        ("softwarp run --flags -O2 true", "--flags is for a source"),
        ("softwarp run --flags '-o x' squares.cu", "softwarp cc"),
        ("softwarp run --flags \"'\" squares.cu", "never closed"),
        ("softwarp cc", "nvcc's arguments"),
        ("SOFTWARP_THREADS=many softwarp run true", "SOFTWARP_THREADS"),
    ] {
        assert_eq!(folder.sh(line).exits(2).says(message).stdout, "");
    }
}

#[test]
fn devices_are_listed() {
    Folder::new(Compiler::Clang).sh("softwarp devices").exits(0).shows("* h100").shows("H100 80GB").shows("sm_90");
}
