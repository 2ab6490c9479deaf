//! Shorthand for sequences of core operations.

use std::cell::RefCell;

use softwarp_ptx::ast;

use super::{Builder, Lowered, Rejection, Type, wrong_type};
use crate::{Class, Compare, IntOp, IntType, Logic, Op, Operand};

/// The builder and the instruction's operands. Its methods take `&self`, so that calls nest like expressions.
pub(super) struct Emitter<'e, 'a, 'p> {
    builder: RefCell<&'e mut Builder<'a, 'p>>,
    operands: &'e [ast::Operand<'e>],
}

/// Integer operations of one type. They fold constants, so that a general sequence shrinks when operands are literals.
#[derive(Clone, Copy)]
pub(super) struct Ints<'i, 'e, 'a, 'p> {
    emitter: &'i Emitter<'e, 'a, 'p>,
    ty: IntType,
}

/// An operand or a constant.
pub(super) trait Argument: Copy {
    fn operand(self) -> Operand;
}

impl Argument for Operand {
    fn operand(self) -> Operand {
        self
    }
}

impl Argument for u64 {
    fn operand(self) -> Operand {
        Operand::Immediate(self)
    }
}

impl<'e, 'a, 'p> Emitter<'e, 'a, 'p> {
    pub fn new(builder: &'e mut Builder<'a, 'p>, operands: &'e [ast::Operand<'e>]) -> Self {
        Emitter { builder: RefCell::new(builder), operands }
    }

    /// The operands, result first, which must number `count`.
    pub fn operands(&self, count: usize) -> Result<&'e [ast::Operand<'e>], Rejection> {
        match self.operands.len() {
            found if found == count => Ok(self.operands),
            found => Err(Rejection::new(format!("{found} operands instead of {count}"))),
        }
    }

    /// Reads all the source operands.
    pub fn sources<const N: usize>(&self, types: [Type; N]) -> Result<[Operand; N], Rejection> {
        let mut values = [Operand::Immediate(0); N];
        for ((value, operand), ty) in values.iter_mut().zip(&self.operands(N + 1)?[1..]).zip(types) {
            *value = self.read(operand, ty)?;
        }
        Ok(values)
    }

    /// The first operand.
    pub fn destination(&self) -> Result<&'e ast::Operand<'e>, Rejection> {
        self.operands.first().ok_or_else(|| Rejection::new("no operands"))
    }

    pub fn result(&self, ty: Type, value: Operand) -> Lowered {
        self.write(self.destination()?, ty, value)
    }

    pub fn read(&self, operand: &ast::Operand, ty: Type) -> Result<Operand, Rejection> {
        self.builder.borrow_mut().read(operand, ty)
    }

    pub fn write(&self, operand: &ast::Operand, ty: Type, value: Operand) -> Lowered {
        self.builder.borrow_mut().write(operand, ty, value)
    }

    pub fn compute(&self, op: Op, arguments: &[Operand]) -> Operand {
        self.builder.borrow_mut().compute(op, arguments)
    }

    pub fn carry(&self) -> Operand {
        self.builder.borrow_mut().carry()
    }

    pub fn set_carry(&self, value: Operand) {
        self.builder.borrow_mut().set_carry(value);
    }

    pub fn logic(&self, logic: Logic, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Logic(logic), &[a, b])
    }

    pub fn not(&self, predicate: Operand) -> Operand {
        self.compute(Op::Logic(Logic::Not), &[predicate])
    }

    pub fn ints(&self, wide: bool, signed: bool) -> Ints<'_, 'e, 'a, 'p> {
        let ty = match (wide, signed) {
            (false, false) => IntType::U32,
            (false, true) => IntType::S32,
            (true, false) => IntType::U64,
            (true, true) => IntType::S64,
        };
        Ints { emitter: self, ty }
    }

    pub fn u32(&self) -> Ints<'_, 'e, 'a, 'p> {
        self.ints(false, false)
    }

    pub fn s32(&self) -> Ints<'_, 'e, 'a, 'p> {
        self.ints(false, true)
    }

    /// Operations on registers that hold `ty`, which may be any type.
    pub fn holding(&self, ty: Type) -> Ints<'_, 'e, 'a, 'p> {
        self.ints(ty.bits() > 32, ty.is_signed())
    }

    /// Operations on `ty`, which must be a single integer of 16 to 64 bits.
    pub fn integers(&self, ty: Type) -> Result<Ints<'_, 'e, 'a, 'p>, Rejection> {
        match ty {
            Type::B(16..=64) | Type::U(16..) | Type::S(16..) => Ok(self.holding(ty)),
            _ => Err(wrong_type(ty)),
        }
    }

    /// Makes the bits above a narrow integer agree with it.
    pub fn extend(&self, ty: Type, value: Operand) -> Operand {
        if ty.bits() < 32 { self.holding(ty).field(value, 0, ty.bits().into()) } else { value }
    }

    /// Applies `each` to the low halves and to the high halves and packs the results, or, unless `packed`, just
    /// applies it. Bits above a half are unspecified.
    pub fn per_half<const N: usize>(
        &self,
        packed: bool,
        values: [Operand; N],
        each: impl Fn([Operand; N]) -> Operand,
    ) -> Operand {
        let low = each(values);
        if packed { self.join(16, low, each(values.map(|value| self.u32().shr(value, 16)))) } else { low }
    }

    /// The low `bits` of `low`, with `high` above them.
    pub fn join(&self, bits: u64, low: Operand, high: Operand) -> Operand {
        let word = self.u32();
        word.or(word.and(low, (1 << bits) - 1), word.shl(high, bits))
    }
}

macro_rules! binary {
    ($($method:ident $op:ident,)*) => {$(
        pub fn $method(self, a: impl Argument, b: impl Argument) -> Operand {
            self.binary(IntOp::$op, a.operand(), b.operand())
        }
    )*};
}

impl Ints<'_, '_, '_, '_> {
    binary! {
        add Add,
        sub Sub,
        mul Mul,
        min Min,
        max Max,
        and And,
        or Or,
        xor Xor,
        shl ShiftLeft,
        shr ShiftRight,
    }

    pub fn ty(self) -> IntType {
        self.ty
    }

    pub fn width(self) -> u64 {
        if self.ty.class() == Class::B64 { 64 } else { 32 }
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub fn signed(self, signed: bool) -> Self {
        self.emitter.ints(self.width() == 64, signed)
    }

    pub fn apply(self, op: IntOp, arguments: &[Operand]) -> Operand {
        self.emitter.compute(Op::Int(op, self.ty), arguments)
    }

    pub fn not(self, a: impl Argument) -> Operand {
        self.xor(a, self.ones())
    }

    pub fn compare(self, compare: Compare, a: impl Argument, b: impl Argument) -> Operand {
        self.emitter.compute(Op::IntCompare(compare, self.ty), &[a.operand(), b.operand()])
    }

    pub fn select(self, condition: Operand, yes: impl Argument, no: impl Argument) -> Operand {
        self.emitter.compute(Op::Select(self.ty.class()), &[yes.operand(), no.operand(), condition])
    }

    /// The bits of `yes` where `mask` is set, and of `no` elsewhere.
    pub fn blend(self, mask: impl Argument, yes: Operand, no: Operand) -> Operand {
        self.or(self.and(yes, mask), self.and(no, self.not(mask)))
    }

    /// `length` low bits set; all of them if that is the width or more.
    pub fn low_mask(self, length: impl Argument) -> Operand {
        self.not(self.shl(self.ones(), length))
    }

    /// `length` bits from `position`, extended as the type asks. Bits past the top are the extension of the value.
    pub fn field(self, value: Operand, position: impl Argument, length: u64) -> Operand {
        let shifted = self.shr(value, position);
        match (position.operand(), value) {
            (Operand::Immediate(position), _) if (position & 0xffff_ffff) + length >= self.width() && length > 0 => {
                shifted
            }
            (_, Operand::Register(_)) if self.ty == IntType::S32 && matches!(length, 8 | 16) => {
                self.emitter.compute(Op::Extend { bits: length as u8, signed: true }, &[shifted])
            }
            _ => self.extend_from(shifted, Operand::Immediate(length)),
        }
    }

    /// The low `length` bits, extended as the type asks.
    pub fn extend_from(self, value: Operand, length: Operand) -> Operand {
        if !self.ty.is_signed() {
            return self.and(value, self.low_mask(length));
        }
        let word = self.emitter.u32();
        let spare = word.sub(self.width(), word.min(length, self.width()));
        self.shr(self.shl(value, spare), spare)
    }

    /// Clamps a value of this type to the range of an integer of `bits` bits.
    pub fn clamp(self, mut value: Operand, bits: u64, signed: bool) -> Operand {
        let range =
            |bits: u64, signed| if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
        let (own, (least, greatest)): ((i128, i128), _) =
            (range(self.width(), self.ty.is_signed()), range(bits, signed));
        if least > own.0 {
            value = self.max(value, least as u64 & self.ones());
        }
        if greatest < own.1 { self.min(value, greatest as u64) } else { value }
    }

    pub fn binary(self, op: IntOp, a: Operand, b: Operand) -> Operand {
        use Operand::Immediate;
        let ones = self.ones();
        match (op, a, b) {
            (_, Immediate(a), Immediate(b)) if let Some(folded) = self.fold(op, a & ones, b & ones) => {
                Immediate(folded & ones)
            }
            (IntOp::Add | IntOp::Or | IntOp::Xor, Immediate(0), other) => other,
            (
                IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::ShiftLeft | IntOp::ShiftRight,
                _,
                Immediate(0),
            ) => a,
            (IntOp::And, _, Immediate(0)) => b,
            (IntOp::And, _, Immediate(mask)) if mask == ones => a,
            _ => self.apply(op, &[a, b]),
        }
    }

    fn fold(self, op: IntOp, a: u64, b: u64) -> Option<u64> {
        let spare = 64 - self.width();
        Some(match op {
            IntOp::Add => a.wrapping_add(b),
            IntOp::Sub => a.wrapping_sub(b),
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::ShiftLeft => a.unbounded_shl(b as u32),
            IntOp::ShiftRight if self.ty.is_signed() => ((a << spare) as i64 >> spare).unbounded_shr(b as u32) as u64,
            IntOp::ShiftRight => a.unbounded_shr(b as u32),
            IntOp::Min if !self.ty.is_signed() => a.min(b),
            _ => return None,
        })
    }
}
