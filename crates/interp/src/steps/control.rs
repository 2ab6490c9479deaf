//! Branches. While the active lanes stay together and are still first in line, they go on without the runner.

use softwarp_ir::BlockId;

use super::{Handler, Planes, Step, Stop, Work};
use crate::machine::Machine;
use crate::slots::Slot;
use crate::vectors::Vectors;

/// Where a branch keeps its two target blocks, and how many steps away they start.
const TARGETS: usize = 1;
const DISTANCES: usize = 3;

impl Step {
    pub fn branch(run: Handler, block: BlockId, condition: Slot, targets: [BlockId; 2]) -> Self {
        Step::with_slots(run, block, &[condition, targets[0].0 as i32, targets[1].0 as i32])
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
        match taken & machine.active {
            0 => go(machine, at, step, 1),
            taken if taken == machine.active => go(machine, at, step, 0),
            taken => stop(machine, Stop::Split { taken, targets: [step.target(0), step.target(1)] }),
        }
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
