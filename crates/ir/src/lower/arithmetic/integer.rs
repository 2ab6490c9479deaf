//! Integer arithmetic, with carry chains and packed halves.

use super::emit::{Emitter, Ints};
use super::{Lowered, Modifiers, Type, one_of, required, wrong_type};
use crate::{Compare, IntOp, Logic, Op, Operand};

pub(super) const WORDS: &[Type] = &[Type::U(32), Type::S(32)];

/// `add`, `sub`, `addc` and `subc`.
pub(super) fn add(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let (lane, packed) = lanes(ty);
    let ints = e.integers(lane)?;
    let [a, b] = e.sources([ty; 2])?;
    let subtract = opcode.starts_with("sub");
    let carry = Carry::take(opcode, lane, modifiers);
    let result = if carry.any() {
        if lane.bits() < 32 {
            return Err(wrong_type(ty));
        }
        // The card subtracts by adding the complement, so its flag after a subtraction is the opposite of a borrow.
        if subtract { carry.subtract(e, ints, a, b) } else { carry.add(e, ints, a, b) }
    } else if ty == Type::S(32) && modifiers.flag("sat") {
        saturating(e, subtract, a, b)
    } else {
        e.per_half(packed, [a, b], |[a, b]| if subtract { ints.sub(a, b) } else { ints.add(a, b) })
    };
    e.result(ty, result)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Low,
    High,
    Wide,
}

/// `mul`, `mad`, `madc`, `mul24` and `mad24`.
pub(super) fn multiply(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let narrow = opcode.ends_with("24");
    let ty = if narrow { one_of(modifiers, WORDS)? } else { modifiers.ty()? };
    let (ints, signed) = (e.integers(ty)?, ty.is_signed());
    let parts = [("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)];
    let may_widen = !narrow && ty.bits() < 64;
    let part = required(modifiers.choice(&parts[..2 + usize::from(may_widen)]), ".lo or .hi")?;
    let result_type = match (part, signed) {
        (Part::Wide, true) => Type::S(2 * ty.bits()),
        (Part::Wide, false) => Type::U(2 * ty.bits()),
        _ => ty,
    };
    let (mut a, mut b, addend) = if opcode.starts_with("mad") {
        e.sources([ty, ty, result_type]).map(|[a, b, c]| (a, b, Some(c)))?
    } else {
        e.sources([ty; 2]).map(|[a, b]| (a, b, None))?
    };
    if narrow {
        (a, b) = (ints.field(a, 0, 24), ints.field(b, 0, 24));
    }
    let carry = if addend.is_some() { Carry::take(opcode, ty, modifiers) } else { Carry::default() };
    if let (Part::Low, Some(c), false) = (part, addend, carry.any()) {
        return e.result(ty, ints.apply(IntOp::MulAdd, &[a, b, c]));
    }

    let product = match (part, ty.bits()) {
        (Part::Low, _) => ints.mul(a, b),
        (Part::High, _) if narrow => {
            e.compute(Op::Low, &[e.ints(true, signed).shr(e.compute(Op::MulWide { signed }, &[a, b]), 16)])
        }
        (Part::High, 16) => ints.shr(ints.mul(e.extend(ty, a), e.extend(ty, b)), 16),
        (Part::High, _) => ints.apply(IntOp::MulHigh, &[a, b]),
        (Part::Wide, 16) => ints.mul(e.extend(ty, a), e.extend(ty, b)),
        (Part::Wide, _) => e.compute(Op::MulWide { signed }, &[a, b]),
    };
    let sums = e.holding(result_type);
    let result = match addend {
        None => product,
        Some(c) if carry.any() => carry.add(e, sums, product, c),
        Some(c) if part == Part::High && ty == Type::S(32) && modifiers.flag("sat") => saturating(e, false, product, c),
        Some(c) => sums.add(product, c),
    };
    e.result(result_type, result)
}

/// `div`, `rem`, `min` and `max`.
pub(super) fn binary(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let (lane, packed) = lanes(ty);
    let ints = e.integers(lane)?;
    let op = match opcode {
        "div" => IntOp::Div,
        "rem" => IntOp::Rem,
        "min" => IntOp::Min,
        _ => IntOp::Max,
    };
    let relu = matches!(op, IntOp::Min | IntOp::Max) && lane.is_signed() && modifiers.flag("relu");
    let result = e.per_half(packed, e.sources([ty; 2])?, |[a, b]| {
        let result = ints.binary(op, e.extend(lane, a), e.extend(lane, b));
        if relu { ints.max(result, 0) } else { result }
    });
    e.result(ty, result)
}

/// `abs` and `neg`.
pub(super) fn sign(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = one_of(modifiers, &[Type::S(16), Type::S(32), Type::S(64)])?;
    let (ints, [a]) = (e.holding(ty), e.sources([ty])?);
    e.result(ty, if opcode == "neg" { ints.sub(0, a) } else { ints.apply(IntOp::Abs, &[e.extend(ty, a)]) })
}

/// `sad`.
pub(super) fn absolute_difference(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let (ints, [a, b, c]) = (e.integers(ty)?, e.sources([ty; 3])?);
    let (a, b) = (e.extend(ty, a), e.extend(ty, b));
    e.result(ty, ints.add(ints.sub(ints.max(a, b), ints.min(a, b)), c))
}

/// `dp4a` and `dp2a`.
pub(super) fn dot_product(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let (left, right) = (one_of(modifiers, WORDS)?, one_of(modifiers, WORDS)?);
    let (width, start) = match opcode {
        "dp4a" => (8, 0),
        _ => (16, required(modifiers.choice(&[("lo", 0), ("hi", 16)]), ".lo or .hi")?),
    };
    let [a, b, c] = e.sources([Type::B(32); 3])?;
    let sum = (0..32 / width).fold(c, |sum, index| {
        let (a, b) = (e.holding(left).field(a, index * width, width), e.holding(right).field(b, start + index * 8, 8));
        e.u32().apply(IntOp::MulAdd, &[a, b, sum])
    });
    e.result(Type::B(32), sum)
}

/// The type of each lane, and whether there are two.
fn lanes(ty: Type) -> (Type, bool) {
    match ty {
        Type::U16x2 => (Type::U(16), true),
        Type::S16x2 => (Type::S(16), true),
        _ => (ty, false),
    }
}

fn saturating(e: &Emitter, subtract: bool, a: Operand, b: Operand) -> Operand {
    let ints = e.s32();
    let wrapped = if subtract { ints.sub(a, b) } else { ints.add(a, b) };
    let overflow = ints.and(ints.xor(a, wrapped), ints.xor(b, if subtract { a } else { wrapped }));
    ints.select(ints.compare(Compare::Lt, overflow, 0), ints.xor(ints.shr(a, 31), 0x7fff_ffff), wrapped)
}

/// How an instruction uses the carry flag.
#[derive(Clone, Copy, Default)]
struct Carry {
    reads: bool,
    writes: bool,
}

impl Carry {
    fn take(opcode: &str, ty: Type, modifiers: &mut Modifiers) -> Carry {
        Carry { reads: opcode.ends_with('c'), writes: ty.bits() >= 32 && modifiers.flag("cc") }
    }

    fn any(self) -> bool {
        self.reads || self.writes
    }

    fn add(self, e: &Emitter, ints: Ints, a: Operand, b: Operand) -> Operand {
        let ints = ints.signed(false);
        let partial = ints.add(a, b);
        let sum = match (self.reads, ints.width()) {
            (false, _) => partial,
            (true, 32) => ints.add(partial, e.carry()),
            (true, _) => ints.add(partial, e.compute(Op::Widen { signed: false }, &[e.carry()])),
        };
        if self.writes {
            let mut carried = ints.compare(Compare::Lt, partial, a);
            if self.reads {
                carried = e.logic(Logic::Or, carried, ints.compare(Compare::Lt, sum, partial));
            }
            e.set_carry(e.u32().select(carried, 1, 0));
        }
        sum
    }

    fn subtract(self, e: &Emitter, ints: Ints, a: Operand, b: Operand) -> Operand {
        if self.reads {
            return self.add(e, ints, a, ints.not(b));
        }
        e.set_carry(e.u32().select(ints.signed(false).compare(Compare::Ge, a, b), 1, 0));
        ints.sub(a, b)
    }
}
