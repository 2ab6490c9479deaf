//! `mov`, and conversions between state spaces.

use softwarp_ptx::ast;

use super::body::operands;
use super::memory::SPACES;
use super::{Builder, Modifiers, Rejection, Type};
use crate::{Class, Compare, IntOp, IntType, Logic, Op, Operand, Space, Special, window};

pub(super) fn mov(b: &mut Builder, instruction: &ast::Instruction) -> Result<(), Rejection> {
    let mut modifiers = Modifiers::new(instruction);
    let vector = super::memory::vector_length(&mut modifiers);
    let ty = modifiers.ty()?;
    modifiers.finish()?;
    let [to, from] = operands(instruction)?;
    if vector > 1 || ty.bits() > 64 {
        let (ty, count) = if ty.bits() > 64 { (Type::B(64), 2) } else { (ty, vector) };
        let values = b.read_elements(from, ty, count)?;
        // Copies first, since the two sides may share registers.
        let values: Vec<_> = values.iter().map(|&value| b.compute(Op::Move(ty.class()), &[value])).collect();
        return b.write_elements(to, ty, &values);
    }
    let value = match from {
        ast::Operand::Vector(parts) if parts.len() > 1 => {
            let part = part_type(ty, parts.len())?;
            let values = b.read_elements(from, part, parts.len() as u8)?;
            pack(b, &values, part.bits())
        }
        _ => b.read(from, ty)?,
    };
    match to {
        ast::Operand::Vector(parts) if parts.len() > 1 => {
            let part = part_type(ty, parts.len())?;
            let values: Vec<_> =
                (0..parts.len() as u8).map(|index| extract(b, value, ty, index * part.bits())).collect();
            b.write_elements(to, part, &values)
        }
        _ => b.write(to, ty, value),
    }
}

/// `cvta`.
pub(super) fn convert_address(b: &mut Builder, instruction: &ast::Instruction) -> Result<(), Rejection> {
    let mut modifiers = Modifiers::new(instruction);
    let to_space = modifiers.flag("to");
    let space = modifiers.choice(SPACES).ok_or_else(|| Rejection::new("no state space"))?;
    let ty = modifiers.ty()?;
    modifiers.finish()?;
    let [result, address] = operands(instruction)?;
    if ty.bits() != 64 {
        return Err(Rejection::new("32-bit generic addresses"));
    }
    let base = window::base(b.space_of_parameters(space));
    let address = b.read(address, ty)?;
    let converted = b.with_constant(IntOp::Add, Class::B64, address, if to_space { base.wrapping_neg() } else { base });
    b.write(result, ty, converted)
}

/// `isspacep`.
pub(super) fn is_space(b: &mut Builder, instruction: &ast::Instruction) -> Result<(), Rejection> {
    let mut modifiers = Modifiers::new(instruction);
    let space = modifiers.choice(SPACES).ok_or_else(|| Rejection::new("no state space"))?;
    modifiers.finish()?;
    let [result, address] = operands(instruction)?;
    let address = b.read(address, Type::U(64))?;
    let within = |b: &mut Builder, start, end| {
        let above = b.compute(Op::IntCompare(Compare::Ge, IntType::U64), &[address, start]);
        let below = b.compute(Op::IntCompare(Compare::Lt, IntType::U64), &[address, end]);
        b.compute(Op::Logic(Logic::And), &[above, below])
    };
    let in_window = |b: &mut Builder, space| {
        let start = window::base(space);
        within(b, Operand::Immediate(start), Operand::Immediate(start + window::BYTES))
    };
    let in_constant = |b: &mut Builder| {
        let (start, end) = (b.special(Special::ConstantStart), b.special(Special::ConstantEnd));
        within(b, start, end)
    };
    let answer = match space {
        Space::Const => in_constant(b),
        // Kernel parameters count as global too.
        Space::Global | Space::Generic => {
            let others = [in_window(b, Space::Shared), in_window(b, Space::Local), in_constant(b)];
            let either = b.compute(Op::Logic(Logic::Or), &others[..2]);
            let any = b.compute(Op::Logic(Logic::Or), &[either, others[2]]);
            b.compute(Op::Logic(Logic::Not), &[any])
        }
        Space::Shared | Space::Local | Space::Param => in_window(b, space),
    };
    b.write(result, Type::Pred, answer)
}

/// `createpolicy`. A cache policy is opaque, and changes no result.
pub(super) fn cache_policy(b: &mut Builder, instruction: &ast::Instruction) -> Result<(), Rejection> {
    let result = instruction.operands.first().ok_or_else(|| Rejection::new("no operands"))?;
    b.write(result, Type::B(64), Operand::Immediate(0))
}

impl Builder<'_, '_> {
    /// The `count` values of a scalar, a braced list or a vector register. A sink reads as zero.
    pub(super) fn read_elements(
        &mut self,
        operand: &ast::Operand,
        ty: Type,
        count: u8,
    ) -> Result<Vec<Operand>, Rejection> {
        match operand {
            _ if count == 1 => Ok(vec![self.read(operand, ty)?]),
            ast::Operand::Vector(parts) if parts.len() == usize::from(count) => {
                let read = |part: &ast::Operand| match part {
                    ast::Operand::Name("_") => Ok(Operand::Immediate(0)),
                    _ => self.read(part, ty),
                };
                parts.iter().map(read).collect()
            }
            _ => Ok(self.vector_register(operand, ty, count.into())?.into_iter().map(Operand::from).collect()),
        }
    }

    pub(super) fn write_elements(
        &mut self,
        operand: &ast::Operand,
        ty: Type,
        values: &[Operand],
    ) -> Result<(), Rejection> {
        match operand {
            _ if values.len() == 1 => self.write(operand, ty, values[0]),
            ast::Operand::Vector(parts) if parts.len() == values.len() => {
                parts.iter().zip(values).try_for_each(|(part, &value)| self.write(part, ty, value))
            }
            _ => {
                let registers = self.vector_register(operand, ty, values.len())?;
                registers.into_iter().zip(values).for_each(|(register, &value)| self.assign(register, value));
                Ok(())
            }
        }
    }

    /// Inside a function, a parameter whose address is taken lives in local memory.
    pub(super) fn space_of_parameters(&mut self, space: Space) -> Space {
        let function = self.activation().function;
        if space == Space::Param && !self.lowering.program.function(function).is_kernel { Space::Local } else { space }
    }

    fn vector_register(
        &mut self,
        operand: &ast::Operand,
        ty: Type,
        count: usize,
    ) -> Result<Vec<crate::Reg>, Rejection> {
        let registers = match operand {
            ast::Operand::Name(name) => self.registers(name),
            _ => None,
        };
        let fitting = registers.filter(|found| found.len() == count && self.code.class(found[0].id) == ty.class());
        let registers = fitting.ok_or_else(|| Rejection::new(format!("an operand that is not a vector of {count}")))?;
        Ok(registers.iter().map(|register| register.id).collect())
    }
}

fn part_type(whole: Type, parts: usize) -> Result<Type, Rejection> {
    match (whole.bits(), parts) {
        (16, 2) | (32 | 64, 2 | 4) => Ok(Type::B(whole.bits() / parts as u8)),
        _ => Err(Rejection::new(format!("{parts} parts"))),
    }
}

/// Joins values of `bits` each, the first in the lowest place.
fn pack(b: &mut Builder, values: &[Operand], bits: u8) -> Operand {
    if let [value] = values {
        return *value;
    }
    let (low, high) = values.split_at(values.len() / 2);
    let half = bits * low.len() as u8;
    let (low, high) = (pack(b, low, bits), pack(b, high, bits));
    if half == 32 {
        return b.compute(Op::Pack, &[low, high]);
    }
    let low = b.compute(Op::Extend { bits: half, signed: false }, &[low]);
    let high = b.with_constant(IntOp::ShiftLeft, Class::B32, high, half.into());
    b.compute(Op::Int(IntOp::Or, IntType::U32), &[low, high])
}

/// A 32-bit value whose low end is `value` from bit `start` on.
fn extract(b: &mut Builder, value: Operand, ty: Type, start: u8) -> Operand {
    let word = match ty.class() {
        Class::B64 => b.compute(if start < 32 { Op::Low } else { Op::High }, &[value]),
        _ => value,
    };
    b.with_constant(IntOp::ShiftRight, Class::B32, word, (start % 32).into())
}
