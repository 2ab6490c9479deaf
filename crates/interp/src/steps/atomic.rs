//! Atomics. Lanes take effect in ascending order.
//!
//! A block lives on one host thread, so shared memory needs no locked instruction. In global memory, neighbouring lanes
//! with one address are applied together, with one compare-and-swap.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError};

use softwarp_engine::FaultKind;
use softwarp_ir::{Access, AtomicOp, Class, FloatMode, FloatOp, FloatType, Op, Operation, Space};

use super::lanewise::{Quad, locate};
use super::{Detail, Planes, Step, Work, proceed};
use crate::machine::{Located, Machine, lanes};
use crate::scalar::{self, Fixed, fixed};
use crate::vectors::Vectors;

pub(super) struct Update;

impl Work for Update {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        let (detail, planes) = unsafe { ((*at).detail(machine), Planes::new(machine, file)) };
        let Operation::Atomic(access, op) = detail.operation else { unreachable!("chosen for atomics") };
        const FLOAT_ADD: AtomicOp = AtomicOp::FloatAdd(FloatType::F32);
        let word = |space| Access { space, bytes: 4, elements: 1, ..access };
        // The commonest forms get a loop of their own, in which all but the addresses and values is constant.
        let well = match (access.space, access.total_bytes(), op) {
            (Space::Shared, 4, AtomicOp::Add) => update(machine, detail, planes, word(Space::Shared), AtomicOp::Add),
            (Space::Global, 4, AtomicOp::Add) => update(machine, detail, planes, word(Space::Global), AtomicOp::Add),
            (Space::Shared, 4, FLOAT_ADD) => update(machine, detail, planes, word(Space::Shared), FLOAT_ADD),
            (Space::Global, 4, FLOAT_ADD) => update(machine, detail, planes, word(Space::Global), FLOAT_ADD),
            (_, 16, _) => update_quads(machine, detail, planes, access, op),
            _ => update_any(machine, detail, planes, access, op),
        };
        proceed(at, well)
    }
}

#[inline(never)]
fn update_any(machine: &mut Machine, detail: &Detail, planes: Planes, access: Access, op: AtomicOp) -> bool {
    update(machine, detail, planes, access, op)
}

#[inline(always)]
fn update(machine: &mut Machine, detail: &Detail, planes: Planes, access: Access, op: AtomicOp) -> bool {
    let class = access.value_class();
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
        let mut together = rest & rest.wrapping_neg();
        if space != Space::Shared {
            let address = planes.get(addresses, leader);
            together = lanes(rest)
                .take_while(|&lane| planes.get(addresses, lane) == address)
                .fold(0, |mask, lane| mask | 1 << lane);
        }
        rest &= !together;
        let apply = |mut value: u64| {
            for lane in lanes(together) {
                results.into_iter().for_each(|results| planes.set(results, lane, value));
                value =
                    combine(op, access.bytes, space, value, planes.get(values, lane), planes.get(replacements, lane));
            }
            value
        };
        macro_rules! modify {
            ($atomic:ty, $word:ty) => {{
                // SAFETY: the location is valid and aligned, and device memory is only ever accessed as plain bits.
                let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
                if space == Space::Shared {
                    cell.store(apply(cell.load(Relaxed).into()) as $word, Relaxed);
                } else if op == AtomicOp::Add {
                    // A sum needs no retry, however many cores contend.
                    let before = cell.fetch_add(apply(0) as $word, AcqRel);
                    if results.is_some() {
                        apply(before.into());
                    }
                } else {
                    let _ = cell.fetch_update(AcqRel, Relaxed, |old| Some(apply(old.into()) as $word));
                }
            }};
        }
        match access.bytes {
            2 => modify!(AtomicU16, u16),
            4 => modify!(AtomicU32, u32),
            _ => modify!(AtomicU64, u64),
        }
    }
    true
}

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
        AtomicOp::CompareSwap => {
            if high_old == high_value {
                replacement
            } else {
                old
            }
        }
        AtomicOp::FloatAdd(FloatType::F32) => {
            // The adders beside global memory flush subnormals; shared memory is updated by ordinary instructions.
            const FLUSHING: FloatMode = FloatMode { ftz: true, ..FloatMode::PLAIN };
            let sum = match space {
                Space::Shared => {
                    evaluate(fixed!(Op::Float(FloatOp::Add, FloatType::F32, FloatMode::PLAIN)), old, value)
                }
                _ => evaluate(fixed!(Op::Float(FloatOp::Add, FloatType::F32, FLUSHING)), old, value),
            };
            evaluate(fixed!(Op::CanonicalNan), sum, 0)
        }
        // The adders beside global memory also hand a NaN on without making it quiet.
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

#[inline(always)]
fn evaluate<F: Fixed>(op: F, a: u64, b: u64) -> u64 {
    scalar::evaluate_fixed::<F, true>(op, a, b, 0)
}

#[inline(never)]
fn combine_floats(op: FloatOp, ty: FloatType, bytes: u8, old: u64, value: u64) -> u64 {
    let is_pair = bytes == 4 && matches!(ty, FloatType::F16 | FloatType::BF16);
    let op = if is_pair { Op::FloatPair(op, ty, FloatMode::PLAIN) } else { Op::Float(op, ty, FloatMode::PLAIN) };
    scalar::evaluate(op, [old, value, 0, 0])
}
