//! Virtual memory management.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::os::fd::IntoRawFd;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use softwarp_device::{MAPPING_GRANULARITY, MappingAccess, PhysicalMemory};
use softwarp_protocol::Attribute;

use crate::api::error::unsupported;
use crate::api::ipc::{FILE_DESCRIPTOR, import_failure, require_descriptor};
use crate::boundary::{In, Out};
use crate::code::{Code, Result, require};
use crate::handles;
use crate::runtime::runtime;

/// `CU_MEM_ALLOCATION_TYPE_PINNED` and `CU_MEM_LOCATION_TYPE_DEVICE`.
const PINNED: c_int = 1;
const ON_DEVICE: c_int = 1;

const GENERIC_COMPRESSION: u8 = 1;

/// By `CUmemGenericAllocationHandle`.
static MEMORY: Mutex<BTreeMap<usize, Entry>> = Mutex::new(BTreeMap::new());

/// It outlives its last release while the memory is mapped, since the program may retain it again.
struct Entry {
    memory: Weak<PhysicalMemory>,
    /// One for each release that is due.
    retained: Vec<Arc<PhysicalMemory>>,
    properties: Properties,
}

/// A `CUmemAllocationProp`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Properties {
    kind: c_int,
    handle_types: c_int,
    location: Location,
    windows_only: usize,
    compression: u8,
    more_flags: [u8; 7],
}

/// A `CUmemLocation`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    kind: c_int,
    id: c_int,
}

/// A `CUmemAccessDesc`.
#[repr(C)]
pub struct AccessDescription {
    location: Location,
    flags: c_uint,
}

driver_api!(
    fn cuMemGetAllocationGranularity(bytes: Out<u64>, properties: In<Properties>, which: c_uint) -> Result {
        properties.get()?.location.physical()?;
        require(which <= 1).and_then(|()| bytes.set(MAPPING_GRANULARITY))
    }

    /// The wanted address is a hint, which programs must be ready to see ignored.
    fn cuMemAddressReserve(address: Out<u64>, bytes: u64, alignment: u64, _wanted: u64, flags: u64) -> Result {
        let platform = &runtime()?.platform;
        address.check().and(require(flags == 0))?;
        address.set(platform.reserve_addresses(bytes, alignment)?)
    }

    fn cuMemAddressFree(address: u64, bytes: u64) -> Result {
        Ok(runtime()?.platform.free_addresses(address, bytes)?)
    }

    fn cuMemCreate(handle: Out<usize>, bytes: u64, properties: In<Properties>, flags: u64) -> Result {
        let mut properties = properties.get()?;
        require(properties.compression <= GENERIC_COMPRESSION)?;
        handle.check().and(require(flags == 0 && properties.kind == PINNED))?;
        let (platform, device) = (&runtime()?.platform, properties.location.physical()?);
        // Compression is a wish, and programs ask afterwards whether it was granted. It changes only a card's speed.
        let compresses = platform.description().attribute(Attribute::GenericCompressionSupported) != 0;
        properties.compression = u8::from(compresses && properties.compression == GENERIC_COMPRESSION);
        let memory = match properties.handle_types & FILE_DESCRIPTOR {
            0 => platform.create_memory(device, bytes)?,
            _ => platform.create_shareable_memory(device, bytes)?,
        };
        handle.set(register(memory, properties))
    }

    fn cuMemExportToShareableHandle(descriptor: Out<c_int>, handle: usize, kind: c_int, flags: u64) -> Result {
        let memory = with_entry(handle, |entry| entry.memory.upgrade())?;
        descriptor.check().and(require(flags == 0))?;
        require_descriptor(kind)?;
        descriptor.set(memory.export()?.into_raw_fd())
    }

    fn cuMemImportFromShareableHandle(handle: Out<usize>, descriptor: usize, kind: c_int) -> Result {
        let runtime = runtime()?;
        handle.check().and(require_descriptor(kind))?;
        let memory = runtime.platform.import_memory(descriptor as c_int).map_err(import_failure)?;
        let location = Location { kind: ON_DEVICE, id: runtime.ordinal(memory.device()) };
        let properties = Properties {
            kind: PINNED,
            handle_types: kind,
            location,
            windows_only: 0,
            compression: 0,
            more_flags: [0; 7],
        };
        handle.set(register(memory, properties))
    }

    fn cuMemRelease(handle: usize) -> Result {
        with_entry(handle, |entry| entry.retained.pop())?;
        forget_freed();
        Ok(())
    }

    fn cuMemGetAllocationPropertiesFromHandle(properties: Out<Properties>, handle: usize) -> Result {
        properties.set(with_entry(handle, |entry| Some(entry.properties))?)
    }

    fn cuMemRetainAllocationHandle(handle: Out<usize>, address: u64) -> Result {
        let (memory, _) = runtime()?.platform.mapping_at(address, 0)?;
        let mut entries = MEMORY.lock();
        let found = entries.iter_mut().find(|(_, entry)| entry.memory.as_ptr() == Arc::as_ptr(&memory));
        let (&found, entry) = found.ok_or(Code::InvalidValue)?;
        handle.set(found).map(|()| entry.retained.push(memory))
    }

    fn cuMemMap(address: u64, bytes: u64, offset: u64, handle: usize, flags: u64) -> Result {
        require(flags == 0)?;
        let memory = with_entry(handle, |entry| entry.memory.upgrade())?;
        if offset == 0 { Ok(runtime()?.platform.map(address, bytes, &memory)?) } else { Err(Code::NotSupported) }
    }

    fn cuMemUnmap(address: u64, bytes: u64) -> Result {
        runtime()?.platform.unmap(address, bytes)?;
        forget_freed();
        Ok(())
    }

    fn cuMemSetAccess(address: u64, bytes: u64, descriptions: In<AccessDescription>, count: usize) -> Result {
        require(count > 0)?;
        for index in 0..count {
            // SAFETY: the list has `count` entries.
            let AccessDescription { location, flags } = unsafe { descriptions.at(index) }?;
            let mut all = [MappingAccess::None, MappingAccess::Read, MappingAccess::ReadWrite].into_iter();
            let access = all.find(|&access| access_flags(access) == u64::from(flags)).ok_or(Code::InvalidValue)?;
            runtime()?.platform.set_mapping_access(address, bytes, location.physical()?, access)?;
        }
        Ok(())
    }

    fn cuMemGetAccess(flags: Out<u64>, location: In<Location>, address: u64) -> Result {
        flags.set(access_flags(runtime()?.platform.mapping_at(address, location.get()?.physical()?)?.1))
    }
);

/// A `CUmemAccess_flags`.
pub fn access_flags(access: MappingAccess) -> u64 {
    match access {
        MappingAccess::None => 0,
        MappingAccess::Read => 1,
        MappingAccess::ReadWrite => 3,
    }
}

impl Location {
    fn physical(self) -> Result<u32> {
        match self.kind {
            ON_DEVICE => runtime()?.physical(self.id),
            2..=4 => Err(unsupported("virtual memory on the host")),
            _ => Err(Code::InvalidValue),
        }
    }
}

fn register(memory: Arc<PhysicalMemory>, properties: Properties) -> usize {
    let fresh = handles::fresh();
    MEMORY.lock().insert(fresh, Entry { memory: Arc::downgrade(&memory), retained: vec![memory], properties });
    fresh
}

fn with_entry<T>(handle: usize, action: impl FnOnce(&mut Entry) -> Option<T>) -> Result<T> {
    runtime()?;
    MEMORY.lock().get_mut(&handle).and_then(action).ok_or(Code::InvalidValue)
}

fn forget_freed() {
    MEMORY.lock().retain(|_, entry| entry.memory.strong_count() > 0);
}
