//! Fuses multiplies into the additions that use them, as the card's assembler does when PTX names no rounding.

use super::definitions::Definitions;
use crate::code::add_register;
use crate::{Code, FloatMode, FloatOp, FloatType, Instruction, IntOp, IntType, Op, Operand, Operation};

pub(super) fn run(code: &mut Code) {
    // A product is fused only if it is then not needed for itself.
    let mut other_reads = code.read_counts();
    for sum in code.instructions().filter(|instruction| as_sum(instruction).is_some()) {
        sum.reads().for_each(|register| other_reads[register.index()] -= 1);
    }
    let mut definitions = Definitions::new(code);
    for block in &mut code.blocks {
        definitions.start_block();
        for mut instruction in std::mem::take(&mut block.instructions) {
            if let Some((op, ty, mode)) = as_sum(&instruction)
                && let Some((side, factors)) = (0..2).find_map(|side| {
                    let operand = instruction.arguments[side];
                    let plain = FloatMode { saturate: false, ..mode };
                    let (_, factors) =
                        definitions.computed(operand).filter(|found| found.0 == Op::Float(FloatOp::Mul, ty, plain))?;
                    (other_reads[operand.register()?.index()] == 0).then(|| (side, [factors[0], factors[1]]))
                })
            {
                let mut arguments = [factors[0], factors[1], instruction.arguments[1 - side]];
                if op == FloatOp::Sub {
                    let negated = &mut arguments[if side == 0 { 2 } else { 1 }];
                    let negation = negate(*negated, ty, &mut code.registers, &instruction);
                    *negated = negation.results[0].into();
                    definitions.record(&negation);
                    block.instructions.push(negation);
                }
                instruction.operation =
                    Operation::Compute(Op::Float(FloatOp::Fma, ty, FloatMode { fusable: false, ..mode }));
                instruction.arguments = arguments.into();
            }
            definitions.record(&instruction);
            block.instructions.push(instruction);
        }
    }
}

fn as_sum(instruction: &Instruction) -> Option<(FloatOp, FloatType, FloatMode)> {
    match instruction.operation {
        Operation::Compute(Op::Float(op @ (FloatOp::Add | FloatOp::Sub), ty, mode)) if mode.fusable => {
            Some((op, ty, mode))
        }
        _ => None,
    }
}

fn negate(value: Operand, ty: FloatType, registers: &mut Vec<crate::Class>, user: &Instruction) -> Instruction {
    let (op, arguments): (_, &[Operand]) = match ty {
        FloatType::F32 | FloatType::F64 => (Op::Float(FloatOp::Neg, ty, FloatMode::default()), &[value]),
        FloatType::F16 | FloatType::BF16 => (Op::Int(IntOp::Xor, IntType::U32), &[value, Operand::Immediate(0x8000)]),
    };
    Instruction::new(Operation::Compute(op), &[add_register(registers, op.signature().result)], arguments, user.origin)
}
