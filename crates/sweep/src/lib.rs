//! The instruction sweep: every arithmetic and conversion form, on edge and random operands, run from PTX text
//! through an engine and held to what an H100 gave.
//!
//! `h100.txt` has one hash for each form. `examples/record.rs` says how to record it again, and how to see which operands
//! differ.
#![forbid(unsafe_code)]

mod batch;
mod float;
mod forms;
mod judge;
mod operands;
mod run;

pub use batch::{Batch, batches};
pub use forms::Form;
pub use operands::{Case, Operands};
pub use run::Machine;
