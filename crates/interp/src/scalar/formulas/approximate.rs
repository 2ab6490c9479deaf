//! The approximate f32 instructions, within the error that PTX documents and with its special cases.
//!
//! The polynomials are minimax fits whose coefficients were rounded one at a time, refitting the rest.

use super::math::Math;
use super::value::Value;
use softwarp_ir::{Approximate, Rounding};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

type Single<M> = Value<M, f32>;

#[inline(always)]
pub(super) fn apply<M: Math>(function: Approximate, ftz: bool, x: Single<M>) -> Single<M> {
    match function {
        Approximate::Exp2 => exp2(ftz, x),
        Approximate::Log2 => log2(ftz, x),
        Approximate::Sin => sin(x),
        Approximate::Cos => sine_of_turns(x.constant(0.25) - turns(x).abs()),
        Approximate::Tanh => tanh(x),
        Approximate::Reciprocal => (x.constant(1.0) / x.flush_if(ftz)).flush_if(ftz),
        Approximate::Sqrt => x.flush_if(ftz).sqrt(),
        Approximate::ReciprocalSqrt => x.constant(1.0) / x.flush_if(ftz).sqrt(),
    }
}

/// Within 0.8 units in the last place, and exact for whole numbers.
#[inline(always)]
fn exp2<M: Math>(ftz: bool, x: Single<M>) -> Single<M> {
    // Adding this leaves a number's nearest integer in the low bits.
    const UNITS_IN_LAST_PLACE: f32 = (3 << 22) as f32;
    let x = if ftz { x.at_most(128.0) } else { x.at_most(128.0).at_least(-160.0) };
    let shifted = x + UNITS_IN_LAST_PLACE;
    let fraction = x - (shifted - UNITS_IN_LAST_PLACE);
    let power = polynomial(fraction, [1.0, LN_2, 0.24022646, 0.055503596, 0.009618653, 0.0013390983, 0.000152916]);
    let whole = shifted.bits();
    if ftz {
        let scaled = (power.bits() + (whole << 23)).reinterpret();
        // Below the range `at_least` gives zero, and for a NaN it gives the NaN.
        x.ge(-126.0).select(scaled, x.at_least(0.0))
    } else {
        // In two steps, so that a subnormal result is rounded once.
        let half = whole >> 1;
        power * power_of_two(half) * power_of_two(whole - half)
    }
}

/// Only the low nine bits of the exponent count.
#[inline(always)]
fn power_of_two<M: Math>(exponent: Value<M, u32>) -> Single<M> {
    ((exponent + 127) << 23).reinterpret()
}

/// Within 2^-22.8 of the result, relatively, and exact for powers of two.
#[inline(always)]
fn log2<M: Math>(ftz: bool, x: Single<M>) -> Single<M> {
    let subnormal = x.lt(f32::MIN_POSITIVE);
    let normal = if ftz { x } else { subnormal.select(x * (1 << 24) as f32, x) };
    // Split into a power of two and a factor between the square roots of a half and of two.
    let exponent = (normal.bits() - FRAC_1_SQRT_2.to_bits()).reinterpret::<i32>() >> 23;
    let offset = (normal.reinterpret::<i32>() - (exponent << 23)).reinterpret::<f32>() - 1.0;
    let exponent = if ftz { exponent } else { subnormal.select(exponent - 24, exponent) };
    let coefficients =
        [LOG2_E, -0.7213472, 0.48090866, -0.36071476, 0.28797638, -0.23871814, 0.2149487, -0.20860568, 0.12952632];
    let result = polynomial(offset, coefficients).fma(offset, exponent.convert::<f32>());

    let result = normal.lt(f32::INFINITY).select(result, normal);
    let not_positive = normal.gt(-f32::MIN_POSITIVE).select(x.constant(f32::NEG_INFINITY), x.constant(f32::NAN));
    normal.lt(f32::MIN_POSITIVE).select(not_positive, result)
}

/// The angle in turns, between minus a half and a half. Like the card's, the reduction is only as precise as an f32.
#[inline(always)]
fn turns<M: Math>(x: Single<M>) -> Single<M> {
    let turns = x * (1.0 / std::f64::consts::TAU) as f32;
    turns - turns.round(Rounding::NearestEven)
}

#[inline(always)]
fn sin<M: Math>(x: Single<M>) -> Single<M> {
    let turns = turns(x.abs()).flush_if(true);
    let (near, far) = (turns.abs(), x.constant(0.5) - turns.abs());
    let magnitude = sine_of_turns(near.lt(far).select(near, far));
    (magnitude.bits() ^ turns.sign() ^ x.sign()).reinterpret()
}

/// For at most a quarter turn either way. It gives exactly one at the end, and never more.
#[inline(always)]
fn sine_of_turns<M: Math>(turns: Single<M>) -> Single<M> {
    turns * polynomial(turns * turns, [TAU, -41.34178, 81.60996, -76.7681, 41.229042])
}

/// Within 2^-18 of the result, relatively.
#[inline(always)]
fn tanh<M: Math>(x: Single<M>) -> Single<M> {
    let magnitude = x.abs().at_most(8.0);
    let square = magnitude * magnitude;
    let numerator = polynomial(square, [1.0, 0.1220452, 0.0021877482, 3.5080623e-6]);
    let denominator = polynomial(square, [1.0, 0.45536596, 0.020660438, 0.00013261125]);
    ((magnitude * numerator / denominator).at_most(1.0).bits() | x.sign()).reinterpret()
}

/// The constant term comes first.
#[inline(always)]
fn polynomial<M: Math, const N: usize>(x: Single<M>, coefficients: [f32; N]) -> Single<M> {
    let mut sum = x.constant(coefficients[N - 1]);
    let mut index = N - 1;
    while index > 0 {
        index -= 1;
        sum = sum.fma(x, coefficients[index]);
    }
    sum
}
