//! What each pure operation means for one lane, bit for bit as an H100 has it.
//!
//! In a loop over lanes, an operation that is fixed folds to its own branch-free formula, which the compiler then
//! vectorises. Rare operations stay out of line.

#![forbid(unsafe_code)]

mod choice;
pub mod formulas;
mod fp8;
mod host;
mod integer;
mod slow;

use choice::{Choice, dispatch};
pub(crate) use choice::{Fixed, fixed};
use host::Host;
use softwarp_ir::{Logic, Op};

/// The result of `op` in one lane. Predicates are 0 or 1, and 32-bit values are zero-extended, both in and out.
#[inline(never)]
pub fn evaluate(op: Op, [a, b, c, _]: [u64; 4]) -> u64 {
    evaluate_choice::<Op, true>(op, a, b, c)
}

/// As [`evaluate`], inlined.
///
/// Without `EXACT_NAN`, f64 arithmetic may give the wrong NaN. Choosing among NaNs costs more than the arithmetic
/// itself, so a caller can leave it out, and start again if some lane's result is NaN.
#[inline(always)]
pub(crate) fn evaluate_fixed<F: Fixed, const EXACT_NAN: bool>(op: F, a: u64, b: u64, c: u64) -> u64 {
    evaluate_choice::<F, EXACT_NAN>(op, a, b, c)
}

#[inline(always)]
fn evaluate_choice<C: Choice, const EXACT_NAN: bool>(choice: C, a: u64, b: u64, c: u64) -> u64 {
    dispatch!(choice: C {
        Op::Move(_) => a,
        Op::Select(_) => std::hint::select_unpredictable(c != 0, a, b),
        Op::Logic(Logic::And) => a & b,
        Op::Logic(Logic::Or) => a | b,
        Op::Logic(Logic::Xor) => a ^ b,
        Op::Logic(Logic::Not) => a ^ 1,
        Op::Int(op, ty) => integer::arithmetic(op, ty, a, b, c),
        Op::IntCompare(compare, ty) => u64::from(integer::compare(compare, ty, a, b)),
        Op::MulWide { signed } => integer::widen(signed, a).wrapping_mul(integer::widen(signed, b)),
        Op::Extend { bits, signed } => u64::from(integer::extend(bits, signed, a as u32)),
        Op::Widen { signed } => integer::widen(signed, a),
        Op::Low => u64::from(a as u32),
        Op::High => a >> 32,
        Op::Pack => u64::from(a as u32) | b << 32,
        Op::Permute => u64::from(integer::permute(a as u32, b as u32, c as u32)),
        Op::FindSetBit => u64::from(integer::find_set_bit(a as u32, b as u32, c as i32)),
        Op::ToFp8(format) => u64::from(fp8::from_single(format, a as u32)),
        Op::FromFp8(format) => u64::from(fp8::to_half(format, a as u32)),
        Op::Float(..) | Op::FloatPair(..) | Op::FloatCompare { .. } | Op::Approximate { .. } | Op::CanonicalNan
        | Op::Convert(_) => match formulas::apply_choice(Host::<EXACT_NAN>, choice, [a, b, c]) {
            Some(result) => result,
            None => slow::evaluate(choice.op(), a, b, c),
        },
    })
}
