//! The video instructions, which work on parts of words that suffixes of their operands select.
//!
//! An H100 has no scalar video instructions: NVIDIA's assembler builds them from others, and what it builds departs
//! from the PTX manual when a result overflows or is merged into an upper half. We give what the card gives.

use softwarp_ptx::ast;

use super::bits::Limit;
use super::compare::ORDERED;
use super::emit::{Emitter, Ints};
use super::integer::WORDS;
use super::{Lowered, Modifiers, Rejection, Type, one_of, required};
use crate::{Compare, IntOp, Op, Operand};

const WORD: Type = Type::B(32);

/// `vadd`, `vsub`, `vabsdiff`, `vmin`, `vmax`, `vshl`, `vshr` and `vset`, computed in 64 bits.
pub(super) fn scalar(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let form = Form::take(opcode, modifiers)?;
    let second = modifiers.choice(&[("add", IntOp::Add), ("min", IntOp::Min), ("max", IntOp::Max)]);
    let (destination, suffix) = split(e.destination()?);
    let merged = Part::parse(suffix)?;
    let operands = e.operands(if second.is_some() || suffix.is_some() { 4 } else { 3 })?;
    let (long, word) = (e.ints(true, true), e.u32());

    let (a, b) = (read_part(e, &operands[1], form.a)?, read_part(e, &operands[2], form.b)?);
    let a = widen(e, a, form.a.is_signed());
    let shifts = matches!(opcode, "vshl" | "vshr");
    let mut result = match opcode {
        "vshl" => long.shl(a, Limit::take(modifiers)?.apply(e, b)),
        "vshr" => long.shr(a, Limit::take(modifiers)?.apply(e, b)),
        _ => form.primary(long, a, widen(e, b, form.b.is_signed())),
    };
    if form.saturate {
        result = match (suffix, form.signed) {
            // The manual's 34 bits, but never the range of a byte or a half.
            _ if shifts => long.clamp(long.field(result, 0, 34), 32, form.signed),
            // A negative result counts as too large.
            (Some(_), signed) => long.signed(false).clamp(result, merged.bits, signed),
            (None, true) => long.clamp(result, 32, true),
            // There is no upper limit.
            (None, false) => long.max(result, 0),
        };
    }
    let c = operands.get(3).map(|c| e.read(c, WORD)).transpose()?;
    if let (Some(op), Some(c)) = (second, c) {
        if matches!(opcode, "vadd" | "vsub") || (shifts && form.saturate) {
            result = long.field(result, 0, 32);
        }
        let signed = if form.compare.is_some() { form.a.is_signed() } else { form.signed };
        result = long.signed(signed).binary(op, result, widen(e, c, signed));
    }
    let mut result = e.compute(Op::Low, &[result]);
    if let (Some(suffix), Some(c)) = (suffix, c) {
        // The upper half comes from the result's own upper half.
        result = word.blend(merged.mask(), if suffix == "h1" { result } else { word.shl(result, merged.position) }, c);
    }
    e.write(&destination, WORD, result)
}

/// `vmad`.
pub(super) fn multiply_add(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let form = Form::take(opcode, modifiers)?;
    let operands = e.operands(4)?;
    let [(a, negate_a), (b, negate_b), (c, negate_c)] = [1, 2, 3].map(|index| match operands[index] {
        ast::Operand::Negated(name) => (ast::Operand::Name(name), true),
        ref other => (other.clone(), false),
    });
    let negate_product = negate_a != negate_b;
    let signed = form.a.is_signed() || form.b.is_signed() || negate_product || negate_c;
    // Whole words count as signed, whatever their types say.
    let long = e.ints(true, true);
    let product = e.compute(Op::MulWide { signed: true }, &[read_part(e, &a, form.a)?, read_part(e, &b, form.b)?]);
    let c = widen(e, e.read(&c, WORD)?, true);
    let sum = match (negate_product, negate_c) {
        (true, _) => long.sub(c, product),
        (_, true) => long.sub(product, c),
        _ => long.add(long.add(product, c), u64::from(modifiers.flag("po"))),
    };
    let scaled = long.signed(signed).shr(sum, modifiers.choice(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0));
    let result = if form.saturate { long.clamp(scaled, 32, signed) } else { scaled };
    e.result(WORD, e.compute(Op::Low, &[result]))
}

/// The forms on two halves and on four bytes.
pub(super) fn simd(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let (name, lanes, letter) = match opcode.strip_suffix('2') {
        Some(name) => (name, 2, 'h'),
        None => (opcode.trim_end_matches('4'), 4, 'b'),
    };
    let form = Form::take(name, modifiers)?;
    let accumulate = modifiers.flag("add");
    let operands = e.operands(4)?;
    let [(destination, written), (a, from_a), (b, from_b)] = [0, 1, 2].map(|index| split(&operands[index]));
    let words = [e.read(&a, WORD)?, e.read(&b, WORD)?];
    let (ints, bits) = (e.s32(), 32 / lanes);

    // A suffix lists lanes from the top down. Sources count on from a's lanes into b's.
    let list = |suffix: Option<&str>, first: u64, limit: u64, complete: bool| match suffix {
        None => Ok((first..first + lanes).collect()),
        Some(suffix) => suffix
            .strip_prefix(letter)
            .and_then(|digits| {
                digits.bytes().rev().map(|digit| Some(u64::from(digit - b'0')).filter(|&lane| lane < limit)).collect()
            })
            .filter(|list: &Vec<u64>| !complete || list.len() as u64 == lanes)
            .ok_or_else(|| wrong_suffix(suffix)),
    };
    let (from_a, from_b) = (list(from_a, 0, 2 * lanes, true)?, list(from_b, lanes, 2 * lanes, true)?);
    let source = |ty, lane: u64| e.holding(ty).field(words[usize::from(lane >= lanes)], lane % lanes * bits, bits);

    let c = e.read(&operands[3], WORD)?;
    let written = list(written, 0, lanes, false)?;
    let mask = |lane| Part { position: lane * bits, bits }.mask();
    let replaced = if accumulate { 0 } else { written.iter().fold(0, |all, &lane| all | mask(lane)) };
    let mut result = ints.and(c, ints.not(replaced));
    for lane in (0..lanes).filter(|lane| written.contains(lane)) {
        let mut value =
            form.primary(ints, source(form.a, from_a[lane as usize]), source(form.b, from_b[lane as usize]));
        if form.saturate {
            value = ints.clamp(value, bits, form.signed);
        }
        result = ints.add(result, if accumulate { value } else { ints.and(ints.shl(value, lane * bits), mask(lane)) });
    }
    e.write(&destination, WORD, result)
}

/// What all video instructions say in their opcode and modifiers.
struct Form<'a> {
    name: &'a str,
    /// Whether the result is signed.
    signed: bool,
    a: Type,
    b: Type,
    saturate: bool,
    compare: Option<Compare>,
}

impl<'a> Form<'a> {
    fn take(name: &'a str, modifiers: &mut Modifiers) -> Result<Form<'a>, Rejection> {
        let compare = if name == "vset" { Some(required(modifiers.choice(ORDERED), "comparison")?) } else { None };
        let signed = compare.is_none() && one_of(modifiers, WORDS)?.is_signed();
        let (a, b) = (one_of(modifiers, WORDS)?, one_of(modifiers, WORDS)?);
        Ok(Form { name, signed, a, b, saturate: compare.is_none() && modifiers.flag("sat"), compare })
    }

    /// `ints` is signed, and wide enough that nothing overflows.
    fn primary(&self, ints: Ints, a: Operand, b: Operand) -> Operand {
        if let Some(compare) = self.compare {
            return ints.select(ints.compare(compare, a, b), 1, 0);
        }
        match self.name {
            "vadd" => ints.add(a, b),
            "vsub" => ints.sub(a, b),
            "vabsdiff" => ints.apply(IntOp::Abs, &[ints.sub(a, b)]),
            "vmin" => ints.min(a, b),
            "vmax" => ints.max(a, b),
            _ => {
                // The average, with halves rounded away from zero.
                let sum = ints.add(a, b);
                ints.shr(ints.add(ints.add(sum, 1), ints.shr(sum, 31)), 1)
            }
        }
    }
}

/// A byte, a half or all of a word.
#[derive(Clone, Copy)]
struct Part {
    position: u64,
    bits: u64,
}

impl Part {
    fn parse(suffix: Option<&str>) -> Result<Part, Rejection> {
        let Some(suffix) = suffix else { return Ok(Part { position: 0, bits: 32 }) };
        let (bits, digit) = match *suffix.as_bytes() {
            [b'b', digit @ b'0'..=b'3'] => (8, digit),
            [b'h', digit @ b'0'..=b'1'] => (16, digit),
            _ => return Err(wrong_suffix(suffix)),
        };
        Ok(Part { position: u64::from(digit - b'0') * bits, bits })
    }

    fn mask(self) -> u64 {
        ((1 << self.bits) - 1) << self.position
    }
}

fn read_part(e: &Emitter, operand: &ast::Operand, ty: Type) -> Result<Operand, Rejection> {
    let (operand, suffix) = split(operand);
    let part = Part::parse(suffix)?;
    Ok(e.holding(ty).field(e.read(&operand, WORD)?, part.position, part.bits))
}

/// Splits a selector, which is `b` or `h` and some digits, off a register's name.
fn split<'a>(operand: &ast::Operand<'a>) -> (ast::Operand<'a>, Option<&'a str>) {
    if let ast::Operand::Name(name) = operand
        && let Some((register, suffix)) = name.rsplit_once('.')
        && let Some(digits) = suffix.strip_prefix(['b', 'h'])
        && !digits.is_empty()
        && digits.bytes().all(|digit| digit.is_ascii_digit())
    {
        return (ast::Operand::Name(register), Some(suffix));
    }
    (operand.clone(), None)
}

fn wrong_suffix(suffix: &str) -> Rejection {
    Rejection::new(format!("the selector .{suffix}"))
}

fn widen(e: &Emitter, value: Operand, signed: bool) -> Operand {
    e.compute(Op::Widen { signed }, &[value])
}
