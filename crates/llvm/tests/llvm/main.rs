//! Tests against the machine's real LLVM libraries. They fail if it has none.

mod caching;
mod compiling;
mod guest;
mod loading;

use std::path::{Path, PathBuf};
use std::process::Command;

use softwarp_llvm::{Code, Compiler, Library, Options};

/// `cargo test` builds it, unless it is told to build only some targets.
fn helper() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples").join(softwarp_llvm::HELPER)
}

const ADD: &str = "define i64 @f(i64 %a, i64 %b) {\n%sum = add i64 %a, %b\nret i64 %sum\n}";

fn compiler(cache: Option<&Path>) -> Compiler {
    Compiler::with_libraries(Library::installed(), &helper(), cache).unwrap()
}

/// A compiler for each library of the machine.
fn compilers() -> Vec<Compiler> {
    let libraries = Library::installed();
    assert!(!libraries.is_empty(), "these tests need a libLLVM");
    libraries.into_iter().map(|library| Compiler::with_libraries(vec![library], &helper(), None).unwrap()).collect()
}

fn call(code: &Code, a: u64, b: u64) -> u64 {
    // SAFETY: every module of these tests gives `f` this signature, and each caller passes what it expects.
    unsafe { std::mem::transmute::<*const u8, extern "C" fn(u64, u64) -> u64>(code.symbol("f").unwrap())(a, b) }
}

fn assert_adds(compiler: &Compiler) {
    assert_eq!(call(&compiler.compile(b"add", ADD, &Options::default()).unwrap(), 40, 2), 42);
}

/// Text on which LLVM waits for ever, since it includes a named pipe that nobody writes.
fn endless_text(folder: &Path) -> String {
    let pipe = folder.join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    format!("module asm \".include \\22{}\\22\"", pipe.display())
}

/// Text on which LLVM prints a message and aborts, since it has an instruction of another machine.
const FATAL: &str = "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
    define i32 @f() {
        %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        ret i32 %x
    }";
