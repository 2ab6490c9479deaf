//! Propagates copies and constants, and folds the arithmetic that lowering and address calculations leave behind.

use super::definitions::Definitions;
use crate::code::add_register;
use crate::{
    Access, Class, Code, Instruction, IntOp, IntType, Logic, Op, Operand, Operation, Origin, Space, Terminator,
};
use crate::{FloatMode, FloatOp, FloatType, Rounding, bank, window};
use Operand::Immediate;

pub(super) fn run(code: &mut Code, parameter_bytes: u32) {
    let definitions = Definitions::new(code);
    let parameter_end = bank::PARAMETERS + parameter_bytes;
    let mut pass = Simplifier {
        definitions,
        parameter_end,
        registers: &mut code.registers,
        output: Vec::new(),
        origin: Origin(0),
    };
    for block in &mut code.blocks {
        pass.definitions.start_block();
        std::mem::take(&mut block.instructions).into_iter().for_each(|instruction| pass.instruction(instruction));
        block.instructions = std::mem::take(&mut pass.output);
        block.terminator.arguments_mut().for_each(|argument| *argument = pass.source_of(*argument));
        if let Terminator::Branch { condition, taken, otherwise } = &mut block.terminator
            && let Some((Op::Logic(Logic::Not), &[inner])) = pass.definitions.computed(*condition)
        {
            *condition = inner;
            std::mem::swap(taken, otherwise);
        }
    }
}

struct Simplifier<'a> {
    definitions: Definitions,
    parameter_end: u32,
    registers: &'a mut Vec<Class>,
    output: Vec<Instruction>,
    origin: Origin,
}

/// How far a rule may look through the definitions of its arguments.
const MAX_DEPTH: u32 = 6;

impl Simplifier<'_> {
    fn instruction(&mut self, mut instruction: Instruction) {
        self.origin = instruction.origin;
        for index in 0..instruction.arguments.len() {
            instruction.arguments[index] = match self.source_of(instruction.arguments[index]) {
                Immediate(value) => Immediate(truncate(value, instruction.argument_class(index))),
                other => other,
            };
        }
        match &mut instruction.operation {
            Operation::Compute(op) => {
                if let Some(value) = self.fold(*op, &instruction.arguments, MAX_DEPTH) {
                    *op = Op::Move(op.signature().result);
                    instruction.arguments = [value][..].into();
                }
            }
            Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _) => {
                self.fold_address(access, &mut instruction.arguments[0]);
            }
            _ => {}
        }
        match (instruction.operation, instruction.arguments.first()) {
            (Operation::Load(access @ Access { space: Space::Param, .. }), Some(&Immediate(address)))
                if self.read_bank(access, address as u32, &instruction) => {}
            _ => self.push(instruction),
        }
    }

    fn push(&mut self, instruction: Instruction) {
        self.definitions.record(&instruction);
        self.output.push(instruction);
    }

    fn emit(&mut self, op: Op, arguments: &[Operand], depth: u32) -> Operand {
        self.fold(op, arguments, depth).unwrap_or_else(|| {
            let result = add_register(self.registers, op.signature().result);
            self.push(Instruction::new(Operation::Compute(op), &[result], arguments, self.origin));
            result.into()
        })
    }

    /// Looks through a copy. A copy into a loop's variable is left, or both it and its source would stay alive.
    fn source_of(&self, operand: Operand) -> Operand {
        let stable = operand.register().is_some_and(|register| self.definitions.is_stable(register));
        match self.definitions.computed(operand) {
            Some((Op::Move(_), &[source])) if stable || source.register().is_none() => source,
            _ => operand,
        }
    }

    /// A cheaper way to the result of `op`, if there is one.
    fn fold(&mut self, op: Op, arguments: &[Operand], depth: u32) -> Option<Operand> {
        let depth = depth.checked_sub(1)?;
        let inner = |index: usize| self.definitions.computed(arguments[index]).map(|(op, found)| (op, found.to_vec()));
        match (op, arguments) {
            (Op::Int(op, ty), _) => self.fold_integer(op, ty, arguments, depth),
            (Op::Select(_), &[a, b, Immediate(condition)]) => Some(if condition == 1 { a } else { b }),
            (Op::Select(class), &[a, b, _]) => match inner(2)? {
                (Op::Logic(Logic::Not), found) => Some(self.emit(Op::Select(class), &[b, a, found[0]], depth)),
                _ => None,
            },
            (Op::Logic(Logic::Not), &[Immediate(value)]) => Some(Immediate(value ^ 1)),
            (Op::Logic(Logic::Not), _) => inner(0).filter(|found| found.0 == op).map(|found| found.1[0]),
            (Op::Extend { bits, signed }, &[Immediate(value)]) => {
                let spare = 32 - bits;
                let high = (value as u32) << spare;
                Some(Immediate(if signed { (high as i32 >> spare) as u32 } else { high >> spare }.into()))
            }
            (Op::Extend { bits, signed }, &[value]) => match self.definitions.operation(value)? {
                Operation::Load(access) if !signed && 8 * access.bytes <= bits => Some(value),
                Operation::Compute(earlier) if earlier == op => Some(value),
                _ => None,
            },
            (Op::Widen { signed: true }, &[Immediate(value)]) => Some(Immediate(value as i32 as u64)),
            (Op::Widen { signed: false }, &[Immediate(value)]) => Some(Immediate(value)),
            (Op::Pack, &[Immediate(low), Immediate(high)]) => Some(Immediate(high << 32 | low)),
            (Op::Pack, &[Operand::Bank(low), Operand::Bank(high)]) if high == low + 4 => Some(Operand::Bank(low)),
            (Op::Pack, _) => match (inner(0)?, inner(1)?) {
                ((Op::Low, low), (Op::High, high)) if low == high => Some(low[0]),
                _ => None,
            },
            (Op::High, &[Immediate(value)]) => Some(Immediate(value >> 32)),
            (Op::High, &[Operand::Bank(offset)]) => Some(Operand::Bank(offset + 4)),
            (Op::High, _) => inner(0).filter(|found| found.0 == Op::Pack).map(|found| found.1[1]),
            (Op::Low, &[value]) => self.is_narrow(value, depth).then(|| self.narrow(value, depth)),
            (Op::Float(FloatOp::Fma, FloatType::F32, mode), &[a, Immediate(b), Immediate(c)]) => {
                self.fold_rounding_trick(mode, a, b, c)
            }
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: IntOp, ty: IntType, arguments: &[Operand], depth: u32) -> Option<Operand> {
        use IntOp::*;
        let class = Op::Int(op, ty).signature().arguments[0];
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (value, constant) = match *arguments {
            [value, Immediate(constant)] => (value, constant),
            [Immediate(constant), value] if commutes => (value, constant),
            _ => return None,
        };
        let folded = match (op, value, constant) {
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, _, 0) | (Mul, _, 1) => return Some(value),
            (And, _, _) if constant == truncate(u64::MAX, class) => return Some(value),
            (Add, Immediate(value), _) => value.wrapping_add(constant),
            (Sub, Immediate(value), _) => value.wrapping_sub(constant),
            (Mul, Immediate(value), _) => value.wrapping_mul(constant),
            (And, Immediate(value), _) => value & constant,
            (Or, Immediate(value), _) => value | constant,
            (ShiftLeft, Immediate(value), _) => value.unbounded_shl(constant as u32),
            // Conversions to a generic address and back cancel.
            (Add, _, _) => {
                let (base, _) =
                    self.split_sum(value).filter(|sum| truncate(sum.1.wrapping_add(constant), class) == 0)?;
                return Some(base);
            }
            (Div, _, _) if matches!(ty, IntType::U32 | IntType::U64) && constant.is_power_of_two() => {
                return Some(self.emit(Op::Int(ShiftRight, ty), &[value, Immediate(constant.ilog2().into())], depth));
            }
            _ => return None,
        };
        Some(Immediate(truncate(folded, class)))
    }

    /// Whether the low half of `value` can be had without any 64-bit arithmetic.
    fn is_narrow(&self, value: Operand, depth: u32) -> bool {
        let Operand::Register(_) = value else { return true };
        match self.definitions.computed(value) {
            Some((Op::Widen { .. } | Op::Pack | Op::MulWide { .. }, _)) => true,
            Some((Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul, _), &[a, b])) if depth > 0 => {
                self.is_narrow(a, depth - 1) && self.is_narrow(b, depth - 1)
            }
            Some((Op::Int(IntOp::ShiftLeft, _), &[a, _])) if depth > 0 => self.is_narrow(a, depth - 1),
            _ => false,
        }
    }

    fn narrow(&mut self, value: Operand, depth: u32) -> Operand {
        let Some((op, arguments)) = self.definitions.computed(value) else {
            return if let Immediate(constant) = value { Immediate(truncate(constant, Class::B32)) } else { value };
        };
        let (op, arguments) = match (op, arguments) {
            (Op::MulWide { .. }, &[a, b]) => (IntOp::Mul, [a, b]),
            (Op::Int(IntOp::ShiftLeft, _), &[a, amount]) => (IntOp::ShiftLeft, [self.narrow(a, depth), amount]),
            (Op::Int(op, _), &[a, b]) => (op, [self.narrow(a, depth), self.narrow(b, depth)]),
            _ => return arguments[0],
        };
        self.emit(Op::Int(op, IntType::U32), &arguments, depth)
    }

    /// `value` as a register plus a constant.
    fn split_sum(&self, value: Operand) -> Option<(Operand, u64)> {
        match self.definitions.computed(value)? {
            (Op::Int(IntOp::Add, _), &[base, Immediate(constant)] | &[Immediate(constant), base]) => {
                Some((base, constant))
            }
            _ => None,
        }
    }

    /// Moves constants from the address into the access, and finds the space behind a generic address.
    fn fold_address(&mut self, access: &mut Access, address: &mut Operand) {
        for _ in 0..MAX_DEPTH {
            if let (Space::Generic, Immediate(generic)) = (access.space, *address)
                && let (space @ (Space::Shared | Space::Local), inner) = window::classify(generic)
            {
                (access.space, *address) = (space, Immediate(inner));
            }
            let Some((base, constant)) = self.split_sum(*address) else { return };
            let is_offset =
                matches!(self.definitions.operation(base), Some(Operation::Compute(Op::Widen { signed: false })));
            match (access.space, window::classify(constant)) {
                (Space::Generic, (space @ (Space::Shared | Space::Local), 0)) if is_offset => {
                    access.space = space;
                    *address = self.emit(Op::Low, &[base], MAX_DEPTH);
                }
                (space, _) => {
                    let constant =
                        if space.address_class() == Class::B32 { (constant as i32).into() } else { constant as i64 };
                    let sum = i32::try_from(constant).ok().and_then(|constant| constant.checked_add(access.offset));
                    let Some(offset) = sum else { return };
                    (access.offset, *address) = (offset, base);
                }
            }
        }
    }

    /// Replaces a load of kernel parameters at a known address by bank operands.
    fn read_bank(&mut self, access: Access, address: u32, load: &Instruction) -> bool {
        let start = address.wrapping_add_signed(access.offset);
        if start < bank::PARAMETERS || start.saturating_add(access.total_bytes()) > self.parameter_end {
            return false;
        }
        let op = match access.bytes {
            1 | 2 => Op::Extend { bits: 8 * access.bytes, signed: false },
            _ => Op::Move(access.value_class()),
        };
        for (offset, &result) in (start..).step_by(access.bytes.into()).zip(&load.results) {
            self.push(Instruction::new(Operation::Compute(op), &[result], &[Operand::Bank(offset)], load.origin));
        }
        true
    }

    /// `expf` takes an integer part with `fma.rm(saturated, b, c)`, where `c` is so large that the sum stays within a
    /// factor of two of it. Then `c - sum` is exact, one more fma has the sign of the rounding error, and no lane needs a
    /// directed rounding.
    fn fold_rounding_trick(&mut self, mode: FloatMode, a: Operand, b: u64, c: u64) -> Option<Operand> {
        let (factor, addend) = (f32::from_bits(b as u32), f32::from_bits(c as u32));
        let saturated = match self.definitions.operation(a)? {
            Operation::Compute(Op::Convert(conversion)) => conversion.mode.saturate,
            Operation::Compute(Op::Float(_, _, mode)) => mode.saturate,
            _ => false,
        };
        let fits = (1.0..1e30).contains(&addend) && (1.0..addend / 4.0).contains(&factor);
        if !(saturated && fits && mode.rounding == Rounding::Down && !mode.saturate) {
            return None;
        }
        let nearest = |op| Op::Float(op, FloatType::F32, FloatMode::default());
        let sum = self.emit(nearest(FloatOp::Fma), &[a, Immediate(b), Immediate(c)], 0);
        let added = self.emit(nearest(FloatOp::Sub), &[Immediate(c), sum], 0);
        let error = self.emit(nearest(FloatOp::Fma), &[a, Immediate(b), added], 0);
        let step = self.emit(Op::Int(IntOp::ShiftRight, IntType::S32), &[error, Immediate(31)], 0);
        Some(self.emit(Op::Int(IntOp::Add, IntType::U32), &[sum, step], 0))
    }
}

fn truncate(value: u64, class: Class) -> u64 {
    match class {
        Class::Pred => value & 1,
        Class::B32 => value & 0xffff_ffff,
        Class::B64 => value,
    }
}
