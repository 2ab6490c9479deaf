//! Runs blocks in compiled code, and hands one to the interpreter where it must.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHasher;
use softwarp_engine::{Fault, FaultKind, Progress, Wait, WaitReason};
use softwarp_interp::{Buffer, Machine, PLANE_BYTES, Waiting, WarpState};
use softwarp_ir::window::RESERVED_SHARED_BYTES;
use softwarp_ir::{BlockId, Class, Instruction, LaneMask, Origin, Reg, Terminator, Trap, WARP_SIZE};

use crate::compiled::Compiled;
use crate::counting::{Arrival, COUNTED, Counter, RELEASED, Ticket, UNCOUNTED};
use crate::frame::{self, Frame, Outcome};
use crate::plan::shape::Shape;
use crate::plan::suspension::{Cause, FRESH, MASK_OFFSET, Point, TICKET_OFFSET};

/// How long a block may poll with nothing changing. Then the interpreter takes it, which can also report a deadlock. The
/// wait is short if other lanes of a polling warp are held back, since they may be the ones that it waits for.
const STALL: Duration = Duration::from_millis(10);
const STALL_WITH_HELD_LANES: Duration = Duration::from_micros(300);
/// The blocks of a cooperative launch wait for all others as a matter of course, and none ever comes back to compiled code.
const COOPERATIVE_STALL: Duration = Duration::from_secs(2);
/// How long lanes may be held back by a polling loop that does change something, such as a count of its spins.
const HOLD: Duration = Duration::from_millis(20);

/// How many blocks run before the scheduler gets a word in, and how many in a strip if they have no loops.
const BATCH: u64 = 16;
const LONGEST_STRIP: u64 = 256;
/// A launch that writes this much would push its own output out of the caches.
const UNCACHED_BYTES: u64 = 16 << 20;

/// Rounds in which warps hand work to each other, at named barriers or mbarriers, before other blocks get a turn.
const ROUNDS: u32 = 64;

/// The state of one block in compiled code.
pub struct Native {
    compiled: Arc<Compiled>,
    contexts: Buffer,
    planes: Buffer,
    frame: Frame,
    stalled: Option<(Instant, u64)>,
    holding: Option<Instant>,
    counter: Option<Counter>,
    /// How many blocks have been started, and how many may make a strip.
    started: u64,
    longest_strip: u64,
}

pub enum Step {
    Progress(Progress),
    /// The interpreter must go on from here, for this reason.
    HandOver(Vec<WarpState>, Reason),
}

pub struct Reason {
    pub text: &'static str,
    pub origin: Origin,
    /// It lies in the kernel's code, not in how long some other block took.
    pub is_lasting: bool,
}

impl Native {
    pub fn new(compiled: Arc<Compiled>, machine: &Machine) -> Self {
        let contexts = Buffer::new(compiled.plan.gangs() * compiled.suspensions.context_bytes);
        let planes = Buffer::new(compiled.planes * PLANE_BYTES);
        let (local, local_limit) = machine.local_memory(0);
        let frame = Frame {
            window_start: 0,
            window_bytes: 0,
            block_index: [0; 3],
            blocks: 1,
            column: 0,
            machine_column: 0,
            first_block: 0,
            output_bytes: 0,
            streams: false,
            shared_limit: machine.shared_memory().1,
            local_limit,
            tally: 0,
            votes: 0,
            trapped_block: 0,
            trapped_thread: 0,
            failed: false,
            cancel_flag: &machine.launch().cancelled,
            local,
            outcall: frame::outcall,
            machine: std::ptr::null_mut(),
            sites: compiled.callees.as_ptr(),
            planes: planes.at(0),
        };
        let longest_strip = match compiled.plan.depths.iter().any(|&depth| depth > 0) {
            _ if !compiled.suspensions.allows_strips() || frame.shared_limit > RESERVED_SHARED_BYTES => 1,
            true => BATCH,
            false => LONGEST_STRIP,
        };
        let counter = compiled.suspensions.counts().then(Counter::default);
        Native { counter, compiled, contexts, planes, frame, stalled: None, holding: None, started: 0, longest_strip }
    }

    /// Runs some of the first `blocks`, up to one that does not exit, and takes them out of the range. `machine` is the one
    /// that `new` was given, here and in `resume`.
    pub fn start(&mut self, machine: &mut Machine, blocks: &mut Range<u64>) -> Result<Step, Box<Fault>> {
        let expected = u128::from(self.frame.output_bytes) * u128::from(machine.launch().grid.count());
        self.frame.streams = expected > u128::from(UNCACHED_BYTES) * u128::from(self.started);
        let first = blocks.start;
        let step = loop {
            let step = self.start_strip(machine, blocks);
            let goes_on = matches!(step, Ok(Step::Progress(Progress::Exited))) && !machine.launch().is_cancelled();
            if !goes_on || blocks.is_empty() || blocks.start - first >= BATCH {
                break step;
            }
        };
        if std::mem::take(&mut self.frame.streams) {
            publish_uncached_stores();
        } else {
            self.started += blocks.start - first;
        }
        step
    }

    fn start_strip(&mut self, machine: &mut Machine, blocks: &mut Range<u64>) -> Result<Step, Box<Fault>> {
        machine.start_block(blocks.start);
        let (index, frame) = (machine.block_index(), &mut self.frame);
        let count = (blocks.end - blocks.start).min(self.longest_strip).min((machine.launch().grid.x - index.x).into());
        (frame.block_index, frame.tally) = ([index.x, index.y, index.z], 0);
        (frame.first_block, frame.blocks, frame.column, frame.machine_column) = (blocks.start, count as u32, 0, 0);
        blocks.start += count;
        (self.stalled, self.holding) = (None, None);
        self.counter.iter_mut().for_each(Counter::clear);
        if !self.compiled.suspensions.points.is_empty() {
            for gang in 0..self.compiled.plan.gangs() {
                // SAFETY: each context starts with its gang's state.
                unsafe { *self.context(gang).cast::<u32>() = FRESH };
            }
        }
        self.resume(machine)
    }

    pub fn resume(&mut self, machine: &mut Machine) -> Result<Step, Box<Fault>> {
        for round in 0..ROUNDS {
            let outcome = self.enter(machine);
            let waits = matches!(outcome, Outcome::Polling | Outcome::Counting | Outcome::NeedsInterpreter);
            let moves = waits && self.count_barriers(machine)? | machine.take_signalled();
            if !moves && round > 0 && outcome == Outcome::Polling {
                break;
            }
            if !moves || outcome == Outcome::NeedsInterpreter {
                return self.conclude(machine, outcome);
            }
            (self.stalled, self.holding) = (None, None);
        }
        Ok(Step::Progress(Progress::Preempted))
    }

    fn enter(&mut self, machine: &mut Machine) -> Outcome {
        let window = machine.launch().memory.window();
        let (bank, shared) = (machine.launch().bank.as_ptr(), machine.shared_memory().0);
        (self.frame.window_start, self.frame.window_bytes, self.frame.machine) =
            (window.start, window.len, &raw mut *machine);
        // SAFETY: the code was compiled for this kernel and block shape, the buffers have the sizes that its plan gives, and
        // it checks every address of the kernel's against the limits in the frame.
        unsafe { (self.compiled.entry)(&mut self.frame, bank, self.contexts.at(0), shared, self.planes.at(0)) }
    }

    /// Counts the warps that have come to named or counted barriers, and says whether any goes on.
    fn count_barriers(&mut self, machine: &Machine) -> Result<bool, Box<Fault>> {
        let Some(mut counter) = self.counter.take() else { return Ok(false) };
        let (plan, mut released) = (&self.compiled.plan, 0u32);
        let live = self.stopped().fold(0, |live, (warp, _)| live | 1 << warp);
        for (warp, point) in self.stopped() {
            let Some(ticket) = self.ticket(warp, point).filter(|ticket| ticket.status == UNCOUNTED) else { continue };
            let block = plan.kernel.code.block(point.block);
            if !ticket.is_legal() {
                let thread = machine.launch().block.position((warp * WARP_SIZE) as u64);
                let kind = softwarp_interp::illegal_barrier();
                return Err(Box::new(Fault { kind, origin: Some(block.origin), block: machine.block_index(), thread }));
            }
            let waits = matches!(&block.terminator, Terminator::Barrier(barrier) if barrier.waits);
            released |=
                counter.arrive(Arrival { warp, id: ticket.id, threads: ticket.threads, waits }, live, plan.gangs());
            self.set_status(warp, COUNTED);
        }
        (0..plan.gangs()).filter(|warp| released >> warp & 1 != 0).for_each(|warp| self.set_status(warp, RELEASED));
        self.counter = Some(counter);
        Ok(released != 0)
    }

    fn ticket(&self, gang: usize, point: &Point) -> Option<Ticket> {
        matches!(point.cause, Cause::Barrier { counted: true, .. }).then(|| {
            let [id, threads, status] = [0, 4, 8].map(|offset| self.read(gang, TICKET_OFFSET + offset));
            Ticket { id, threads, status }
        })
    }

    fn set_status(&self, gang: usize, status: u32) {
        // SAFETY: called only for gangs at counted barriers, whose contexts have tickets, while no compiled code runs.
        unsafe { (*self.context(gang).add(TICKET_OFFSET).cast::<Ticket>()).status = status };
    }

    fn conclude(&mut self, machine: &mut Machine, outcome: Outcome) -> Result<Step, Box<Fault>> {
        match outcome {
            Outcome::Exited => Ok(Step::Progress(Progress::Exited)),
            Outcome::Polling if !self.has_polled_too_long(machine) => Ok(Step::Progress(Progress::Polling)),
            Outcome::Polling | Outcome::Counting | Outcome::NeedsInterpreter => {
                Ok(Step::HandOver(self.warp_states(), self.reason(outcome)))
            }
            Outcome::Trapped => {
                self.frame.follow(machine);
                Err(self.trap(machine))
            }
            Outcome::Failed => Err(machine
                .take_fault()
                .unwrap_or_else(|| Fault::of_launch(FaultKind::Internal("an instruction panicked".into())))),
        }
    }

    /// Where the live threads stand, though not what they wait for.
    pub fn waits(&self) -> Vec<Wait> {
        let (plan, [x, y, z]) = (&self.compiled.plan, self.frame.block_index);
        let wait = |(gang, point): (usize, &Point)| {
            let own: LaneMask = self.read(gang, MASK_OFFSET);
            let lanes = self.waiting(gang, point).fold(own, |all, (_, lanes)| all | lanes);
            Wait {
                block: softwarp_ir::Dim3::new(x, y, z),
                warp: (gang * plan.width / WARP_SIZE) as u32,
                lanes: lanes << (gang * plan.width % WARP_SIZE),
                origin: plan.kernel.code.block(point.block).first_origin(),
                reason: WaitReason::Running,
            }
        };
        self.stopped().map(wait).collect()
    }

    fn trap(&self, machine: &Machine) -> Box<Fault> {
        let block = self.compiled.plan.kernel.code.block(BlockId(self.frame.trapped_block));
        let kind = match &block.terminator {
            Terminator::Trap(Trap::Explicit) => FaultKind::Trap,
            Terminator::Trap(Trap::Illegal(why)) => FaultKind::IllegalInstruction((*why).into()),
            Terminator::Trap(Trap::BeyondTarget(why)) => FaultKind::IllegalInstruction(why.clone()),
            Terminator::Trap(Trap::Unsupported(what)) => FaultKind::Unsupported(what.clone()),
            _ => FaultKind::InvalidPc,
        };
        let thread = machine.launch().block.position(self.frame.trapped_thread.into());
        Box::new(Fault { kind, origin: Some(block.origin), block: machine.block_index(), thread })
    }

    fn has_polled_too_long(&mut self, machine: &Machine) -> bool {
        let mut hasher = FxHasher::default();
        let bytes = self.compiled.plan.gangs() * self.compiled.suspensions.context_bytes;
        // SAFETY: that is the size of the contexts.
        hasher.write(unsafe { std::slice::from_raw_parts(self.contexts.at(0), bytes) });
        let (now, state) = (Instant::now(), hasher.finish());
        let stalled = self.stalled.filter(|earlier| earlier.1 == state).unwrap_or((now, state));
        self.stalled = Some(stalled);
        self.holding = self.holds_lanes().then(|| self.holding.unwrap_or(now));
        match self.holding {
            Some(since) => now - stalled.0 > STALL_WITH_HELD_LANES || now - since > HOLD,
            None if machine.launch().is_cooperative() => now - stalled.0 > COOPERATIVE_STALL,
            None => now - stalled.0 > STALL,
        }
    }

    /// Lanes that have nothing left to do before a barrier of the whole block lose nothing by being held.
    fn holds_lanes(&self) -> bool {
        let has_work = |(block, _): (BlockId, LaneMask)| {
            let block = self.compiled.plan.kernel.code.block(block);
            !matches!(&block.terminator, Terminator::Barrier(barrier) if barrier.threads.is_none())
                || block.instructions.iter().any(Instruction::has_effect)
        };
        self.stopped().any(|(gang, point)| self.waiting(gang, point).any(has_work))
    }

    fn reason(&self, outcome: Outcome) -> Reason {
        let wanted = |point: &&Point| match point.cause {
            Cause::Barrier { counted, .. } => counted && outcome == Outcome::Counting,
            Cause::Turn => false,
            Cause::Polling => outcome == Outcome::Polling,
            Cause::NeedsLanes(_) | Cause::NeedsCounting => true,
        };
        let point =
            self.stopped().map(|(_, point)| point).find(wanted).expect("a gang has stopped for the outcome's cause");
        let block = self.compiled.plan.kernel.code.block(point.block);
        let (text, origin) = match point.cause {
            Cause::NeedsCounting => ("it votes at a named or counted barrier", block.origin),
            Cause::Barrier { .. } => {
                ("a named barrier waits for threads that exit, or go to another kind", block.origin)
            }
            Cause::NeedsLanes(_) => {
                ("threads of one warp wait for each other in different branches", block.first_origin())
            }
            _ => ("a thread waits in a loop while others of its warp have work to do", block.first_origin()),
        };
        Reason { text, origin, is_lasting: point.cause != Cause::Polling || self.holds_lanes() }
    }

    fn warp_states(&self) -> Vec<WarpState> {
        let Compiled { plan, suspensions, .. } = &*self.compiled;
        let mut warps: Vec<_> = (0..plan.threads().div_ceil(WARP_SIZE))
            .map(|_| WarpState { votes: self.frame.votes, ..WarpState::default() })
            .collect();
        for arrival in self.counter.iter().flat_map(Counter::passed) {
            warps[arrival.warp].arrivals.push((arrival.id, arrival.threads));
        }
        let mut tally = self.frame.tally;
        for (gang, point) in self.stopped() {
            let (warp, first) = (&mut warps[gang * plan.width / WARP_SIZE], gang * plan.width % WARP_SIZE);
            let (mut stands_at, ticket) = (point.block, self.ticket(gang, point));
            let waiting = match point.cause {
                Cause::Barrier { next, .. } if ticket.is_some_and(|ticket| ticket.status == RELEASED) => {
                    stands_at = next;
                    Waiting::Ready
                }
                _ if let Some(Ticket { id, threads, .. }) = ticket => {
                    Waiting::Barrier { id, threads: Some(threads), votes: 0 }
                }
                Cause::Barrier { .. } => {
                    Waiting::Barrier { id: suspensions.barrier, threads: None, votes: std::mem::take(&mut tally) }
                }
                _ => Waiting::Ready,
            };
            let resumes_at = if let Cause::Barrier { next, .. } = point.cause { next } else { point.block };
            let own = (stands_at, resumes_at, self.read::<LaneMask>(gang, MASK_OFFSET), waiting);
            let others = self.waiting(gang, point).map(|(block, lanes)| (block, block, lanes, Waiting::Ready));
            for (block, resumes_at, lanes, waiting) in others.chain([own]) {
                warp.groups.push((block, lanes << first, waiting));
                for &register in plan.liveness.live_in(resumes_at) {
                    let mut values = [0; WARP_SIZE];
                    (0..plan.width).for_each(|lane| values[first + lane] = self.lane_value(gang, register, lane));
                    warp.registers.push((register, lanes << first, values));
                }
            }
        }
        warps
    }

    fn lane_value(&self, gang: usize, register: Reg, lane: usize) -> u64 {
        let Compiled { plan, suspensions, .. } = &*self.compiled;
        let ([main, extra], class) = (suspensions.home(register), plan.kernel.code.class(register));
        let element = |offset: usize, index: usize| match class {
            Class::B64 => self.read::<u64>(gang, offset + 8 * index),
            _ => self.read::<u32>(gang, offset + 4 * index).into(),
        };
        match plan.register_shape(register) {
            Shape::Affine(affine) => {
                let room = affine.wrap.as_ref().map_or(0, |_| self.read(gang, extra));
                affine.lane(lane, affine.base.constant().unwrap_or_else(|| element(main, 0)), room)
            }
            &Shape::Indexed { signed, scale } => {
                let index: u32 = self.read(gang, extra + 4 * lane);
                element(main, 0).wrapping_add_signed(scale.wrapping_mul(if signed {
                    (index as i32).into()
                } else {
                    index.into()
                }))
            }
            Shape::Varying if class == Class::Pred => element(main, 0) >> lane,
            Shape::Varying => element(main, lane),
        }
    }

    /// The gangs that have not exited, and where they stand.
    fn stopped(&self) -> impl Iterator<Item = (usize, &Point)> {
        (0..self.compiled.plan.gangs())
            .filter_map(|gang| Some((gang, self.compiled.suspensions.point(self.read(gang, 0))?)))
    }

    /// The lanes of a stopped gang that wait elsewhere.
    fn waiting<'a>(&'a self, gang: usize, point: &'a Point) -> impl Iterator<Item = (BlockId, LaneMask)> + 'a {
        let masks = point
            .waiting
            .iter()
            .map(move |&block| (block, self.read(gang, self.compiled.suspensions.mask_home(block))));
        masks.filter(|&(_, lanes)| lanes != 0)
    }

    fn context(&self, gang: usize) -> *mut u8 {
        self.contexts.at(gang * self.compiled.suspensions.context_bytes)
    }

    fn read<T: Copy + Into<u64>>(&self, gang: usize, offset: usize) -> T {
        assert!(
            gang < self.compiled.plan.gangs() && offset + size_of::<T>() <= self.compiled.suspensions.context_bytes
        );
        // SAFETY: in bounds, and any bits make an unsigned integer.
        unsafe { self.context(gang).add(offset).cast::<T>().read_unaligned() }
    }
}

fn publish_uncached_stores() {
    // SAFETY: every x86-64 processor has this instruction. Compiled code makes such stores on no other.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
