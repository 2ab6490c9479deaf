//! Counts what kernels do, and models how long they would take on a card.
//!
//! `machine` guesses the machine code that a kernel becomes. `record` watches blocks run, counts, and keeps a trace of
//! each warp's path and accesses. `model` plays those traces on a device: all of them through the L2 cache, and the
//! blocks of one multiprocessor instruction by instruction. `timeline` places launches and copies on streams and
//! engines. The result depends on neither the host's speed nor its number of cores.
//!
//! This crate must not know which engines run the blocks, nor how a profile is shown.
#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod counters;
mod ledger;
mod machine;
mod measure;
mod model;
mod profiler;
mod ranges;
mod record;
mod registers;
mod routine;
mod sampling;
mod timeline;

pub use ledger::Sink;
pub use profiler::Profiler;
pub use ranges::Annotation;

/// A cache line, which has four sectors.
const LINE_BYTES: u64 = 128;
const SECTOR_BYTES: u64 = 32;

/// Spreads the bits of a number, where a fixed choice must not fall in step with a program's own patterns.
fn scramble(value: u64) -> u64 {
    let mixed = (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 24
}

/// Without its type, namespaces, ABI tags, template arguments and parameters.
fn function_name(signature: &str) -> String {
    let mut depth = 0;
    let outside = signature.chars().filter(|&letter| {
        let before = depth;
        depth += i32::from(matches!(letter, '<' | '(' | '[')) - i32::from(matches!(letter, '>' | ')' | ']'));
        before == 0 && depth == 0
    });
    outside.collect::<String>().trim_end().rsplit([' ', ':']).next().unwrap_or_default().to_owned()
}
