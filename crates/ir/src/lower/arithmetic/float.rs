//! IEEE arithmetic in all four float formats, scalar and packed.

use super::emit::Emitter;
use super::{Lowered, Modifiers, Rejection, Type, one_of, required, wrong_type};
use crate::{Compare, FloatMode, FloatOp, FloatType, Logic, Op, Operand, Rounding};

pub(super) const ROUNDINGS: &[(&str, Rounding)] =
    &[("rn", Rounding::NearestEven), ("rz", Rounding::Zero), ("rm", Rounding::Down), ("rp", Rounding::Up)];

/// A float type as an instruction names it.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub ty: Type,
    pub lane: FloatType,
    pub packed: bool,
}

pub(super) fn format(ty: Type) -> Result<Format, Rejection> {
    let lane = match ty {
        Type::F16 | Type::F16x2 => FloatType::F16,
        Type::BF16 | Type::BF16x2 => FloatType::BF16,
        Type::F32 => FloatType::F32,
        Type::F64 => FloatType::F64,
        _ => return Err(wrong_type(ty)),
    };
    Ok(Format { ty, lane, packed: matches!(ty, Type::F16x2 | Type::BF16x2) })
}

/// The bits of one lane.
impl Format {
    pub fn sign(self) -> u64 {
        match self.lane {
            FloatType::F16 | FloatType::BF16 => 1 << 15,
            FloatType::F32 => 1 << 31,
            FloatType::F64 => 1 << 63,
        }
    }

    /// Also the NaN that the card makes, but for f64.
    pub fn magnitude(self) -> u64 {
        self.sign() - 1
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.smallest_normal()
    }

    pub fn smallest_normal(self) -> u64 {
        match self.lane {
            FloatType::F16 => 1 << 10,
            FloatType::BF16 => 1 << 7,
            FloatType::F32 => 1 << 23,
            FloatType::F64 => 1 << 52,
        }
    }

    pub fn one(self) -> u64 {
        self.sign() / 2 - self.smallest_normal()
    }
}

impl Format {
    pub fn is_half(self) -> bool {
        matches!(self.lane, FloatType::F16 | FloatType::BF16)
    }

    /// Takes `.ftz` or `.sat`, which f32 and f16 alone have.
    pub fn flag(self, modifiers: &mut Modifiers, word: &str) -> bool {
        matches!(self.lane, FloatType::F32 | FloatType::F16) && modifiers.flag(word)
    }

    fn op(self, op: FloatOp, mode: FloatMode) -> Op {
        if self.packed { Op::FloatPair(op, self.lane, mode) } else { Op::Float(op, self.lane, mode) }
    }

    /// Whether the lane in the low bits is NaN.
    pub fn is_nan(self, e: &Emitter, value: Operand) -> Operand {
        e.compute(
            Op::FloatCompare { compare: Compare::Ne, unordered: true, ty: self.lane, ftz: false },
            &[value, value],
        )
    }
}

/// `add`, `sub`, `mul`, `fma`, `mad`, and `div`, `rcp` and `sqrt` with IEEE rounding.
pub(super) fn arithmetic(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let format = format(modifiers.ty()?)?;
    let ty = format.ty;
    let op = match opcode {
        "add" => FloatOp::Add,
        "sub" => FloatOp::Sub,
        "mul" => FloatOp::Mul,
        "fma" | "mad" => FloatOp::Fma,
        _ if format.is_half() => return Err(wrong_type(ty)),
        "sqrt" => FloatOp::Sqrt,
        _ => FloatOp::Div,
    };
    let rounding = modifiers.choice(if format.is_half() { &ROUNDINGS[..1] } else { ROUNDINGS });
    // Old PTX writes `mad` without one, which today's cards fuse and round to nearest.
    if !matches!(opcode, "add" | "sub" | "mul" | "mad") {
        required(rounding, "rounding modifier")?;
    }
    let mode = FloatMode {
        rounding: rounding.unwrap_or_default(),
        ftz: format.flag(modifiers, "ftz"),
        saturate: !matches!(op, FloatOp::Div | FloatOp::Sqrt) && format.flag(modifiers, "sat"),
        fusable: rounding.is_none() && op != FloatOp::Fma,
    };
    let core = format.op(op, mode);
    let result = match op {
        FloatOp::Sqrt => e.compute(core, &e.sources([ty])?),
        FloatOp::Div if opcode == "rcp" => e.compute(core, &[Operand::Immediate(format.one()), e.sources([ty])?[0]]),
        FloatOp::Fma if format.is_half() => half_fma(e, format, core, modifiers)?,
        FloatOp::Fma => e.compute(core, &e.sources([ty; 3])?),
        _ => e.compute(core, &e.sources([ty; 2])?),
    };
    e.result(ty, result)
}

fn half_fma(e: &Emitter, format: Format, core: Op, modifiers: &mut Modifiers) -> Result<Operand, Rejection> {
    /// What a tensor copy fills in for elements that are out of bounds.
    const OUT_OF_BOUNDS_NAN: u64 = 0x7ff7;
    let (word, [a, b, c]) = (e.u32(), e.sources([format.ty; 3])?);
    let mut result = e.compute(core, &[a, b, c]);
    if modifiers.flag("oob") {
        let is_filler = |value| word.compare(Compare::Eq, word.and(value, 0x7fff), OUT_OF_BOUNDS_NAN);
        result = e.per_half(format.packed, [a, b, result], |[a, b, result]| {
            word.select(e.logic(Logic::Or, is_filler(a), is_filler(b)), 0, result)
        });
    }
    Ok(if modifiers.flag("relu") { relu(e, 16, result) } else { result })
}

/// Zeroes each negative lane of `bits` bits. The card's NaN is positive, and so stays.
pub(super) fn relu(e: &Emitter, bits: u64, value: Operand) -> Operand {
    let (word, lane) = (e.u32(), (1 << bits) - 1);
    let negative = word.and(word.shr(value, bits - 1), word.ones() / lane);
    word.and(value, word.not(word.mul(negative, lane)))
}

/// `abs` and `neg`.
pub(super) fn sign(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let format = format(modifiers.ty()?)?;
    let mode = FloatMode { ftz: format.flag(modifiers, "ftz"), ..FloatMode::PLAIN };
    let op = if opcode == "abs" { FloatOp::Abs } else { FloatOp::Neg };
    e.result(format.ty, e.compute(format.op(op, mode), &e.sources([format.ty])?))
}

/// `min` and `max`.
pub(super) fn extreme(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let format = format(modifiers.ty()?)?;
    let (ints, sources) = (e.holding(format.ty), e.sources([format.ty; 2])?);
    let op = if opcode == "min" { FloatOp::Min } else { FloatOp::Max };
    let mode = FloatMode { ftz: format.flag(modifiers, "ftz"), ..FloatMode::PLAIN };
    let keeps_nan = format.lane != FloatType::F64 && modifiers.flag("NaN");
    let xor_sign = format.lane != FloatType::F64 && modifiers.flag("xorsign");
    if xor_sign {
        required(modifiers.flag("abs").then_some(()), ".abs")?;
    } else if !keeps_nan {
        return e.result(format.ty, e.compute(format.op(op, mode), &sources));
    }
    let result = e.per_half(format.packed, sources, |[a, b]| {
        let compared = if xor_sign { [a, b].map(|value| ints.and(value, format.magnitude())) } else { [a, b] };
        let mut result = e.compute(Op::Float(op, format.lane, mode), &compared);
        if xor_sign {
            let signed = ints.or(result, ints.and(ints.xor(a, b), format.sign()));
            result = ints.select(format.is_nan(e, result), result, signed);
        }
        if keeps_nan {
            let either = e.logic(Logic::Or, format.is_nan(e, a), format.is_nan(e, b));
            result = ints.select(either, format.magnitude(), result);
        }
        result
    });
    e.result(format.ty, result)
}

/// `copysign`, whose first source gives the sign.
pub(super) fn copy_sign(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let format = format(one_of(modifiers, &[Type::F32, Type::F64])?)?;
    let [sign, magnitude] = e.sources([format.ty; 2])?;
    e.result(format.ty, e.holding(format.ty).blend(format.sign(), sign, magnitude))
}
