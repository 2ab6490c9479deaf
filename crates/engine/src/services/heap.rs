//! The heap behind `malloc` and `new` in device code.

use std::collections::BTreeMap;
use std::sync::Arc;

use softwarp_memory::{AddressSpace, Kind, RangeAllocator};

/// CUDA's default for `cudaLimitMallocHeapSize`.
pub const DEFAULT_HEAP_BYTES: u64 = 8 << 20;

const ALIGNMENT: u64 = 16;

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
}

impl Heap {
    pub fn new(memory: Arc<AddressSpace>) -> Self {
        Heap { memory, bytes: DEFAULT_HEAP_BYTES, region: None, live: BTreeMap::new() }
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
            let start = self.memory.allocate(Kind::Heap, self.bytes).ok()?;
            self.region = Some((start, RangeAllocator::new(start..start + self.bytes)));
        }
        let padded = bytes.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let address = self.region.as_mut()?.1.allocate(padded, ALIGNMENT)?;
        self.live.insert(address, padded);
        Some(address)
    }

    pub fn free(&mut self, address: u64) -> bool {
        let (Some(bytes), Some((_, ranges))) = (self.live.remove(&address), &mut self.region) else { return false };
        ranges.free(address, bytes);
        true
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
