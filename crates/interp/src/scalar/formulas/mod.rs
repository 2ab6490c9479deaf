//! The float operations as branch-free formulas over a few IEEE and integer primitives.
//!
//! They are written once, over [`Math`]. The interpreter runs them on the host's scalars, and a compiler can run them
//! on values that emit code, so that both give the same bits, also for the approximate instructions.

mod approximate;
mod arithmetic;
mod convert;
mod half;
mod math;
mod rounding;
mod value;

pub use math::{Binary, Cast, Float, Kind, Lane, Math, Relation};

use super::choice::{Choice, dispatch};
use half::Half;
use softwarp_ir::{Conversion, FloatOp, FloatType, Op};
use value::Value;

/// The formula of a float operation. Arguments that it does not take are not read.
///
/// `None`, before anything is computed, for an operation with no floats in it, for the 8-bit formats, and for these:
/// f64 multiplication, fma, division and square root with directed rounding, and conversion from a 64-bit integer with
/// directed rounding or to a 16-bit float.
pub fn apply<M: Math>(math: M, op: Op, arguments: [M::Register; 3]) -> Option<M::Register> {
    apply_choice(math, op, arguments)
}

#[inline(always)]
pub(super) fn apply_choice<M: Math, C: Choice>(math: M, choice: C, registers: [M::Register; 3]) -> Option<M::Register> {
    use FloatType::{BF16, F16, F32, F64};
    let arguments = Arguments { math, registers };
    Some(dispatch!(choice: C {
        Op::Float(op, F32, mode) => arithmetic::single(op, mode, arguments).write(),
        Op::Float(op, F64, mode) => arithmetic::double(op, mode, arguments)?.write(),
        Op::Float(op, ty @ (F16 | BF16), mode) => half::scalar(ty, op, mode, arguments).write(),
        Op::FloatPair(op, ty, mode) => half::pair(ty, op, mode, arguments).write(),
        Op::FloatCompare { compare, unordered, ty: F64, .. } =>
            arithmetic::compare::<M, f64>(compare, unordered, arguments.get(0), arguments.get(1)).write(),
        Op::FloatCompare { compare, unordered, ty: ty @ (F16 | BF16 | F32), ftz } =>
            arithmetic::compare(compare, unordered, arguments.single(0, ty, ftz), arguments.single(1, ty, ftz)).write(),
        Op::Approximate { function, ftz } => approximate::apply(function, ftz, arguments.get(0)).write(),
        Op::CanonicalNan => arithmetic::canonical(arguments.get(0)).write(),
        Op::Convert(Conversion { to, from, mode, integral }) => convert::apply(to, from, mode, integral, arguments)?,
        _ => return None,
    }))
}

/// Gives an f64 result that was computed elsewhere the card's NaN.
pub(super) fn mend_double_nan<M: Math>(
    math: M,
    op: FloatOp,
    result: M::Register,
    arguments: [M::Register; 3],
) -> M::Register {
    arithmetic::mend_nan(op, Value::read(math, result), Arguments { math, registers: arguments }).write()
}

#[derive(Clone, Copy)]
struct Arguments<M: Math> {
    math: M,
    registers: [M::Register; 3],
}

impl<M: Math> Arguments<M> {
    #[inline(always)]
    fn get<T: Lane>(self, index: usize) -> Value<M, T> {
        Value::read(self.math, self.registers[index])
    }

    /// The arguments of `op`, with the first standing in for those that it does not take.
    #[inline(always)]
    fn operands<T: Lane>(self, op: FloatOp) -> [Value<M, T>; 3] {
        let a = self.get(0);
        [a, if op.arity() > 1 { self.get(1) } else { a }, if op.arity() > 2 { self.get(2) } else { a }]
    }

    /// An f32, f16 or bf16 argument as an f32, with subnormals of its own format flushed if `ftz`.
    #[inline(always)]
    fn single(self, index: usize, ty: FloatType, ftz: bool) -> Value<M, f32> {
        match ty {
            FloatType::F32 => self.get(index).flush_if(ftz),
            _ => Half::of(ty).widen(self.get(index), ftz),
        }
    }
}
