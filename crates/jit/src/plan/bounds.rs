//! Intervals of integers.
//!
//! Compilers do not assume that `threadIdx.x` is small, so dividing it takes a test of its sign, and every use as an
//! index might overflow. With the block's shape known, both go away, and so do most checks on shared addresses.

use softwarp_ir::{Class, Compare, IntOp, Op};

/// Of a value read as a signed number of its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    /// None if the interval does not fit the class, so that values may have wrapped.
    pub fn new(low: i128, high: i128, class: Class) -> Option<Bounds> {
        let fits = |value: i128| {
            if class == Class::B64 { i64::try_from(value).ok() } else { i32::try_from(value).ok().map(i64::from) }
        };
        Some(Bounds { low: fits(low)?, high: fits(high)? })
    }

    pub fn exactly(bits: u64, class: Class) -> Bounds {
        let value = if class == Class::B64 { bits as i64 } else { (bits as i32).into() };
        Bounds { low: value, high: value }
    }

    /// The outcome of a comparison, if it is the same for all values.
    pub fn compare(self, compare: Compare, other: Bounds, signed: bool) -> Option<bool> {
        if !signed && (self.low < 0 || other.low < 0) {
            return None;
        }
        let less = |a: Bounds, b: Bounds| if a.high < b.low { Some(true) } else { (a.low >= b.high).then_some(false) };
        let apart = self.high < other.low || other.high < self.low;
        match compare {
            Compare::Lt => less(self, other),
            Compare::Gt => less(other, self),
            Compare::Ge => less(self, other).map(|is_less| !is_less),
            Compare::Le => less(other, self).map(|is_greater| !is_greater),
            Compare::Eq => apart.then_some(false),
            Compare::Ne => apart.then_some(true),
        }
    }
}

/// The interval of an operation's result.
pub fn derive(op: Op, arguments: &[Option<Bounds>]) -> Option<Bounds> {
    use IntOp::*;
    let wide = |index: usize| arguments[index].map(|bounds| (i128::from(bounds.low), i128::from(bounds.high)));
    let natural = |index: usize| wide(index).filter(|bounds| bounds.0 >= 0);
    let constant = |index: usize| natural(index).filter(|bounds| bounds.0 == bounds.1).map(|bounds| bounds.0);
    let product = |a: (i128, i128), b: (i128, i128)| {
        let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
        corners.into_iter().min().zip(corners.into_iter().max())
    };
    let (low, high) = match op {
        Op::Int(Add, _) => wide(0).zip(wide(1)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?,
        Op::Int(Sub, _) => wide(0).zip(wide(1)).map(|(a, b)| (a.0 - b.1, a.1 - b.0))?,
        Op::Int(Mul, _) => product(wide(0)?, wide(1)?)?,
        Op::Int(MulAdd, _) => product(wide(0)?, wide(1)?).zip(wide(2)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))?,
        Op::Int(ShiftLeft, _) => constant(1)
            .filter(|&amount| amount < 63)
            .and_then(|amount| product(wide(0)?, (1 << amount, 1 << amount)))?,
        Op::Int(ShiftRight, ty) => {
            let (a, amount) = (if ty.is_signed() { wide(0)? } else { natural(0)? }, constant(1)?.min(64));
            (a.0 >> amount, a.1 >> amount)
        }
        Op::Int(And, _) => (0, natural(0).into_iter().chain(natural(1)).map(|bounds| bounds.1).min()?),
        Op::Int(Or | Xor, _) => (0, natural(0)?.1 + natural(1)?.1),
        Op::Int(Div, _) => natural(0)
            .zip(constant(1).filter(|&divisor| divisor > 0))
            .map(|(a, divisor)| (a.0 / divisor, a.1 / divisor))?,
        Op::Int(op @ (Min | Max), ty) => {
            let (a, b) = if ty.is_signed() { (wide(0)?, wide(1)?) } else { (natural(0)?, natural(1)?) };
            if op == Min { (a.0.min(b.0), a.1.min(b.1)) } else { (a.0.max(b.0), a.1.max(b.1)) }
        }
        Op::Widen { signed: true } | Op::Low => wide(0)?,
        Op::Widen { signed: false } => natural(0)?,
        Op::IntCompare(compare, ty) => {
            let outcome = arguments[0]?.compare(compare, arguments[1]?, ty.is_signed())?.into();
            (outcome, outcome)
        }
        _ => return None,
    };
    Bounds::new(low, high, op.signature().result)
}
