//! Short sequences within a block that one step can do.
//!
//! They spare a dispatch and a trip through the register file, and an element's index is half as wide to test for
//! contiguity as its address.

use rustc_hash::{FxHashMap, FxHashSet};
use softwarp_ir::{Access, Block, Class, Instruction, IntOp, Op, Operand, Operation, Order, Reg, Space, Terminator};

/// A block's instructions, without those that others have absorbed.
pub(crate) struct Combined {
    pub instructions: Vec<(Instruction, Option<Indexing>)>,
    /// The comparison on which the block branches, if nothing else needs it.
    pub comparison: Option<Instruction>,
}

/// Marks an access to an element of a global array. Its first argument is then the 32-bit index.
#[derive(Clone, Copy)]
pub(crate) struct Indexing {
    /// The same in all lanes.
    pub base: Operand,
    pub signed: bool,
}

impl Combined {
    pub fn unchanged(block: &Block) -> Combined {
        let instructions = block.instructions.iter().map(|instruction| (instruction.clone(), None)).collect();
        Combined { instructions, comparison: None }
    }

    /// `lasts` says whether a register is needed beyond the block, and `can_branch` whether an operation has a step
    /// that also branches.
    pub fn new(block: &Block, lasts: impl Fn(Reg) -> bool, can_branch: impl Fn(Op) -> bool) -> Combined {
        let mut combined = Combined::unchanged(block);
        let mut history = History { instructions: &block.instructions, written: FxHashMap::default() };
        for (position, (instruction, indexing)) in combined.instructions.iter_mut().enumerate() {
            if let Operation::Load(access) | Operation::Store(access) = instruction.operation
                && let Some((index, found)) = history.element(access, instruction.arguments[0])
            {
                (instruction.arguments[0], *indexing) = (index.into(), Some(found));
            }
            history.written.extend(instruction.results.iter().map(|&result| (result, position)));
        }

        if let Terminator::Branch { condition: Operand::Register(condition), .. } = block.terminator
            && !lasts(condition)
            && let Some((position, op, _)) = history.computed(condition.into(), usize::MAX)
            && can_branch(op)
            && block.instructions[position].reads().all(|read| history.is_older(read, position))
        {
            combined.comparison = Some(block.instructions[position].clone());
        }

        let mut needed: FxHashSet<Reg> = combined.final_reads(block).collect();
        combined.instructions.reverse();
        combined.instructions.retain(|(instruction, _)| {
            let is_needed = !matches!(instruction.operation, Operation::Compute(_))
                || instruction.results.iter().any(|&result| lasts(result) || needed.contains(&result));
            needed.extend(instruction.reads().filter(|_| is_needed));
            is_needed
        });
        combined.instructions.reverse();
        combined
    }

    /// What the step that ends the block reads.
    pub fn final_reads(&self, block: &Block) -> impl Iterator<Item = Reg> {
        let compared = self.comparison.iter().flat_map(Instruction::reads);
        compared.chain(block.terminator.reads().filter(|_| self.comparison.is_none()))
    }
}

/// The part of a block that has been passed.
struct History<'a> {
    instructions: &'a [Instruction],
    /// Where each register was last written.
    written: FxHashMap<Reg, usize>,
}

impl History<'_> {
    /// Whether the register still has the value that it had at `position`.
    fn is_older(&self, register: Reg, position: usize) -> bool {
        self.written.get(&register).is_none_or(|&written| written < position)
    }

    /// Where and how the value that `operand` had at `position` was computed.
    fn computed(&self, operand: Operand, position: usize) -> Option<(usize, Op, &[Operand])> {
        let written = *self.written.get(&operand.register()?).filter(|&&written| written < position)?;
        let instruction = &self.instructions[written];
        let Operation::Compute(op) = instruction.operation else { return None };
        Some((written, op, &instruction.arguments))
    }

    /// The index and the array, if `address` is that of an element.
    fn element(&self, access: Access, address: Operand) -> Option<(Reg, Indexing)> {
        if !matches!(access, Access { space: Space::Global, order: Order::Weak, elements: 1, bytes: 1 | 4 | 8, .. }) {
            return None;
        }
        let (sum, Op::Int(IntOp::Add, ty), &[a, b]) = self.computed(address, usize::MAX)? else { return None };
        let (base, distance) = if a.register().is_none() { (a, b) } else { (b, a) };
        let size = u64::from(access.bytes);
        let (widening, signed, index) = match self.computed(distance, sum)? {
            (at, Op::MulWide { signed }, &[index, Operand::Immediate(scale)]) if scale == size => (at, signed, index),
            (at, Op::Widen { signed }, &[index]) if size == 1 => (at, signed, index),
            (shift, Op::Int(IntOp::ShiftLeft, _), &[wide, Operand::Immediate(by)]) if by == size.ilog2().into() => {
                let (at, Op::Widen { signed }, &[index]) = self.computed(wide, shift)? else { return None };
                (at, signed, index)
            }
            _ => return None,
        };
        let index = index.register().filter(|&index| self.is_older(index, widening))?;
        (base.register().is_none() && ty.class() == Class::B64).then_some((index, Indexing { base, signed }))
    }
}
