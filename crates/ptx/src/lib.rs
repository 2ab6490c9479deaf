//! Fat binaries and PTX text, read into a syntax tree.

pub mod ast;
