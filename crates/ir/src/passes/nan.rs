//! Makes f32 NaNs look like the card's, which are always `0x7fffffff`, but only where their bits can be seen.
//!
//! Fixing every result would triple the cost of arithmetic. A register that only ever holds arithmetic results is
//! fixed where it is stored or read as bits; one that may also hold other bits is fixed where arithmetic writes it.

use crate::code::add_register;
use crate::{Class, Code, Instruction, Op, Operand, Operation, Reg};

pub(super) fn canonicalize_where_visible(code: &mut Code) {
    // `mixed` registers may hold bits that did not come from arithmetic; `loose` ones may hold a wrong NaN.
    let mixed = spread(code, Direction::Forward, |instruction, mark| {
        let harmless = |operand: &Operand| match *operand {
            Operand::Register(_) => true,
            Operand::Immediate(bits) => bits == 0x7fff_ffff || !f32::from_bits(bits as u32).is_nan(),
            Operand::Bank(_) => false,
        };
        if !yields_any_nan(instruction) && !copied(instruction).is_some_and(|sources| sources.iter().all(harmless)) {
            instruction.results.iter().copied().for_each(mark);
        }
    });
    let loose = spread(code, Direction::Forward, |instruction, mark| {
        if yields_any_nan(instruction) {
            mark(instruction.results[0]);
        }
    });
    let visible = spread(code, Direction::Backward, |instruction, mark| {
        if sees_bits(instruction) && copied(instruction).is_none() {
            instruction.reads().for_each(mark);
        }
    });

    let fix = |to: Reg, from: Reg, origin| {
        Instruction::new(Operation::Compute(Op::CanonicalNan), &[to], &[from.into()], origin)
    };
    let must_fix = |result: Reg| mixed[result.index()] && visible[result.index()];
    for block in &mut code.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            let shows =
                if copied(&instruction).is_some() { must_fix(instruction.results[0]) } else { sees_bits(&instruction) };
            for argument in instruction.arguments.iter_mut().filter(|_| shows) {
                if let Some(register) = argument.register().filter(|r| loose[r.index()] && !mixed[r.index()]) {
                    let fixed = add_register(&mut code.registers, Class::B32);
                    block.instructions.push(fix(fixed, register, instruction.origin));
                    *argument = fixed.into();
                }
            }
            let after = (yields_any_nan(&instruction) && must_fix(instruction.results[0]))
                .then(|| fix(instruction.results[0], instruction.results[0], instruction.origin));
            block.instructions.push(instruction);
            block.instructions.extend(after);
        }
    }
}

enum Direction {
    Forward,
    Backward,
}

/// The registers that `seed` marks, and those that copies connect them to.
fn spread(code: &Code, direction: Direction, seed: impl Fn(&Instruction, &mut dyn FnMut(Reg))) -> Vec<bool> {
    let mut pending = Vec::new();
    let mut edges = Vec::new();
    for instruction in code.instructions() {
        seed(instruction, &mut |register| pending.push(register));
        for source in copied(instruction).unwrap_or_default().iter().filter_map(|source| source.register()) {
            edges.push(match direction {
                Direction::Forward => (source, instruction.results[0]),
                Direction::Backward => (instruction.results[0], source),
            });
        }
    }
    edges.sort_unstable();
    let mut marked = vec![false; code.registers.len()];
    while let Some(register) = pending.pop() {
        if !std::mem::replace(&mut marked[register.index()], true) {
            let from = &edges[edges.partition_point(|edge| edge.0 < register)..];
            pending.extend(from.iter().take_while(|edge| edge.0 == register).map(|edge| edge.1));
        }
    }
    marked
}

/// The arguments of which a move or select passes one on unchanged.
fn copied(instruction: &Instruction) -> Option<&[Operand]> {
    match instruction.operation {
        Operation::Compute(Op::Move(Class::B32)) => Some(&instruction.arguments[..1]),
        Operation::Compute(Op::Select(Class::B32)) => Some(&instruction.arguments[..2]),
        _ => None,
    }
}

fn yields_any_nan(instruction: &Instruction) -> bool {
    matches!(instruction.operation, Operation::Compute(op) if op.yields_any_nan())
}

fn sees_bits(instruction: &Instruction) -> bool {
    !matches!(instruction.operation, Operation::Compute(op) if op.ignores_nan_bits())
}
