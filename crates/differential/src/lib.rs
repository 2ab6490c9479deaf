//! Random kernels that hold the engines to each other and to a real card. Nothing that ships uses this crate.
//!
//! A seed gives a [`Case`]: PTX that ends, has no races and reads nothing undefined, so that it has one right result.
//! Its statements form a tree from which any can be taken without losing those properties, so shrinking is simple.
//! This crate must not know how an engine works.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod case;
mod engines;
mod generate;
mod random;
mod run;
mod shrink;
mod tree;

pub use case::{Case, input};
pub use engines::{Engines, Verdict};
pub use run::{Device, Outcome};
pub use shrink::shrink;
