//! Logic, shifts and bit fields.

use softwarp_ptx::ast;

use super::emit::Emitter;
use super::integer::WORDS;
use super::{Lowered, Modifiers, Rejection, Type, one_of, required};
use crate::{Compare, IntOp, Logic, Op, Operand};

const WORD: Type = Type::B(32);
const UNTYPED: &[Type] = &[Type::B(32), Type::B(64)];
const TYPED: &[Type] = &[Type::U(32), Type::S(32), Type::U(64), Type::S(64)];

/// `and`, `or`, `xor`, `not` and `cnot`.
pub(super) fn logic(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let (logic, op) = match opcode {
        "and" => (Logic::And, IntOp::And),
        "or" => (Logic::Or, IntOp::Or),
        _ => (Logic::Xor, IntOp::Xor),
    };
    let result = match (opcode, ty) {
        ("not", Type::Pred) => e.not(e.sources([ty])?[0]),
        ("not", _) => e.integers(ty)?.not(e.sources([ty])?[0]),
        ("cnot", _) => {
            let (ints, [a]) = (e.integers(ty)?, e.sources([ty])?);
            ints.select(ints.compare(Compare::Eq, e.extend(ty, a), 0), 1, 0)
        }
        (_, Type::Pred) => e.compute(Op::Logic(logic), &e.sources([ty; 2])?),
        _ => {
            let (ints, [a, b]) = (e.integers(ty)?, e.sources([ty; 2])?);
            ints.binary(op, a, b)
        }
    };
    e.result(ty, result)
}

/// `lop3`.
pub(super) fn lookup(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    one_of(modifiers, &[WORD])?;
    let function = |a, b, c, table| match table {
        Operand::Immediate(table) => Ok(boolean_function(e, &[a, b, c], table & 0xff)),
        _ => Err(Rejection::new("a truth table that is not a constant")),
    };
    let Some(logic) = modifiers.choice(&[("and", Logic::And), ("or", Logic::Or)]) else {
        let [a, b, c, table] = e.sources([WORD; 4])?;
        return e.result(WORD, function(a, b, c, table)?);
    };
    let [a, b, c, table, other] = e.sources([WORD, WORD, WORD, WORD, Type::Pred])?;
    let ast::Operand::Pair(destination, predicate) = e.destination()? else {
        return Err(Rejection::new("no predicate result"));
    };
    let result = function(a, b, c, table)?;
    e.write(predicate, Type::Pred, e.logic(logic, e.u32().compare(Compare::Ne, result, 0), other))?;
    e.write(destination, WORD, result)
}

/// Splits the truth table on its first input, whose being set selects the upper half.
fn boolean_function(e: &Emitter, inputs: &[Operand], table: u64) -> Operand {
    let word = e.u32();
    let Some((&first, rest)) = inputs.split_first() else {
        return Operand::Immediate(table * word.ones());
    };
    let entries = 1 << rest.len();
    let always = (1 << entries) - 1;
    let (clear, set) = (table & always, table >> entries);
    let of_rest = |table| boolean_function(e, rest, table);
    if clear == set {
        of_rest(clear)
    } else if set == always {
        word.or(of_rest(clear), first)
    } else {
        word.xor(word.and(first, of_rest(clear ^ set)), of_rest(clear))
    }
}

/// `shl` and `shr`.
pub(super) fn shift(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let (ints, [a, amount]) = (e.integers(ty)?, e.sources([ty, WORD])?);
    e.result(ty, if opcode == "shl" { ints.shl(a, amount) } else { ints.shr(e.extend(ty, a), amount) })
}

/// `shf`.
pub(super) fn funnel_shift(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    one_of(modifiers, &[WORD])?;
    let left = required(modifiers.choice(&[("l", true), ("r", false)]), ".l or .r")?;
    let (word, [low, high, amount]) = (e.u32(), e.sources([WORD; 3])?);
    let amount = Limit::take(modifiers)?.apply(e, amount);
    let rest = word.sub(32, amount);
    let (up, down) = if left { (amount, rest) } else { (rest, amount) };
    e.result(WORD, word.or(word.shl(high, up), word.shr(low, down)))
}

/// What becomes of a bit count of 32 or more.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Clamp,
    Wrap,
}

impl Limit {
    pub fn take(modifiers: &mut Modifiers) -> Result<Limit, Rejection> {
        required(modifiers.choice(&[("clamp", Limit::Clamp), ("wrap", Limit::Wrap)]), ".clamp or .wrap")
    }

    pub fn apply(self, e: &Emitter, count: Operand) -> Operand {
        match self {
            Limit::Clamp => e.u32().min(count, 32),
            Limit::Wrap => e.u32().and(count, 31),
        }
    }
}

/// `popc`, `clz`, `brev` and `bfind`.
pub(super) fn scan(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = one_of(modifiers, if opcode == "bfind" { TYPED } else { UNTYPED })?;
    let (ints, word, [a]) = (e.holding(ty), e.u32(), e.sources([ty])?);
    match opcode {
        "brev" => e.result(ty, ints.apply(IntOp::Reverse, &[a])),
        "popc" => e.result(WORD, ints.apply(IntOp::PopCount, &[a])),
        "clz" => e.result(WORD, ints.apply(IntOp::LeadingZeros, &[a])),
        _ => {
            let top = ints.width() - 1;
            let significant = if ty.is_signed() { ints.xor(a, ints.shr(a, top)) } else { a };
            let zeros = ints.signed(false).apply(IntOp::LeadingZeros, &[significant]);
            let result = if modifiers.flag("shiftamt") {
                word.select(word.compare(Compare::Gt, zeros, top), word.ones(), zeros)
            } else {
                word.sub(top, zeros)
            };
            e.result(WORD, result)
        }
    }
}

/// `fns`.
pub(super) fn find_set_bit(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    one_of(modifiers, &[WORD])?;
    e.result(WORD, e.compute(Op::FindSetBit, &e.sources([WORD; 3])?))
}

/// `bfe` and `bfi`.
///
/// Given literals that reach past the top of a word, NVIDIA's assembler contradicts both the manual and what the card
/// does with the same numbers in registers. We keep to those two.
pub(super) fn field(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = one_of(modifiers, if opcode == "bfe" { TYPED } else { UNTYPED })?;
    let ints = e.holding(ty);
    // Only the 32-bit forms look at just the low byte of a position or a length.
    let count = |count| if ty.bits() == 32 { ints.signed(false).and(count, 0xff) } else { count };
    let result = if opcode == "bfe" {
        let [a, position, length] = e.sources([ty, WORD, WORD])?;
        match (count(position), count(length)) {
            (position, Operand::Immediate(length)) => ints.field(a, position, length),
            (position, length) => ints.extend_from(ints.shr(a, position), length),
        }
    } else {
        let [inserted, base, position, length] = e.sources([ty, ty, WORD, WORD])?;
        let position = count(position);
        ints.blend(ints.shl(ints.low_mask(count(length)), position), ints.shl(inserted, position), base)
    };
    e.result(ty, result)
}

/// `szext` and `bmsk`.
pub(super) fn extend_or_mask(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = one_of(modifiers, if opcode == "szext" { WORDS } else { &[WORD] })?;
    let (ints, limit, [a, length]) = (e.holding(ty), Limit::take(modifiers)?, e.sources([ty; 2])?);
    let length = limit.apply(e, length);
    let result = if opcode == "szext" {
        ints.extend_from(a, length)
    } else {
        ints.shl(ints.low_mask(length), limit.apply(e, a))
    };
    e.result(ty, result)
}

/// For each special mode of `prmt`, the generic selectors that c's values 3, 2, 1 and 0 stand for.
const PERMUTE_MODES: &[(&str, u64)] = &[
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

/// `prmt`.
pub(super) fn permute(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    one_of(modifiers, &[WORD])?;
    let (word, [a, b, mut selector]) = (e.u32(), e.sources([WORD; 3])?);
    if let Some(selectors) = modifiers.choice(PERMUTE_MODES) {
        selector = match e.ints(true, false).shr(selectors, word.shl(word.and(selector, 3), 4)) {
            constant @ Operand::Immediate(_) => constant,
            shifted => e.compute(Op::Low, &[shifted]),
        };
    }
    let result = match selector {
        Operand::Immediate(selector) => permute_by_constant(e, [a, b], selector),
        _ => e.compute(Op::Permute, &[a, b, selector]),
    };
    e.result(WORD, result)
}

fn permute_by_constant(e: &Emitter, sources: [Operand; 2], selector: u64) -> Operand {
    #[derive(Clone, Copy, PartialEq)]
    enum Supply {
        /// Bytes that come from one word and move equally far share their instructions.
        Moved {
            source: usize,
            distance: i64,
        },
        Sign {
            source: usize,
            byte: u64,
        },
    }
    let supplies = [0, 1, 2, 3].map(|to: i64| {
        let nibble = selector >> (4 * to) & 15;
        let (source, byte) = (nibble as usize >> 2 & 1, nibble & 3);
        if nibble < 8 {
            Supply::Moved { source, distance: 8 * (to - byte as i64) }
        } else {
            Supply::Sign { source, byte }
        }
    });
    let word = e.u32();
    let mut result = Operand::Immediate(0);
    for (index, &supply) in supplies.iter().enumerate() {
        if supplies[..index].contains(&supply) {
            continue;
        }
        let mask: u64 = (index..4).filter(|&to| supplies[to] == supply).map(|to| 0xff << (8 * to)).sum();
        let (value, may_be_set) = match supply {
            Supply::Moved { source, distance: up @ 0.. } => (word.shl(sources[source], up as u64), word.ones() << up),
            Supply::Moved { source, distance } => {
                (word.shr(sources[source], -distance as u64), word.ones() >> -distance)
            }
            Supply::Sign { source, byte } => (e.s32().shr(word.shl(sources[source], 24 - 8 * byte), 31), word.ones()),
        };
        result = word.or(result, if may_be_set & word.ones() == mask { value } else { word.and(value, mask) });
    }
    result
}
