//! The approximate instructions, with the error bounds of the PTX manual.

use std::f64::consts::PI;

use super::Forms;
use crate::float::{BF16, F16, F32, F64, Format};
use crate::judge::{Approximation, Function, Judge};
use crate::operands::Operands::Floats;

const UNARY: Function = Function { operands: 1, exact: |a, _| a, tolerance: |_, _, unit| unit, pinned: |_, _| false };

const RECIPROCAL: Function = Function { exact: |a, _| 1.0 / a, pinned: |a, _| is_power_of_two(a), ..UNARY };
const ROOT: Function = Function {
    exact: |a, _| a.sqrt(),
    tolerance: |_, exact, _| exact * 2f64.powf(-23.0),
    pinned: |a, _| is_power_of_four(a),
    ..UNARY
};
const RECIPROCAL_ROOT: Function =
    Function { exact: |a, _| 1.0 / a.sqrt(), tolerance: |_, exact, _| exact * 2f64.powf(-22.9), ..ROOT };
const SINE: Function = Function {
    exact: |a, _| a.sin(),
    tolerance: |a, exact, _| match a.abs() / PI {
        ..=2.0 => 2f64.powf(-20.5),
        ..=100.0 => 2f64.powf(-14.7),
        _ => 1.0 + exact.abs() + 1e-9,
    },
    pinned: |a, _| a.abs() < f32::MIN_POSITIVE.into(),
    ..UNARY
};
const COSINE: Function = Function { exact: |a, _| a.cos(), ..SINE };
const LOGARITHM: Function = Function {
    exact: |a, _| a.log2(),
    tolerance: |_, exact, _| exact.abs().max(1.0) * 2f64.powf(-22.0),
    // Below one the card falls short of the whole number.
    pinned: |a, _| a >= 1.0 && is_power_of_two(a),
    ..UNARY
};
/// Two units from the correctly rounded result.
const POWER: Function =
    Function { exact: |a, _| a.exp2(), tolerance: |_, _, unit| 2.5 * unit, pinned: |a, _| a.fract() == 0.0, ..UNARY };
const TANGENT: Function = Function {
    exact: |a, _| a.tanh(),
    tolerance: |_, exact, _| exact.abs() * 2f64.powf(-11.0),
    pinned: |a, _| a.abs() < f32::MIN_POSITIVE.into() || a.abs() > 16.0,
    ..UNARY
};
const QUOTIENT: Function = Function {
    operands: 2,
    exact: |a, b| a / b,
    tolerance: |_, _, unit| 2.5 * unit,
    pinned: |_, b| is_power_of_two(b),
};
const QUICK_QUOTIENT: Function = Function { pinned: |_, b| is_power_of_two(b) || b.abs() > 2f64.powi(126), ..QUOTIENT };

/// These look at only the high word of an f64, which has 20 bits of fraction.
const COARSE_RECIPROCAL: Function = Function { tolerance: |_, exact, _| exact.abs() * 2f64.powi(-19), ..RECIPROCAL };
const COARSE_RECIPROCAL_ROOT: Function = Function { tolerance: COARSE_RECIPROCAL.tolerance, ..RECIPROCAL_ROOT };
const FINE_RECIPROCAL_ROOT: Function = Function { tolerance: |_, _, unit| 2.0 * unit, ..RECIPROCAL_ROOT };

const HALF_POWER: Function = Function { tolerance: UNARY.tolerance, ..POWER };
const HALF_TANGENT: Function = Function { tolerance: |_, _, unit| 1.5 * unit, ..TANGENT };

const FORMS: &[(Format, &str, &Function)] = &[
    (F32, "rcp.approx<|.ftz>.f32 d32, a32", &RECIPROCAL),
    (F32, "sqrt.approx<|.ftz>.f32 d32, a32", &ROOT),
    (F32, "rsqrt.approx<|.ftz>.f32 d32, a32", &RECIPROCAL_ROOT),
    (F32, "sin.approx<|.ftz>.f32 d32, a32", &SINE),
    (F32, "cos.approx<|.ftz>.f32 d32, a32", &COSINE),
    (F32, "lg2.approx<|.ftz>.f32 d32, a32", &LOGARITHM),
    (F32, "ex2.approx<|.ftz>.f32 d32, a32", &POWER),
    (F32, "tanh.approx.f32 d32, a32", &TANGENT),
    (F32, "div.approx<|.ftz>.f32 d32, a32, b32", &QUICK_QUOTIENT),
    (F32, "div.full<|.ftz>.f32 d32, a32, b32", &QUOTIENT),
    (F64, "rcp.approx.ftz.f64 d64, a64", &COARSE_RECIPROCAL),
    (F64, "rsqrt.approx.ftz.f64 d64, a64", &COARSE_RECIPROCAL_ROOT),
    (F64, "rsqrt.approx.f64 d64, a64", &FINE_RECIPROCAL_ROOT),
    (F16, "ex2.approx.<f16 d16, a16|f16x2 d32, a32>", &HALF_POWER),
    (F16, "tanh.approx.<f16 d16, a16|f16x2 d32, a32>", &HALF_TANGENT),
    (BF16, "ex2.approx.ftz.<bf16 d16, a16|bf16x2 d32, a32>", &HALF_POWER),
    (BF16, "tanh.approx.<bf16 d16, a16|bf16x2 d32, a32>", &HALF_TANGENT),
];

pub(super) fn add(forms: &mut Forms) {
    for &(format, pattern, function) in FORMS {
        for form in forms.add(Floats(format), format.bits(), pattern) {
            let (lanes, ftz) = (1 + u32::from(form.text.contains("16x2")), form.text.contains(".ftz"));
            form.judge = Judge::Approximate(Approximation { function, format, lanes, ftz });
        }
    }
}

fn is_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0
}

fn is_power_of_four(value: f64) -> bool {
    is_power_of_two(value) && value.to_bits() >> 52 & 1 == 1
}
