//! Turns `t = …; r = move t` into `r = …` inside a block.

use rustc_hash::FxHashMap;

use crate::{Block, Code, Op, Operand, Operation, Reg};

pub(super) fn run(code: &mut Code) {
    let (reads, writes) = (code.read_counts(), code.write_counts());
    for block in &mut code.blocks {
        let renames = find(block, &reads, &writes);
        block.rename(|register| renames.get(&register).copied().unwrap_or(register));
        block.instructions.retain(|instruction| {
            !matches!(instruction.operation, Operation::Compute(Op::Move(_)))
                || instruction.arguments[0] != instruction.results[0].into()
        });
    }
}

/// Positions in a block: an instruction reads at twice its index, and writes one later.
#[derive(Clone, Copy, Default)]
struct Uses {
    reads: u32,
    first_read: Option<usize>,
    last_read: usize,
    last_write: Option<usize>,
    /// The last read or write before the instruction in hand.
    touched: Option<usize>,
    /// Part of a rename already, so that the positions above no longer tell its whole life.
    merged: bool,
}

fn find(block: &Block, reads: &[u32], writes: &[u32]) -> FxHashMap<Reg, Reg> {
    let mut uses: FxHashMap<Reg, Uses> = FxHashMap::default();
    let read = |uses: &mut FxHashMap<Reg, Uses>, register, at| {
        let found = uses.entry(register).or_default();
        *found = Uses { reads: found.reads + 1, first_read: found.first_read.or(Some(at)), last_read: at, ..*found };
    };
    for (index, instruction) in block.instructions.iter().enumerate() {
        instruction.reads().for_each(|register| read(&mut uses, register, 2 * index));
        instruction.results.iter().for_each(|&result| uses.entry(result).or_default().last_write = Some(2 * index + 1));
    }
    block.terminator.reads().for_each(|register| read(&mut uses, register, 2 * block.instructions.len()));

    let mut renames = FxHashMap::default();
    for (index, instruction) in block.instructions.iter().enumerate() {
        if let (Operation::Compute(Op::Move(_)), &[Operand::Register(from)]) = (instruction.operation, &instruction.arguments[..])
            && let (to, source) = (instruction.results[0], uses[&from])
            && let Some(born) = source.last_write
            // The source lives only in this block,
            && writes[from.index()] == 1
            && source.reads == reads[from.index()]
            && source.first_read > Some(born)
            && !source.merged
            // and the target is free for all that time.
            && uses[&to].touched < Some(born)
            && (source.last_read == 2 * index || uses[&to].last_write == Some(2 * index + 1))
        {
            renames.insert(from, to);
            [from, to].into_iter().for_each(|register| uses.entry(register).or_default().merged = true);
        }
        for register in instruction.reads() {
            uses.entry(register).or_default().touched = Some(2 * index);
        }
        for &result in &instruction.results {
            uses.entry(result).or_default().touched = Some(2 * index + 1);
        }
    }
    renames
}
