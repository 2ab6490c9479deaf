//! Conversions: the source becomes an f32 or an f64 that holds it exactly, and that is rounded once.

use super::Arguments;
use super::arithmetic::quiet;
use super::half::Half;
use super::math::{Cast, Float, Lane, Math};
use super::rounding::{flush_result, narrow, nearest_single};
use super::value::Value;
use softwarp_ir::{FloatMode, FloatType, IntType, Numeric, Rounding};

enum Source<M: Math> {
    Single(Value<M, f32>),
    Double(Value<M, f64>),
}

#[inline(always)]
pub(super) fn apply<M: Math>(
    to: Numeric,
    from: Numeric,
    mode: FloatMode,
    integral: bool,
    arguments: Arguments<M>,
) -> Option<M::Register> {
    let source = source(to, from, mode, integral, arguments)?;
    Some(match (to, source) {
        (Numeric::Int(ty), Source::Single(a)) => {
            to_integer(ty, a.round(mode.rounding), matches!(ty, IntType::U64 | IntType::S64))
        }
        (Numeric::Int(ty), Source::Double(a)) => to_integer(ty, a.round(mode.rounding), true),
        (Numeric::Float(FloatType::F64), Source::Single(a)) => a.convert::<f64>().saturate_if(mode.saturate).write(),
        (Numeric::Float(FloatType::F64), Source::Double(a)) => a.saturate_if(mode.saturate).write(),
        (Numeric::Float(FloatType::F32), Source::Single(a)) => a.saturate_if(mode.saturate).write(),
        (Numeric::Float(FloatType::F32), Source::Double(a)) => {
            let mut result = narrow(mode.rounding, a);
            if mode.ftz && matches!(from, Numeric::Float(_)) {
                result = flush_result(result, narrow(mode.rounding, a + a));
            }
            result.saturate_if(mode.saturate).write()
        }
        (Numeric::Float(ty), source) => {
            let single = match source {
                Source::Single(a) => a,
                Source::Double(a) => nearest_single(a).odd().reinterpret(),
            };
            let result = Half::of(ty).round(mode.rounding, single.saturate_if(mode.saturate));
            if matches!(from, Numeric::Float(FloatType::F64)) && !mode.saturate {
                single.is_nan().select(Half::of(ty).shorten_nan(single), result).write()
            } else {
                result.write()
            }
        }
    })
}

/// The argument, exactly; or already rounded as the result will be.
#[inline(always)]
fn source<M: Math>(
    to: Numeric,
    from: Numeric,
    mode: FloatMode,
    integral: bool,
    arguments: Arguments<M>,
) -> Option<Source<M>> {
    let nearest = matches!(mode.rounding, Rounding::NearestEven);
    Some(match from {
        Numeric::Float(FloatType::F64) => {
            let a = arguments.get::<f64>(0);
            Source::Double(if integral { a.is_nan().select(quiet(a), a.round(mode.rounding)) } else { a })
        }
        Numeric::Float(ty) => {
            // The card's conversions to and from f16 never flush.
            let half = matches!(ty, FloatType::F16) || matches!(to, Numeric::Float(FloatType::F16));
            let a = arguments.single(0, ty, mode.ftz && !half);
            Source::Single(if integral { a.round(mode.rounding) } else { a })
        }
        Numeric::Int(ty) => match (to, ty) {
            // Every integer that does not overflow an f16 is exact in f32.
            (Numeric::Float(FloatType::F32), _) | (Numeric::Float(FloatType::F16), IntType::U32 | IntType::S32)
                if nearest =>
            {
                Source::Single(from_integer(ty, arguments))
            }
            (_, IntType::U32 | IntType::S32) => Source::Double(from_integer(ty, arguments)),
            (Numeric::Float(FloatType::F64), _) if nearest => Source::Double(from_integer(ty, arguments)),
            _ => return None,
        },
    })
}

#[inline(always)]
fn from_integer<M: Math, F: Float>(ty: IntType, arguments: Arguments<M>) -> Value<M, F>
where
    u32: Cast<F>,
    i32: Cast<F>,
    u64: Cast<F>,
    i64: Cast<F>,
{
    match ty {
        IntType::U32 => arguments.get::<u32>(0).convert(),
        IntType::S32 => arguments.get::<i32>(0).convert(),
        IntType::U64 => arguments.get::<u64>(0).convert(),
        IntType::S64 => arguments.get::<i64>(0).convert(),
    }
}

/// Saturates. A NaN becomes zero, or the top bit alone if either side has 64 bits (`wide`).
#[inline(always)]
fn to_integer<M: Math, F>(ty: IntType, whole: Value<M, F>, wide: bool) -> M::Register
where
    F: Float + Cast<u32> + Cast<i32> + Cast<u64> + Cast<i64>,
{
    const TWO_31: f64 = (1u64 << 31) as f64;
    const TWO_63: f64 = (1u64 << 63) as f64;
    match ty {
        IntType::U32 => saturate(whole, (0.0, 0), (2.0 * TWO_31, u32::MAX), u32::from(wide) << 31).write(),
        IntType::S32 => saturate(whole, (-TWO_31, i32::MIN), (TWO_31, i32::MAX), i32::from(wide) << 31).write(),
        IntType::U64 => saturate(whole, (0.0, 0), (2.0 * TWO_63, u64::MAX), 1 << 63).write(),
        IntType::S64 => saturate(whole, (-TWO_63, i64::MIN), (TWO_63, i64::MAX), i64::MIN).write(),
    }
}

/// Each limit is a float and the result from there on.
#[inline(always)]
fn saturate<M: Math, F: Float + Cast<I>, I: Lane>(
    whole: Value<M, F>,
    low: (f64, I),
    high: (f64, I),
    nan: I,
) -> Value<M, I> {
    let result = whole.gt(F::nearest(low.0)).select(whole.convert(), whole.constant(low.1));
    let result = whole.ge(F::nearest(high.0)).select(whole.constant(high.1), result);
    if nan == low.1 { result } else { whole.is_nan().select(whole.constant(nan), result) }
}
