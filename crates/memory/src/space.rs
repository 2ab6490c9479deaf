//! The table of allocations, and the checks that engines and copies make against it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::arena::Arena;
use crate::spacing::{PAGE, Spacing, constant_gap};
use crate::{ALIGNMENT, DEVICE_BIT, GRANULE, RangeAllocator, Span};

/// Room for the 64 KiB of each of 4,096 modules.
const CONSTANT_BYTES: u64 = 256 << 20;

/// Allocations of these sizes get huge pages. Smaller ones would waste most of a page, and larger ones are often
/// touched only here and there.
const HUGE: RangeInclusive<u64> = 4 << 20..=1 << 30;

/// How many granules may hold the pages of freed small allocations, which spares allocating loops their page faults.
const RETAINED_GRANULES: usize = 8;

/// All the memory that kernels can reach. A process needs one.
#[derive(Debug)]
pub struct AddressSpace {
    pub(crate) arena: Arc<Arena>,
    /// Constants are allocated downwards from the end of this and all else upwards, which keeps the window tight.
    constants: Range<u64>,
    /// The window's start (high half) and length (low half) in granules: one word, so that the two always agree.
    window: AtomicU64,
    tables: RwLock<Tables>,
}

/// The arena addresses that a kernel may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: u64,
    pub len: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    /// Device memory within [`AddressSpace::constant_region`].
    Constant,
    /// Device memory that kernels divide among themselves with `malloc`.
    Heap,
    Pinned,
    Managed,
    /// The program's own memory, after [`AddressSpace::register`].
    Registered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub address: u64,
    /// As asked for, without padding.
    pub bytes: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MemoryError {
    #[error("no room for {bytes} bytes")]
    OutOfMemory { bytes: u64 },
    #[error("no allocation starts at {address:#x}")]
    NotAllocated { address: u64 },
    #[error("the {bytes} bytes at {address:#x} are not memory that the device can reach")]
    OutOfRange { address: u64, bytes: u64 },
    #[error("the device can already reach some of the {bytes} bytes at {address:#x}")]
    Overlap { address: u64, bytes: u64 },
}

#[derive(Debug)]
struct Tables {
    /// By the address that the program sees.
    live: BTreeMap<u64, Allocation>,
    registered: BTreeMap<u64, Span>,
    general: RangeAllocator,
    /// In distances below the end of the constant region.
    constants: RangeAllocator,
    retained: BTreeSet<u64>,
    spacing: Option<Spacing>,
}

impl AddressSpace {
    /// Reserves 256 GiB of addresses, or as many as the system allows.
    pub fn new() -> io::Result<Self> {
        Self::with_capacity(DEVICE_BIT)
    }

    pub fn with_capacity(bytes: u64) -> io::Result<Self> {
        let arena = Arc::new(Arena::reserve(bytes)?);
        // A granule at each end is the slack.
        let (start, end) = (arena.range().start + GRANULE, arena.range().end - GRANULE);
        let constants = start..start + ((end - start) / 32).next_multiple_of(GRANULE).min(CONSTANT_BYTES);
        let tables = Tables {
            live: BTreeMap::new(),
            registered: BTreeMap::new(),
            general: RangeAllocator::new(constants.end..end),
            constants: RangeAllocator::new(0..constants.end - start),
            retained: BTreeSet::new(),
            spacing: None,
        };
        let space = AddressSpace { arena, constants, window: AtomicU64::new(0), tables: RwLock::new(tables) };
        space.publish_window(&space.tables());
        Ok(space)
    }

    /// Keeps allocations far apart and on pages of their own, and freed addresses out of use. Call it before the first.
    pub fn spread_out(&self) {
        self.tables_mut().spacing.get_or_insert_default();
    }

    pub fn is_spread_out(&self) -> bool {
        self.tables().spacing.is_some()
    }

    /// How many bytes can be allocated in all, constants aside.
    pub fn capacity(&self) -> u64 {
        self.arena.range().end - GRANULE - self.constants.end
    }

    /// From just below the lowest live allocation to the highest, widened to multiples of 2 MiB. An old answer stays safe to use.
    #[inline]
    pub fn window(&self) -> Window {
        let packed = self.window.load(Ordering::Acquire);
        Window { start: (packed >> 32) * GRANULE, len: u64::from(packed as u32) * GRANULE }
    }

    /// Where the host finds the `bytes` that a kernel sees at `address`.
    #[inline]
    pub fn resolve(&self, address: u64, bytes: u64) -> Option<*mut u8> {
        let host = self.window().translate(address, bytes).or_else(|| self.registered(address, bytes));
        host.map(|host| host as *mut u8)
    }

    /// The device addresses of all [`Kind::Constant`] allocations.
    pub fn constant_region(&self) -> Range<u64> {
        self.constants.start | DEVICE_BIT..self.constants.end | DEVICE_BIT
    }

    /// Whether a host access to `address` faults because it is device memory. Safe to call in a signal handler.
    pub fn is_device_address(&self, address: u64) -> bool {
        self.arena.mirror().contains(&address)
    }

    /// Whether `address` is one that an allocation of any kind has, had or could have.
    pub fn owns(&self, address: u64) -> bool {
        self.arena.range().contains(&(address & !DEVICE_BIT))
    }

    /// New memory. It reads as zeros, as a card's mostly does, unless a stray write has hit it.
    pub fn allocate(&self, kind: Kind, bytes: u64) -> Result<u64, MemoryError> {
        self.allocate_aligned(kind, bytes, ALIGNMENT)
    }

    /// `alignment` is a power of two, and `kind` is not [`Kind::Registered`].
    pub fn allocate_aligned(&self, kind: Kind, bytes: u64, alignment: u64) -> Result<u64, MemoryError> {
        let no_room = MemoryError::OutOfMemory { bytes };
        if bytes > self.capacity() || (kind == Kind::Constant && alignment > GRANULE) {
            return Err(no_room);
        }
        let mut tables = self.tables_mut();
        let padded = tables.padded(kind, bytes);
        let host = if kind == Kind::Constant {
            // It is the far end, in distance, that must be aligned: pad the near end to match.
            let room = padded.next_multiple_of(alignment.max(ALIGNMENT));
            let distance = tables.constants.allocate(room, alignment.max(ALIGNMENT)).ok_or(no_room)?;
            if room > padded {
                tables.constants.free(distance, room - padded);
            }
            self.constants.end - distance - room
        } else {
            let least = if padded >= *HUGE.start() { GRANULE } else { ALIGNMENT };
            let Tables { general, spacing, .. } = &mut *tables;
            let start = match spacing {
                Some(spacing) => spacing.allocate(general, padded, alignment.max(least)),
                None => general.allocate(padded, alignment.max(least)),
            };
            start.ok_or(no_room)?
        };
        if HUGE.contains(&padded) {
            self.arena.use_huge_pages(host..host + padded, true);
        }
        let address = if kind.is_host_accessible() { host } else { host | DEVICE_BIT };
        tables.live.insert(address, Allocation { address, bytes, kind });
        self.publish_window(&tables);
        Ok(address)
    }

    /// Frees the allocation that starts at `address`, and says what it was.
    pub fn free(&self, address: u64) -> Result<Allocation, MemoryError> {
        let mut tables = self.tables_mut();
        let allocation = tables.live.remove(&address).ok_or(MemoryError::NotAllocated { address })?;
        let (host, padded) = (address & !DEVICE_BIT, tables.padded(allocation.kind, allocation.bytes));
        let small = padded < *HUGE.start() && tables.spacing.is_none();
        drop(tables);
        let range = host..host + padded;
        // Nobody owns the range now, so the slow part needs no lock.
        if small {
            self.arena.scrub(range.clone());
        } else {
            self.arena.release(range.clone());
        }
        if HUGE.contains(&padded) {
            self.arena.use_huge_pages(range.clone(), false);
        }
        let mut tables = self.tables_mut();
        if allocation.kind == Kind::Constant {
            tables.constants.free(self.constants.end - range.end, padded);
        } else if let Tables { general, spacing: Some(spacing), .. } = &mut *tables {
            spacing.free(general, host, self.capacity() / 4);
        } else {
            tables.general.free(host, padded);
            if small {
                self.retain(&mut tables, range);
            }
        }
        self.publish_window(&tables);
        Ok(allocation)
    }

    /// The allocation or registered range that holds the byte at `address`.
    pub fn lookup(&self, address: u64) -> Option<Allocation> {
        let tables = self.tables();
        let below = if self.owns(address) {
            *tables.live.range(..=address).next_back()?.1
        } else {
            registration(tables.registered.range(..=address).next_back()?.1)
        };
        (address - below.address < below.bytes.max(1)).then_some(below)
    }

    /// The last allocation that starts at or before `address`, which a stray access may have been meant for.
    pub fn nearest_below(&self, address: u64) -> Option<Allocation> {
        let tables = self.tables();
        let host = address & !DEVICE_BIT;
        let last = |side: u64| tables.live.range(self.constants.start.min(host) | side..=host | side).next_back();
        let both = last(0).into_iter().chain(last(DEVICE_BIT));
        both.max_by_key(|(start, _)| *start & !DEVICE_BIT).map(|(_, allocation)| *allocation)
    }

    /// Lets kernels reach the program's own memory, at the same addresses.
    pub fn register(&self, span: Span) -> Result<(), MemoryError> {
        let (address, bytes) = (span.host_address(), span.bytes());
        let end = address.checked_add(bytes).filter(|_| bytes > 0).ok_or(MemoryError::OutOfRange { address, bytes })?;
        let mut tables = self.tables_mut();
        let last = tables.registered.range(..end).next_back().map(|(&start, span)| start..start + span.bytes());
        let mut taken = [self.arena.range(), self.arena.mirror()].into_iter().chain(last);
        if taken.any(|range| range.start < end && address < range.end) {
            return Err(MemoryError::Overlap { address, bytes });
        }
        tables.registered.insert(address, span);
        Ok(())
    }

    pub fn unregister(&self, address: u64) -> Result<Allocation, MemoryError> {
        let span = self.tables_mut().registered.remove(&address).ok_or(MemoryError::NotAllocated { address })?;
        Ok(registration(&span))
    }

    /// The bytes that a kernel sees at `address`. As lenient as a kernel's access: [`Self::lookup`] is exact.
    pub fn span(&self, address: u64, bytes: u64) -> Result<Span, MemoryError> {
        if let Some(host) = self.window().translate(address, bytes) {
            return Ok(Span::of_arena(&self.arena, host, bytes));
        }
        let tables = self.tables();
        let below = tables.registered.range(..=address).next_back();
        below
            .and_then(|(start, span)| span.part(address - start, bytes))
            .ok_or(MemoryError::OutOfRange { address, bytes })
    }

    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryError> {
        self.span(address, buffer.len() as u64).map(|span| span.read(0, buffer))
    }

    pub fn write(&self, address: u64, data: &[u8]) -> Result<(), MemoryError> {
        self.span(address, data.len() as u64).map(|span| span.write(0, data))
    }

    /// The two ranges may overlap.
    pub fn copy(&self, destination: u64, source: u64, bytes: u64) -> Result<(), MemoryError> {
        self.span(destination, bytes)?.copy_from(0, &self.span(source, bytes)?, 0, bytes);
        Ok(())
    }

    /// Repeats `pattern` over `bytes` bytes.
    pub fn fill(&self, address: u64, bytes: u64, pattern: &[u8]) -> Result<(), MemoryError> {
        self.span(address, bytes).map(|span| span.fill(0, bytes, pattern))
    }

    /// Exact to the byte, unlike a card: the rest of a registered page is the host's own memory.
    fn registered(&self, address: u64, bytes: u64) -> Option<u64> {
        let tables = self.tables();
        let (start, span) = tables.registered.range(..=address).next_back()?;
        ((address - start).checked_add(bytes)? <= span.bytes()).then_some(address)
    }

    /// Notes that the freed `range` still has its pages, and gives back all such pages once there are too many.
    fn retain(&self, tables: &mut Tables, range: Range<u64>) {
        tables.retained.extend(range.start / GRANULE..range.end.div_ceil(GRANULE));
        if tables.retained.len() > RETAINED_GRANULES {
            for granule in std::mem::take(&mut tables.retained) {
                let free = tables.general.free_within(granule * GRANULE..(granule + 1) * GRANULE);
                free.for_each(|range| self.arena.release(range));
            }
        }
    }

    fn publish_window(&self, tables: &Tables) {
        // On a card the driver's own memory lies before the first allocation, and stencils that read a halo rely on it.
        let lead = u64::from(!tables.live.is_empty());
        let first = (self.constants.end - tables.constants.top().max(lead)) / GRANULE;
        let count = tables.general.top().div_ceil(GRANULE) - first;
        self.window.store(first << 32 | count, Ordering::Release);
    }

    fn tables(&self) -> RwLockReadGuard<'_, Tables> {
        self.tables.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn tables_mut(&self) -> RwLockWriteGuard<'_, Tables> {
        self.tables.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Window {
    /// The arena address of `address`, if all `bytes` from there lie within.
    #[inline]
    pub fn translate(self, address: u64, bytes: u64) -> Option<u64> {
        let host = address & !DEVICE_BIT;
        let offset = host.wrapping_sub(self.start);
        (offset <= self.len && bytes <= self.len - offset).then_some(host)
    }
}

impl Kind {
    pub fn is_host_accessible(self) -> bool {
        matches!(self, Kind::Pinned | Kind::Managed | Kind::Registered)
    }
}

impl Tables {
    /// Even an empty allocation has an address of its own.
    fn padded(&self, kind: Kind, bytes: u64) -> u64 {
        match (&self.spacing, kind) {
            (None, _) => bytes.max(1).next_multiple_of(ALIGNMENT),
            (Some(_), Kind::Constant) => (bytes + constant_gap(bytes)).next_multiple_of(PAGE),
            (Some(_), _) => bytes.max(1).next_multiple_of(PAGE),
        }
    }
}

fn registration(span: &Span) -> Allocation {
    Allocation { address: span.host_address(), bytes: span.bytes(), kind: Kind::Registered }
}
