//! Loads and stores in global and shared memory, eight lanes at a time.
//!
//! Eight lanes that are neighbours in memory, or that share an address, take one check and one vector move. Eight and
//! not a whole warp, because in a two-dimensional block a warp is several rows.

use std::marker::PhantomData;

use softwarp_ir::{Access, LaneMask, Order, Space, WARP_SIZE, window};

use super::lanewise::{self, Quad};
use super::{Handler, Planes, Step, Word, Work, each_lane, local, proceed};
use crate::machine::{Machine, lanes};
use crate::slots::SCRATCH;
use crate::vectors::Vectors;

const RUN: usize = 8;
const WHOLE_RUN: LaneMask = (1 << RUN) - 1;

/// Handlers for global, shared and generic addresses, by element size and count.
pub(super) struct Table(Vec<((u8, u8), [Handler; 3])>);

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
    Table(shapes![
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
    ])
}

impl Table {
    pub fn choose(&self, access: Access) -> Handler {
        let handlers = self.0.iter().find(|entry| entry.0 == (access.bytes, access.elements)).map(|entry| entry.1);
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

    /// Where `bytes` at `address` are, if that is quick to tell and they are valid.
    fn span(machine: &Machine, address: u64, bytes: usize) -> Option<*mut u8>;
}

struct Global;
struct Shared;

impl Region for Global {
    type Address = u64;

    #[inline(always)]
    fn span(machine: &Machine, address: u64, bytes: usize) -> Option<*mut u8> {
        machine.global_span(address, bytes as u64)
    }
}

impl Region for Shared {
    type Address = u32;

    #[inline(always)]
    fn span(machine: &Machine, address: u64, bytes: usize) -> Option<*mut u8> {
        (address + bytes as u64 <= machine.shared_limit.into()).then(|| machine.shared.wrapping_add(address as usize))
    }
}

/// Moves `N` elements of type `E` for each lane, between memory and registers of type `R`.
struct Transfer<S, E, R, const N: usize, const WRITE: bool>(PhantomData<(S, E, R)>);

impl<S: Region, E: Word, R: Word, const N: usize, const WRITE: bool> Transfer<S, E, R, N, WRITE> {
    const BYTES: usize = N * size_of::<E>();

    /// # Safety
    /// As for a handler; `addresses` is a plane with the step's addresses in this region.
    #[inline(always)]
    unsafe fn with_addresses(
        machine: &mut Machine,
        at: *const Step,
        file: *mut u8,
        addresses: *const S::Address,
        offset: i32,
    ) -> *const Step {
        // SAFETY: the caller's promise.
        let (step, planes) = unsafe { (&*at, Planes::new(machine, file)) };
        let mut values = [std::ptr::null_mut::<R>(); N];
        for (value, &slot) in values.iter_mut().zip(&step.slots[1..]) {
            *value = if WRITE { planes.argument::<R>(slot).cast_mut() } else { planes.result(slot) }.cast();
        }
        let span = |machine: &Machine, address: S::Address, bytes| {
            let address = S::Address::truncate(address.extend().wrapping_add_signed(offset.into())).extend();
            S::span(machine, address, bytes).filter(|_| address.is_multiple_of(Self::BYTES as u64))
        };
        let active = machine.active;
        let mut unusual = 0;
        for first in (0..WARP_SIZE).step_by(RUN) {
            let mask = active >> first & WHOLE_RUN;
            // SAFETY: the planes have `RUN` lanes from `first` on, and `span` checks each pointer into memory.
            unsafe {
                if mask == WHOLE_RUN {
                    let run = *addresses.add(first).cast::<[S::Address; RUN]>();
                    let is_strided = |stride: usize| {
                        let wrong: [S::Address; RUN] = each_lane(|lane| {
                            run[lane] ^ S::Address::truncate(run[0].extend().wrapping_add((lane * stride) as u64))
                        });
                        wrong.into_iter().fold(S::Address::default(), |any, wrong| any | wrong) == S::Address::default()
                    };
                    if is_strided(Self::BYTES) {
                        if let Some(memory) = span(machine, run[0], RUN * Self::BYTES) {
                            Self::contiguous(memory.cast(), values, first);
                            continue;
                        }
                    } else if !WRITE
                        && is_strided(0)
                        && let Some(memory) = span(machine, run[0], Self::BYTES)
                    {
                        let elements = Self::read(memory);
                        for index in 0..N {
                            *values[index].add(first).cast() = [R::truncate(elements[index].extend()); RUN];
                        }
                        continue;
                    }
                }
                for lane in lanes(mask << first) {
                    match span(machine, *addresses.add(lane), Self::BYTES) {
                        Some(memory) if WRITE => {
                            Self::write(memory, each_lane(|index| E::truncate((*values[index].add(lane)).extend())))
                        }
                        Some(memory) => {
                            let elements = Self::read(memory);
                            (0..N).for_each(|index| *values[index].add(lane) = R::truncate(elements[index].extend()));
                        }
                        None => unusual |= 1 << lane,
                    }
                }
            }
        }
        // SAFETY: the caller's promise.
        proceed(at, unusual == 0 || unsafe { lanewise::transfer(machine, at, file, unusual) })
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
            let addresses = Planes::new(machine, file).argument::<S::Address>((*at).slots[0]).cast();
            Self::with_addresses(machine, at, file, addresses, (*at).offset)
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
                return V::handler::<Transfer<Global, E, R, N, WRITE>>()(machine, at, file);
            }
            let strays =
                V::sign_bits(&each_lane(|lane| if generic[lane] ^ leader < window::BYTES { 0 } else { u32::MAX }));
            planes.write::<u32>(SCRATCH, each_lane(|lane| generic[lane] as u32));
            let addresses = planes.argument::<u32>(SCRATCH);
            match (space, strays & machine.active) {
                (Space::Shared, 0) => {
                    Transfer::<Shared, E, R, N, WRITE>::with_addresses(machine, at, file, addresses.cast(), 0)
                }
                (Space::Local, 0) => local::transfer::<V, WRITE>(machine, at, file, &*addresses, 0),
                _ => lanewise::all_active(machine, at, file),
            }
        }
    }
}
