//! Atomics. Lanes take effect in ascending order.
//!
//! A block lives on one host thread, so shared memory needs no locked instruction. In global memory, neighbouring lanes
//! with one address are applied together, with one compare-and-swap, and so are two with neighbouring words.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError};

use softwarp_engine::FaultKind;
use softwarp_ir::{Access, AtomicOp, Class, FloatMode, FloatOp, FloatType, Op, Operation, Space};

use super::lanewise::{Quad, locate};
use super::{Detail, Planes, Step, Work, proceed};
use crate::machine::{Located, Machine, lanes};
use crate::scalar::{self, Fixed, fixed};
use crate::slots::SCRATCH;
use crate::vectors::Vectors;

const WORD: u64 = u32::MAX as u64;

pub(super) struct Update;

impl Work for Update {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        let (detail, planes) = unsafe { ((*at).detail(machine), Planes::new(machine, file)) };
        let Operation::Atomic(access, op) = detail.operation else { unreachable!("chosen for atomics") };
        // The commonest forms get a loop of their own, in which all but the addresses and values is constant.
        let word = Access { space: Space::Global, bytes: 4, elements: 1, ..access };
        const FLOAT_ADD: AtomicOp = AtomicOp::FloatAdd(FloatType::F32);
        let sum = |_, old: u64, value, _| old.wrapping_add(value);
        let float_sum = |space, old, value, _| add_singles(space, old, value);
        let well = match (access.space, access.bytes * access.elements, op) {
            (Space::Shared, 4, AtomicOp::Add) => update_shared(machine, detail, planes, access, sum),
            (Space::Global, 4, AtomicOp::Add) => update::<AtomicU32>(machine, detail, planes, word, true, sum),
            (Space::Shared, 4, FLOAT_ADD) => update_shared(machine, detail, planes, access, float_sum),
            (Space::Global, 4, FLOAT_ADD) => update::<AtomicU32>(machine, detail, planes, word, false, float_sum),
            (_, 16, _) => update_quads(machine, detail, planes, access, op),
            _ => update_any(machine, detail, planes, access, op),
        };
        proceed(at, well)
    }
}

/// Words in shared memory.
#[inline(always)]
fn update_shared(
    machine: &mut Machine,
    detail: &Detail,
    planes: Planes,
    access: Access,
    combine: impl Fn(Space, u64, u64, u64) -> u64,
) -> bool {
    let [addresses, values] = [0, 1].map(|index| (detail.arguments[index].0, Class::B32));
    let results = (detail.results.first().map_or(SCRATCH, |result| result.0), Class::B32);
    let (shared, words) = (machine.shared.cast::<u32>(), machine.shared_limit / 4);
    for lane in lanes(machine.active) {
        // Rotation makes a misaligned address a huge index.
        let index = (planes.get(addresses, lane) as u32).wrapping_add_signed(access.offset).rotate_right(2);
        if index >= words {
            return locate_atomic(machine, detail, planes, access, addresses, lane).is_some();
        }
        // SAFETY: the word is in shared memory, which only this thread uses.
        unsafe {
            let (cell, value) = (shared.add(index as usize), planes.get(values, lane));
            let old = u64::from(*cell);
            *cell = combine(Space::Shared, old, value, 0) as u32;
            planes.set(results, lane, old);
        }
    }
    true
}

#[inline(never)]
fn update_any(machine: &mut Machine, detail: &Detail, planes: Planes, access: Access, op: AtomicOp) -> bool {
    let combine = |space, old, value, replacement| combine(op, access.bytes, space, old, value, replacement);
    match access.bytes {
        2 => update::<AtomicU16>(machine, detail, planes, access, op == AtomicOp::Add, combine),
        4 => update::<AtomicU32>(machine, detail, planes, access, op == AtomicOp::Add, combine),
        _ => update::<AtomicU64>(machine, detail, planes, access, op == AtomicOp::Add, combine),
    }
}

/// `combine` makes the new value from the space, the old value and a lane's two operands. With `sums`, it is integer
/// addition.
#[inline(always)]
fn update<C: Cell>(
    machine: &mut Machine,
    detail: &Detail,
    planes: Planes,
    access: Access,
    sums: bool,
    combine: impl Fn(Space, u64, u64, u64) -> u64,
) -> bool {
    let class = if size_of::<C>() == 8 { Class::B64 } else { Class::B32 };
    let addresses = (detail.arguments[0].0, access.space.address_class());
    let values = (detail.arguments[1].0, class);
    let replacements = (detail.arguments[detail.arguments.len() - 1].0, class);
    let results = detail.results.first().map(|result| (result.0, class));
    let mut rest = machine.active;
    while rest != 0 {
        let leader = rest.trailing_zeros() as usize;
        let Some(Located { pointer, space }) = locate_atomic(machine, detail, planes, access, addresses, leader) else {
            return false;
        };
        // SAFETY: the location is valid and aligned, and device memory is only ever accessed as plain bits.
        let cell = unsafe { &*pointer.cast::<C>() };
        let step = |old: u64, lane: usize| {
            let new = combine(space, old, planes.get(values, lane), planes.get(replacements, lane));
            if let Some(results) = results {
                planes.set(results, lane, old);
            }
            new
        };
        if space == Space::Shared {
            cell.set(step(cell.get(), leader));
            rest &= rest - 1;
            continue;
        }
        let address = planes.get(addresses, leader);
        let is_row = size_of::<C>() == 4
            && rest >> leader & 0xff == 0xff
            && (1..8).all(|next| planes.get(addresses, leader + next) == address + 4 * next as u64);
        if is_row && pointer.addr().is_multiple_of(8) && machine.global_span(pointer.addr() as u64, 32).is_some() {
            for pair in 0..4 {
                // SAFETY: all eight words are in the window, and each pair is aligned.
                let (cell, lane) = (unsafe { &*pointer.cast::<AtomicU64>().add(pair) }, leader + 2 * pair);
                cell.change(|old| step(old & WORD, lane) & WORD | step(old >> 32, lane + 1) << 32);
            }
            rest &= !(0xff << leader);
            continue;
        }
        let together = lanes(rest)
            .take_while(|&lane| planes.get(addresses, lane) == address)
            .fold(0, |mask, lane| mask | 1 << lane);
        rest &= !together;
        if sums {
            // A sum needs no retry, however many cores contend.
            let before = cell.add(lanes(together).fold(0, |sum, lane| planes.get(values, lane).wrapping_add(sum)));
            if results.is_some() {
                lanes(together).fold(before, step);
            }
        } else if results.is_some() {
            cell.change(|old| lanes(together).fold(old, step));
        } else {
            cell.change_unless_same(|old| lanes(together).fold(old, step));
        }
    }
    true
}

/// A bulk reduction of `bytes`, in elements of `size` that are atomic one by one.
///
/// # Safety
/// Both sides have so many bytes, and are aligned for the elements.
pub(super) unsafe fn reduce(op: AtomicOp, size: u8, from: *mut u8, to: Located, bytes: usize) {
    unsafe fn each<C: Cell>(op: AtomicOp, from: *mut u8, to: Located, bytes: usize) {
        for index in 0..bytes / size_of::<C>() {
            // SAFETY: the caller's promise, and device memory is only ever accessed as plain bits.
            let (value, cell) = unsafe { ((*from.cast::<C>().add(index)).get(), &*to.pointer.cast::<C>().add(index)) };
            cell.change(|old| combine(op, size_of::<C>() as u8, to.space, old, value, 0));
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            2 => each::<AtomicU16>(op, from, to, bytes),
            4 => each::<AtomicU32>(op, from, to, bytes),
            _ => each::<AtomicU64>(op, from, to, bytes),
        }
    }
}

/// An atomic integer, whose values are zero-extended on the way out and truncated on the way in.
trait Cell {
    fn get(&self) -> u64;
    fn set(&self, value: u64);
    /// Gives the old value.
    fn add(&self, value: u64) -> u64;
    /// Calls `new` again if another core came between.
    fn change(&self, new: impl Fn(u64) -> u64);
    /// Most minima and maxima change nothing, and then need not take the cache line from other cores. No thread can tell,
    /// provided that this one does not learn the old value.
    fn change_unless_same(&self, new: impl Fn(u64) -> u64);
}

macro_rules! cells {
    ($($atomic:ty: $word:ty),*) => {$(
        impl Cell for $atomic {
            #[inline(always)]
            fn get(&self) -> u64 {
                self.load(Relaxed).into()
            }

            #[inline(always)]
            fn set(&self, value: u64) {
                self.store(value as $word, Relaxed);
            }

            #[inline(always)]
            fn add(&self, value: u64) -> u64 {
                self.fetch_add(value as $word, AcqRel).into()
            }

            #[inline(always)]
            fn change(&self, new: impl Fn(u64) -> u64) {
                let _ = self.fetch_update(AcqRel, Relaxed, |old| Some(new(old.into()) as $word));
            }

            #[inline(always)]
            fn change_unless_same(&self, new: impl Fn(u64) -> u64) {
                let _ = self.fetch_update(AcqRel, Relaxed, |old| Some(new(old.into()) as $word).filter(|&new| new != old));
            }
        }
    )*};
}
cells!(AtomicU16: u16, AtomicU32: u32, AtomicU64: u64);

/// 128-bit exchanges, which few hosts can do in one instruction.
#[inline(never)]
fn update_quads(machine: &mut Machine, detail: &Detail, planes: Planes, access: Access, op: AtomicOp) -> bool {
    static LOCK: Mutex<()> = Mutex::new(());
    let _held = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    for lane in lanes(machine.active) {
        let Some(place) = locate_atomic(machine, detail, planes, access, detail.arguments[0], lane) else {
            return false;
        };
        let pair = |first: usize| [first, first + 1].map(|index| planes.get(detail.arguments[index], lane));
        let cell = place.pointer.cast::<Quad>();
        // SAFETY: the location is valid and aligned, and both types are sixteen plain bytes.
        let old = unsafe { std::mem::transmute::<Quad, [u64; 2]>(cell.read_volatile()) };
        if op == AtomicOp::Exchange || old == pair(1) {
            // SAFETY: as above.
            unsafe { cell.write_volatile(std::mem::transmute::<[u64; 2], Quad>(pair(detail.arguments.len() - 2))) };
        }
        detail.results.iter().zip(old).for_each(|(&result, half)| planes.set(result, lane, half));
    }
    true
}

#[inline(always)]
fn locate_atomic(
    machine: &mut Machine,
    detail: &Detail,
    planes: Planes,
    access: Access,
    addresses: (i32, Class),
    lane: usize,
) -> Option<Located> {
    let place = locate(machine, planes.get(addresses, lane), access, true, detail.origin, lane)?;
    if place.space == Space::Local {
        machine.fail(FaultKind::InvalidAddressSpace, detail.origin, lane);
        return None;
    }
    Some(place)
}

/// What an atomic leaves in memory. Bits above `bytes` are ignored on the way in and unspecified on the way out.
#[inline(always)]
fn combine(op: AtomicOp, bytes: u8, space: Space, old: u64, value: u64, replacement: u64) -> u64 {
    let spare = 64 - 8 * u32::from(bytes);
    let (high_old, high_value) = (old << spare, value << spare);
    let is_less = |signed| if signed { (high_value as i64) < high_old as i64 } else { high_value < high_old };
    match op {
        AtomicOp::Add => old.wrapping_add(value),
        AtomicOp::Min { signed } => {
            if is_less(signed) {
                value
            } else {
                old
            }
        }
        AtomicOp::Max { signed } => {
            if is_less(signed) {
                old
            } else {
                value
            }
        }
        AtomicOp::Increment => {
            if high_old >= high_value {
                0
            } else {
                old + 1
            }
        }
        AtomicOp::Decrement => {
            if high_old == 0 || high_old > high_value {
                value
            } else {
                old - 1
            }
        }
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
        AtomicOp::Exchange => value,
        AtomicOp::Signal(_) => unreachable!("mbarriers have a handler of their own"),
        AtomicOp::CompareSwap => {
            if high_old == high_value {
                replacement
            } else {
                old
            }
        }
        AtomicOp::FloatAdd(FloatType::F32) => add_singles(space, old, value),
        // The adders beside global memory hand a NaN on without making it quiet.
        AtomicOp::FloatAdd(FloatType::F64) if space != Space::Shared && f64::from_bits(value).is_nan() => value,
        AtomicOp::FloatAdd(FloatType::F64) if space != Space::Shared && f64::from_bits(old).is_nan() => old,
        AtomicOp::FloatAdd(FloatType::F64) => {
            evaluate(fixed!(Op::Float(FloatOp::Add, FloatType::F64, FloatMode::PLAIN)), old, value)
        }
        AtomicOp::FloatAdd(ty) => combine_floats(FloatOp::Add, ty, bytes, old, value),
        AtomicOp::FloatMin(ty) => combine_floats(FloatOp::Min, ty, bytes, old, value),
        AtomicOp::FloatMax(ty) => combine_floats(FloatOp::Max, ty, bytes, old, value),
    }
}

/// The adders beside global memory flush subnormals; shared memory is updated by ordinary instructions.
#[inline(always)]
fn add_singles(space: Space, old: u64, value: u64) -> u64 {
    const FLUSHING: FloatMode = FloatMode { ftz: true, ..FloatMode::PLAIN };
    const SMALLEST_UNAFFECTED: u32 = (1 + 25) << 23;
    // Beside a number this large a subnormal is lost in rounding, and what is left of a difference is zero or normal.
    // The test keeps flushing out of the chain of a long sum.
    let sum = if space == Space::Shared || value as u32 & 0x7fff_ffff >= SMALLEST_UNAFFECTED {
        evaluate(fixed!(Op::Float(FloatOp::Add, FloatType::F32, FloatMode::PLAIN)), old, value)
    } else {
        evaluate(fixed!(Op::Float(FloatOp::Add, FloatType::F32, FLUSHING)), old, value)
    };
    evaluate(fixed!(Op::CanonicalNan), sum, 0)
}

#[inline(always)]
fn evaluate<F: Fixed>(op: F, a: u64, b: u64) -> u64 {
    scalar::evaluate_fixed::<F, true>(op, a, b, 0)
}

#[inline(never)]
fn combine_floats(op: FloatOp, ty: FloatType, bytes: u8, old: u64, value: u64) -> u64 {
    use FloatType::{BF16, F16};
    const PLAIN: FloatMode = FloatMode::PLAIN;
    match (op, ty, bytes) {
        (FloatOp::Add, F16, 2) => evaluate(fixed!(Op::Float(FloatOp::Add, F16, PLAIN)), old, value),
        (FloatOp::Add, BF16, 2) => evaluate(fixed!(Op::Float(FloatOp::Add, BF16, PLAIN)), old, value),
        (FloatOp::Add, F16, 4) => evaluate(fixed!(Op::FloatPair(FloatOp::Add, F16, PLAIN)), old, value),
        (FloatOp::Add, BF16, 4) => evaluate(fixed!(Op::FloatPair(FloatOp::Add, BF16, PLAIN)), old, value),
        (_, F16 | BF16, 4) => scalar::evaluate(Op::FloatPair(op, ty, PLAIN), [old, value, 0, 0]),
        _ => scalar::evaluate(Op::Float(op, ty, PLAIN), [old, value, 0, 0]),
    }
}
