//! The approximate functions across all of f32. NVIDIA's math library builds on them, and keeps its own documented
//! errors only if they are as accurate as the card's, so these bounds are tighter than PTX's.

use std::f64::consts::PI;

use softwarp_interp::scalar::evaluate;
use softwarp_ir::{Approximate, Op};

/// A prime, so that the low bits take all values.
const STRIDE: usize = 9973;

fn ours(function: Approximate, ftz: bool, x: f32) -> f64 {
    f32::from_bits(evaluate(Op::Approximate { function, ftz }, [x.to_bits().into(), 0, 0, 0]) as u32).into()
}

/// `bound` takes the argument and the exact result.
fn check(function: Approximate, exact: fn(f64) -> f64, bound: fn(f64, f64) -> f64) {
    let mut checked = 0;
    for x in (0..=u32::MAX).step_by(STRIDE).map(f32::from_bits).filter(|x| x.is_finite()) {
        let exact = exact(x.into());
        let flushes = !x.is_normal() || exact.abs() < 8.0 * f64::from(f32::MIN_POSITIVE);
        for ftz in [false, true].into_iter().filter(|&ftz| (exact as f32).is_finite() && !(ftz && flushes)) {
            let got = ours(function, ftz, x);
            assert!((got - exact).abs() <= bound(x.into(), exact), "{function:?} of {x:e} is {exact:e}, not {got:e}");
            checked += 1;
        }
    }
    assert!(checked > 100_000);
}

fn unit_in_last_place(value: f64) -> f64 {
    let near = value.abs() as f32;
    f64::from(near.next_up() - near)
}

#[test]
fn powers_and_logarithms() {
    check(Approximate::Exp2, f64::exp2, |_, exact| unit_in_last_place(exact));
    check(Approximate::Log2, f64::log2, |_, exact| exact.abs() * 2f64.powf(-22.5));
    for exponent in -149..128 {
        let power = 2f64.powi(exponent);
        assert_eq!(ours(Approximate::Exp2, false, exponent as f32), power);
        assert_eq!(ours(Approximate::Log2, false, power as f32), exponent.into());
    }
}

#[test]
fn sines_and_cosines() {
    fn bound(x: f64, exact: f64) -> f64 {
        match x.abs() / PI {
            ..=1.0 => 2f64.powf(-21.41),
            ..=2.0 => 2f64.powf(-20.5),
            ..=100.0 => 2f64.powf(-14.7),
            _ => 1.0 + exact.abs() + 1e-9,
        }
    }
    check(Approximate::Sin, f64::sin, bound);
    check(Approximate::Cos, f64::cos, bound);
}

#[test]
fn roots_reciprocals_and_tanh() {
    check(Approximate::Reciprocal, f64::recip, |_, exact| unit_in_last_place(exact) / 2.0);
    check(Approximate::Sqrt, f64::sqrt, |_, exact| unit_in_last_place(exact) / 2.0);
    check(Approximate::ReciprocalSqrt, |x| x.sqrt().recip(), |_, exact| exact * 2f64.powf(-22.9));
    check(Approximate::Tanh, f64::tanh, |_, exact| exact.abs() * 2f64.powi(-18));
}
