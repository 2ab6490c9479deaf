//! Hands out ranges of addresses. Its records lie outside those ranges, where no stray write can reach them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A best-fit allocator that keeps its highest used address as low as it can.
#[derive(Debug)]
pub struct RangeAllocator {
    /// Nothing from here to `end` is in use.
    top: u64,
    end: u64,
    /// The free ranges below `top`, start to length. No two touch, and none touches `top`.
    holes: BTreeMap<u64, u64>,
    /// The same, as length and start.
    by_length: BTreeSet<(u64, u64)>,
}

impl RangeAllocator {
    pub fn new(range: Range<u64>) -> Self {
        RangeAllocator { top: range.start, end: range.end, holes: BTreeMap::new(), by_length: BTreeSet::new() }
    }

    /// The end of the highest range in use.
    pub fn top(&self) -> u64 {
        self.top
    }

    /// `bytes` and `alignment` are not 0.
    pub fn allocate(&mut self, bytes: u64, alignment: u64) -> Option<u64> {
        // A hole of barely enough length may be misaligned. Only a few are tried, to bound the time.
        const CLOSE_FITS: usize = 8;
        let roomy = bytes.checked_add(alignment)?;
        let close = self.by_length.range((bytes, 0)..).take(CLOSE_FITS);
        let mut candidates = close.chain(self.by_length.range((roomy, 0)..).take(1)).copied();
        let fit = candidates.find(|&(length, start)| start.next_multiple_of(alignment) - start <= length - bytes);
        let Some((length, hole)) = fit else {
            let start = self.top.checked_next_multiple_of(alignment)?;
            let end = start.checked_add(bytes).filter(|&end| end <= self.end)?;
            self.add_hole(self.top..start);
            self.top = end;
            return Some(start);
        };
        let start = hole.next_multiple_of(alignment);
        self.remove_hole(hole, length);
        self.add_hole(hole..start);
        self.add_hole(start + bytes..hole + length);
        Some(start)
    }

    /// Takes back what [`Self::allocate`] gave, or a part of it.
    pub fn free(&mut self, mut start: u64, bytes: u64) {
        let mut end = start + bytes;
        if let Some((&before, &length)) = self.holes.range(..start).next_back()
            && before + length == start
        {
            self.remove_hole(before, length);
            start = before;
        }
        if let Some(&length) = self.holes.get(&end) {
            self.remove_hole(end, length);
            end += length;
        }
        if end == self.top { self.top = start } else { self.add_hole(start..end) }
    }

    /// The parts of `range` that are not in use.
    pub(crate) fn free_within(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let touching = self.holes.range(..range.start).next_back().into_iter().chain(self.holes.range(range.clone()));
        let free = touching.map(|(&start, &length)| start..start + length).chain(std::iter::once(self.top..self.end));
        free.map(move |free| free.start.max(range.start)..free.end.min(range.end)).filter(|part| !part.is_empty())
    }

    fn add_hole(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.holes.insert(range.start, range.end - range.start);
            self.by_length.insert((range.end - range.start, range.start));
        }
    }

    fn remove_hole(&mut self, start: u64, length: u64) {
        self.holes.remove(&start);
        self.by_length.remove(&(length, start));
    }
}
