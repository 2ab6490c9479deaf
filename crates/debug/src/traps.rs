//! Breakpoints and watchpoints.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use softwarp_ir::{Space, window};
use softwarp_protocol::debug::{Breakpoint, Location, Message, Reason};

use crate::expression::{Expression, Place, Value, parse};
use crate::frames::Frame;
use crate::history::{Change, History, Key, Kind, Record, ThreadId};
use crate::info::Unit;
use crate::{Result, lanes};

#[derive(Default)]
pub struct Traps {
    breakpoints: Vec<(Breakpoint, Option<Result<Expression>>)>,
    /// By the address of a unit and a PTX line: indexes into `breakpoints`.
    places: FxHashMap<(usize, u32), Vec<usize>>,
    watches: Vec<Watch>,
    /// The last launch that a breakpoint on launches has stopped in.
    last_launch: Option<u64>,
}

struct Watch {
    id: u32,
    is_enabled: bool,
    condition: Option<Result<Expression>>,
    frame: Frame,
    /// When the frame's call began, if the subject lasts no longer than that call.
    call: Option<u64>,
    subject: Subject,
    shown: String,
}

enum Subject {
    /// Any store to it counts, also one of the value that it has.
    Memory(Value, Range<u64>),
    /// It counts when the frame's thread changes its value.
    Computed(Expression),
}

/// The thread to blame, if any.
type Hit = (Option<ThreadId>, Reason);

impl Traps {
    pub fn configure(
        &mut self,
        breakpoints: Vec<Breakpoint>,
        watches: &[(u32, Option<String>)],
        units: &[Arc<Unit>],
        outbox: &mut Vec<Message>,
    ) {
        let with_condition = |breakpoint: Breakpoint| {
            let condition = breakpoint.condition.as_deref().map(parse);
            (breakpoint, condition)
        };
        self.breakpoints = breakpoints.into_iter().map(with_condition).collect();
        for watch in &mut self.watches {
            let wanted = watches.iter().find(|wanted| wanted.0 == watch.id);
            (watch.is_enabled, watch.condition) = (wanted.is_some(), wanted.and_then(|it| it.1.as_deref()).map(parse));
        }
        self.places.clear();
        units.iter().for_each(|unit| self.place(unit, outbox));
    }

    pub fn place(&mut self, unit: &Arc<Unit>, outbox: &mut Vec<Message>) {
        for (index, (breakpoint, _)) in self.breakpoints.iter().enumerate() {
            let places = match &breakpoint.location {
                Location::Function(name) => unit.starts_of(name),
                Location::Line { file, line } => unit.places_of(file, *line),
                Location::Launch => continue,
            };
            places.iter().for_each(|&pc| self.places.entry((Arc::as_ptr(unit).addr(), pc)).or_default().push(index));
            if let Some(&pc) = places.first() {
                let source = unit.line(pc).source.and_then(|(file, line)| Some((unit.file(file)?.to_owned(), line)));
                outbox.push(Message::Placed { id: breakpoint.id, source });
            }
        }
    }

    pub fn add_watch(&mut self, id: u32, text: &str, frame: Frame, history: &History) -> Result<()> {
        let expression = parse(text)?;
        let value = frame.context(history).evaluate(&expression)?;
        let call = Some(history.get(frame.thread, Key::Entered(frame.depth)));
        let (subject, call) = match value.place {
            Place::Memory(address) => {
                frame.context(history).bytes(&Value { ty: crate::info::Type::boolean(), ..value.clone() })?;
                let range = address..address.saturating_add(value.ty.bytes);
                (Subject::Memory(value, range), call.filter(|_| window::classify(address).0 == Space::Local))
            }
            _ => (Subject::Computed(expression), call),
        };
        self.watches.push(Watch { id, is_enabled: true, condition: None, frame, call, subject, shown: String::new() });
        Ok(())
    }

    /// The watchpoints on memory, with their bytes.
    pub fn watched(&self) -> impl Iterator<Item = (u32, &Range<u64>)> {
        self.watches.iter().filter(|watch| watch.is_enabled).filter_map(|watch| match &watch.subject {
            Subject::Memory(_, bytes) => Some((watch.id, bytes)),
            Subject::Computed(_) => None,
        })
    }

    /// Before a motion.
    pub fn prepare(&mut self, history: &History) {
        self.watches.iter_mut().for_each(|watch| watch.shown = watch.show(history));
    }

    /// The breakpoint at which the last record has arrived. Of its lanes, the one in `focus` is preferred.
    pub fn hit(&mut self, history: &History, focus: Option<ThreadId>) -> Option<Hit> {
        let record = history.last().filter(|record| record.kind == Kind::Step && !self.breakpoints.is_empty())?;
        let first = ThreadId { warp: record.warp?, lane: lanes(record.lanes).next()? };
        let (unit, pc) = history.instruction(first, history.get(first, Key::Depth) as u32)?;
        let launch = first.warp.block.0;
        if let Some((breakpoint, _)) = self.breakpoints.iter().find(|found| found.0.location == Location::Launch)
            && self.last_launch < Some(launch)
            && unit.line(pc).is_statement
        {
            self.last_launch = Some(launch);
            return Some((Some(first), Reason::Breakpoint { id: breakpoint.id, failed_condition: None }));
        }
        for &index in self.places.get(&(Arc::as_ptr(unit).addr(), pc))? {
            let (Breakpoint { id, .. }, condition) = &self.breakpoints[index];
            let all = lanes(record.lanes).map(|lane| ThreadId { lane, ..first });
            for thread in focus.filter(|&focus| record.involves(focus)).into_iter().chain(all) {
                let holds =
                    match (condition, condition.as_ref().and_then(|_| history.frames(thread).into_iter().next())) {
                        (Some(condition), Some(frame)) => condition
                            .as_ref()
                            .map_err(String::clone)
                            .and_then(|condition| frame.context(history).holds(condition)),
                        _ => Ok(true),
                    };
                if holds != Ok(false) {
                    return Some((Some(thread), Reason::Breakpoint { id: *id, failed_condition: holds.err() }));
                }
            }
        }
        None
    }

    /// The watchpoint that `record` sets off, which has just been done or undone.
    pub fn watch(
        &mut self,
        history: &History,
        record: &Record,
        backward: bool,
        focus: Option<ThreadId>,
    ) -> Option<Hit> {
        if !matches!(record.kind, Kind::Store | Kind::Value) {
            return None;
        }
        for watch in self.watches.iter_mut().filter(|watch| watch.is_enabled) {
            let Some(lane) = watch.writer(history, record, focus) else { continue };
            let mut shown = watch.show(history);
            if shown == watch.shown && matches!(watch.subject, Subject::Computed(_)) {
                continue;
            }
            let mut other = std::mem::replace(&mut watch.shown, shown.clone());
            if backward {
                std::mem::swap(&mut shown, &mut other);
            }
            let writer = record.warp.map(|warp| ThreadId { warp, lane });
            let reason = match watch.holds(history, writer) {
                Ok(false) => continue,
                Ok(true) => Reason::Watchpoint { id: watch.id, old: other, new: shown, by_host: writer.is_none() },
                Err(why) => Reason::Breakpoint { id: watch.id, failed_condition: Some(why) },
            };
            return Some((writer, reason));
        }
        None
    }
}

impl Watch {
    /// The condition may speak of the writer's variables, or else of those where the watchpoint was set.
    fn holds(&self, history: &History, writer: Option<ThreadId>) -> Result<bool> {
        let Some(condition) = &self.condition else { return Ok(true) };
        let condition = condition.as_ref().map_err(String::clone)?;
        let frames = writer.map(|thread| history.frames(thread)).unwrap_or_default();
        let known = frames.iter().find_map(|frame| frame.context(history).holds(condition).ok());
        known.map_or_else(|| self.frame.context(history).holds(condition), Ok)
    }

    fn show(&self, history: &History) -> String {
        let context = self.frame.context(history);
        let value = match &self.subject {
            Subject::Memory(value, _) => Ok(value.clone()),
            Subject::Computed(expression) => context.evaluate(expression),
        };
        value.map_or_else(|_| "<unreadable>".to_owned(), |value| context.show(&value, None))
    }

    /// The lane by which `record` may have changed the subject.
    fn writer(&self, history: &History, record: &Record, focus: Option<ThreadId>) -> Option<usize> {
        let (thread, depth) = (self.frame.thread, self.frame.depth);
        let has_ended =
            |call| history.get(thread, Key::Depth) < depth.into() || history.get(thread, Key::Entered(depth)) != call;
        if self.call.is_some_and(|call| !record.involves(thread) || has_ended(call)) {
            return None;
        }
        let Subject::Memory(_, range) = &self.subject else { return Some(thread.lane) };
        let overlaps = |start: u64, bytes: usize| start < range.end && range.start < start + bytes as u64;
        let writers = record.changes.iter().filter_map(|change| match change {
            // A word may be shared with a neighbour, so a small variable must really have changed.
            &Change::Plane(Key::Local(word), ref other) if overlaps(window::LOCAL + 4 * u64::from(word), 4) => {
                let is_own =
                    other.get(thread.lane) != history.get(thread, Key::Local(word)) && self.show(history) != self.shown;
                is_own.then_some(thread.lane)
            }
            Change::Memory { block, address, bytes, lane } if overlaps(*address, bytes.len()) => {
                (*block == thread.warp.block || window::classify(*address).0 != Space::Shared)
                    .then_some(usize::from(*lane))
            }
            _ => None,
        });
        let writers: Vec<usize> = writers.collect();
        let own = focus.filter(|focus| Some(focus.warp) == record.warp && writers.contains(&focus.lane));
        own.map(|focus| focus.lane).or(writers.last().copied())
    }
}
