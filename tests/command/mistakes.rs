//! What a new user gets wrong on the command line is answered with the line that was meant.

use crate::common::Compiler;
use crate::folder::Folder;

#[test]
fn a_misplaced_word_is_shown_its_place() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp squares.cu").exits(2).says("write `softwarp run squares.cu`");
    folder.sh("softwarp chek squares.cu").exits(2).says("a similar subcommand exists: 'check'");
    for flag in ["-O2", "-arch=sm_80", "--use_fast_math", "-Iinclude"] {
        folder.sh(&format!("softwarp check {flag} squares.cu")).exits(2).says(&format!("check --flags \"{flag} "));
    }
    folder.sh("softwarp run --thread 2 squares.cu").exits(2).says("a similar argument exists: '--threads'");
    folder.sh("softwarp run opencl_client.py").exits(2).says("`python3 opencl_client.py`");
    folder.sh("softwarp profile true --html a.html").says("--html went to the program");
    assert!(!folder.sh("softwarp check --json a.json true --json").stderr.contains("went to the program"));

    folder.write("main.c", "int other(void); int main(void) { return other(); }");
    folder.write("other.c", "int other(void) { return 0; }");
    folder.sh("softwarp run main.c other.c").exits(125).says("put `--flags other.c` first");
    folder.sh("softwarp run --flags other.c main.c").exits(0);
}
