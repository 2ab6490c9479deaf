//! Directed rounding without changing the processor's mode: round to nearest, find out on which side the exact result
//! lies, and step to the neighbour if need be.

use super::math::{Float, Lane, Math};
use super::value::Value;
use softwarp_ir::Rounding;

/// The bits of a result that was rounded to nearest, and how it differs from the exact one.
#[derive(Clone, Copy)]
pub(super) struct Nearest<M: Math, B: Lane> {
    bits: Value<M, B>,
    negative: Value<M, bool>,
    error: Error<M>,
}

#[derive(Clone, Copy)]
pub(super) struct Error<M: Math> {
    too_high: Value<M, bool>,
    too_low: Value<M, bool>,
}

impl<M: Math> Error<M> {
    #[inline(always)]
    pub fn between<F: Float>(rounded: Value<M, F>, exact: Value<M, F>) -> Self {
        Error { too_high: rounded.gt(exact), too_low: rounded.lt(exact) }
    }

    /// The error of `sum` as `a + b`, rounded to `F` or to fewer bits.
    ///
    /// Taking the larger addend from the sum is exact. The other difference may round, but never past the addend that
    /// it is compared with, so it cannot claim the opposite.
    #[inline(always)]
    pub fn of_sum<F: Float>(sum: Value<M, F>, a: Value<M, F>, b: Value<M, F>) -> Self {
        let (first, second) = (Error::between(sum - a, b), Error::between(sum - b, a));
        Error { too_high: first.too_high | second.too_high, too_low: first.too_low | second.too_low }
    }

    /// The error of `result` as `a * b + c`. The product is exact in f64.
    #[inline(always)]
    pub fn of_fma(result: Value<M, f32>, a: Value<M, f32>, b: Value<M, f32>, c: Value<M, f32>) -> Self {
        Error::of_sum::<f64>(result.convert(), a.convert::<f64>() * b.convert::<f64>(), c.convert())
    }

    #[inline(always)]
    pub fn on<F: Float>(self, rounded: Value<M, F>) -> Nearest<M, F::Bits> {
        self.on_bits(rounded.bits(), rounded.is_negative())
    }

    #[inline(always)]
    pub fn on_bits<B: Lane>(self, bits: Value<M, B>, negative: Value<M, bool>) -> Nearest<M, B> {
        Nearest { bits, negative, error: self }
    }
}

impl<M: Math, B: Lane> Nearest<M, B> {
    #[inline(always)]
    pub fn directed(self, rounding: Rounding) -> Value<M, B> {
        let Nearest { bits, negative, error: Error { too_high, too_low } } = self;
        let one = B::from_register(1);
        match rounding {
            Rounding::NearestEven => bits,
            Rounding::Zero => negative.select(too_low, too_high).select(bits - one, bits),
            Rounding::Down => too_high.select(negative.select(bits + one, bits - one), bits),
            Rounding::Up => too_low.select(negative.select(bits - one, bits + one), bits),
        }
    }

    /// Rounds to odd: any later rounding to at least two bits fewer is then as if made from the exact result.
    #[inline(always)]
    pub fn odd(self) -> Value<M, B> {
        let inexact = self.error.too_high | self.error.too_low;
        inexact.select(self.directed(Rounding::Zero) | B::from_register(1), self.bits)
    }
}

/// `a + b`.
#[inline(always)]
pub(super) fn sum<M: Math, F: Float>(rounding: Rounding, a: Value<M, F>, b: Value<M, F>) -> Value<M, F> {
    if matches!(rounding, Rounding::NearestEven) {
        return a + b;
    }
    let (mirror, rounding) = mirror_down(rounding);
    let (a, b) = (a.negate_if(mirror), b.negate_if(mirror));
    let nearest = a + b;
    Error::of_sum(nearest, a, b).on(nearest).directed(rounding).reinterpret::<F>().negate_if(mirror)
}

/// `a * b + c`.
#[inline(always)]
pub(super) fn fma<M: Math>(rounding: Rounding, a: Value<M, f32>, b: Value<M, f32>, c: Value<M, f32>) -> Value<M, f32> {
    if matches!(rounding, Rounding::NearestEven) {
        return a.fma(b, c);
    }
    let (mirror, rounding) = mirror_down(rounding);
    let (a, c) = (a.negate_if(mirror), c.negate_if(mirror));
    let nearest = a.fma(b, c);
    Error::of_fma(nearest, a, b, c).on(nearest).directed(rounding).reinterpret::<f32>().negate_if(mirror)
}

#[inline(always)]
pub(super) fn narrow<M: Math>(rounding: Rounding, a: Value<M, f64>) -> Value<M, f32> {
    if matches!(rounding, Rounding::NearestEven) {
        a.convert()
    } else {
        nearest_single(a).directed(rounding).reinterpret()
    }
}

#[inline(always)]
pub(super) fn nearest_single<M: Math>(a: Value<M, f64>) -> Nearest<M, u32> {
    let nearest = a.convert::<f32>();
    Error::between(nearest.convert(), a).on(nearest)
}

/// Addends that cancel give -0 when rounding down. Rounding the negated sum up gets that right at no further cost.
#[inline(always)]
fn mirror_down(rounding: Rounding) -> (bool, Rounding) {
    if matches!(rounding, Rounding::Down) { (true, Rounding::Up) } else { (false, rounding) }
}

/// Flushes a result that is below the smallest normal number after rounding with an unbounded exponent.
///
/// The result itself cannot tell, since rounding to a subnormal's fewer bits may have made it normal. So the caller
/// also computes twice the result, which has all its bits where it matters.
#[inline(always)]
pub(super) fn flush_result<M: Math>(result: Value<M, f32>, twice: Value<M, f32>) -> Value<M, f32> {
    result.zero_where(twice.abs().lt(2.0 * f32::MIN_POSITIVE))
}
