//! A sectored, set-associative cache that drops the line used longest ago.

use rustc_hash::FxHashMap;

use crate::{LINE_BYTES, scramble};

const WAYS: usize = 8;

pub struct Cache {
    count: u64,
    /// Made on first use, so that a small launch pays for no large cache. The latest line is first.
    sets: FxHashMap<u32, [Line; WAYS]>,
}

#[derive(Clone, Copy, Default)]
pub struct Line {
    number: u32,
    /// A bit for each sector that is there, or on its way.
    pub sectors: u8,
    /// When the last of them arrives.
    pub ready: f64,
}

impl Cache {
    pub fn new(bytes: u64) -> Cache {
        Cache { count: (bytes / LINE_BYTES / WAYS as u64).max(1), sets: FxHashMap::default() }
    }

    /// Without sectors, if it was not there.
    #[inline]
    pub fn line(&mut self, number: u32) -> &mut Line {
        // Neighbouring lines go to different sets, and lines a power of two apart do too.
        let (round, place) = (u64::from(number) / self.count, u64::from(number) % self.count);
        let set = self.sets.entry(((place + scramble(round)) % self.count) as u32).or_default();
        let way = set.iter().position(|line| line.number == number);
        let line = way.map_or(Line { number, ..Line::default() }, |way| set[way]);
        set.copy_within(..way.unwrap_or(WAYS - 1), 1);
        set[0] = line;
        &mut set[0]
    }
}

impl Line {
    /// Says which of the sectors were missing.
    pub fn fill(&mut self, sectors: u8) -> u8 {
        let missing = sectors & !self.sectors;
        self.sectors |= sectors;
        missing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_hits_if_it_fits_and_misses_if_it_is_far_larger() {
        let misses = |lines: u32, stride: u32| {
            let mut cache = Cache::new(1024 * LINE_BYTES);
            (0..2 * lines).filter(|index| cache.line(index % lines * stride).fill(1) != 0).count() as u32
        };
        assert_eq!((misses(900, 1), misses(128, 1024), misses(4096, 1)), (900, 128, 8192));
    }
}
