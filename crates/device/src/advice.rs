//! Hints about managed memory. It never moves here, so they are only remembered, for programs that ask.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::require;
use crate::{Error, MemoryKind, Platform, Result};

/// Advice applies to whole pages.
const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Device(u32),
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    ReadMostly(bool),
    Prefer(Option<Location>),
    AccessedBy(Location, bool),
    Prefetch(Location),
}

/// The advice that holds for every page of a range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeAdvice {
    pub read_mostly: bool,
    pub preferred: Option<Location>,
    pub accessed_by: Vec<Location>,
    pub last_prefetch: Option<Location>,
}

/// For one allocation: the advice from each page on, up to the next entry.
#[derive(Default)]
pub(crate) struct AdviceMap(BTreeMap<u64, RangeAdvice>);

impl Platform {
    pub fn advise(&self, address: u64, bytes: u64, advice: Advice) -> Result {
        let (start, pages) = self.managed_pages(address, bytes)?;
        let mut table = self.allocations.0.write();
        table.starting_at(start).ok_or(Error::InvalidValue("the memory was freed"))?.advice.apply(pages, advice);
        Ok(())
    }

    pub fn range_advice(&self, address: u64, bytes: u64) -> Result<RangeAdvice> {
        let (start, pages) = self.managed_pages(address, bytes)?;
        Ok(self.allocations.0.read().find(start).map(|entry| entry.advice.common(pages)).unwrap_or_default())
    }

    /// The start of the managed allocation around a range, and the range's pages within it.
    fn managed_pages(&self, address: u64, bytes: u64) -> Result<(u64, Range<u64>)> {
        let allocation = self.allocation_around(address, bytes)?;
        require(allocation.kind == MemoryKind::Managed && bytes > 0, "the range is empty or not managed memory")?;
        let offset = address - allocation.address;
        Ok((allocation.address, offset / PAGE_BYTES..(offset + bytes).div_ceil(PAGE_BYTES)))
    }
}

impl AdviceMap {
    fn at(&self, page: u64) -> RangeAdvice {
        self.0.range(..=page).next_back().map(|(_, advice)| advice.clone()).unwrap_or_default()
    }

    fn apply(&mut self, pages: Range<u64>, advice: Advice) {
        for edge in [pages.start, pages.end] {
            self.0.insert(edge, self.at(edge));
        }
        for (_, held) in self.0.range_mut(pages) {
            match advice {
                Advice::ReadMostly(on) => held.read_mostly = on,
                Advice::Prefer(location) => held.preferred = location,
                Advice::Prefetch(location) => held.last_prefetch = Some(location),
                Advice::AccessedBy(location, on) => {
                    held.accessed_by.retain(|&other| other != location);
                    held.accessed_by.extend(on.then_some(location));
                    held.accessed_by.sort();
                }
            }
        }
    }

    fn common(&self, pages: Range<u64>) -> RangeAdvice {
        let mut common = self.at(pages.start);
        for (_, held) in self.0.range(pages) {
            common.read_mostly &= held.read_mostly;
            common.preferred.take_if(|location| held.preferred != Some(*location));
            common.accessed_by.retain(|location| held.accessed_by.contains(location));
            common.last_prefetch.take_if(|location| held.last_prefetch != Some(*location));
        }
        common
    }
}
