//! Virtual memory management: addresses are reserved, memory is created, and one is mapped to the other.
//!
//! A reservation is an allocation of the address space that the program cannot use. Each mapping is an allocation to
//! the program and to observers. None of this belongs to a context.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use softwarp_memory::{Kind, Physical, memory_file};

use crate::error::require;
use crate::sharing::{reopen, system};
use crate::{Allocation, Error, MemoryKind, Platform, Purpose, Result};

/// Every size and address is a multiple of this.
pub const MAPPING_GRANULARITY: u64 = 2 << 20;

/// The name of a file of memory that can be exported. The number of its device follows.
const FILE_NAME: &str = "softwarp-physical-";

/// Device memory without an address. It counts as used until it is dropped and no longer mapped.
pub struct PhysicalMemory {
    platform: Weak<Platform>,
    pages: Physical,
    /// What holds the pages, if other processes can have them too.
    file: Option<File>,
    device: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MappingAccess {
    #[default]
    None,
    Read,
    ReadWrite,
}

#[derive(Default)]
pub(crate) struct VirtualMemory(RwLock<Tables>);

#[derive(Default)]
struct Tables {
    /// The size of each, by address.
    reservations: BTreeMap<u64, u64>,
    mappings: BTreeMap<u64, Mapping>,
}

struct Mapping {
    allocation: Allocation,
    memory: Arc<PhysicalMemory>,
    /// By device.
    access: BTreeMap<u32, MappingAccess>,
}

impl Platform {
    /// An `alignment` of 0 asks for the least.
    pub fn reserve_addresses(&self, bytes: u64, alignment: u64) -> Result<u64> {
        require_granules(0, bytes)?;
        require(alignment == 0 || alignment.is_power_of_two(), "the alignment is not a power of two")?;
        let address = self.memory.allocate_aligned(Kind::Device, bytes, alignment.max(MAPPING_GRANULARITY));
        let address = address.or(Err(Error::OutOfMemory { bytes }))?;
        self.virtual_memory.0.write().reservations.insert(address, bytes);
        Ok(address)
    }

    pub fn free_addresses(&self, address: u64, bytes: u64) -> Result {
        let mut tables = self.virtual_memory.0.write();
        require(tables.reservations.get(&address) == Some(&bytes), "this is not a whole reservation")?;
        require(!tables.overlaps(address..address + bytes), "some of the reservation is still mapped")?;
        tables.reservations.remove(&address);
        self.memory.free(address).map(drop).map_err(|error| Error::System(error.to_string()))
    }

    pub fn create_memory(self: &Arc<Self>, device: u32, bytes: u64) -> Result<Arc<PhysicalMemory>> {
        self.adopt(device, bytes, None)
    }

    /// Memory that has a [`PhysicalMemory::export`].
    pub fn create_shareable_memory(self: &Arc<Self>, device: u32, bytes: u64) -> Result<Arc<PhysicalMemory>> {
        let file = memory_file(&format!("{FILE_NAME}{device}"), bytes).or(Err(Error::OutOfMemory { bytes }))?;
        self.adopt(device, bytes, Some(file))
    }

    /// The memory that any process has exported as `descriptor`, which stays the caller's.
    pub fn import_memory(self: &Arc<Self>, descriptor: i32) -> Result<Arc<PhysicalMemory>> {
        let (file, device) = reopen("self", descriptor as u64, FILE_NAME)?;
        self.adopt(device.parse().unwrap_or(u32::MAX), file.metadata().map_err(system)?.len(), Some(file))
    }

    fn adopt(self: &Arc<Self>, device: u32, bytes: u64, file: Option<File>) -> Result<Arc<PhysicalMemory>> {
        require_granules(0, bytes)?;
        if device >= self.devices {
            return Err(Error::NoSuchDevice(device));
        }
        file.iter().for_each(|_| self.sharing.note_use());
        let pages = file.as_ref().map_or_else(|| Physical::new(bytes), Physical::of_file);
        let pages = pages.or(Err(Error::OutOfMemory { bytes }))?;
        self.charge(device, bytes)?;
        Ok(Arc::new(PhysicalMemory { platform: Arc::downgrade(self), pages, file, device }))
    }

    /// No device has access to the mapping yet.
    pub fn map(&self, address: u64, bytes: u64, memory: &Arc<PhysicalMemory>) -> Result {
        let range = require_granules(address, bytes)?;
        if bytes != memory.pages.bytes() {
            return Err(Error::NotAllowed("memory can only be mapped as a whole"));
        }
        let mut tables = self.virtual_memory.0.write();
        require(tables.is_reserved(range.clone()), "the addresses are not reserved")?;
        require(!tables.overlaps(range), "some of the addresses are mapped already")?;
        self.memory.map(address, bytes, &memory.pages).or(Err(Error::OutOfMemory { bytes }))?;
        let allocation = Allocation { address, bytes, kind: MemoryKind::Device, device: memory.device, flags: 0 };
        tables.mappings.insert(address, Mapping { allocation, memory: memory.clone(), access: BTreeMap::new() });
        drop(tables);
        self.observe(|observer| observer.allocated(&allocation, Purpose::Mapping));
        Ok(())
    }

    /// The range is of whole mappings. As with a card, queued work is not waited for.
    pub fn unmap(&self, address: u64, bytes: u64) -> Result {
        let mut tables = self.virtual_memory.0.write();
        let starts = tables.whole_mappings(require_granules(address, bytes)?)?;
        let mappings: Vec<Mapping> = starts.iter().filter_map(|start| tables.mappings.remove(start)).collect();
        drop(tables);
        mappings.iter().for_each(|mapping| self.observe(|observer| observer.released(&mapping.allocation)));
        self.memory.unmap(address, bytes).map_err(|error| Error::System(error.to_string()))
    }

    /// The range is of whole mappings. A kernel can use a mapping of its own device before any access is set.
    pub fn set_mapping_access(&self, address: u64, bytes: u64, device: u32, access: MappingAccess) -> Result {
        let mut tables = self.virtual_memory.0.write();
        for start in tables.whole_mappings(require_granules(address, bytes)?)? {
            tables.mappings.entry(start).and_modify(|mapping| _ = mapping.access.insert(device, access));
        }
        if access == MappingAccess::Read {
            self.peers.note_read_only();
        }
        Ok(())
    }

    /// What is mapped at `address`, and the access that `device` has to it.
    pub fn mapping_at(&self, address: u64, device: u32) -> Result<(Arc<PhysicalMemory>, MappingAccess)> {
        let tables = self.virtual_memory.0.read();
        let mapping = tables.holding(address).ok_or(Error::InvalidValue("nothing is mapped at the address"))?;
        Ok((mapping.memory.clone(), mapping.access.get(&device).copied().unwrap_or_default()))
    }

    /// As [`Platform::allocation_around`], for bytes that are about to be read, or with `write` to be written.
    pub(crate) fn allocation_for(&self, address: u64, bytes: u64, write: bool) -> Result<Allocation> {
        let allocation = self.allocation_around(address, bytes)?;
        let is_refused = write && self.virtual_memory.allows(address, bytes, MappingAccess::ReadWrite) == Some(false);
        require(!is_refused, "some of the range is mapped for reading only").map(|()| allocation)
    }

    /// The reservation that holds the byte at `address`.
    pub fn reservation_at(&self, address: u64) -> Option<Range<u64>> {
        self.virtual_memory.0.read().reservation(address)
    }
}

impl PhysicalMemory {
    /// For [`Platform::import_memory`].
    pub fn export(&self) -> Result<File> {
        self.file
            .as_ref()
            .ok_or(Error::InvalidValue("the memory was not created to be shared"))?
            .try_clone()
            .map_err(system)
    }

    pub fn device(&self) -> u32 {
        self.device
    }
}

impl Drop for PhysicalMemory {
    fn drop(&mut self) {
        self.platform.upgrade().inspect(|platform| platform.refund(self.device, self.pages.bytes()));
    }
}

impl VirtualMemory {
    pub fn allocation_at(&self, address: u64) -> Option<Allocation> {
        self.0.read().holding(address).map(|mapping| mapping.allocation)
    }

    /// For a range that starts in a mapping, whether mappings that some device may use cover it without a gap.
    pub fn covers(&self, address: u64, bytes: u64) -> Option<bool> {
        self.allows(address, bytes, MappingAccess::Read)
    }

    fn allows(&self, address: u64, bytes: u64, least: MappingAccess) -> Option<bool> {
        let tables = self.0.read();
        tables.holding(address)?;
        let usable = |mapping: &&Mapping| mapping.access.values().any(|&access| access >= least);
        let mut at = address;
        while let Some(mapping) = tables.holding(at).filter(usable).filter(|_| at - address < bytes) {
            at = mapping.end();
        }
        Some(at - address >= bytes)
    }
}

impl Tables {
    fn holding(&self, address: u64) -> Option<&Mapping> {
        Some(self.mappings.range(..=address).next_back()?.1).filter(|mapping| address < mapping.end())
    }

    fn overlaps(&self, range: Range<u64>) -> bool {
        self.mappings.range(..range.end).next_back().is_some_and(|(_, mapping)| mapping.end() > range.start)
    }

    fn reservation(&self, address: u64) -> Option<Range<u64>> {
        let (&start, bytes) = self.reservations.range(..=address).next_back()?;
        Some(start..start + bytes).filter(|range| range.contains(&address))
    }

    fn is_reserved(&self, range: Range<u64>) -> bool {
        self.reservation(range.start).is_some_and(|reservation| range.end <= reservation.end)
    }

    /// The starts of the mappings that make up `range` exactly.
    fn whole_mappings(&self, range: Range<u64>) -> Result<Vec<u64>> {
        let (mut starts, mut at) = (Vec::new(), range.start);
        while let Some(mapping) = self.mappings.get(&at).filter(|mapping| mapping.end() <= range.end) {
            starts.push(at);
            at = mapping.end();
        }
        require(at == range.end, "the range is not made of whole mappings")?;
        Ok(starts)
    }
}

impl Mapping {
    fn end(&self) -> u64 {
        self.allocation.address + self.allocation.bytes
    }
}

fn require_granules(address: u64, bytes: u64) -> Result<Range<u64>> {
    let is_whole = bytes > 0 && (address | bytes).is_multiple_of(MAPPING_GRANULARITY);
    let end = address.checked_add(bytes).filter(|_| is_whole);
    Ok(address..end.ok_or(Error::InvalidValue("the address or the size is not a multiple of the granularity"))?)
}
