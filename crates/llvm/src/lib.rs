//! From LLVM IR as text to callable code. This crate knows nothing of kernels.
//!
//! LLVM never enters the program's process. A second copy of the same version, as Numba or PoCL may bring, can make
//! ours spin for ever, and LLVM answers some inputs by ending the process. So a helper process compiles the text to an
//! ELF object, and a small loader of our own maps that. Objects are kept on disk, so a warm start needs no helper.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod cache;
mod compiler;
mod connection;
mod helper;
mod host;
mod library;
mod loader;
mod options;
mod spawn;
mod wire;

pub use compiler::{CompileError, Compiler};
pub use helper::serve_if_asked;
pub use host::Vectors;
pub use library::{Library, NoLlvm};
pub use loader::{Code, LoadError};
pub use options::{Level, Options, Output, Target};

/// The file name of the helper's executable.
pub const HELPER: &str = "softwarp-llvm";
