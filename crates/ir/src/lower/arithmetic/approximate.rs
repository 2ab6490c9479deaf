//! The approximate instructions.

use super::convert::between_floats;
use super::emit::Emitter;
use super::float::{Format, format};
use super::{Lowered, Modifiers, Type, one_of, required, wrong_type};
use crate::{Approximate, Compare, FloatMode, FloatOp, FloatType, Op, Operand};

/// `rcp`, `sqrt`, `rsqrt`, `sin`, `cos`, `lg2`, `ex2` and `tanh`.
pub(super) fn function(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    required(modifiers.flag("approx").then_some(()), ".approx")?;
    let format = format(modifiers.ty()?)?;
    let function = match opcode {
        "rcp" => Approximate::Reciprocal,
        "sqrt" => Approximate::Sqrt,
        "rsqrt" => Approximate::ReciprocalSqrt,
        "sin" => Approximate::Sin,
        "cos" => Approximate::Cos,
        "lg2" => Approximate::Log2,
        "ex2" => Approximate::Exp2,
        _ => Approximate::Tanh,
    };
    let ftz = function != Approximate::Tanh && format.lane != FloatType::F16 && modifiers.flag("ftz");
    let [a] = e.sources([format.ty])?;
    let single = |a| e.compute(Op::Approximate { function, ftz }, &[a]);
    let result = match (format.lane, function) {
        (FloatType::F32, _) => single(a),
        (FloatType::F64, Approximate::Reciprocal | Approximate::ReciprocalSqrt) if ftz => {
            coarse(e, format, function, a)
        }
        (FloatType::F64, Approximate::ReciprocalSqrt) => reciprocal(e, format, function, a),
        (half @ (FloatType::F16 | FloatType::BF16), Approximate::Exp2 | Approximate::Tanh) => {
            e.per_half(format.packed, [a], |[a]| {
                let result = single(e.compute(between_floats(FloatType::F32, half), &[a]));
                e.compute(between_floats(half, FloatType::F32), &[result])
            })
        }
        _ => return Err(wrong_type(format.ty)),
    };
    e.result(format.ty, result)
}

/// The reciprocal of an f64 or of its square root.
fn reciprocal(e: &Emitter, format: Format, function: Approximate, mut a: Operand) -> Operand {
    let double = |op| Op::Float(op, FloatType::F64, FloatMode::PLAIN);
    if function == Approximate::ReciprocalSqrt {
        a = e.compute(double(FloatOp::Sqrt), &[a]);
    }
    e.compute(double(FloatOp::Div), &[Operand::Immediate(format.one()), a])
}

/// The f64 estimates that start Newton's iteration: they read and write only the high word.
fn coarse(e: &Emitter, format: Format, function: Approximate, a: Operand) -> Operand {
    let word = e.u32();
    let flushed_high = |value| {
        let high = e.compute(Op::High, &[value]);
        word.select(
            word.compare(Compare::Eq, word.and(high, format.infinity() >> 32), 0),
            word.and(high, 1 << 31),
            high,
        )
    };
    let from_high = |high| e.compute(Op::Pack, &[Operand::Immediate(0), high]);
    let result = reciprocal(e, format, function, from_high(flushed_high(a)));
    from_high(word.select(format.is_nan(e, result), 0x7fff_ffff, flushed_high(result)))
}

/// `div.approx` and `div.full`.
pub(super) fn divide(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = one_of(modifiers, &[Type::F32])?;
    let ftz = modifiers.flag("ftz");
    let single = |op, arguments: &[Operand]| {
        e.compute(Op::Float(op, FloatType::F32, FloatMode { ftz, ..FloatMode::PLAIN }), arguments)
    };
    let [mut a, mut b] = e.sources([ty; 2])?;
    if modifiers.flag("full") {
        return e.result(ty, single(FloatOp::Div, &[a, b]));
    }
    modifiers.flag("approx");
    // It multiplies by a reciprocal that is never subnormal, which is why a divisor above 2^126 gives zero.
    if !ftz {
        let constant = |value: f32| Operand::Immediate(value.to_bits().into());
        let less = Op::FloatCompare { compare: Compare::Lt, unordered: false, ty: FloatType::F32, ftz: false };
        let subnormal = e.compute(less, &[single(FloatOp::Abs, &[b]), constant(f32::MIN_POSITIVE)]);
        let scale = e.u32().select(subnormal, constant(16_777_216.0), constant(1.0));
        (a, b) = (single(FloatOp::Mul, &[a, scale]), single(FloatOp::Mul, &[b, scale]));
    }
    let reciprocal = e.compute(Op::Approximate { function: Approximate::Reciprocal, ftz: true }, &[b]);
    e.result(ty, single(FloatOp::Mul, &[a, reciprocal]))
}
