//! Loads and stores of any kind, one lane at a time: their definition, and the way that faults are found.

use std::sync::atomic::{Ordering, fence};

use softwarp_ir::{Access, Class, LaneMask, Operation, Order, Origin, Space};

use super::{Planes, Step, proceed};
use crate::machine::{LOCAL_ROW_BYTES, Located, Machine, lanes};

/// The most that one lane moves at once.
const MAX_BYTES: usize = 32;

pub(super) unsafe fn all_active(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
    // SAFETY: the promise of every handler.
    proceed(at, unsafe { transfer(machine, at, file, machine.active) })
}

/// Does a load or store step for `mask`. False after a fault.
///
/// # Safety
/// As for a handler.
#[inline(never)]
pub(super) unsafe fn transfer(machine: &mut Machine, at: *const Step, file: *mut u8, mask: LaneMask) -> bool {
    // SAFETY: the caller's promise.
    let (detail, planes) = unsafe { ((*at).detail(machine), Planes::new(machine, file)) };
    let (access, write, values) = match detail.operation {
        Operation::Load(access) => (access, false, &detail.results[..]),
        Operation::Store(access) => (access, true, &detail.arguments[1..]),
        _ => unreachable!("chosen for loads and stores"),
    };
    let (element, total) = (usize::from(access.bytes), access.total_bytes() as usize);
    if access.order == Order::Release {
        fence(Ordering::Release);
    }
    for lane in lanes(mask) {
        let Some(place) = locate(machine, planes.get(detail.arguments[0], lane), access, write, detail.origin, lane)
        else {
            return false;
        };
        // Room for whole words to overhang the last element.
        let mut bytes = [0u8; MAX_BYTES + 8];
        if write {
            for (index, &value) in values.iter().enumerate() {
                bytes[index * element..][..8].copy_from_slice(&planes.get(value, lane).to_le_bytes());
            }
        }
        // SAFETY: `locate` has checked `total` bytes.
        unsafe { copy(place, bytes.as_mut_ptr(), total, write) };
        if !write {
            for (index, &result) in values.iter().enumerate() {
                let word = u64::from_le_bytes(*bytes[index * element..].first_chunk().expect("the buffer overhangs"));
                planes.set(result, lane, word & u64::MAX >> (64 - 8 * element));
            }
        }
    }
    if access.order == Order::Acquire {
        fence(Ordering::Acquire);
    }
    true
}

/// Where a lane's access goes; none after a fault.
#[inline(always)]
pub(crate) fn locate(
    machine: &mut Machine,
    address: u64,
    access: Access,
    write: bool,
    origin: Origin,
    lane: usize,
) -> Option<Located> {
    let address = address.wrapping_add_signed(access.offset.into());
    let address = if access.space.address_class() == Class::B32 { address & 0xffff_ffff } else { address };
    machine
        .locate(access.space, address, access.total_bytes(), write, lane)
        .map_err(|kind| machine.fail(kind, origin, lane))
        .ok()
}

/// Sixteen bytes that move in one instruction. Programs pack a flag and a value into such an access, and rely on the
/// card never tearing it.
#[cfg(target_arch = "x86_64")]
pub(super) type Quad = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
pub(super) type Quad = u128;

/// # Safety
/// `place` was located for `bytes`, and `buffer` has that many.
#[inline(always)]
unsafe fn copy(place: Located, buffer: *mut u8, bytes: usize, write: bool) {
    /// # Safety
    /// As above, with `memory` aligned for `T`.
    #[inline(always)]
    unsafe fn once<T>(memory: *mut u8, buffer: *mut u8, write: bool) {
        // SAFETY: the caller's promise. Other threads may race, as they would on the card; hence volatile.
        unsafe {
            if write {
                memory.cast::<T>().write_volatile(buffer.cast::<T>().read_unaligned());
            } else {
                buffer.cast::<T>().write_unaligned(memory.cast::<T>().read_volatile());
            }
        }
    }
    let memory = place.pointer;
    // SAFETY: a located access is aligned to its size, but for the bank, which is copied bytewise.
    unsafe {
        match (place.space, bytes) {
            (Space::Param, _) => buffer.copy_from_nonoverlapping(memory, bytes),
            (_, 1) => once::<u8>(memory, buffer, write),
            (_, 2) => once::<u16>(memory, buffer, write),
            (Space::Local, _) | (_, 4) => {
                (0..bytes / 4)
                    .for_each(|word| once::<u32>(memory.add(word * LOCAL_ROW_BYTES), buffer.add(4 * word), write));
            }
            (_, 8) => once::<u64>(memory, buffer, write),
            _ => (0..bytes / 16).for_each(|quad| once::<Quad>(memory.add(16 * quad), buffer.add(16 * quad), write)),
        }
    }
}
