//! One warp's lanes: where they stand, and which of them run next.
//!
//! Of the lanes that are ready, those at the lowest block run, which makes the others' wait a reconvergence. Lanes that
//! poll step aside until all others have had their turn, so that threads of one warp can wait for each other.

use smallvec::SmallVec;
use softwarp_engine::FaultKind;
use softwarp_ir::{Barrier, BlockId, Class, LaneMask, Operation, Terminator, Trap, WARP_SIZE};

use crate::decode::{Decoded, Ending};
use crate::machine::{Machine, lanes};
use crate::observed::{self, Watcher};
use crate::slots::Slot;
use crate::steps::{self, Planes, Step, Stop, exchange};

pub(crate) const BARRIERS: u32 = 16;

/// Rounds of a polling loop before other warps get a turn, and before other lanes of the same warp do.
pub(crate) const PATIENCE: u32 = 16;
const DIVERGED_PATIENCE: u32 = 8;

/// What a group of lanes is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Waiting {
    /// Only for its turn.
    Ready,
    /// For its turn, to go on after the block's collective.
    Collected,
    /// For every other group to have had a turn.
    Polling,
    /// For the other members of the block's collective.
    Collective,
    /// At the barrier that ends the block, with these operands.
    Barrier { id: u32, threads: Option<u32>, votes: u32 },
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Group {
    pub block: BlockId,
    pub lanes: LaneMask,
    pub waiting: Waiting,
}

#[derive(Default)]
pub(crate) struct Warp {
    pub live: LaneMask,
    pub groups: SmallVec<[Group; 4]>,
    /// Which of the block's register files and local memories the warp has, from its first step until it exits.
    pub room: Option<u32>,
    /// The tally of the last barrier.
    pub votes: u32,
    /// The barrier has counted this warp.
    pub arrived: bool,
}

pub(crate) enum Turn {
    /// No lane is ready: all have exited, or wait for something.
    Done,
    Polled,
    OutOfFuel,
    Fault,
}

pub fn illegal_barrier() -> FaultKind {
    let rule =
        format!("a barrier needs a number below {BARRIERS} and a thread count that is a multiple of {WARP_SIZE}");
    FaultKind::IllegalInstruction(rule)
}

impl Warp {
    /// Runs until no lane can go on. Adds the rounds of polling loops to `polls`.
    ///
    /// # Safety
    /// `file` is this warp's register file for `program`, and `machine` is set up for both.
    pub unsafe fn run(
        &mut self,
        program: &Decoded,
        machine: &mut Machine,
        file: *mut u8,
        polls: &mut u32,
        watcher: &mut Watcher,
    ) -> Turn {
        // SAFETY: the caller's promise, and slots come from `program`.
        let planes = unsafe { Planes::new(machine, file) };
        // A loop in which one lane polls for all comes back here in every round, and must still use the patience up.
        let polls_before = *polls;
        loop {
            let Some((block, lanes, collected)) = self.take_next(machine) else {
                if self.awaits_collective() && self.complete_collectives(program, planes, machine.warp, watcher) {
                    continue;
                }
                return if self.wake() { Turn::Polled } else { Turn::Done };
            };
            let is_whole = lanes == self.live;
            let patience = if is_whole { PATIENCE.saturating_sub(*polls - polls_before) } else { DIVERGED_PATIENCE };
            (machine.active, machine.live, machine.patience) = (lanes, self.live, patience);
            let entry = &if is_whole { &program.converged } else { &program.diverged }[block.index()];
            let step = program.steps.as_ptr().wrapping_add(entry[usize::from(collected)] as usize);
            // SAFETY: the step is one of the program's, and the caller vouches for the rest.
            let is_well = unsafe { self.run_from(step, program, machine, file, watcher) };
            *polls += patience - machine.patience;
            if !is_well {
                return Turn::Fault;
            }
            if machine.fuel == 0 {
                self.wake();
                return Turn::OutOfFuel;
            }
            machine.fuel -= 1;
        }
    }

    /// Where the lanes that would run next stand, polling or not, and whether they are past that block's collective.
    pub fn next_place(&mut self) -> Option<(BlockId, bool)> {
        self.wake();
        self.groups.iter().filter_map(Group::rank).min().map(|rank| (BlockId((rank >> 1) as u32), rank & 1 != 0))
    }

    /// Runs those lanes to the end of their block. False after a fault.
    ///
    /// # Safety
    /// As for [`Warp::run`].
    pub unsafe fn run_one_block(
        &mut self,
        program: &Decoded,
        machine: &mut Machine,
        file: *mut u8,
        watcher: &mut Watcher,
    ) -> bool {
        let Some((block, lanes, collected)) = self.take_next(machine) else { return true };
        (machine.active, machine.live, machine.patience, machine.horizon, machine.fuel) = (lanes, self.live, 1, 0, 0);
        let step =
            program.steps.as_ptr().wrapping_add(program.diverged[block.index()][usize::from(collected)] as usize);
        // SAFETY: the step is one of the program's, and the caller vouches for the rest.
        let is_well = unsafe { self.run_from(step, program, machine, file, watcher) };
        if is_well && self.awaits_collective() {
            // SAFETY: as above.
            self.complete_collectives(program, unsafe { Planes::new(machine, file) }, machine.warp, watcher);
        }
        is_well
    }

    /// Runs the machine's active lanes from one of the program's steps until they stop. False after a fault.
    ///
    /// # Safety
    /// As for [`Warp::run`].
    #[inline(always)]
    unsafe fn run_from(
        &mut self,
        step: *const Step,
        program: &Decoded,
        machine: &mut Machine,
        file: *mut u8,
        watcher: &mut Watcher,
    ) -> bool {
        let lanes = machine.active;
        // SAFETY: the caller's promise.
        let planes = unsafe {
            match watcher {
                Some(watcher) => observed::run(program, &mut **watcher, machine, step, file),
                None => steps::run(machine, step, file),
            }
            Planes::new(machine, file)
        };
        if !self.settle(program, machine, planes, lanes) {
            return false;
        }
        if let Some(watcher) = watcher
            && self.live != machine.live
        {
            watcher.exits(machine.warp, machine.live & !self.live);
        }
        if self.groups.len() > 1 && self.awaits_collective() {
            self.complete_collectives(program, planes, machine.warp, watcher);
        }
        true
    }

    /// Puts `lanes`, which have just stopped, where they belong. False after a fault.
    #[inline(always)]
    pub fn settle(&mut self, program: &Decoded, machine: &mut Machine, planes: Planes, lanes: LaneMask) -> bool {
        match machine.stop {
            Stop::Reached(block) => self.go(program, block, lanes),
            Stop::Split { taken, targets } => {
                // The group that runs first goes last, where it is cheapest to remove.
                let (early, first) = if targets[0] < targets[1] { (taken, 0) } else { (lanes & !taken, 1) };
                self.go(program, targets[1 - first], lanes & !early);
                self.go(program, targets[first], early);
            }
            Stop::Polled(block) => self.park(block, lanes, Waiting::Polling),
            Stop::Collective(block) => self.park(block, lanes, Waiting::Collective),
            Stop::End(block, slots) => {
                if let Err((kind, lane)) = self.end_block(program, planes, block, slots, lanes) {
                    machine.fail(kind, program.kernel.code.block(block).origin, lane);
                    return false;
                }
            }
            Stop::Fault => return false,
        }
        true
    }

    #[inline]
    fn awaits_collective(&self) -> bool {
        self.groups.iter().any(|group| matches!(group.waiting, Waiting::Collective))
    }

    pub fn is_ready(&self) -> bool {
        self.groups.iter().any(|group| group.rank().is_some() || group.waiting == Waiting::Polling)
    }

    /// Lets the lanes that would run next wait behind all others.
    pub fn step_aside(&mut self) {
        let next =
            self.groups.iter_mut().filter(|group| group.waiting == Waiting::Ready).min_by_key(|group| group.block);
        next.into_iter().for_each(|group| group.waiting = Waiting::Polling);
    }

    /// The barrier at which all live lanes stand, if there is one: its number, its thread count and the warp's votes.
    pub fn barrier(&self) -> Option<(u32, Option<u32>, u32)> {
        let mut found = None;
        for group in &self.groups {
            match (group.waiting, found) {
                (Waiting::Barrier { id, threads, votes }, None) => found = Some((id, threads, votes)),
                (Waiting::Barrier { id, votes, .. }, Some((same, threads, sum))) if id == same => {
                    found = Some((id, threads, sum + votes))
                }
                _ => return None,
            }
        }
        found
    }

    /// Moves on the lanes that came to a barrier only to arrive, and says whether others stay.
    pub fn pass_arrival(&mut self, program: &Decoded) -> bool {
        self.leave_barrier(program, |_, waits| !waits);
        self.groups.iter().any(|group| matches!(group.waiting, Waiting::Barrier { .. }))
    }

    /// Moves on the lanes at barrier `id`, and says whether there were any.
    pub fn release(&mut self, program: &Decoded, id: u32) -> bool {
        self.leave_barrier(program, |waited_for, _| waited_for == id)
    }

    fn leave_barrier(&mut self, program: &Decoded, may_leave: impl Fn(u32, bool) -> bool) -> bool {
        let mut any = false;
        for group in &mut self.groups {
            if let Waiting::Barrier { id, .. } = group.waiting
                && let Terminator::Barrier(Barrier { next, waits, .. }) =
                    program.kernel.code.block(group.block).terminator
                && may_leave(id, waits)
            {
                (group.block, group.waiting, any) = (next, Waiting::Ready, true);
            }
        }
        if any && self.groups.len() > 1 {
            std::mem::take(&mut self.groups)
                .into_iter()
                .for_each(|group| self.park(group.block, group.lanes, group.waiting));
        }
        any
    }

    #[inline(always)]
    pub fn park(&mut self, block: BlockId, lanes: LaneMask, waiting: Waiting) {
        let joins = |group: &&mut Group| {
            group.block == block && group.waiting == waiting && !matches!(waiting, Waiting::Barrier { .. })
        };
        match self.groups.iter_mut().find(joins) {
            Some(group) => group.lanes |= lanes,
            None => self.groups.push(Group { block, lanes, waiting }),
        }
    }

    #[inline(always)]
    fn go(&mut self, program: &Decoded, block: BlockId, lanes: LaneMask) {
        if program.endings[block.index()] == Ending::OnlyExit {
            self.live &= !lanes;
        } else {
            self.park(block, lanes, Waiting::Ready);
        }
    }

    /// Removes the group that is first in line, and tells the machine where the second stands. Gives its block, its
    /// lanes, and whether it is past the block's collective.
    #[inline(always)]
    fn take_next(&mut self, machine: &mut Machine) -> Option<(BlockId, LaneMask, bool)> {
        let groups = self.groups.as_mut_slice();
        let (mut index, mut first, mut second) = (usize::MAX, u64::MAX, u64::MAX);
        for (other, group) in groups.iter().enumerate() {
            let rank = group.rank().unwrap_or(u64::MAX);
            index = if rank < first { other } else { index };
            (first, second) = (first.min(rank), second.min(first.max(rank)));
        }
        let (lanes, last) = (groups.get(index)?.lanes, groups.len() - 1);
        if index != last {
            groups[index] = groups[last];
        }
        self.groups.truncate(last);
        machine.horizon = (second >> 1) as u32;
        Some((BlockId((first >> 1) as u32), lanes, first & 1 != 0))
    }

    /// Makes polling lanes ready again, and says whether there were any.
    fn wake(&mut self) -> bool {
        let mut any = false;
        while let Some(index) = self.groups.iter().position(|group| group.waiting == Waiting::Polling) {
            let group = self.groups.swap_remove(index);
            self.park(group.block, group.lanes, Waiting::Ready);
            any = true;
        }
        any
    }

    fn end_block(
        &mut self,
        program: &Decoded,
        planes: Planes,
        block: BlockId,
        slots: [Slot; 3],
        active: LaneMask,
    ) -> Result<(), (FaultKind, usize)> {
        let leader = active.trailing_zeros() as usize;
        let word = |index: usize, lane| planes.get((slots[index], Class::B32), lane) as u32;
        match &program.kernel.code.block(block).terminator {
            Terminator::Switch { cases, .. } => {
                let mut rest = active;
                while let Some(lane) = lanes(rest).next() {
                    let value = word(0, lane);
                    let together =
                        lanes(rest).filter(|&other| word(0, other) == value).fold(0, |mask, other| mask | 1 << other);
                    let (_, target) = cases.iter().find(|case| case.0 == value).ok_or((FaultKind::InvalidPc, lane))?;
                    self.go(program, *target, together);
                    rest &= !together;
                }
            }
            Terminator::Barrier(barrier) => {
                let (id, threads) = (word(0, leader), barrier.threads.map(|_| word(1, leader)));
                if id >= BARRIERS || threads.is_some_and(|threads| !threads.is_multiple_of(WARP_SIZE as u32)) {
                    return Err((illegal_barrier(), leader));
                }
                let votes = barrier.vote.map_or(0, |_| lanes(active).map(|lane| word(2, lane) >> 31).sum());
                self.park(block, active, Waiting::Barrier { id, threads, votes });
            }
            Terminator::Trap(Trap::Explicit) => return Err((FaultKind::Trap, leader)),
            Terminator::Trap(Trap::Illegal(why)) => return Err((FaultKind::IllegalInstruction((*why).into()), leader)),
            Terminator::Trap(Trap::BeyondTarget(why)) => {
                return Err((FaultKind::IllegalInstruction(why.clone()), leader));
            }
            Terminator::Trap(Trap::Unsupported(what)) => return Err((FaultKind::Unsupported(what.clone()), leader)),
            Terminator::Exit => self.live &= !active,
            Terminator::Jump(_) | Terminator::Branch { .. } => unreachable!("these have steps of their own"),
        }
        Ok(())
    }

    /// Does each collective for which all live members are now waiting, at whichever instructions. Says whether any was.
    fn complete_collectives(&mut self, program: &Decoded, planes: Planes, warp: u32, watcher: &mut Watcher) -> bool {
        let mut blocks = [BlockId(0); WARP_SIZE];
        let mut waiting = 0;
        for group in self.groups.iter().filter(|group| group.waiting == Waiting::Collective) {
            lanes(group.lanes).for_each(|lane| blocks[lane] = group.block);
            waiting |= group.lanes;
        }
        let detail_of = |lane: usize| &program.collectives[&blocks[lane]];
        let members_of =
            |lane: usize| (planes.get(detail_of(lane).arguments[0], lane) as LaneMask | 1 << lane) & self.live;
        let mut done = 0;
        let mut undecided = waiting;
        while let Some(lane) = lanes(undecided).next() {
            let (members, operation): (_, Operation) = (members_of(lane), detail_of(lane).operation);
            let present = lanes(members & waiting & !done).filter(|&other| detail_of(other).operation == operation);
            if present.fold(0, |mask, other| mask | 1 << other) == members {
                if let Some(watcher) = watcher {
                    observed::meet(program, &mut **watcher, planes, (warp, self.live), members, &blocks);
                }
                exchange(planes, members, &detail_of);
                done |= members;
            }
            undecided &= !(1 << lane | done);
        }
        if done != 0 {
            self.groups.iter_mut().for_each(|group| group.lanes &= !done);
            self.groups.retain(|group| group.lanes != 0);
            lanes(done).for_each(|lane| self.park(blocks[lane], 1 << lane, Waiting::Collected));
        }
        done != 0
    }
}

impl Group {
    /// The place in line of a group that can run: its block, and below that whether it is past the collective.
    #[inline(always)]
    fn rank(&self) -> Option<u64> {
        match self.waiting {
            Waiting::Ready => Some(u64::from(self.block.0) << 1),
            Waiting::Collected => Some(u64::from(self.block.0) << 1 | 1),
            _ => None,
        }
    }
}
