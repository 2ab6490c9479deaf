//! `cvt`.

use super::emit::Emitter;
use super::float::{Format, ROUNDINGS, format, relu};
use super::{Lowered, Modifiers, Rejection, Type, one_of, required, wrong_type};
use crate::{Compare, Conversion, FloatMode, FloatType, Fp8, Numeric, Op, Operand, Rounding};

type Converted = Result<Operand, Rejection>;

const TO_WHOLE: &[(&str, Rounding)] =
    &[("rni", Rounding::NearestEven), ("rzi", Rounding::Zero), ("rmi", Rounding::Down), ("rpi", Rounding::Up)];

pub(super) fn convert(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let (to, from) = (modifiers.ty()?, modifiers.ty()?);
    let result = match (to, from) {
        (Type::U(_) | Type::S(_), Type::U(_) | Type::S(_)) => between_integers(e, to, from, modifiers)?,
        (Type::U(_) | Type::S(_), _) => to_integer(e, to, scalar(from)?, modifiers)?,
        (_, Type::U(_) | Type::S(_)) => from_integer(e, scalar(to)?, from, modifiers)?,
        (Type::TF32, Type::F32) => to_tf32(e, modifiers)?,
        (Type::E4M3x2, _) => to_fp8(e, Fp8::E4M3, from, modifiers)?,
        (Type::E5M2x2, _) => to_fp8(e, Fp8::E5M2, from, modifiers)?,
        (Type::F16x2, Type::E4M3x2) => from_fp8(e, Fp8::E4M3, modifiers)?,
        (Type::F16x2, Type::E5M2x2) => from_fp8(e, Fp8::E5M2, modifiers)?,
        (Type::F16x2 | Type::BF16x2, Type::F32) => to_float(e, format(to)?, scalar(from)?, modifiers)?,
        _ => to_float(e, scalar(to)?, scalar(from)?, modifiers)?,
    };
    e.result(to, result)
}

/// `cvt.pack`: two saturated integers, the first above the second, below what is left of a third operand.
pub(super) fn pack(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    modifiers.flag("pack");
    required(modifiers.flag("sat").then_some(()), ".sat")?;
    let lane = modifiers.take(|word| {
        let (sign, bits) = word.split_at_checked(1)?;
        let bits = bits.parse::<u64>().ok().filter(|bits| matches!(bits, 2 | 4 | 8 | 16))?;
        matches!(sign, "u" | "s").then_some((bits, sign == "s"))
    });
    let (bits, signed) = required(lane, "type to pack")?;
    let ty = one_of(modifiers, &[Type::S(32)])?;
    let clamp = |value| e.s32().clamp(value, bits, signed);
    let result = if bits == 16 {
        let [a, b] = e.sources([ty; 2])?;
        e.join(bits, clamp(b), clamp(a))
    } else {
        let [a, b, c] = e.sources([ty, ty, one_of(modifiers, &[Type::B(32)])?])?;
        e.join(bits, clamp(b), e.join(bits, clamp(a), c))
    };
    e.result(Type::B(32), result)
}

/// Rounds to nearest where it must round.
pub(super) fn between_floats(to: FloatType, from: FloatType) -> Op {
    conversion(Numeric::Float(to), Numeric::Float(from), FloatMode::PLAIN)
}

fn conversion(to: Numeric, from: Numeric, mode: FloatMode) -> Op {
    Op::Convert(Conversion { to, from, mode, integral: false })
}

fn scalar(ty: Type) -> Result<Format, Rejection> {
    format(ty).and_then(|format| if format.packed { Err(wrong_type(ty)) } else { Ok(format) })
}

fn between_integers(e: &Emitter, to: Type, from: Type, modifiers: &mut Modifiers) -> Converted {
    let [mut value] = e.sources([from])?;
    let saturate = modifiers.flag("sat");
    if saturate || to.bits() > from.bits() {
        value = e.extend(from, value);
    }
    if saturate {
        value = e.holding(from).clamp(value, to.bits().into(), to.is_signed());
    }
    Ok(match (to.bits(), from.bits()) {
        (64, ..64) => e.compute(Op::Widen { signed: from.is_signed() }, &[value]),
        (..64, 64) => e.compute(Op::Low, &[value]),
        _ => value,
    })
}

fn to_integer(e: &Emitter, to: Type, from: Format, modifiers: &mut Modifiers) -> Converted {
    let rounding = required(modifiers.choice(TO_WHOLE), "rounding modifier")?;
    let ftz = from.lane == FloatType::F32 && modifiers.flag("ftz");
    // It saturates whether asked to or not.
    modifiers.flag("sat");
    let (ints, [a]) = (e.holding(to), e.sources([from.ty])?);
    let mode = FloatMode { rounding, ftz, ..FloatMode::PLAIN };
    let whole = e.compute(conversion(Numeric::Int(ints.ty()), Numeric::Float(from.lane), mode), &[a]);
    let clamped = ints.clamp(whole, to.bits().into(), to.is_signed());
    Ok(match from.lane {
        FloatType::F64 if to.bits() < 32 => ints.select(from.is_nan(e, a), 1 << (to.bits() - 1), clamped),
        _ => clamped,
    })
}

fn from_integer(e: &Emitter, to: Format, from: Type, modifiers: &mut Modifiers) -> Converted {
    let rounding = required(modifiers.choice(ROUNDINGS), "rounding modifier")?;
    if to.lane == FloatType::F32 {
        // No integer is subnormal.
        modifiers.flag("ftz");
    }
    let mode = FloatMode { rounding, saturate: modifiers.flag("sat"), ..FloatMode::PLAIN };
    let op = conversion(Numeric::Float(to.lane), Numeric::Int(e.holding(from).ty()), mode);
    Ok(e.compute(op, &[e.extend(from, e.sources([from])?[0])]))
}

fn to_float(e: &Emitter, to: Format, from: Format, modifiers: &mut Modifiers) -> Converted {
    let same = to.lane == from.lane;
    let rounding = modifiers.choice(if same { TO_WHOLE } else { ROUNDINGS });
    if to.sign() < from.sign() {
        required(rounding, "rounding modifier")?;
    }
    let mode = FloatMode {
        rounding: rounding.unwrap_or_default(),
        ftz: [to.lane, from.lane].contains(&FloatType::F32) && modifiers.flag("ftz"),
        saturate: modifiers.flag("sat"),
        fusable: false,
    };
    let integral = same && rounding.is_some();
    if same && !integral && mode == FloatMode::PLAIN && !to.is_half() {
        return Ok(e.sources([from.ty])?[0]);
    }
    let op = Op::Convert(Conversion { to: Numeric::Float(to.lane), from: Numeric::Float(from.lane), mode, integral });
    // Where the card flushes in a step of its own, that step also replaces a NaN.
    let flush =
        |single| e.compute(conversion(Numeric::Float(FloatType::F32), Numeric::Float(FloatType::F32), mode), &[single]);
    match (to.lane, from.lane) {
        (FloatType::F64, _) if mode.ftz => {
            return Ok(e.compute(between_floats(to.lane, from.lane), &[flush(e.sources([from.ty])?[0])]));
        }
        (_, FloatType::BF16) if mode.ftz => {
            return Ok(flush(e.compute(between_floats(to.lane, from.lane), &e.sources([from.ty])?)));
        }
        _ => {}
    }
    let to_half = to.is_half() && from.lane == FloatType::F32;
    let finite = to_half && modifiers.flag("satfinite");
    let lane = |a| {
        let result = e.compute(op, &[a]);
        if finite { keep_finite(e, to, result) } else { result }
    };
    let result = if to.packed {
        let [high, low] = e.sources([from.ty; 2])?;
        e.join(16, lane(low), lane(high))
    } else {
        lane(e.sources([from.ty])?[0])
    };
    Ok(if to_half && modifiers.flag("relu") { relu(e, 16, result) } else { result })
}

/// Steps back from an infinity to the largest finite number.
fn keep_finite(e: &Emitter, format: Format, value: Operand) -> Operand {
    let word = e.u32();
    let infinite = word.compare(Compare::Eq, word.and(value, format.magnitude()), format.infinity());
    word.select(infinite, word.sub(value, 1), value)
}

fn to_tf32(e: &Emitter, modifiers: &mut Modifiers) -> Converted {
    const UNIT: u64 = 1 << 13;
    const KEPT: u64 = 0xffff_e000;
    let (word, single, [a]) = (e.u32(), format(Type::F32)?, e.sources([Type::F32])?);
    let rounding = modifiers.take(|word| matches!(word, "rna" | "rn" | "rz").then_some(word));
    let rounding = required(rounding, "rounding modifier")?;
    let is_finite = |value| word.compare(Compare::Lt, word.and(value, single.magnitude()), single.infinity());
    let rounded = match rounding {
        // This one keeps what it can of a NaN's payload, even if that is nothing.
        "rna" => word.select(is_finite(a), word.add(a, UNIT / 2), a),
        "rn" => word.add(word.add(a, UNIT / 2 - 1), word.field(a, 13, 1)),
        _ => a,
    };
    let mut result = word.and(rounded, KEPT);
    if modifiers.flag("satfinite") {
        result = word.select(is_finite(result), result, word.sub(result, UNIT));
    }
    if rounding != "rna" {
        result = word.select(single.is_nan(e, a), single.magnitude() & KEPT, result);
    }
    Ok(if modifiers.flag("relu") { e.s32().max(result, 0) } else { result })
}

fn to_fp8(e: &Emitter, to: Fp8, from: Type, modifiers: &mut Modifiers) -> Converted {
    required((modifiers.flag("rn") && modifiers.flag("satfinite")).then_some(()), ".rn.satfinite")?;
    let singles = match from {
        Type::F32 => e.sources([from; 2])?,
        Type::F16x2 => {
            let [pair] = e.sources([from])?;
            [e.u32().shr(pair, 16), pair].map(|half| e.compute(between_floats(FloatType::F32, FloatType::F16), &[half]))
        }
        _ => return Err(wrong_type(from)),
    };
    let [high, low] = singles.map(|single| e.compute(Op::ToFp8(to), &[single]));
    let result = e.join(8, low, high);
    Ok(if modifiers.flag("relu") { relu(e, 8, result) } else { result })
}

fn from_fp8(e: &Emitter, from: Fp8, modifiers: &mut Modifiers) -> Converted {
    required(modifiers.flag("rn").then_some(()), ".rn")?;
    let [pair] = e.sources([Type::B(16)])?;
    let [low, high] = [pair, e.u32().shr(pair, 8)].map(|byte| e.compute(Op::FromFp8(from), &[byte]));
    let result = e.join(16, low, high);
    Ok(if modifiers.flag("relu") { relu(e, 16, result) } else { result })
}
