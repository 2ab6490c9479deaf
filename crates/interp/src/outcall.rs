//! Single instructions, run on behalf of another engine, so that what is rare is defined only here.

use softwarp_ir::{BlockId, Class, Code, Instruction, LaneMask, Operation};

use crate::Interpreter;
use crate::machine::{Machine, lanes};
use crate::slots::{Slot, plane_bytes};
use crate::steps::{Detail, Planes, Step, locate};

/// The distance between the planes of an outcall. A plane has one value for each lane of the warp: 64 bits if the class
/// is that wide, else 32, a predicate being all ones or all zeros.
pub const PLANE_BYTES: usize = plane_bytes(Class::B64);

/// An instruction whose arguments are in planes 1, 2, … and whose results go to the planes after those.
pub struct Outcall {
    step: Step,
    detail: Detail,
}

impl Interpreter {
    pub fn outcall(&self, code: &Code, instruction: &Instruction) -> Outcall {
        let slots: Vec<Slot> = (1..Outcall::planes(instruction)).map(|plane| (plane * PLANE_BYTES) as Slot).collect();
        let (arguments, results) = slots.split_at(instruction.arguments.len());
        let detail = Detail::new(instruction, code, arguments, results);
        Outcall { step: Step::new(self.handlers.choose(instruction), BlockId(0), &detail, 0), detail }
    }
}

impl Outcall {
    /// How many planes the instruction needs, with the one for scratch.
    pub fn planes(instruction: &Instruction) -> usize {
        1 + instruction.arguments.len() + instruction.results.len()
    }

    /// Runs the instruction for the `active` lanes of a warp, which must include the live members of a collective. False
    /// if it has left a fault in the machine.
    ///
    /// # Safety
    /// `planes` is 8-byte aligned and has room for [`Outcall::planes`], and the machine's block has a warp `warp`.
    #[inline]
    pub unsafe fn run(&self, machine: &mut Machine, planes: *mut u8, warp: u32, active: LaneMask) -> bool {
        (machine.details, machine.warp, machine.active, machine.live) = (&self.detail, warp, active, active);
        machine.local = machine.local_memory(warp).0;
        // SAFETY: the caller's promise covers the step's slots, none of which is a constant.
        !unsafe { (self.step.run)(machine, &self.step, planes) }.is_null()
    }

    /// As [`Outcall::run`] for a load or store, but only finds its faults. Needs just the addresses.
    ///
    /// # Safety
    /// As for [`Outcall::run`].
    pub unsafe fn check(&self, machine: &mut Machine, planes: *mut u8, warp: u32, active: LaneMask) -> bool {
        let (Operation::Load(access) | Operation::Store(access)) = self.detail.operation else { return true };
        let write = matches!(self.detail.operation, Operation::Store(_));
        machine.warp = warp;
        // SAFETY: the caller's promise.
        let planes = unsafe { Planes::new(machine, planes) };
        lanes(active).all(|lane| {
            locate(machine, planes.get(self.detail.arguments[0], lane), access, write, self.detail.origin, lane)
                .is_some()
        })
    }
}
