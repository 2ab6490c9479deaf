//! IEEE arithmetic and comparisons in f32 and f64.

use super::Arguments;
use super::math::{Float, Math};
use super::rounding::{self, flush_result};
use super::value::Value;
use softwarp_ir::{Compare, FloatMode, FloatOp, Rounding};

#[inline(always)]
pub(super) fn single<M: Math>(op: FloatOp, mode: FloatMode, arguments: Arguments<M>) -> Value<M, f32> {
    let [a, b, c] = arguments.operands(op);
    let (a, b, c) = (a.flush_if(mode.ftz), b.flush_if(mode.ftz), c.flush_if(mode.ftz));
    let result = match op {
        // A sum that is subnormal is exact, so the plain test will do.
        FloatOp::Add | FloatOp::Sub => {
            rounding::sum(mode.rounding, a, b.negate_if(matches!(op, FloatOp::Sub))).flush_if(mode.ftz)
        }
        FloatOp::Mul | FloatOp::Fma | FloatOp::Div | FloatOp::Sqrt => {
            let result = inexact(op, mode.rounding, a, b, c);
            if mode.ftz && !matches!(op, FloatOp::Sqrt) {
                flush_result(result, inexact(op, mode.rounding, a + a, b, c + c))
            } else {
                result
            }
        }
        FloatOp::Neg => -a,
        FloatOp::Abs => a.abs(),
        FloatOp::Min | FloatOp::Max => extreme(op, a, b),
    };
    result.saturate_if(mode.saturate)
}

/// Replaces any NaN by the card's.
#[inline(always)]
pub(super) fn canonical<M: Math>(a: Value<M, f32>) -> Value<M, u32> {
    a.is_nan().select(a.constant(0x7fff_ffff), a.bits())
}

/// A product, fma, quotient or root.
#[inline(always)]
fn inexact<M: Math>(
    op: FloatOp,
    rounding: Rounding,
    a: Value<M, f32>,
    b: Value<M, f32>,
    c: Value<M, f32>,
) -> Value<M, f32> {
    match (op, rounding) {
        (FloatOp::Fma, _) => rounding::fma(rounding, a, b, c),
        (_, Rounding::NearestEven) => nearest(op, a, b),
        // In f64 these land on an f32 only if they are exact, so rounding twice does no harm.
        _ => rounding::narrow(rounding, nearest(op, a.convert(), b.convert())),
    }
}

#[inline(always)]
fn nearest<M: Math, F: Float>(op: FloatOp, a: Value<M, F>, b: Value<M, F>) -> Value<M, F> {
    match op {
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        _ => a.sqrt(),
    }
}

#[inline(always)]
pub(super) fn double<M: Math>(op: FloatOp, mode: FloatMode, arguments: Arguments<M>) -> Option<Value<M, f64>> {
    let rounds_products = matches!(op, FloatOp::Mul | FloatOp::Fma | FloatOp::Div | FloatOp::Sqrt);
    if rounds_products && !matches!(mode.rounding, Rounding::NearestEven) {
        return None;
    }
    let [a, b, c] = arguments.operands::<f64>(op);
    let result = match op {
        FloatOp::Add | FloatOp::Sub => rounding::sum(mode.rounding, a, b.negate_if(matches!(op, FloatOp::Sub))),
        FloatOp::Mul | FloatOp::Div | FloatOp::Sqrt => nearest(op, a, b),
        FloatOp::Fma => a.fma(b, c),
        FloatOp::Neg => -a,
        FloatOp::Abs => a.abs(),
        FloatOp::Min | FloatOp::Max => extreme(op, a, b),
    };
    Some(mend_nan(op, result, arguments))
}

/// An f64 operation hands on a NaN argument, made quiet. With none, it makes a negative NaN with no payload.
///
/// Among several NaNs the card prefers b, then c, then a, and its division prefers a. But its assembler is free to swap
/// addends or factors, so no program can rely on that. We put both factors before the addend, as x86 does for nothing.
#[inline(always)]
pub(super) fn mend_nan<M: Math>(op: FloatOp, result: Value<M, f64>, arguments: Arguments<M>) -> Value<M, f64> {
    result.is_nan().mend(
        result,
        #[inline(always)]
        || {
            let [a, b, c] = arguments.operands(op);
            let [first, second, third] = if matches!(op, FloatOp::Add | FloatOp::Div) { [a, b, c] } else { [b, a, c] };
            let mut nan = result.constant(f64::from_bits(0xfff8 << 48));
            if op.arity() > 2 {
                nan = prefer_nan(third, nan);
            }
            if op.arity() > 1 {
                nan = prefer_nan(second, nan);
            }
            quiet(prefer_nan(first, nan))
        },
    )
}

#[inline(always)]
fn prefer_nan<M: Math>(a: Value<M, f64>, otherwise: Value<M, f64>) -> Value<M, f64> {
    a.is_nan().select(a, otherwise)
}

#[inline(always)]
pub(super) fn quiet<M: Math>(nan: Value<M, f64>) -> Value<M, f64> {
    (nan.bits() | 1 << 51).reinterpret()
}

/// The minimum or maximum. A number beats a NaN, and -0 is less than +0.
#[inline(always)]
pub(super) fn extreme<M: Math, F: Float>(op: FloatOp, a: Value<M, F>, b: Value<M, F>) -> Value<M, F> {
    let (a_wins, tie) =
        if matches!(op, FloatOp::Min) { (a.lt(b), a.bits() | b.bits()) } else { (a.gt(b), a.bits() & b.bits()) };
    a.eq(b).select(tie.reinterpret(), (a_wins | b.is_nan()).select(a, b))
}

#[inline(always)]
pub(super) fn compare<M: Math, F: Float>(
    compare: Compare,
    unordered: bool,
    a: Value<M, F>,
    b: Value<M, F>,
) -> Value<M, bool> {
    // An unordered comparison is the negation of the opposite ordered one.
    let ordered = match (compare, unordered) {
        (Compare::Eq, false) | (Compare::Ne, true) => a.eq(b),
        (Compare::Ne, false) | (Compare::Eq, true) => a.lt(b) | a.gt(b),
        (Compare::Lt, false) | (Compare::Ge, true) => a.lt(b),
        (Compare::Le, false) | (Compare::Gt, true) => a.le(b),
        (Compare::Gt, false) | (Compare::Le, true) => a.gt(b),
        (Compare::Ge, false) | (Compare::Lt, true) => a.ge(b),
    };
    if unordered { !ordered } else { ordered }
}
