//! The observer behind `softwarp debug`.
//!
//! It never looks into an engine. Kernels note each step and each register that they write, and with their stores that
//! makes a history, in which every record can be undone and done again. All questions are answered from the state at
//! the history's cursor, so the past looks just like the present, and going forward through it runs nothing twice.
//! This crate must not know of terminals or editors: it speaks [`softwarp_protocol::debug`].

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod answers;
mod debugger;
mod expression;
mod frames;
mod history;
mod info;
mod memory;
mod motion;
mod recorder;
mod session;
mod traps;
mod writers;

pub use debugger::Debugger;

use softwarp_ir::{LaneMask, WARP_SIZE};

/// The error is a sentence for the user.
type Result<T> = std::result::Result<T, String>;

fn lanes(mask: LaneMask) -> impl Iterator<Item = usize> {
    (0..WARP_SIZE).filter(move |lane| mask >> lane & 1 != 0)
}
