//! The orders of blocks and warps that a seed picks.

/// Blocks change places only within groups of at most this many. A block may wait for any with a lower index, as scans
/// with look-back do, so a whole group must fit on the card at once.
const BLOCK_GROUP: u32 = 64;

/// The block that starts in place of the one with this `index`.
pub(crate) fn block(seed: u64, index: u64, blocks: u64, multiprocessors: u32) -> u64 {
    let size = u64::from(BLOCK_GROUP.min(multiprocessors.max(1)));
    let first = index / size * size;
    first + u64::from(shuffled(seed ^ mix(first), size.min(blocks - first) as usize)[(index - first) as usize])
}

/// The order in which the warps of a block take turns.
pub(crate) fn warps(seed: u64, block: u64, count: usize) -> Vec<u8> {
    shuffled(seed ^ mix(!block), count)
}

fn shuffled(mut state: u64, count: usize) -> Vec<u8> {
    let mut order: Vec<u8> = (0..count as u8).collect();
    for last in (1..count).rev() {
        state = mix(state);
        order.swap(last, (state % (last as u64 + 1)) as usize);
    }
    order
}

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let value = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_runs_once_and_stays_in_its_group() {
        for (seed, blocks, multiprocessors) in [(0, 1, 132), (1, 200, 132), (2, 64, 132), (3, 50, 7)] {
            let mut order: Vec<_> = (0..blocks).map(|index| block(seed, index, blocks, multiprocessors)).collect();
            let size = u64::from(multiprocessors.min(BLOCK_GROUP));
            assert!((0..).zip(&order).all(|(index, block)| index / size == block / size));
            order.sort_unstable();
            assert!(order.into_iter().eq(0..blocks));
        }
    }

    #[test]
    fn seeds_differ() {
        assert_ne!(warps(1, 0, 32), warps(2, 0, 32));
    }
}
