//! Moving through the history, in both directions, until something stops it.
//!
//! A step follows the thread in focus. Its warp moves with it, and so do the others where it waits for them.

use softwarp_ir::WARP_SIZE;
use softwarp_protocol::debug::{Motion, Reason, Selector, View};

use crate::expression::Value;
use crate::frames::Position;
use crate::history::{Key, Kind, ThreadId};
use crate::info::{Shape, Type};
use crate::session::{Session, triple};
use crate::{Result, lanes};

#[derive(Clone)]
pub enum Goal {
    Continue,
    Interrupt,
    Instruction,
    /// Another line than this. With `enters`, also one in a function that it calls.
    Line {
        from: Position,
        enters: bool,
    },
    /// A later line than this, or a caller's.
    Beyond(Position),
    /// A frame above this depth. `result` is the type of what the function returns.
    Caller {
        depth: usize,
        result: Option<Type>,
    },
    /// The thread in focus has exited, so the rest of its warp takes the step.
    Neighbour,
    /// The thread in focus comes to this instruction, or else to its last.
    Visit(u64),
}

impl Session {
    pub fn resume(&mut self, motion: Motion, backward: bool, view: View) -> Result<()> {
        let goal = if motion == Motion::Continue {
            Goal::Continue
        } else {
            let frame = self.frame(view)?;
            let position = self.history.position(frame.thread).ok_or("The thread in focus is not running.")?;
            let from = Position { depth: position.depth - view.frame, source: frame.source, ..position };
            self.focus = Some(frame.thread);
            match motion {
                Motion::Finish if from.depth == 1 => {
                    return Err("\"finish\" not meaningful in the outermost frame.".into());
                }
                Motion::Finish => Goal::Caller { depth: from.depth, result: frame.result_type().filter(|_| !backward) },
                Motion::Advance => Goal::Caller { depth: from.depth, result: None },
                Motion::Until if from.source.is_some() => Goal::Beyond(from),
                Motion::Next | Motion::Step if from.source.is_some() => {
                    Goal::Line { from, enters: motion == Motion::Step }
                }
                _ => Goal::Instruction,
            }
        };
        self.traps.prepare(&self.history);
        if backward {
            let reason = self.go_back(&goal);
            self.stop(reason);
        } else {
            self.go_forward(goal);
        }
        Ok(())
    }

    /// Warps run one after another, so the one that is wanted may not have started, or be gone. Time then moves to where
    /// it stands at the present instruction.
    pub fn switch(&mut self, selector: Selector) -> Result<()> {
        let current = self.focus.ok_or("No kernel has stopped.")?;
        let number = selector.kernel.unwrap_or(current.warp.block.0);
        let any_block = self.history.blocks.range((number, 0)..=(number, u64::MAX)).next();
        let run = any_block.ok_or_else(|| format!("Kernel {number} has not run, or is too long ago."))?.1.run.clone();
        let is_same_launch = number == current.warp.block.0;
        let (block, thread) = if is_same_launch { run.coordinates(current) } else { Default::default() };
        let (block, thread) = (selector.block.unwrap_or(block), selector.thread.unwrap_or(thread));
        for (what, wanted, size) in [("block", block, run.launch.grid), ("thread", thread, run.launch.block)] {
            if wanted.iter().zip(triple(size)).any(|(&index, size)| index >= size) {
                return Err(format!("Invalid coordinates: there are {size} {what}s."));
            }
        }
        let mut target = run.thread(block, thread);
        target.warp.index = selector.warp.unwrap_or(target.warp.index);
        target.lane = selector.lane.map_or(target.lane, |lane| lane as usize);
        let threads = run.launch.block.count();
        if target.lane >= WARP_SIZE || u64::from(target.warp.index) * WARP_SIZE as u64 + target.lane as u64 >= threads {
            return Err(format!("Invalid coordinates: a block has {threads} threads, in warps of {WARP_SIZE} lanes."));
        }
        if run.forgotten.lock().contains(&target.warp.block.1) {
            return Err("That block ended before the history begins.".into());
        }
        let pc = self.history.get(current, Key::Pc(self.history.get(current, Key::Depth) as u32));
        if self.history.get(target, Key::HasExited) != 0 {
            let is_there = self.revisit(target, Some(pc)).ok_or("That thread exited before the history begins.")?;
            let whither = if is_there { "when it was here" } else { "its last instruction" };
            self.focus = Some(target);
            self.stop(Reason::Focused(Some(format!("The thread has exited: went back to {whither}."))));
        } else if self.history.get(target, Key::Depth) == 0 {
            self.focus = Some(target);
            self.go_forward(Goal::Visit(pc));
        } else {
            self.focus = Some(target);
            self.stop(Reason::Focused(None));
        }
        Ok(())
    }

    /// Whether the last record is a reason to stop.
    pub fn judge_forward(&mut self) -> Option<Reason> {
        let (goal, record) = (self.goal.as_ref()?, self.history.last()?);
        let (kind, warp, active) = (record.kind, record.warp, record.lanes);
        let is_focus = self.focus.is_some_and(|focus| record.involves(focus));
        let is_own_warp = self.focus.map(|focus| focus.warp) == warp;
        if !matches!(goal, Goal::Visit(_)) {
            // A step is not cut short by the other warps that must run meanwhile.
            let breaks = is_own_warp || matches!(goal, Goal::Continue);
            let trapped = self.traps.watch(&self.history, record, false, self.focus);
            if let Some((thread, reason)) =
                trapped.or_else(|| breaks.then(|| self.traps.hit(&self.history, self.focus))?)
            {
                self.focus = thread.or(self.focus);
                return Some(reason);
            }
        }
        let first = ThreadId { warp: warp?, lane: lanes(active).next()? };
        match (kind, goal) {
            (Kind::Step, Goal::Interrupt) => {
                self.focus = Some(first);
                Some(Reason::Interrupted)
            }
            (Kind::Step, Goal::Neighbour) if is_own_warp => {
                self.focus = Some(first);
                Some(Reason::Stepped)
            }
            (Kind::Step, _) if is_focus => self.has_reached(goal, self.focus?),
            (Kind::Exit, Goal::Visit(_)) if is_focus => {
                self.revisit(self.focus?, None);
                Some(Reason::Focused(Some("The thread never comes here: ran ahead to its last instruction.".into())))
            }
            (Kind::Exit, Goal::Continue | Goal::Interrupt | Goal::Visit(_)) => None,
            (Kind::Exit, _) if is_focus || is_own_warp && matches!(goal, Goal::Neighbour) => {
                let depths = self.history.plane(first.warp, Key::Depth);
                self.goal = Some(if (0..WARP_SIZE).any(|lane| depths.get(lane) != 0) {
                    Goal::Neighbour
                } else {
                    Goal::Continue
                });
                None
            }
            _ => None,
        }
    }

    fn has_reached(&self, goal: &Goal, thread: ThreadId) -> Option<Reason> {
        let now = self.history.position(thread)?;
        match goal {
            Goal::Instruction => Some(Reason::Stepped),
            Goal::Line { from, enters } => {
                let is_new = now.depth != from.depth || now.source != from.source;
                (is_new && now.counts(from.depth, *enters)).then_some(Reason::Stepped)
            }
            Goal::Beyond(from) => {
                let is_later = now.depth < from.depth || now.source > from.source;
                (is_later && now.counts(from.depth, false)).then_some(Reason::Stepped)
            }
            Goal::Caller { depth, result } => (now.depth < *depth).then(|| {
                let bits = self.history.get(thread, Key::Result);
                let result = result.clone().filter(|ty| ty.bytes <= 8 && !matches!(ty.shape, Shape::Void));
                let frame = self.history.frames(thread).into_iter().next();
                Reason::Returned(
                    result.zip(frame).map(|(ty, frame)| frame.context(&self.history).show(&Value::of(ty, bits), None)),
                )
            }),
            Goal::Visit(pc) => (now.pc == *pc)
                .then(|| Reason::Focused(Some("The thread had not started: ran ahead until it came here.".into()))),
            Goal::Continue | Goal::Interrupt | Goal::Neighbour => None,
        }
    }

    /// Replays what has been undone, and then lets the program run.
    fn go_forward(&mut self, goal: Goal) {
        self.goal = Some(goal);
        while self.history.redo() {
            if let Some(reason) = self.judge_forward() {
                return self.stop(reason);
            }
        }
    }

    fn go_back(&mut self, goal: &Goal) -> Reason {
        // The line that is being gone back through, and the earliest step found in it.
        let mut line: Option<(Position, usize)> = None;
        let (departure, mut earliest) = (self.history.cursor(), None);
        while self.history.undo() {
            let undone = self.history.next().expect("a record has just been undone");
            if let Some((thread, reason)) = self.traps.watch(&self.history, undone, true, self.focus) {
                self.focus = thread.or(self.focus);
                return reason;
            }
            let Some(record) = self.history.last().filter(|record| record.kind == Kind::Step) else { continue };
            let first = record.warp.zip(lanes(record.lanes).next()).map(|(warp, lane)| ThreadId { warp, lane });
            let own = self.focus.filter(|&focus| record.involves(focus));
            let now = own.and_then(|focus| self.history.position(focus));
            let candidate = own.or(first.filter(|_| matches!(goal, Goal::Continue)));
            if candidate.and_then(|thread| self.history.position(thread)).is_some_and(|at| at.is_statement) {
                earliest = Some((self.history.cursor(), candidate));
            }
            match (goal, now, line) {
                (Goal::Instruction, Some(_), _) => return Reason::Stepped,
                (Goal::Caller { depth, .. }, Some(now), _) if now.depth < *depth => return Reason::Stepped,
                (&Goal::Line { from, enters }, Some(now), None) if now.counts(from.depth, enters) => {
                    line = Some((now, self.history.cursor()))
                }
                (&Goal::Line { enters, .. }, Some(now), Some((within, start))) if now.counts(within.depth, enters) => {
                    if (now.depth, now.source) != (within.depth, within.source) {
                        self.history.seek(start);
                        return Reason::Stepped;
                    }
                    line = Some((within, self.history.cursor()));
                }
                _ => {}
            }
            if (matches!(goal, Goal::Continue) || own.is_some())
                && let Some((thread, reason)) = self.traps.hit(&self.history, self.focus)
            {
                self.focus = thread;
                return reason;
            }
        }
        if let Some((_, start)) = line {
            self.history.seek(start);
            return Reason::Stepped;
        }
        // Before its first statement a thread has nothing to show.
        let (cursor, thread) = earliest.unwrap_or((departure, self.focus));
        self.history.seek(cursor);
        self.focus = thread;
        let writer = |(id, bytes)| Some((id, self.writers.last(bytes, self.history.beginning())?));
        Reason::StartOfHistory(self.traps.watched().filter_map(writer).collect())
    }

    /// Goes back to the thread's last step at `pc`, or else to its last of all, and says whether it is the former.
    fn revisit(&mut self, thread: ThreadId, pc: Option<u64>) -> Option<bool> {
        let (start, mut last) = (self.history.cursor(), None);
        while self.history.undo() && (last.is_none() || self.history.get(thread, Key::Depth) != 0) {
            if self.history.last().is_some_and(|record| record.kind == Kind::Step && record.involves(thread)) {
                if pc.is_none_or(|pc| self.history.position(thread).is_some_and(|now| now.pc == pc)) {
                    return Some(true);
                }
                last = last.or(Some(self.history.cursor()));
            }
        }
        self.history.seek(last.unwrap_or(start));
        last.map(|_| false)
    }
}
