//! Room around allocations, and a quarantine for freed ones, so that a stray access hits no other allocation.
//!
//! Both cost addresses only: the pages of gaps are never touched, and those of freed memory are given back.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::RangeAllocator;

/// Spaced allocations start at a multiple of this, and so share no page.
pub(crate) const PAGE: u64 = 4096;

const LEAST_GAP: u64 = 64 << 10;
const WIDEST_GAP: u64 = 1 << 30;
const MOST_QUARANTINED: usize = 1 << 16;

#[derive(Debug, Default)]
pub(crate) struct Spacing {
    /// Each live allocation with its gaps, by its start.
    reserved: BTreeMap<u64, Range<u64>>,
    /// Oldest first.
    quarantine: VecDeque<Range<u64>>,
    quarantined_bytes: u64,
}

impl Spacing {
    /// As wide as the allocation on each side. When addresses run short, the quarantine goes first and then the gaps.
    pub fn allocate(&mut self, ranges: &mut RangeAllocator, bytes: u64, alignment: u64) -> Option<u64> {
        let (bytes, alignment) = (bytes.next_multiple_of(PAGE), alignment.max(PAGE));
        let mut gap = bytes.clamp(LEAST_GAP, WIDEST_GAP).next_multiple_of(alignment);
        loop {
            if let Some(start) = ranges.allocate(bytes + 2 * gap, alignment) {
                self.reserved.insert(start + gap, start..start + bytes + 2 * gap);
                return Some(start + gap);
            }
            if !self.evict(ranges) && std::mem::take(&mut gap) == 0 {
                return None;
            }
        }
    }

    /// Keeps up to `room` bytes of freed addresses out of use.
    pub fn free(&mut self, ranges: &mut RangeAllocator, address: u64, room: u64) {
        if let Some(range) = self.reserved.remove(&address) {
            self.quarantined_bytes += range.end - range.start;
            self.quarantine.push_back(range);
        }
        while (self.quarantined_bytes > room || self.quarantine.len() > MOST_QUARANTINED) && self.evict(ranges) {}
    }

    fn evict(&mut self, ranges: &mut RangeAllocator) -> bool {
        let Some(Range { start, end }) = self.quarantine.pop_front() else { return false };
        self.quarantined_bytes -= end - start;
        ranges.free(start, end - start);
        true
    }
}

/// The room that a constant of `bytes` gets after its end. Constants lie side by side, so it is its neighbour's too.
pub(crate) fn constant_gap(bytes: u64) -> u64 {
    bytes.max(LEAST_GAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_addresses_return_only_when_no_others_are_left() {
        let (mut spacing, mut ranges) = (Spacing::default(), RangeAllocator::new(0..5 * LEAST_GAP));
        let mut cycle = |bytes| {
            let address = spacing.allocate(&mut ranges, bytes, 512)?;
            spacing.free(&mut ranges, address, u64::MAX);
            Some(address)
        };
        assert_eq!([cycle(1), cycle(1), cycle(1)], [LEAST_GAP, 3 * LEAST_GAP + PAGE, LEAST_GAP].map(Some));
        assert_eq!([cycle(5 * LEAST_GAP), cycle(6 * LEAST_GAP)], [Some(0), None]);
    }
}
