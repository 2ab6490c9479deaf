//! Where the other lanes of a gang may be waiting while a block runs.
//!
//! Compiled code takes blocks in the interpreter's order: of those at which lanes wait, the lowest first. The blocks
//! that may have waiting lanes are a block's thread frontier (Diamos and others, MICRO 2011). It tells which masks to
//! test next, and which registers must be written under the mask; where it is empty, control flow is plain branches.

use std::collections::BTreeSet;

use softwarp_ir::{BlockId, Code, Terminator};

/// Past this total, a kernel is left to the interpreter.
const MAX_ENTRIES: usize = 2_000_000;

/// By block, in ascending order. `divergent` says at which terminators lanes may part.
pub fn frontiers(code: &Code, divergent: &[bool]) -> Option<Vec<Vec<BlockId>>> {
    let mut frontiers: Vec<Vec<BlockId>> = vec![Vec::new(); code.blocks.len()];
    let mut pending: BTreeSet<BlockId> = code.block_ids().collect();
    let mut entries = 0;
    while let Some(id) = pending.pop_first() {
        let waiting = frontiers[id.index()].clone();
        // The lowest of these blocks is tried next, while the others wait.
        let mut offer = |arriving: &[BlockId]| {
            let mut all = waiting.clone();
            add(&mut all, arriving);
            let Some((&first, others)) = all.split_first() else { return };
            let frontier = &mut frontiers[first.index()];
            let known = frontier.len();
            add(frontier, others);
            if frontier.len() != known {
                entries += frontier.len() - known;
                pending.insert(first);
            }
        };
        offer(&[]);
        // Compiled code passes a barrier only with nobody waiting.
        if !matches!(code.block(id).terminator, Terminator::Barrier(_)) {
            let targets = targets(code, id);
            targets.chunks(if divergent[id.index()] { usize::MAX } else { 1 }).for_each(offer);
        }
        if entries > MAX_ENTRIES {
            return None;
        }
    }
    Some(frontiers)
}

/// Keeps `set` in order. The stable sort merges two ordered runs in linear time.
fn add(set: &mut Vec<BlockId>, more: &[BlockId]) {
    if set != more {
        set.extend(more);
        set.sort();
        set.dedup();
    }
}

/// The successors in which lanes have anything left to do.
pub fn targets(code: &Code, id: BlockId) -> Vec<BlockId> {
    code.block(id).terminator.successors().into_iter().filter(|&next| !code.block(next).only_exits()).collect()
}
