//! Orders blocks so that "lowest number first" reconverges lanes where the card would.
//!
//! Every block comes after those that lead to it, but for back edges; a loop is contiguous; and it ends in its only
//! back edge, so that lanes which `continue` wait for the rest. Compilers put cold blocks last, which breaks all three.

use rustc_hash::FxHashSet;

use super::Excess;
use crate::analysis::strongly_connected;
use crate::{Block, BlockId, Code, Terminator};

/// Each level walks all that it holds, here and in later passes.
const MAX_LOOP_DEPTH: u64 = 1024;

/// Renumbers the blocks, and drops the unreachable ones.
pub(super) fn order(code: &mut Code) -> Result<(), Excess> {
    let mut ordered = Vec::new();
    let mut pending: Vec<_> = components(code, 0, |_| true).into_iter().rev().map(|component| (component, 0)).collect();
    while let Some((component, depth)) = pending.pop() {
        let header = component[0];
        if component.len() == 1 {
            ordered.push(BlockId(header));
            continue;
        }
        if depth == MAX_LOOP_DEPTH {
            return Err(("loops within one another", MAX_LOOP_DEPTH));
        }
        let mut members: FxHashSet<u32> = component.iter().copied().collect();
        members.extend(join_back_edges(code, &component, &members));
        members.remove(&header);
        let body = components(code, header, |block| members.contains(&block));
        pending.extend(body.into_iter().rev().map(|component| (component, depth + 1)));
    }

    let mut renumbered = vec![BlockId(0); code.blocks.len()];
    (0..).zip(&ordered).for_each(|(number, id)| renumbered[id.index()] = BlockId(number));
    let mut blocks: Vec<_> = std::mem::take(&mut code.blocks).into_iter().map(Some).collect();
    code.blocks = ordered.iter().filter_map(|id| blocks[id.index()].take()).collect();
    for next in code.blocks.iter_mut().flat_map(|block| block.terminator.successors_mut()) {
        *next = renumbered[next.index()];
    }
    Ok(())
}

/// The components among the blocks that `root` reaches through `allowed` ones; ties keep the order of the PTX text.
fn components(code: &Code, root: u32, allowed: impl Fn(u32) -> bool) -> Vec<Vec<u32>> {
    strongly_connected(vec![root], |block| {
        let mut successors = code.block(BlockId(block)).terminator.successors();
        successors.sort_by_key(|&next| std::cmp::Reverse(code.block(next).origin));
        successors.iter().map(|next| next.0).filter(|&next| allowed(next)).collect()
    })
}

/// Leads the back edges of a loop through one new block, unless they already leave from a block that must be last.
fn join_back_edges(code: &mut Code, component: &[u32], members: &FxHashSet<u32>) -> Option<u32> {
    let header = BlockId(component[0]);
    let successors = |block: u32| code.block(BlockId(block)).terminator.successors();
    let latches: Vec<u32> = component.iter().copied().filter(|&block| successors(block).contains(&header)).collect();
    if let [latch] = latches[..]
        && successors(latch).iter().all(|&next| next == header || !members.contains(&next.0))
    {
        return None;
    }
    let origin = latches.iter().map(|&latch| code.block(BlockId(latch)).origin).max()?;
    let joint = code.add_block(Block::new(Terminator::Jump(header), origin));
    for latch in latches {
        let edges = code.blocks[latch as usize].terminator.successors_mut();
        edges.into_iter().filter(|next| **next == header).for_each(|next| *next = joint);
    }
    Some(joint.0)
}
