//! The live allocations: who made them, and which of them the host shares with the device.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::RwLock;
use softwarp_device::{Allocation, MemoryKind, Purpose};
use softwarp_protocol::finding::{Finding, HostSite, Problem, Space};

use super::{PAGE, host_call};
use crate::Region;

#[derive(Default)]
pub struct Ledger {
    entries: RwLock<BTreeMap<u64, Entry>>,
    /// The pages that can be watched, from start to end.
    shared: RwLock<BTreeMap<u64, u64>>,
}

pub struct Entry {
    allocation: Allocation,
    space: Space,
    /// Of a variable.
    name: Option<String>,
    /// It holds values from the start.
    is_written: bool,
    site: Option<HostSite>,
    /// A stream-ordered free that is queued.
    pub freed: Option<HostSite>,
}

impl Ledger {
    pub fn insert(&self, allocation: &Allocation, purpose: Purpose<'_>, site: Option<HostSite>) -> Region {
        let space = match (allocation.kind, purpose) {
            (MemoryKind::Managed, _) => Space::Managed,
            (MemoryKind::Pinned | MemoryKind::Registered, _) => Space::Pinned,
            (MemoryKind::Device, Purpose::Variable { constant: true, .. }) => Space::Constant,
            (MemoryKind::Device, _) => Space::Global,
        };
        let name = if let Purpose::Variable { name, .. } = purpose { Some(name.to_owned()) } else { None };
        let is_written = name.is_some()
            || matches!(purpose, Purpose::Mapping | Purpose::Import)
            || allocation.kind == MemoryKind::Registered;
        let entry = Entry { allocation: *allocation, space, name, is_written, site, freed: None };
        let region = entry.region();
        self.shared.write().extend(entry.pages().map(|pages| (pages.start, pages.end)));
        self.entries.write().insert(allocation.address, entry);
        region
    }

    pub fn remove(&self, address: u64) -> Option<Entry> {
        let entry = self.entries.write().remove(&address)?;
        if let Some(pages) = entry.pages() {
            self.shared.write().remove(&pages.start);
        }
        Some(entry)
    }

    pub fn region(&self, address: u64) -> Option<Region> {
        self.entries.read().get(&address).map(Entry::region)
    }

    pub fn mark_freed(&self, address: u64, site: HostSite) {
        self.entries.write().entry(address).and_modify(|entry| entry.freed = Some(site));
    }

    /// The stream-ordered free that is queued for the allocation at `address`.
    pub fn queued_free(&self, address: u64) -> Option<HostSite> {
        self.entries.read().get(&address)?.freed.clone()
    }

    pub fn addresses(&self) -> Vec<u64> {
        self.entries.read().keys().copied().collect()
    }

    /// The finding for the allocation at `address`, if it was the program's to free.
    pub fn leak(&self, address: u64) -> Option<Finding> {
        let entries = self.entries.read();
        let entry = entries.get(&address).filter(|entry| !entry.is_registered() && entry.freed.is_none())?;
        let problem = Problem::Leak { bytes: entry.allocation.bytes };
        Some(Finding { problem, sites: vec![host_call(entry.site.clone()?)], memory: None, count: 1 })
    }

    pub fn is_shared(&self, range: Range<u64>) -> bool {
        self.shared.read().range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    pub fn was_shared(&self, address: u64) -> bool {
        self.shared.try_read().is_some_and(|shared| shared.iter().any(|(&start, &end)| (start..end).contains(&address)))
    }

    /// The pages that hold any of `ranges` and can be watched.
    pub fn shared_pages(&self, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let shared = self.shared.read();
        let within = |range: &Range<u64>| {
            let (first, last) = (range.start / PAGE * PAGE, range.end.next_multiple_of(PAGE));
            let meeting = shared.range(..last).rev().take_while(move |&(_, &end)| end > first);
            meeting.map(move |(&start, &end)| start.max(first)..end.min(last))
        };
        ranges.iter().flat_map(within).collect()
    }
}

impl Entry {
    pub fn is_registered(&self) -> bool {
        self.allocation.kind == MemoryKind::Registered
    }

    /// An allocation has its pages to itself. The ends of a registered range may share theirs with the heap's own
    /// records, on which a fault could not be served.
    pub fn pages(&self) -> Option<Range<u64>> {
        let Allocation { address, bytes, kind, .. } = self.allocation;
        let pages = match kind {
            MemoryKind::Pinned | MemoryKind::Managed => address..(address + bytes).next_multiple_of(PAGE),
            // Read-only pages must not be made writable when a watch ends.
            MemoryKind::Registered if !self.allocation.is_registered_read_only() => {
                address.next_multiple_of(PAGE)..(address + bytes) / PAGE * PAGE
            }
            _ => return None,
        };
        Some(pages).filter(|pages| !pages.is_empty())
    }

    fn region(&self) -> Region {
        Region {
            address: self.allocation.address,
            bytes: self.allocation.bytes,
            space: self.space,
            name: self.name.clone(),
            written: self.is_written,
            site: self.site.clone(),
            ordered: None,
        }
    }
}
