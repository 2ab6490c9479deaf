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

pub(crate) fn optimize(code: &mut Code, parameter_bytes: u32, fuses: bool) {
    // The second round sees through the branches and copies that the first removed.
    for _ in 0..2 {
        flow::tidy(code);
        layout::order(code);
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
    layout::order(code);
}
