//! Branches. While the active lanes stay together and are still first in line, they go on without the runner.

use std::marker::PhantomData;

use softwarp_ir::{BlockId, Compare, IntType, LaneMask, Op};

use super::compute::all_lanes;
use super::{Handler, Planes, Step, Stop, Work};
use crate::machine::Machine;
use crate::scalar::{Fixed, fixed};
use crate::slots::Slot;
use crate::vectors::Vectors;

/// Where a branch keeps its two target blocks, and how many steps away they start.
const TARGETS: usize = 1;
const DISTANCES: usize = 3;
/// Where a branch that compares keeps the right side.
const RIGHT: usize = 5;

impl Step {
    pub fn branch(run: Handler, block: BlockId, condition: Slot, targets: [BlockId; 2]) -> Self {
        Step::with_slots(run, block, &[condition, targets[0].0 as i32, targets[1].0 as i32])
    }

    pub fn comparing_branch(run: Handler, block: BlockId, [left, right]: [Slot; 2], targets: [BlockId; 2]) -> Self {
        let mut step = Step::branch(run, block, left, targets);
        step.slots[RIGHT] = right;
        step
    }

    /// Completes a branch, once it is known how far away each block starts.
    pub fn aim(&mut self, distance: impl Fn(BlockId) -> i32) {
        (0..2).for_each(|side| self.slots[DISTANCES + side] = distance(self.target(side)));
    }

    fn target(&self, side: usize) -> BlockId {
        BlockId(self.slots[TARGETS + side] as u32)
    }
}

pub(super) struct Branch;

impl Work for Branch {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        let (step, taken) = unsafe { (&*at, V::sign_bits(&*Planes::new(machine, file).argument((*at).slots[0]))) };
        branch(machine, at, step, taken)
    }
}

struct ComparingBranch<F>(PhantomData<F>);

impl<F: Fixed> Work for ComparingBranch<F> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        unsafe {
            let (step, planes) = (&*at, Planes::new(machine, file));
            let (left, right) =
                (planes.argument::<u8>(step.slots[0]).cast(), planes.argument::<u8>(step.slots[RIGHT]).cast());
            branch(machine, at, step, V::sign_bits(&all_lanes::<F, u32, true>([left, right, right])))
        }
    }
}

pub(super) fn comparing_branches<V: Vectors>() -> Vec<(Op, Handler)> {
    fn entry<V: Vectors, F: Fixed>(_: F) -> (Op, Handler) {
        (F::OP, V::handler::<ComparingBranch<F>>())
    }
    macro_rules! entries {
        ($($compare:ident $ty:ident),*) => { vec![$(entry::<V, _>(fixed!(Op::IntCompare(Compare::$compare, IntType::$ty)))),*] };
    }
    entries![Eq U32, Ne U32, Lt U32, Le U32, Gt U32, Ge U32, Lt S32, Le S32, Gt S32, Ge S32]
}

#[inline(always)]
fn branch(machine: &mut Machine, at: *const Step, step: &Step, taken: LaneMask) -> *const Step {
    match taken & machine.active {
        0 => go(machine, at, step, 1),
        taken if taken == machine.active => go(machine, at, step, 0),
        taken => stop(machine, Stop::Split { taken, targets: [step.target(0), step.target(1)] }),
    }
}

pub(super) unsafe fn jump(machine: &mut Machine, at: *const Step, _: *mut u8) -> *const Step {
    // SAFETY: the promise of every handler.
    go(machine, at, unsafe { &*at }, 0)
}

/// Starts each round of a polling loop.
pub(super) unsafe fn poll(machine: &mut Machine, at: *const Step, _: *mut u8) -> *const Step {
    if machine.patience == 0 {
        // SAFETY: the promise of every handler.
        return stop(machine, Stop::Polled(unsafe { (*at).block }));
    }
    machine.patience -= 1;
    at.wrapping_add(1)
}

pub(super) unsafe fn end(machine: &mut Machine, at: *const Step, _: *mut u8) -> *const Step {
    // SAFETY: the promise of every handler.
    let Step { block, slots: [a, b, c, ..], .. } = unsafe { *at };
    stop(machine, Stop::End(block, [a, b, c]))
}

#[inline(always)]
fn go(machine: &mut Machine, at: *const Step, step: &Step, side: usize) -> *const Step {
    let target = step.target(side);
    if target <= step.block {
        if machine.fuel == 0 {
            return stop(machine, Stop::Reached(target));
        }
        machine.fuel -= 1;
    } else if target.0 >= machine.horizon {
        return stop(machine, Stop::Reached(target));
    }
    at.wrapping_offset(step.slots[DISTANCES + side] as isize)
}

#[inline(always)]
pub(super) fn stop(machine: &mut Machine, reason: Stop) -> *const Step {
    machine.stop = reason;
    std::ptr::null()
}
