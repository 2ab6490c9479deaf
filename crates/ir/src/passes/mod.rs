//! Rewrites of one routine, whose entry is block 0. Only [`nan`] and [`fuse`] change what the code computes.

mod coalesce;
mod dead_code;
mod definitions;
mod flow;
mod fuse;
mod layout;
mod nan;
pub(crate) mod polling;
mod simplify;
mod webs;

pub(crate) use flow::isolate_collectives;

use crate::Code;
use crate::analysis::Liveness;

/// Summed over blocks. Passes and engines need about 16 bytes for each, and their number can grow as the square of the text.
const MAX_LIVE_VALUES: u64 = 1 << 28;

/// What a routine has too many of, and the limit.
type Excess = (&'static str, u64);

pub(crate) fn optimize(code: &mut Code, parameter_bytes: u32, fuses: bool) -> Result<(), Excess> {
    if Liveness::exceeds(code, MAX_LIVE_VALUES) {
        return Err(("live values, summed over its blocks", MAX_LIVE_VALUES));
    }
    // The second round sees through the branches and copies that the first removed.
    for _ in 0..2 {
        flow::tidy(code);
        layout::order(code)?;
        webs::split(code);
        coalesce::run(code);
        simplify::run(code, parameter_bytes);
        dead_code::remove(code);
    }
    if fuses {
        fuse::run(code);
        dead_code::remove(code);
    }
    nan::canonicalize_where_visible(code);
    coalesce::run(code);
    flow::tidy(code);
    layout::order(code)
}
