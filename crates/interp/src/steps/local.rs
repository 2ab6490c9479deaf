//! Loads and stores in local memory. Lanes that use the same address, as they mostly do, move whole rows.

use softwarp_ir::{Operation, WARP_SIZE};

use super::compute::blend;
use super::{Planes, Step, Work, each_lane, lanewise};
use crate::machine::{LOCAL_ROW_BYTES, Machine};
use crate::vectors::Vectors;

type Row = [u32; WARP_SIZE];

pub(super) struct Transfer<const WRITE: bool>;

impl<const WRITE: bool> Work for Transfer<WRITE> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        unsafe {
            let addresses = Planes::new(machine, file).argument((*at).slots[0]);
            transfer::<V, WRITE>(machine, at, file, &*addresses, (*at).offset)
        }
    }
}

/// # Safety
/// As for a handler; `addresses` are the step's addresses in local memory.
#[inline(always)]
pub(super) unsafe fn transfer<V: Vectors, const WRITE: bool>(
    machine: &mut Machine,
    at: *const Step,
    file: *mut u8,
    addresses: &Row,
    offset: i32,
) -> *const Step {
    // SAFETY: the caller's promise.
    let (detail, planes) = unsafe { ((*at).detail(machine), Planes::new(machine, file)) };
    let (Operation::Load(access) | Operation::Store(access)) = detail.operation else {
        unreachable!("chosen for loads and stores")
    };
    let active = machine.active;
    let leader = addresses[active.trailing_zeros() as usize % WARP_SIZE];
    // SAFETY: the caller's promise.
    let agree = unsafe { V::sign_bits(&each_lane(|lane| if addresses[lane] == leader { u32::MAX } else { 0 })) };
    let (address, bytes) = (leader.wrapping_add_signed(offset), access.total_bytes());
    if active & !agree != 0
        || address & (bytes - 1) != 0
        || u64::from(address) + u64::from(bytes) > machine.local_limit.into()
    {
        // SAFETY: the caller's promise.
        return unsafe { lanewise::all_active(machine, at, file) };
    }

    let values = if WRITE { &detail.arguments[1..] } else { &detail.results[..] };
    for (start, &(slot, _)) in (address as usize..).step_by(access.bytes.into()).zip(values) {
        let row = machine.local.wrapping_add(start / 4 * LOCAL_ROW_BYTES).cast::<Row>();
        // SAFETY: the whole access lies below the limit, so its rows are in the warp's local memory.
        unsafe {
            if access.bytes == 8 && WRITE {
                let value: [u64; WARP_SIZE] = planes.read(slot);
                *row = blend(active, each_lane(|lane| value[lane] as u32), *row);
                *row.add(1) = blend(active, each_lane(|lane| (value[lane] >> 32) as u32), *row.add(1));
            } else if access.bytes == 8 {
                let (low, high) = (*row, *row.add(1));
                planes.write::<u64>(slot, each_lane(|lane| u64::from(low[lane]) | u64::from(high[lane]) << 32));
            } else {
                let (shift, field, old) = (start % 4 * 8, u32::MAX >> (32 - 8 * access.bytes), *row);
                if WRITE {
                    let value: Row = planes.read(slot);
                    *row = blend(
                        active,
                        each_lane(|lane| old[lane] & !(field << shift) | (value[lane] & field) << shift),
                        old,
                    );
                } else {
                    planes.write::<u32>(slot, each_lane(|lane| old[lane] >> shift & field));
                }
            }
        }
    }
    at.wrapping_add(1)
}
