//! One launch of a plan: queues its steps on their lanes.
//!
//! What follows a conditional node can be queued only when its value is known. So a launch that has one is an errand in
//! its stream, whose thread waits at each such node. An observer and a seed need operations in the program's order,
//! which an errand would upset: with those, the caller does the waiting, unless the graph seems to wait for the caller.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::plan::{Plan, Step};
use super::{Action, ConditionalKind, NodeId};
use crate::context::ContextState;
use crate::event::Stamp;
use crate::queue::{Marker, Work};
use crate::transfer::Transfer;
use crate::{Result, Stream, StreamKind};

/// How long the caller waits for a graph's conditions.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Run {
    plan: Arc<Plan>,
    /// What has to be done before anything is queued.
    start: Option<Marker>,
    /// The plans that are being queued, the innermost last.
    frames: Vec<Frame>,
    /// The event nodes that have been queued.
    past_events: HashSet<NodeId>,
    /// The others, once the call has returned and the program may record their events anew.
    late_waits: HashMap<NodeId, Option<Marker>>,
    late_stamps: HashMap<NodeId, Arc<OnceLock<Stamp>>>,
    result: Result,
}

struct Frame {
    plan: Arc<Plan>,
    first_lane: Stream,
    /// Where lane 0 stood at the start, if there are other lanes.
    start: Option<Marker>,
    /// The end of each step so far, if it is awaited.
    ends: Vec<Option<Marker>>,
    /// Of the next step.
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Phase {
    Enter,
    Decide,
    Leave,
}

impl Run {
    /// A plan with conditional nodes needs a lane 0 of its own. If a node fails, the others are queued all the same.
    pub fn launch(plan: &Arc<Plan>, stream: &Stream, own_lane: Option<&Stream>) -> Result {
        let (frames, past_events, late_waits, late_stamps) = Default::default();
        let mut run =
            Run { plan: plan.clone(), start: None, frames, past_events, late_waits, late_stamps, result: Ok(()) };
        if stream.kind() != StreamKind::NonBlocking && (own_lane.is_some() || !plan.lanes.is_empty()) {
            // Other lanes start where this one stands, which must take in the rule of the default stream.
            stream.enqueue(Work::Nothing, None);
        }
        let Some(lane) = own_lane else {
            run.advance(stream, |_| true);
            return run.result;
        };
        run.start = Some(stream.mark());
        let (platform, deadline) = (&stream.context().platform, Instant::now() + PATIENCE);
        if platform.is_order_watched() && run.advance(lane, |marker| platform.queue.wait_until(marker, deadline)) {
            stream.enqueue(Work::Nothing, Some(lane.mark()));
            return run.result;
        }
        run.detach(stream, lane.clone());
        Ok(())
    }

    /// Leaves the rest to an errand. Events that it records count as reached when all of it is done.
    fn detach(mut self, stream: &Stream, lane: Stream) {
        let (plan, mut records) = (self.plan.clone(), Vec::new());
        for step in plan.all_steps().filter(|step| !self.past_events.contains(&step.node)) {
            match &step.action {
                Action::Wait(event) => _ = self.late_waits.insert(step.node, event.marker()),
                Action::Record(event) => records.push((event, self.late_stamps.entry(step.node).or_default().clone())),
                _ => {}
            }
        }
        let errand = move || {
            self.advance(&lane, |marker| {
                marker.wait();
                true
            });
            // An observer takes a host function as a signal to all later work, which the errand's end is.
            lane.context().platform.observe(|_| lane.call(drop));
            lane.marker().wait();
            if let Err(error) = self.result {
                lane.context().poison(error);
            }
        };
        stream.enqueue(Work::Errand(Box::new(errand)), None);
        records.into_iter().for_each(|(event, time)| event.set_recording(stream.mark(), time));
    }

    /// Says whether all is queued. If not, `wait` has given up, and a later call goes on from there.
    fn advance(&mut self, first_lane: &Stream, wait: impl Fn(&Marker) -> bool) -> bool {
        if self.frames.is_empty() {
            if let Some(start) = self.start.clone() {
                if !wait(&start) {
                    return false;
                }
                first_lane.enqueue(Work::Nothing, Some(start));
                self.plan.all_plans().flat_map(|plan| &plan.conditions).for_each(|condition| condition.reset());
            }
            self.frames.push(Frame::new(&self.plan, first_lane));
        }
        while let Some(frame) = self.frames.last_mut() {
            let plan = frame.plan.clone();
            let Some(step) = plan.steps.get(frame.ends.len()) else {
                plan.lanes.iter().for_each(|lane| _ = frame.first_lane.enqueue(Work::Nothing, Some(lane.mark())));
                self.frames.pop();
                continue;
            };
            let lane = frame.lane(step).clone();
            match (frame.phase, &step.action) {
                (Phase::Enter, action) => {
                    frame.wait_for_dependencies(step);
                    frame.phase = if action.is_conditional() { Phase::Decide } else { Phase::Leave };
                    let result = if step.is_enabled { self.queue(step, &lane) } else { Ok(()) };
                    self.result = std::mem::replace(&mut self.result, Ok(())).and(result);
                }
                (Phase::Decide, Action::Conditional { condition, kind, .. }) => {
                    lane.context()
                        .platform
                        .observe(|_| _ = lane.enqueue(Work::Routine(Arc::new(condition.reading())), None));
                    if !wait(&lane.marker()) {
                        return false;
                    }
                    let body = condition.choice(*kind, step.bodies.len()).filter(|_| self.result.is_ok());
                    if body.is_none() || *kind != ConditionalKind::While {
                        frame.phase = Phase::Leave;
                    }
                    self.frames.extend(body.map(|body| Frame::new(&step.bodies[body], &lane)));
                }
                _ => {
                    frame.ends.push(step.is_awaited.then(|| lane.mark()));
                    frame.phase = Phase::Enter;
                }
            }
        }
        true
    }

    fn queue(&mut self, step: &Step, lane: &Stream) -> Result {
        let platform = &lane.context().platform;
        let transfer = |transfer| _ = lane.enqueue(Work::Transfer(Box::new(transfer)), None);
        match &step.action {
            Action::Kernel(kernel) => within(&kernel.function.module().context, lane, |lane| {
                lane.launch_with(&kernel.function, kernel.shape, kernel.options, &kernel.arguments)
            })?,
            Action::Routine(routine) => _ = lane.enqueue(Work::Routine(routine.clone()), None),
            Action::Copy(copy) => transfer(Transfer::of_copy_node(platform, copy)?),
            Action::Fill(fill) => transfer(Transfer::of_fill_node(platform, fill)?),
            Action::Host(function) => {
                let function = function.clone();
                lane.call(move |status| status.into_iter().for_each(|()| function()));
            }
            Action::Child(_) => self.frames.push(Frame::new(&step.bodies[0], lane)),
            Action::Wait(event) => {
                self.past_events.insert(step.node);
                lane.enqueue(Work::Nothing, self.late_waits.remove(&step.node).unwrap_or_else(|| event.marker()));
            }
            Action::Record(event) => {
                self.past_events.insert(step.node);
                match self.late_stamps.remove(&step.node) {
                    Some(time) => _ = lane.enqueue(Work::Stamp(time), None),
                    None => event.record_on(lane),
                }
            }
            Action::Allocate(memory) => memory.begin(lane),
            Action::Free(memory) => memory.end(lane),
            Action::Empty | Action::Conditional { .. } => {}
        }
        Ok(())
    }
}

impl Frame {
    fn new(plan: &Arc<Plan>, first_lane: &Stream) -> Frame {
        plan.lanes.iter().for_each(|lane| lane.set_priority(first_lane.priority()));
        let (start, ends) = ((!plan.lanes.is_empty()).then(|| first_lane.mark()), Vec::with_capacity(plan.steps.len()));
        Frame { plan: plan.clone(), first_lane: first_lane.clone(), start, ends, phase: Phase::Enter }
    }

    fn lane(&self, step: &Step) -> &Stream {
        step.lane.checked_sub(1).map_or(&self.first_lane, |index| &self.plan.lanes[index])
    }

    fn wait_for_dependencies(&self, step: &Step) {
        let foreign = step.dependencies.iter().filter(|(place, _)| self.plan.steps[*place].lane != step.lane);
        let start = (step.dependencies.is_empty() && step.lane > 0).then_some(&self.start);
        for marker in foreign.map(|(place, _)| &self.ends[*place]).chain(start) {
            self.lane(step).enqueue(Work::Nothing, marker.clone());
        }
    }
}

/// Queues work of a context at the end of a lane, which may belong to another device.
fn within(context: &Arc<ContextState>, lane: &Stream, queue: impl FnOnce(&Stream) -> Result) -> Result {
    if context.id == lane.context_id() {
        return queue(lane);
    }
    let detour = Stream::new(context, StreamKind::NonBlocking);
    detour.enqueue(Work::Nothing, Some(lane.mark()));
    let result = queue(&detour);
    lane.enqueue(Work::Nothing, Some(detour.mark()));
    result
}
