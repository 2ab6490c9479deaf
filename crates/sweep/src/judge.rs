//! What counts as the same result. The card's results and ours go through the same sieve before they are hashed.

use crate::float::Format;
use crate::forms::Form;
use crate::operands::{Case, mix};

#[derive(Clone, Copy)]
pub enum Judge {
    Exact,
    /// Any f64 NaN will do for another, where all the operands at these places are NaN.
    AnyDoubleNan {
        nan_operands: &'static [usize],
    },
    Approximate(Approximation),
}

/// An instruction that PTX defines by an error bound. Zeros, infinities and NaNs must still give the card's bits.
#[derive(Clone, Copy)]
pub struct Approximation {
    pub function: &'static Function,
    pub format: Format,
    pub lanes: u32,
    pub ftz: bool,
}

pub struct Function {
    pub operands: usize,
    pub exact: fn(f64, f64) -> f64,
    /// From the first operand, the exact result and its unit in the last place.
    pub tolerance: fn(f64, f64, f64) -> f64,
    /// Further operands that must give the card's bits, such as those that it gets exactly right.
    pub pinned: fn(f64, f64) -> bool,
}

impl Form {
    /// The result with whatever may differ between two correct machines taken out.
    pub fn essence(&self, case: Case, result: u64) -> u64 {
        match self.judge {
            Judge::Exact => result,
            Judge::AnyDoubleNan { nan_operands } => {
                let is_nan = |bits: &u64| f64::from_bits(*bits).is_nan();
                if is_nan(&result) && nan_operands.iter().all(|&index| is_nan(&case[index])) {
                    u64::MAX
                } else {
                    result
                }
            }
            Judge::Approximate(approximation) => (0..approximation.lanes).fold(0, |essence, lane| {
                let shift = lane * approximation.format.bits();
                essence | approximation.essence(case.map(|operand| operand >> shift), result >> shift) << shift
            }),
        }
    }

    pub fn hash(&self, cases: &[Case], results: &[u64]) -> u32 {
        cases.iter().zip(results).fold(1, |hash, (&case, &result)| mix(hash ^ self.essence(case, result))) as u32
    }
}

impl Approximation {
    /// One for a result within the bound, and otherwise its bits.
    fn essence(self, case: Case, result: u64) -> u64 {
        let Approximation { function, format, ftz, .. } = self;
        let tiny = format.decode(format.smallest_normal());
        let operand = |bits| Some(format.decode(bits)).filter(|value| !(ftz && value.abs() < tiny)).unwrap_or(0.0);
        let (a, b) = (operand(case[0]), if function.operands > 1 { operand(case[1]) } else { 1.0 });
        let exact = (function.exact)(a, b);
        let special =
            [a, b].iter().any(|value| *value == 0.0 || !value.is_finite()) || exact.is_nan() || (function.pinned)(a, b);

        let largest = format.decode(format.infinity() - 1);
        let (got, exact) = (format.decode(result).clamp(-largest, largest), exact.clamp(-largest, largest));
        let tolerance = (function.tolerance)(a, exact, format.unit_in_last_place(exact)).max(format.decode(1));
        let close = match got.abs() {
            0.0 if ftz => exact.abs() <= tiny + tolerance,
            magnitude => (got - exact).abs() <= tolerance && !(ftz && magnitude < tiny),
        };
        if close && !special { 1 } else { result & format.mask() }
    }
}
