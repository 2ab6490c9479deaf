//! The pure per-lane instructions.

use softwarp_ptx::ast;

use super::{Builder, Rejection};

pub(super) fn lower(_: &mut Builder, _: &ast::Instruction) -> Option<Result<(), Rejection>> {
    None
}
