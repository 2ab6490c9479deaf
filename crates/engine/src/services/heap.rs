//! The heap behind `malloc` and `new` in device code.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use softwarp_memory::{AddressSpace, Kind, RangeAllocator};

/// CUDA's default for `cudaLimitMallocHeapSize`.
pub const DEFAULT_HEAP_BYTES: u64 = 8 << 20;

const ALIGNMENT: u64 = 16;

/// In an address space that is spread out, the heap is too: each piece is followed by a gap of its own size, within these
/// bounds, and a freed one is used again only when no other is left. Its region is then so many times its size.
const GAP_BYTES: (u64, u64) = (64, 4096);
const SPREAD: u64 = 8;

/// The heap's size can no longer be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapInUse;

pub(super) struct Heap {
    memory: Arc<AddressSpace>,
    bytes: u64,
    /// Its address and its free ranges. Made on first use: few programs have any.
    region: Option<(u64, RangeAllocator)>,
    /// Address to padded size.
    live: BTreeMap<u64, u64>,
    /// The sum of those sizes.
    used: u64,
    /// If the heap is spread out: freed pieces, oldest first, with their gaps.
    quarantine: Option<VecDeque<(u64, u64)>>,
}

impl Heap {
    pub fn new(memory: Arc<AddressSpace>) -> Self {
        Heap { memory, bytes: DEFAULT_HEAP_BYTES, region: None, live: BTreeMap::new(), used: 0, quarantine: None }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn resize(&mut self, bytes: u64) -> Result<(), HeapInUse> {
        if self.region.is_some() {
            return Err(HeapInUse);
        }
        self.bytes = bytes;
        Ok(())
    }

    pub fn reset(&mut self) {
        *self = Heap::new(Arc::clone(&self.memory));
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u64> {
        if self.region.is_none() {
            self.quarantine = self.memory.is_spread_out().then(VecDeque::new);
            let room = self.bytes.checked_mul(if self.quarantine.is_some() { SPREAD } else { 1 })?;
            let start = self.memory.allocate(Kind::Heap, room).ok()?;
            self.region = Some((start, RangeAllocator::new(start..start + room)));
        }
        let padded =
            bytes.max(1).checked_next_multiple_of(ALIGNMENT).filter(|&padded| padded <= self.bytes - self.used)?;
        let (room, (_, ranges)) = (self.room(padded), self.region.as_mut()?);
        let address = loop {
            if let Some(address) = ranges.allocate(room, ALIGNMENT) {
                break address;
            }
            let (address, room) = self.quarantine.as_mut()?.pop_front()?;
            ranges.free(address, room);
        };
        self.used += padded;
        self.live.insert(address, padded);
        Some(address)
    }

    pub fn free(&mut self, address: u64) -> bool {
        let Some(padded) = self.live.remove(&address) else { return false };
        let room = self.room(padded);
        self.used -= padded;
        match (&mut self.quarantine, &mut self.region) {
            (Some(quarantine), _) => quarantine.push_back((address, room)),
            (None, region) => region.iter_mut().for_each(|(_, ranges)| ranges.free(address, room)),
        }
        true
    }

    fn room(&self, padded: u64) -> u64 {
        padded + self.quarantine.as_ref().map_or(0, |_| padded.clamp(GAP_BYTES.0, GAP_BYTES.1))
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        if let Some((start, _)) = self.region {
            // It fails only if the region is gone already.
            self.memory.free(start).ok();
        }
    }
}
