//! The float operations that have no short formula: directed rounding of f64 products, quotients and roots, and of
//! 64-bit integers.

use super::formulas::mend_double_nan;
use super::host::Host;
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round};
use softwarp_ir::{Conversion, FloatOp, FloatType, Numeric, Op, Rounding};

#[inline(never)]
pub(super) fn evaluate(op: Op, a: u64, b: u64, c: u64) -> u64 {
    match op {
        Op::Float(op, FloatType::F64, mode) => {
            mend_double_nan(Host::<true>, op, double(op, mode.rounding, a, b, c), [a, b, c])
        }
        Op::Convert(conversion @ Conversion { from: Numeric::Int(from), .. }) => {
            from_integer(conversion, if from.is_signed() { i128::from(a as i64) } else { i128::from(a) })
        }
        _ => unreachable!("{op} has a formula"),
    }
}

fn double(op: FloatOp, rounding: Rounding, a: u64, b: u64, c: u64) -> u64 {
    if let Some(result) = by_residue(op, rounding, f64::from_bits(a), f64::from_bits(b)) {
        return result.to_bits();
    }
    let [x, y, z] = [a, b, c].map(|bits| Double::from_bits(bits.into()));
    let result = match op {
        FloatOp::Mul => x.mul_r(y, round(rounding)),
        FloatOp::Fma => x.mul_add_r(y, z, round(rounding)),
        FloatOp::Div => x.div_r(y, round(rounding)),
        FloatOp::Sqrt => return square_root(rounding, f64::from_bits(a)).to_bits(),
        _ => unreachable!("{op:?} has a formula"),
    };
    result.value.to_bits() as u64
}

/// Far from underflow and overflow, one fma says exactly on which side of the nearest double the true result lies.
fn by_residue(op: FloatOp, rounding: Rounding, a: f64, b: f64) -> Option<f64> {
    let is_moderate = |value: f64| (1e-100..1e100).contains(&value.abs());
    let (nearest, shortfall) = match op {
        FloatOp::Mul if is_moderate(a) && is_moderate(b) => (a * b, a.mul_add(b, -(a * b))),
        FloatOp::Div if is_moderate(a) && is_moderate(b) => (a / b, (-a / b).mul_add(b, a) * b.signum()),
        _ => return None,
    };
    let (may_rise, may_fall) = match rounding {
        Rounding::NearestEven => (false, false),
        Rounding::Zero => (nearest < 0.0, nearest > 0.0),
        Rounding::Down => (false, true),
        Rounding::Up => (true, false),
    };
    Some(match shortfall {
        _ if may_rise && shortfall > 0.0 => nearest.next_up(),
        _ if may_fall && shortfall < 0.0 => nearest.next_down(),
        _ => nearest,
    })
}

fn square_root(rounding: Rounding, a: f64) -> f64 {
    let quad = |value: f64| -> Quad { Double::from_bits(value.to_bits().into()).convert(&mut false).value };
    let nearest = a.sqrt();
    let square = (quad(nearest) * quad(nearest)).value;
    match rounding {
        Rounding::Up if square < quad(a) => nearest.next_up(),
        Rounding::Down | Rounding::Zero if square > quad(a) => nearest.next_down(),
        _ => nearest,
    }
}

fn from_integer(conversion: Conversion, value: i128) -> u64 {
    let double = if conversion.to == Numeric::Float(FloatType::F64) {
        Double::from_i128_r(value, round(conversion.mode.rounding)).value.to_bits() as u64
    } else {
        // Rounding to odd keeps what a later rounding to fewer bits needs.
        let truncated = Double::from_i128_r(value, Round::TowardZero);
        truncated.value.to_bits() as u64 | u64::from(!truncated.status.is_empty())
    };
    let rest = Conversion { from: Numeric::Float(FloatType::F64), ..conversion };
    super::evaluate(Op::Convert(rest), [double, 0, 0, 0])
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Zero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
    }
}
