//! Who owns which memory, and how much of each device is taken.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use softwarp_memory::{ALIGNMENT, Kind, MemoryError};

use crate::advice::AdviceMap;
use crate::context::ContextState;
use crate::error::require;
use crate::{Attribute, Context, Error, Platform, Pool, Purpose, Refusal, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// The host faults on it.
    Device,
    Pinned,
    Managed,
    /// The program's own memory, which kernels may reach.
    Registered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub address: u64,
    pub bytes: u64,
    pub kind: MemoryKind,
    pub device: u32,
    /// Whatever was passed when it was made.
    pub flags: u32,
}

impl Allocation {
    /// With `cudaHostRegisterReadOnly`.
    pub fn is_registered_read_only(&self) -> bool {
        self.kind == MemoryKind::Registered && self.flags & 8 != 0
    }
}

/// Who may free an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The program, or the end of this context.
    Program(u64),
    /// The same, and it counts towards a pool.
    Pool(u64),
    /// The module or array that holds it, or a free that is under way.
    Holder,
}

pub(crate) struct Allocations(pub RwLock<Table>);

pub(crate) struct Table {
    entries: BTreeMap<u64, Entry>,
    /// By device.
    used_bytes: Vec<u64>,
    last_serial: u64,
}

pub(crate) struct Entry {
    pub allocation: Allocation,
    pub advice: AdviceMap,
    pub pool: Option<Arc<Pool>>,
    owner: Owner,
    serial: u64,
}

/// What to allocate.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub kind: Kind,
    pub bytes: u64,
    pub alignment: u64,
    pub flags: u32,
}

impl Context {
    /// New memory of any kind but [`MemoryKind::Registered`]. An empty allocation has the address 0.
    pub fn allocate(&self, kind: MemoryKind, bytes: u64, flags: u32) -> Result<u64> {
        let kind = match kind {
            MemoryKind::Device => Kind::Device,
            MemoryKind::Pinned => Kind::Pinned,
            MemoryKind::Managed => Kind::Managed,
            MemoryKind::Registered => return Err(Error::InvalidValue("registered memory is not allocated")),
        };
        self.platform().permit_uncaptured_call()?;
        let (request, owner) = (Request { flags, ..Request::new(kind, bytes) }, Owner::Program(self.id()));
        if bytes == 0 { Ok(0) } else { self.platform().allocate(self.device(), request, owner, Purpose::Program) }
    }

    /// Device memory for `rows` rows that each start well aligned: its address, and the distance between rows.
    pub fn allocate_pitched(&self, width: u64, rows: u64) -> Result<(u64, u64)> {
        let description = self.platform().description();
        let pitch = width.checked_next_multiple_of(description.count(Attribute::TextureAlignment).max(1).into());
        let sizes = pitch.and_then(|pitch| Some((pitch, pitch.checked_mul(rows)?)));
        let (pitch, bytes) = sizes.ok_or(Error::InvalidValue("the size overflows"))?;
        Ok((self.allocate(MemoryKind::Device, bytes, 0)?, pitch))
    }

    /// Frees device or managed memory, after the work queued so far, which may still use it.
    pub fn free(&self, address: u64) -> Result {
        self.platform().permit_uncaptured_call()?;
        let Some(memory) = self.platform().claim_graph_memory(address) else {
            return self.free_kind(address, &[MemoryKind::Device, MemoryKind::Managed]);
        };
        self.state.wait_for_all();
        memory.lapse();
        self.state.synchronized()
    }

    pub fn free_pinned(&self, address: u64) -> Result {
        self.platform().permit_uncaptured_call()?;
        self.free_kind(address, &[MemoryKind::Pinned])
    }

    /// Lets kernels and asynchronous copies reach the program's own memory.
    pub fn register(&self, span: Span, flags: u32) -> Result {
        let (address, bytes) = (span.host_address(), span.bytes());
        require(!self.platform().owns(address), "the memory is an allocation of the device")?;
        self.platform().memory.register(span).map_err(|error| match error {
            MemoryError::Overlap { .. } => Error::AlreadyRegistered,
            _ => Error::InvalidValue("the range is empty"),
        })?;
        let allocation = Allocation { address, bytes, kind: MemoryKind::Registered, device: self.device(), flags };
        if allocation.is_registered_read_only() {
            self.platform().peers.note_read_only();
        }
        self.platform().allocations.0.write().insert(allocation, Owner::Program(self.id()));
        self.platform().observe(|observer| observer.allocated(&allocation, Purpose::Program));
        Ok(())
    }

    pub fn unregister(&self, address: u64) -> Result {
        require(address != 0, "the pointer is null")?;
        self.platform().allocation_at(address).ok_or(Error::NotRegistered)?;
        self.free_kind(address, &[MemoryKind::Registered])
    }

    /// The free bytes of the device, and all its bytes.
    pub fn memory_info(&self) -> (u64, u64) {
        (self.platform().free_bytes(self.device()), self.platform().description.memory_bytes)
    }

    fn free_kind(&self, address: u64, kinds: &[MemoryKind]) -> Result {
        let context = self.state.claim(address, kinds)?;
        self.state.wait_for_all();
        if context != self.id() {
            self.state.wait_for_context(context);
        }
        self.platform().release(address);
        self.state.synchronized()
    }
}

impl ContextState {
    /// Takes an allocation from the program, so that a second free fails, and says which context had it.
    pub fn claim(&self, address: u64, kinds: &[MemoryKind]) -> Result<u64> {
        self.try_claim(address, kinds).inspect_err(|_| self.platform.refuse(Refusal::Free { address }))
    }

    fn try_claim(&self, address: u64, kinds: &[MemoryKind]) -> Result<u64> {
        let mut table = self.platform.allocations.0.write();
        let entry = table.entries.get_mut(&address).filter(|entry| kinds.contains(&entry.allocation.kind));
        let entry = entry.ok_or(Error::InvalidValue("no allocation of that kind starts at this address"))?;
        match std::mem::replace(&mut entry.owner, Owner::Holder) {
            Owner::Program(context) | Owner::Pool(context) => {
                entry.pool.iter().for_each(|pool| pool.give_back(entry.allocation.bytes));
                Ok(context)
            }
            Owner::Holder => Err(Error::InvalidValue("this memory is not the program's to free")),
        }
    }

    pub fn free_all(&self) {
        let mut table = self.platform.allocations.0.write();
        let own = |owner| owner == Owner::Program(self.id) || owner == Owner::Pool(self.id);
        let mut addresses = Vec::new();
        for (&address, entry) in table.entries.iter_mut().filter(|(_, entry)| own(entry.owner)) {
            entry.owner = Owner::Holder;
            addresses.push(address);
        }
        drop(table);
        self.platform.observe(|observer| observer.left_over(&addresses));
        addresses.into_iter().for_each(|address| self.platform.release(address));
    }
}

impl Platform {
    /// The allocation that holds the byte at `address`.
    pub fn allocation_at(&self, address: u64) -> Option<Allocation> {
        let found = self.allocations.0.read().find(address).map(|entry| entry.allocation);
        found.or_else(|| self.virtual_memory.allocation_at(address))
    }

    /// A number that no other allocation has or had, and the [`Context::id`] of the context that will free it, if any.
    pub fn allocation_identity(&self, address: u64) -> Option<(u64, Option<u64>)> {
        let table = self.allocations.0.read();
        let entry = table.find(address)?;
        Some((entry.serial, if let Owner::Program(context) = entry.owner { Some(context) } else { None }))
    }

    /// The allocation that holds all the `bytes` at `address`, or the first of the mappings that do.
    pub fn allocation_around(&self, address: u64, bytes: u64) -> Result<Allocation> {
        let found = self.allocation_at(address).ok_or(Error::InvalidValue("the address is in no allocation"))?;
        if let Some(is_covered) = self.virtual_memory.covers(address, bytes) {
            return require(is_covered, "some of the range is not mapped, or was given no access").map(|()| found);
        }
        require(bytes <= found.bytes - (address - found.address), "the range runs past the end of its allocation")?;
        Ok(found)
    }

    pub(crate) fn allocate(&self, device: u32, request: Request, owner: Owner, purpose: Purpose) -> Result<u64> {
        let allocation = self.reserve(device, request, owner, purpose)?;
        self.observe(|observer| observer.allocated(&allocation, purpose));
        Ok(allocation.address)
    }

    pub(crate) fn free_bytes(&self, device: u32) -> u64 {
        let used = self.allocations.0.read().used_bytes[device as usize];
        self.description.memory_bytes.min(self.memory.capacity()).saturating_sub(used)
    }

    /// Allocates without telling the observer.
    pub(crate) fn reserve(&self, device: u32, request: Request, owner: Owner, purpose: Purpose) -> Result<Allocation> {
        let place = || self.place(device, request, owner);
        // Variables are those of modules, and what softwarp needs for itself.
        if matches!(purpose, Purpose::Variable { .. }) {
            place()
        } else {
            self.attempt(request.bytes, place, |allocation| allocation.address)
        }
    }

    fn place(&self, device: u32, request: Request, owner: Owner) -> Result<Allocation> {
        let Request { bytes, flags, .. } = request;
        let kind = match request.kind {
            Kind::Pinned => MemoryKind::Pinned,
            Kind::Managed => MemoryKind::Managed,
            _ => MemoryKind::Device,
        };
        let mut table = self.allocations.0.write();
        let room = self.description.memory_bytes.saturating_sub(table.used_bytes[device as usize]);
        if kind == MemoryKind::Device && bytes > room {
            return Err(Error::OutOfMemory { bytes });
        }
        let address = self.memory.allocate_aligned(request.kind, bytes, request.alignment);
        let address = address.map_err(|_| Error::OutOfMemory { bytes })?;
        let allocation = Allocation { address, bytes, kind, device, flags };
        table.insert(allocation, owner);
        Ok(allocation)
    }

    /// Takes room on a device for memory that is no allocation.
    pub(crate) fn charge(&self, device: u32, bytes: u64) -> Result {
        self.attempt(bytes, || self.take_room(device, bytes), |()| 0)
    }

    fn take_room(&self, device: u32, bytes: u64) -> Result {
        let used = &mut self.allocations.0.write().used_bytes[device as usize];
        if bytes > self.description.memory_bytes.saturating_sub(*used) {
            return Err(Error::OutOfMemory { bytes });
        }
        *used += bytes;
        Ok(())
    }

    pub(crate) fn refund(&self, device: u32, bytes: u64) {
        self.allocations.0.write().used_bytes[device as usize] -= bytes;
    }

    /// Frees an allocation whose owner is [`Owner::Holder`].
    pub(crate) fn release(&self, address: u64) {
        let Some(allocation) = self.allocations.0.write().remove(address) else { return };
        self.observe(|observer| observer.released(&allocation));
        if self.stop_sharing(&allocation) {
            return;
        }
        let released = match allocation.kind {
            MemoryKind::Registered => self.memory.unregister(address),
            _ => self.memory.free(address),
        };
        debug_assert!(released.is_ok(), "the two tables of allocations disagree");
    }
}

impl Request {
    pub fn new(kind: Kind, bytes: u64) -> Request {
        Request { kind, bytes, alignment: ALIGNMENT, flags: 0 }
    }
}

impl Allocations {
    pub fn new(devices: u32) -> Allocations {
        Allocations(RwLock::new(Table {
            entries: BTreeMap::new(),
            used_bytes: vec![0; devices as usize],
            last_serial: 0,
        }))
    }
}

impl Table {
    /// The last allocation that starts at or before `address`.
    pub fn before(&self, address: u64) -> Option<&Entry> {
        Some(self.entries.range(..=address).next_back()?.1)
    }

    pub fn find(&self, address: u64) -> Option<&Entry> {
        self.before(address).filter(|entry| address - entry.allocation.address < entry.allocation.bytes)
    }

    pub fn starting_at(&mut self, address: u64) -> Option<&mut Entry> {
        self.entries.get_mut(&address)
    }

    pub fn insert(&mut self, allocation: Allocation, owner: Owner) {
        self.used_bytes[allocation.device as usize] += device_bytes(&allocation);
        self.last_serial += 1;
        let entry = Entry { allocation, advice: AdviceMap::default(), pool: None, owner, serial: self.last_serial };
        self.entries.insert(allocation.address, entry);
    }

    fn remove(&mut self, address: u64) -> Option<Allocation> {
        let allocation = self.entries.remove(&address)?.allocation;
        self.used_bytes[allocation.device as usize] -= device_bytes(&allocation);
        Some(allocation)
    }
}

fn device_bytes(allocation: &Allocation) -> u64 {
    if allocation.kind == MemoryKind::Device { allocation.bytes.next_multiple_of(ALIGNMENT) } else { 0 }
}
