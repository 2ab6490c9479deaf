//! Loads and stores in global and shared memory, eight lanes at a time.
//!
//! Eight lanes that are neighbours in memory, or that share an address, take one check and one vector move. Eight and
//! not a whole warp, because in a two-dimensional block a warp is several rows.

use std::marker::PhantomData;

use softwarp_ir::{Access, LaneMask, Order, Space, WARP_SIZE, window};
use softwarp_memory::DEVICE_BIT;

use super::lanewise::{self, Quad};
use super::{Handler, Planes, Step, Word, Work, each_lane, local, proceed};
use crate::machine::Machine;
use crate::slots::{SCRATCH, Slot};
use crate::vectors::{RUN, Vectors};

const RUNS: usize = WARP_SIZE / RUN;
const CACHE_LINE: usize = 64;
/// How far past a contiguous access to prefetch.
const WARPS_AHEAD: usize = 4;

pub(super) struct Table {
    /// For global, shared and generic addresses, by element size and count.
    by_shape: Vec<((u8, u8), [Handler; 3])>,
    /// For elements of 1, 4 and 8 bytes.
    indexed: [Handler; 3],
}

pub(super) fn table<V: Vectors, const WRITE: bool>() -> Table {
    macro_rules! shapes {
        ($(($element:ty, $register:ty, $count:literal)),*) => {
            vec![$((
                (size_of::<$element>() as u8, $count),
                [
                    V::handler::<Transfer<Global, $element, $register, $count, WRITE>>(),
                    V::handler::<Transfer<Shared, $element, $register, $count, WRITE>>(),
                    V::handler::<Generic<$element, $register, $count, WRITE>>(),
                ],
            )),*]
        };
    }
    let by_shape = shapes![
        (u8, u32, 1),
        (u8, u32, 4),
        (u16, u32, 1),
        (u16, u32, 2),
        (u16, u32, 4),
        (u32, u32, 1),
        (u32, u32, 2),
        (u32, u32, 4),
        (u64, u64, 1),
        (u64, u64, 2)
    ];
    let indexed = [
        V::handler::<Indexed<u8, u32, WRITE>>(),
        V::handler::<Indexed<u32, u32, WRITE>>(),
        V::handler::<Indexed<u64, u64, WRITE>>(),
    ];
    Table { by_shape, indexed }
}

impl Table {
    pub fn indexed(&self, access: Access) -> Handler {
        self.indexed[usize::from(access.bytes / 4)]
    }

    pub fn choose(&self, access: Access) -> Handler {
        let handlers =
            self.by_shape.iter().find(|entry| entry.0 == (access.bytes, access.elements)).map(|entry| entry.1);
        match (handlers, access.space, access.order) {
            (Some(handlers), Space::Shared, _) => handlers[1],
            (Some(handlers), Space::Global | Space::Const, Order::Weak) => handlers[0],
            (Some(handlers), Space::Generic, Order::Weak) => handlers[2],
            _ => lanewise::all_active,
        }
    }
}

trait Region: 'static {
    type Address: Word;
    /// Whether it is large enough to miss the cache.
    const IS_FAR: bool;

    /// The part that is quick to reach.
    fn reach(machine: &Machine) -> Reach;

    /// How far from the start of `reach` an address is. Before the start is very far.
    fn position(reach: Reach, address: Self::Address, offset: i32) -> Self::Address;
}

#[derive(Clone, Copy)]
struct Reach {
    start: *mut u8,
    bytes: u64,
}

struct Global;
struct Shared;

impl Region for Global {
    type Address = u64;
    const IS_FAR: bool = true;

    #[inline(always)]
    fn reach(machine: &Machine) -> Reach {
        Reach { start: machine.window.start as *mut u8, bytes: machine.window.len }
    }

    #[inline(always)]
    fn position(reach: Reach, address: u64, offset: i32) -> u64 {
        (address.wrapping_add_signed(offset.into()) & !DEVICE_BIT).wrapping_sub(reach.start as u64)
    }
}

impl Region for Shared {
    type Address = u32;
    const IS_FAR: bool = false;

    #[inline(always)]
    fn reach(machine: &Machine) -> Reach {
        Reach { start: machine.shared, bytes: machine.shared_limit.into() }
    }

    #[inline(always)]
    fn position(_: Reach, address: u32, offset: i32) -> u32 {
        address.wrapping_add_signed(offset)
    }
}

/// Asks for the cache line at any address, valid or not.
#[inline(always)]
fn prefetch(address: *mut u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast_const().cast());
    }
    let _ = address;
}

/// Moves `N` elements of type `E` for each lane, between memory and registers of type `R`.
struct Transfer<S, E, R, const N: usize, const WRITE: bool>(PhantomData<(S, E, R)>);

impl<S: Region, E: Word, R: Word, const N: usize, const WRITE: bool> Transfer<S, E, R, N, WRITE> {
    const BYTES: usize = N * size_of::<E>();

    /// The step's addresses, and the planes that it moves to or from.
    ///
    /// # Safety
    /// As for a handler. Results are in other planes than the addresses.
    #[inline(always)]
    unsafe fn operands<'a>(
        machine: &Machine,
        step: &Step,
        file: *mut u8,
    ) -> (&'a [S::Address; WARP_SIZE], [*mut R; N]) {
        // SAFETY: the caller's promise.
        let planes = unsafe { Planes::new(machine, file) };
        let mut values = [std::ptr::null_mut::<R>(); N];
        for (value, &slot) in values.iter_mut().zip(&step.slots[1..]) {
            *value = if WRITE { planes.argument::<R>(slot).cast_mut() } else { planes.result(slot) }.cast();
        }
        // SAFETY: as above.
        (unsafe { &*planes.argument(step.slots[0]) }, values)
    }

    /// Where the access of `lanes` neighbouring lanes lies, if it is aligned and within reach.
    #[inline(always)]
    fn locate(reach: Reach, address: S::Address, offset: i32, lanes: usize) -> Option<*mut u8> {
        let position = S::position(reach, address, offset).extend();
        // Rotation makes a misaligned position a huge index.
        let index = position.rotate_right(Self::BYTES.ilog2());
        let count = (reach.bytes / Self::BYTES as u64).saturating_sub(lanes as u64 - 1);
        (index < count).then(|| reach.start.wrapping_add(position as usize))
    }

    /// Moves runs of neighbours that start at `firsts`. Does nothing unless all are within reach, and says which.
    ///
    /// # Safety
    /// `values` are the step's planes.
    #[inline(always)]
    unsafe fn runs(reach: Reach, firsts: [S::Address; RUNS], offset: i32, values: [*mut R; N]) -> bool {
        let Some(runs) = Self::locate_runs(reach, firsts, offset, RUN) else { return false };
        for (index, run) in runs.into_iter().enumerate() {
            // Other warps come so long after that the processor would not look ahead to them.
            for line in (0..RUN * Self::BYTES).step_by(CACHE_LINE).filter(|_| S::IS_FAR) {
                prefetch(run.wrapping_add(WARPS_AHEAD * WARP_SIZE * Self::BYTES + line));
            }
            // SAFETY: the run was located, and the caller vouches for the planes.
            unsafe { Self::contiguous(run.cast(), values, index * RUN) };
        }
        true
    }

    /// As `runs`, for a load in which the lanes of each run share an address.
    ///
    /// # Safety
    /// `values` are the step's planes.
    #[inline(always)]
    unsafe fn broadcasts(reach: Reach, firsts: [S::Address; RUNS], offset: i32, values: [*mut R; N]) -> bool {
        let Some(runs) = Self::locate_runs(reach, firsts, offset, 1) else { return false };
        for (index, run) in runs.into_iter().enumerate() {
            // SAFETY: the element was located, and the caller vouches for the planes.
            unsafe {
                for (plane, element) in values.into_iter().zip(Self::read(run)) {
                    *plane.add(index * RUN).cast() = [R::truncate(element.extend()); RUN];
                }
            }
        }
        true
    }

    #[inline(always)]
    fn locate_runs(reach: Reach, firsts: [S::Address; RUNS], offset: i32, lanes: usize) -> Option<[*mut u8; RUNS]> {
        let mut runs = [std::ptr::null_mut(); RUNS];
        for (run, first) in runs.iter_mut().zip(firsts) {
            *run = Self::locate(reach, first, offset, lanes)?;
        }
        Some(runs)
    }

    /// # Safety
    /// As for `read`, and the planes have this lane.
    #[inline(always)]
    unsafe fn one_lane(memory: *mut u8, values: [*mut R; N], lane: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if WRITE {
                Self::write(memory, each_lane(|index| E::truncate((*values[index].add(lane)).extend())));
            } else {
                let elements = Self::read(memory);
                (0..N).for_each(|index| *values[index].add(lane) = R::truncate(elements[index].extend()));
            }
        }
    }

    /// # Safety
    /// `memory` is valid, and the planes have `RUN` lanes from `first` on.
    #[inline(always)]
    unsafe fn contiguous(memory: *mut [[E; N]; RUN], values: [*mut R; N], first: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut elements = if WRITE { [[E::default(); N]; RUN] } else { *memory };
            for (index, plane) in values.into_iter().enumerate() {
                let run = plane.add(first).cast::<[R; RUN]>();
                if WRITE {
                    (0..RUN).for_each(|lane| elements[lane][index] = E::truncate((*run)[lane].extend()));
                } else {
                    *run = each_lane(|lane| R::truncate(elements[lane][index].extend()));
                }
            }
            if WRITE {
                *memory = elements;
            }
        }
    }

    /// One lane's elements, in one instruction: see [`Quad`].
    ///
    /// # Safety
    /// `memory` is valid for the access, and aligned to its size.
    #[inline(always)]
    unsafe fn read(memory: *mut u8) -> [E; N] {
        // SAFETY: the caller's promise; each arm's type has the access's size.
        unsafe {
            match Self::BYTES {
                8 => std::mem::transmute_copy(&memory.cast::<u64>().read_volatile()),
                16 => std::mem::transmute_copy(&memory.cast::<Quad>().read_volatile()),
                _ => *memory.cast(),
            }
        }
    }

    /// # Safety
    /// As for `read`.
    #[inline(always)]
    unsafe fn write(memory: *mut u8, elements: [E; N]) {
        // SAFETY: the caller's promise; each arm's type has the access's size.
        unsafe {
            match Self::BYTES {
                8 => memory.cast::<u64>().write_volatile(std::mem::transmute_copy(&elements)),
                16 => memory.cast::<Quad>().write_volatile(std::mem::transmute_copy(&elements)),
                _ => *memory.cast() = elements,
            }
        }
    }
}

impl<S: Region, E: Word, R: Word, const N: usize, const WRITE: bool> Work for Transfer<S, E, R, N, WRITE> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        unsafe {
            let ((addresses, values), offset) = (Self::operands(machine, &*at, file), (*at).offset);
            let (reach, firsts) = (S::reach(machine), || each_lane(|run| addresses[run * RUN]));
            let is_done = machine.active == LaneMask::MAX
                && if V::runs_have_stride(addresses, Self::BYTES) {
                    Self::runs(reach, firsts(), offset, values)
                } else {
                    !WRITE && V::runs_have_stride(addresses, 0) && Self::broadcasts(reach, firsts(), offset, values)
                };
            if is_done { at.wrapping_add(1) } else { V::apart::<Scattered<Self>>()(machine, at, file) }
        }
    }
}

/// Where an indexed step keeps its array's address, its indexes, and whether those are signed.
const BASE: usize = 2;
const INDEXES: usize = 3;
const IS_SIGNED: usize = 4;

impl Step {
    /// Completes a step whose addresses would be in the scratch plane.
    pub fn indexed(mut self, base: Slot, indexes: Slot, signed: bool) -> Self {
        (self.slots[BASE], self.slots[INDEXES], self.slots[IS_SIGNED]) = (base, indexes, signed.into());
        self
    }
}

/// One element of a global array for each lane.
struct Indexed<E, R, const WRITE: bool>(PhantomData<(E, R)>);

impl<E: Word, R: Word, const WRITE: bool> Work for Indexed<E, R, WRITE> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler. The scratch plane is filled before a handler that reads it runs.
        unsafe {
            let (step, planes, size) = (&*at, Planes::new(machine, file), size_of::<E>() as u64);
            let (base, indexes) =
                ((*planes.argument::<u64>(step.slots[BASE]))[0], &*planes.argument::<u32>(step.slots[INDEXES]));
            // From a small index, a run neither wraps nor depends on the sign.
            let are_small = (0..RUNS).fold(0, |bits, run| bits | indexes[run * RUN]) < 1 << 30;
            if machine.active == LaneMask::MAX && are_small {
                let (reach, (_, values)) =
                    (Global::reach(machine), Transfer::<Global, E, R, 1, WRITE>::operands(machine, step, file));
                let firsts = || each_lane(|run| base.wrapping_add(u64::from(indexes[run * RUN]) * size));
                let is_done = if V::runs_have_stride(indexes, 1) {
                    Transfer::<Global, E, R, 1, WRITE>::runs(reach, firsts(), step.offset, values)
                } else {
                    !WRITE
                        && V::runs_have_stride(indexes, 0)
                        && Transfer::<Global, E, R, 1, WRITE>::broadcasts(reach, firsts(), step.offset, values)
                };
                if is_done {
                    return at.wrapping_add(1);
                }
            }
            V::apart::<Addressed<Self>>()(machine, at, file)
        }
    }
}

/// An indexed transfer that makes the addresses after all.
struct Addressed<T>(PhantomData<T>);

impl<E: Word, R: Word, const WRITE: bool> Work for Addressed<Indexed<E, R, WRITE>> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        unsafe {
            let (step, planes) = (&*at, Planes::new(machine, file));
            let (base, indexes) =
                ((*planes.argument::<u64>(step.slots[BASE]))[0], planes.read::<u32>(step.slots[INDEXES]));
            let kept = if step.slots[IS_SIGNED] != 0 { u64::MAX } else { u32::MAX.into() };
            let address = |lane: usize| {
                base.wrapping_add((indexes[lane] as i32 as u64 & kept).wrapping_mul(size_of::<E>() as u64))
            };
            planes.write::<u64>(SCRATCH, each_lane(address));
            V::apart::<Transfer<Global, E, R, 1, WRITE>>()(machine, at, file)
        }
    }
}

/// A transfer that goes lane by lane. As a handler of its own, it leaves the other one few registers to save.
struct Scattered<T>(PhantomData<T>);

impl<S: Region, E: Word, R: Word, const N: usize, const WRITE: bool> Work for Scattered<Transfer<S, E, R, N, WRITE>> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler, and memory is located first.
        unsafe {
            let (addresses, values) = Transfer::<S, E, R, N, WRITE>::operands(machine, &*at, file);
            let (reach, offset) = (S::reach(machine), (*at).offset);
            let moves = |lane: usize| {
                Transfer::<S, E, R, N, WRITE>::locate(reach, *addresses.get_unchecked(lane), offset, 1)
                    .map(|memory| Transfer::<S, E, R, N, WRITE>::one_lane(memory, values, lane))
                    .is_some()
            };
            let mut rest = machine.active;
            if rest == LaneMask::MAX {
                let Some(lane) = (0..WARP_SIZE).find(|&lane| !moves(lane)) else { return at.wrapping_add(1) };
                rest <<= lane;
            }
            while rest != 0 && moves(rest.trailing_zeros() as usize) {
                rest &= rest - 1;
            }
            proceed(at, rest == 0 || lanewise::transfer(machine, at, file, rest))
        }
    }
}

/// Finds the one space that generic addresses nearly always have in common.
struct Generic<E, R, const N: usize, const WRITE: bool>(PhantomData<(E, R)>);

impl<E: Word, R: Word, const N: usize, const WRITE: bool> Work for Generic<E, R, N, WRITE> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        let (step, planes) = unsafe { (&*at, Planes::new(machine, file)) };
        let generic: [u64; WARP_SIZE] = planes.read(step.slots[0]);
        let generic: [u64; WARP_SIZE] = each_lane(|lane| generic[lane].wrapping_add_signed(step.offset.into()));
        let leader = generic[machine.active.trailing_zeros() as usize % WARP_SIZE];
        let (space, _) = window::classify(leader);
        // SAFETY: as above; the scratch plane has the addresses within the space.
        unsafe {
            if space == Space::Global {
                return V::apart::<Transfer<Global, E, R, N, WRITE>>()(machine, at, file);
            }
            let strays =
                V::sign_bits(&each_lane(|lane| if generic[lane] ^ leader < window::BYTES { 0 } else { u32::MAX }));
            planes.write::<u32>(SCRATCH, each_lane(|lane| generic[lane] as u32));
            let addresses = planes.argument::<u32>(SCRATCH);
            match (space, strays & machine.active) {
                (Space::Shared, 0) => {
                    let mut inner = Step { offset: 0, ..*step };
                    inner.slots[0] = SCRATCH;
                    proceed(at, !V::apart::<Transfer<Shared, E, R, N, WRITE>>()(machine, &inner, file).is_null())
                }
                (Space::Local, 0) => local::transfer::<V, WRITE>(machine, at, file, &*addresses, 0),
                _ => lanewise::all_active(machine, at, file),
            }
        }
    }
}
