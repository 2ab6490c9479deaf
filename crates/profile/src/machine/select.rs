//! Gives each core instruction its cost, or none where one machine instruction does the work of several.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use softwarp_ir::{
    Approximate, Class, Code, Instruction, IntOp, Op, Operand, Operation, Scope, Service, Space, Special,
};

use super::{Cost, Facts, Kind, Text, Wait};

pub fn costs(code: &Code, text: &Text, facts: &Facts) -> Vec<Option<Cost>> {
    let loops = loops(code);
    let mut costs = Vec::new();
    for (id, block) in code.blocks.iter().enumerate() {
        let innermost = loops.iter().filter(|range| range.contains(&id)).max_by_key(|range| range.start());
        let (mut divisors, mut angles) = (FxHashSet::default(), FxHashSet::default());
        for group in block.instructions.chunk_by(|a, b| a.origin == b.origin) {
            let computes = group.iter().all(|instruction| matches!(instruction.operation, Operation::Compute(_)));
            let works = group.iter().any(|instruction| alone(instruction, facts).is_some());
            if let Some(cost) = Cost::of_opcode(text.opcode(group[0].origin)).filter(|_| computes && works) {
                costs.extend(std::iter::repeat_n(None, group.len() - 1).chain([Some(cost)]));
                continue;
            }
            costs.extend(group.iter().map(|instruction| match instruction.operation {
                Operation::Compute(Op::Int(IntOp::Div | IntOp::Rem, ty)) => {
                    let divisor = instruction.arguments[1];
                    let made_in = facts.definition(divisor).map(|(block, ..)| block);
                    let is_invariant = innermost.is_some_and(|range| {
                        divisor.register().is_none() || made_in.is_some_and(|block| !range.contains(&block))
                    });
                    let has_reciprocal = !divisors.insert(divisor) || is_invariant;
                    Some(match divisor {
                        Operand::Immediate(_) => Cost::ADDITION.times(4),
                        _ => Cost::integer_division(ty.is_signed(), ty.class() == Class::B64, has_reciprocal),
                    })
                }
                // The sine and the cosine of an angle share its scaling.
                Operation::Compute(Op::Approximate { function: Approximate::Sin | Approximate::Cos, .. })
                    if !angles.insert(instruction.arguments[0]) =>
                {
                    Some(Cost::SPECIAL)
                }
                // A load extends what it reads, and a conversion or store takes the bits that it needs.
                Operation::Compute(Op::Extend { .. }) if group.len() > 1 => None,
                _ => alone(instruction, facts),
            }));
        }
    }
    super::tensor::simplify(code, &mut costs);
    fold(code, facts, &mut costs);
    costs
}

/// The blocks between the ends of each backward edge.
fn loops(code: &Code) -> Vec<RangeInclusive<usize>> {
    let edges =
        code.block_ids().flat_map(|id| code.block(id).terminator.successors().into_iter().map(move |to| (to, id)));
    edges.filter(|(to, from)| to <= from).map(|(to, from)| to.index()..=from.index()).collect()
}

fn alone(instruction: &Instruction, facts: &Facts) -> Option<Cost> {
    match instruction.operation {
        Operation::Compute(op) => Cost::of_op(op),
        Operation::Special(Special::ConstantStart | Special::ConstantEnd | Special::BarrierVotes) => None,
        Operation::Special(Special::Cycles) => Some(Cost::LOGIC),
        Operation::Special(_) => Some(Cost::plain(Kind::Integer, 1, Wait::Special)),
        // A constant at a fixed address is an operand.
        Operation::Load(access)
            if matches!(access.space, Space::Const | Space::Param) && is_fixed(instruction.arguments[0], facts, 4) =>
        {
            None
        }
        Operation::Load(_) | Operation::Store(_) | Operation::Atomic(..) => Some(Cost::MEMORY),
        // The surface unit works out the address as part of the access that follows.
        Operation::Texture(softwarp_ir::TextureOp::Locate(_) | softwarp_ir::TextureOp::Encode(_)) => None,
        Operation::Texture(_) => Some(Cost::MEMORY),
        Operation::Fence { scope, .. } => {
            let wait = if scope == Scope::Block { Wait::Constant } else { Wait::Fence };
            Some(Cost { blocks: true, ..Cost::plain(Kind::Memory, 1, wait) })
        }
        Operation::Async(softwarp_ir::Async::Tested) => Some(Cost::plain(Kind::Control, 0, Wait::Arithmetic)),
        Operation::Async(_) => Some(Cost::MEMORY),
        Operation::Collective(collective) => Some(Cost::of_collective(collective)),
        Operation::Service(Service::MarkLocal { .. }) | Operation::Linkage(_) => None,
        Operation::Service(_) => Some(Cost { blocks: true, ..Cost::plain(Kind::Control, 1, Wait::Fence) }),
    }
}

fn is_fixed(operand: Operand, facts: &Facts, depth: u32) -> bool {
    operand.register().is_none()
        || facts.definition(operand).is_some_and(|(.., maker)| {
            depth > 0
                && matches!(maker.operation, Operation::Compute(_))
                && maker.arguments.iter().all(|&argument| is_fixed(argument, facts, depth - 1))
        })
}

/// An instruction that can absorb the maker of an argument does so, and a maker that all readers absorb is gone.
fn fold(code: &Code, facts: &Facts, costs: &mut [Option<Cost>]) {
    use IntOp::{Add, And, Mul, Or, ShiftLeft, Sub, Xor};
    let (mut absorbed, mut is_full) = (vec![0; costs.len()], vec![false; costs.len()]);
    for (index, instruction) in code.instructions().enumerate() {
        for (position, &argument) in instruction.arguments.iter().enumerate() {
            let Some((_, made_at, maker)) = facts.definition(argument) else { continue };
            let Operation::Compute(made_by) = maker.operation else { continue };
            if costs[index].is_none() || is_full[index] || is_full[made_at] {
                continue;
            }
            let reads = facts.reads[maker.results[0].index()];
            let by_constant = matches!(maker.arguments.get(1), Some(Operand::Immediate(_)));
            let together = match (made_by, instruction.operation) {
                (Op::MulWide { .. }, Operation::Compute(Op::Int(Add, _))) => Some(Cost::WIDE_PRODUCT),
                (Op::Int(Mul, ty), Operation::Compute(Op::Int(Add | Sub, _))) if reads == 1 => {
                    Cost::of_op(Op::Int(Mul, ty))
                }
                (Op::Int(ShiftLeft, _), Operation::Compute(Op::Int(Add | Sub, _))) if by_constant => costs[index],
                (Op::Int(Add | Sub, _), Operation::Compute(Op::Int(Add | Sub, _))) if reads == 1 => costs[index],
                (Op::Int(And | Or | Xor, _), Operation::Compute(Op::Int(And | Or | Xor, _))) if reads == 1 => {
                    costs[index]
                }
                (Op::Int(Add, _), Operation::Load(_) | Operation::Store(_)) if by_constant && position == 0 => {
                    costs[index]
                }
                _ => None,
            };
            if together.is_some() {
                (costs[index], is_full[index]) = (together, true);
                absorbed[made_at] += 1;
                if absorbed[made_at] == reads {
                    costs[made_at] = None;
                }
            }
        }
    }
}
