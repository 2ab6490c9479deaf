//! The loops around a kernel's code. In a round, each gang runs until it exits or is suspended; when all that are left
//! stand at a barrier, the next round takes them past it.

use std::mem::offset_of;

use softwarp_ir::{Barrier, Class, Operand, WARP_SIZE};

use super::text::{I1, I8, I32, I64, Label, POINTER, Text, Value, Variable};
use super::{CONTEXTS, Emitter, field};
use crate::counting::{RELEASED, Ticket, UNCOUNTED};
use crate::frame::{Frame, Outcome};
use crate::plan::Plan;
use crate::plan::suspension::{Cause, EXITED, FRESH, MASK_OFFSET, Suspensions, TICKET_OFFSET};
use crate::plan::traversal::gangs_in_a_row;

/// Rounds of a polling loop before the next gang's turn.
const PATIENCE: u64 = 32;

/// Why gangs were suspended in a round, as bits.
const AT_BARRIER: u64 = 1;
const POLLING: u64 = 2;
const NEEDS_INTERPRETER: u64 = 4;
const IN_STRIDE: u64 = 8;
const COUNTING: u64 = 16;

/// What stays the same throughout the function.
pub struct Fixed {
    pub window_start: Value,
    pub window_bytes: Value,
    pub block_index: [Value; 3],
    pub shared_limit: Value,
    pub local_limit: Value,
    pub cancel_flag: Value,
    pub streams: Value,
    pub cancelled: Label,
    /// Where to go after an outcall has faulted.
    pub failed: Label,
}

/// The gang whose turn it is.
pub struct Gang {
    pub first_thread: Value,
    pub first_lane: Value,
    pub context: Value,
    /// Word 0 of its first lane's local memory.
    pub local: Value,
    pub exited: Label,
    /// Its block's index along x.
    pub block_x: Value,
    strip: Option<Strip>,
    number: Variable,
    /// Whether this round takes gangs past a barrier.
    released: Variable,
    causes: Variable,
    patience: Variable,
    round: Label,
    turn: Label,
    next: Label,
}

/// The loops over the rows of gangs, and for each row over the blocks of a strip.
struct Strip {
    gangs_in_a_row: u64,
    blocks: Value,
    first_gang: Variable,
    column: Variable,
    row_starts: Label,
    column_starts: Label,
}

impl Strip {
    fn open(t: &Text, gangs_in_a_row: usize) -> Strip {
        let blocks = t.load(I32, field(t, offset_of!(Frame, blocks)));
        let (first_gang, column, row_starts, column_starts) = (t.variable(I32), t.variable(I32), t.label(), t.label());
        t.set(first_gang, I32.constant(0));
        t.enter(row_starts);
        t.set(column, I32.constant(0));
        t.enter(column_starts);
        t.store(t.get(column), field(t, offset_of!(Frame, column)));
        Strip { gangs_in_a_row: gangs_in_a_row as u64, blocks, first_gang, column, row_starts, column_starts }
    }

    fn close(&self, t: &Text, gangs: usize) {
        repeat(t, self.column, 1, self.blocks, self.column_starts);
        repeat(t, self.first_gang, self.gangs_in_a_row, I32.constant(gangs as u64), self.row_starts);
    }
}

/// Steps a loop's counter, and goes on here once it has reached `end`.
fn repeat(t: &Text, counter: Variable, step: u64, end: Value, again: Label) {
    let next = t.with("add", t.get(counter), step);
    t.set(counter, next);
    t.proceed_if(t.compare("eq", next, end), again);
}

impl Fixed {
    pub fn load(t: &Text) -> Fixed {
        let load = |ty, offset| t.load(ty, field(t, offset));
        Fixed {
            window_start: load(I64, offset_of!(Frame, window_start)),
            window_bytes: load(I64, offset_of!(Frame, window_bytes)),
            block_index: [0, 4, 8].map(|axis| load(I32, offset_of!(Frame, block_index) + axis)),
            shared_limit: load(I32, offset_of!(Frame, shared_limit)),
            local_limit: load(I32, offset_of!(Frame, local_limit)),
            cancel_flag: load(POINTER, offset_of!(Frame, cancel_flag)),
            streams: t.resize(load(I8, offset_of!(Frame, streams)), I1, false),
            cancelled: t.label(),
            failed: t.label(),
        }
    }
}

impl Gang {
    /// Opens the loops over rounds and gangs.
    pub fn open(t: &Text, fixed: &Fixed, plan: &Plan, suspensions: &Suspensions) -> Gang {
        let locals = t.load(POINTER, field(t, offset_of!(Frame, local)));
        let (number, released, causes) = (t.variable(I32), t.variable(I1), t.variable(I32));
        let (round, turn) = (t.label(), t.label());
        t.set(released, I1.constant(0));
        t.enter(round);
        t.set(causes, I32.constant(0));
        let strip = suspensions.allows_strips().then(|| Strip::open(t, gangs_in_a_row(plan)));
        let [first_gang, column] =
            strip.as_ref().map_or([I32.constant(0); 2], |strip| [t.get(strip.first_gang), t.get(strip.column)]);
        let block_x = t.binary("add", fixed.block_index[0], column);
        t.set(number, I32.constant(0));
        t.enter(turn);
        let first_thread = t.with("mul", t.binary("add", first_gang, t.get(number)), plan.width as u64);
        let first_lane = t.with("and", first_thread, WARP_SIZE as u64 - 1);
        let [warp_start, limit] =
            [t.binary("sub", first_thread, first_lane), fixed.local_limit].map(|value| t.resize(value, I64, false));
        Gang {
            first_thread,
            first_lane,
            context: t.index(CONTEXTS, t.get(number), suspensions.context_bytes),
            local: t.index(t.index(locals, t.binary("mul", warp_start, limit), 1), first_lane, 4),
            exited: t.label(),
            block_x,
            strip,
            number,
            released,
            causes,
            patience: t.variable(I32),
            round,
            turn,
            next: t.label(),
        }
    }
}

impl Emitter<'_> {
    /// How many gangs of one block run before those of another may.
    pub(super) fn gangs_in_a_row(&self) -> u64 {
        self.gang.strip.as_ref().map_or(self.plan.gangs() as u64, |strip| strip.gangs_in_a_row)
    }

    pub(super) fn rounds(&mut self) {
        let t = self.t;
        self.dispatch();
        self.blocks();
        let gang = &self.gang;
        t.place(gang.exited);
        if !self.suspensions.points.is_empty() {
            t.store(I32.constant(EXITED.into()), gang.context);
        }
        t.enter(gang.next);
        let gangs = self.gangs_in_a_row();
        if gangs > 1 {
            repeat(t, gang.number, 1, I32.constant(gangs), gang.turn);
        }
        gang.strip.iter().for_each(|strip| strip.close(t, self.plan.gangs()));

        let (causes, over) = (t.get(gang.causes), t.label());
        t.set(gang.released, I1.constant(0));
        t.proceed_if(
            t.compare(
                "ne",
                t.with("or", causes, AT_BARRIER | COUNTING),
                I32.constant(IN_STRIDE | AT_BARRIER | COUNTING),
            ),
            gang.round,
        );
        t.proceed_if(t.compare("eq", causes, I32.constant(AT_BARRIER)), over);
        let tally = field(t, offset_of!(Frame, tally));
        t.store(t.load(I32, tally), field(t, offset_of!(Frame, votes)));
        t.store(I32.constant(0), tally);
        t.set(gang.released, I1.constant(1));
        t.jump(gang.round);

        t.place(over);
        let outcome = |outcome: Outcome| I32.constant(outcome as u64);
        let unless = |cause, without, with| t.select(t.is_zero(t.with("and", causes, cause)), without, with);
        let waiting = unless(
            POLLING,
            unless(COUNTING, outcome(Outcome::Exited), outcome(Outcome::Counting)),
            outcome(Outcome::Polling),
        );
        t.line(format_args!("ret {}", unless(NEEDS_INTERPRETER, waiting, outcome(Outcome::NeedsInterpreter))));
        for (label, result) in [(self.fixed.cancelled, Outcome::Exited), (self.fixed.failed, Outcome::Failed)] {
            t.place(label);
            t.line(format_args!("ret {}", outcome(result)));
        }
    }

    /// Saves what the gang needs to go on from a point, and ends its turn.
    pub(super) fn suspend(&mut self, index: usize) {
        let (t, suspensions, code) = (self.t, self.suspensions, &self.plan.kernel.code);
        let point = &suspensions.points[index];
        let is_at_end = matches!(point.cause, Cause::Barrier { .. });
        let written: rustc_hash::FxHashSet<_> = code.block(self.block).writes().filter(|_| is_at_end).collect();
        for &register in &point.registers {
            if written.contains(&register) || !suspensions.is_at_home(self.block, register) {
                let held = self.read(register.into(), code.class(register));
                self.store_to_context(register, &held);
            }
        }
        for &block in &point.waiting {
            t.store(t.get(self.pending[&block].0), self.in_context(suspensions.mask_home(block)));
        }
        t.store(self.mask, self.in_context(MASK_OFFSET));
        t.store(I32.constant(Suspensions::state(index).into()), self.gang.context);
        self.end_turn(match point.cause {
            Cause::Barrier { counted: true, .. } => COUNTING,
            Cause::Barrier { .. } => AT_BARRIER,
            Cause::Polling => POLLING,
            Cause::Turn => IN_STRIDE,
            Cause::NeedsLanes(_) | Cause::NeedsCounting => NEEDS_INTERPRETER,
        });
    }

    /// Leaves the operands of a named or counted barrier for the runner. Those of the first lane count.
    pub(super) fn write_ticket(&mut self, barrier: &Barrier) {
        let fields = [
            (offset_of!(Ticket, id), barrier.id),
            (offset_of!(Ticket, threads), barrier.threads.unwrap_or(Operand::Immediate(0))),
            (offset_of!(Ticket, status), Operand::Immediate(UNCOUNTED.into())),
        ];
        for (offset, operand) in fields {
            let held = self.read(operand, Class::B32);
            let first = || self.t.extract(self.vector(&held, Class::B32), self.first_of(self.mask));
            self.t.store(
                if held.shape.is_uniform() { held.main } else { first() },
                self.in_context(TICKET_OFFSET + offset),
            );
        }
    }

    /// Counts one round of a loop in which gangs take turns.
    pub(super) fn has_patience(&self) -> Value {
        let left = self.t.with("sub", self.t.get(self.gang.patience), 1);
        self.t.set(self.gang.patience, left);
        self.t.compare("ne", left, I32.constant(0))
    }

    /// Starts the gang, or takes it up where it stopped.
    fn dispatch(&mut self) {
        let (t, plan, suspensions) = (self.t, self.plan, self.suspensions);
        let takes_turns = suspensions.points.iter().any(|point| point.cause == Cause::Turn);
        t.set(self.gang.patience, I32.constant(if takes_turns { 2 } else { PATIENCE }));
        let mut waiting: Vec<_> = self.pending.iter().collect();
        waiting.sort_by_key(|entry| entry.0);
        waiting.into_iter().for_each(|(_, &(mask, _))| t.set(mask, I32.constant(0)));
        let resumable = suspensions.points.iter().enumerate().filter_map(|(index, point)| match point.cause {
            Cause::Barrier { next, .. } => Some((Suspensions::state(index), t.label(), point, next)),
            Cause::Polling | Cause::Turn => Some((Suspensions::state(index), t.label(), point, point.block)),
            Cause::NeedsLanes(_) | Cause::NeedsCounting => None,
        });
        let resumable: Vec<_> = resumable.collect();
        if !resumable.is_empty() {
            let fresh = t.label();
            let cases = resumable.iter().map(|entry| (entry.0, entry.1)).chain([(FRESH, fresh)]);
            t.switch(t.load(I32, self.gang.context), self.gang.next, cases);
            t.place(fresh);
        }

        plan.liveness.live_in(plan.kernel.entry).iter().for_each(|&register| self.clear_variables(register));
        let idle = plan.gangs() * plan.width - plan.threads();
        let is_last = t.compare("eq", self.gang.first_thread, I32.constant(((plan.gangs() - 1) * plan.width) as u64));
        self.start(
            plan.kernel.entry,
            t.select(is_last, t.with("lshr", self.all_lanes(), idle as u64), self.all_lanes()),
        );

        for (_, label, point, block) in resumable {
            t.place(label);
            let gate = match point.cause {
                Cause::Barrier { counted: true, .. } => {
                    let status = t.load(I32, self.in_context(TICKET_OFFSET + offset_of!(Ticket, status)));
                    Some((t.compare("eq", status, I32.constant(RELEASED.into())), COUNTING))
                }
                // Only beside a gang that stops for something else can a round find a barrier still closed.
                Cause::Barrier { .. } if plan.kernel.polls || takes_turns || suspensions.counts() => {
                    Some((t.get(self.gang.released), AT_BARRIER))
                }
                _ => None,
            };
            if let Some((is_open, cause)) = gate {
                let (open, closed) = (t.label(), t.label());
                t.branch(is_open, open, closed);
                t.place(closed);
                self.end_turn(cause);
                t.place(open);
            }
            for &register in &point.registers {
                let held = self.load_from_context(register);
                self.set_variables(register, &held);
            }
            for &other in &point.waiting {
                t.set(self.pending[&other].0, t.load(I32, self.in_context(suspensions.mask_home(other))));
            }
            self.start(block, t.load(I32, self.in_context(MASK_OFFSET)));
        }
    }

    fn end_turn(&self, cause: u64) {
        self.t.set(self.gang.causes, self.t.with("or", self.t.get(self.gang.causes), cause));
        self.t.jump(self.gang.next);
    }

    fn in_context(&self, offset: usize) -> Value {
        self.t.offset(self.gang.context, offset as i64)
    }
}
