//! Keeps operations in the order of queueing, places them on each device's timeline once they have finished, and writes
//! their entries.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_device::{Allocation, Clock, MemoryKind, Operation, Rows, Task, ValueKernels};
use softwarp_engine::demangle;
use softwarp_protocol::profile::{Activity, DeviceModel, Direction, Entry, Measurement, Span, VERSION};

use crate::function_name;
use crate::ranges::{Annotation, Ranges};
use crate::timeline::{Timeline, Work};

/// Takes the entries of a profile, in order.
pub trait Sink: Send {
    fn write(&mut self, entry: &Entry);

    /// The host has waited for the device: what was written so far should survive a crash.
    fn flush(&mut self) {}
}

/// What the model has made of a launch. Launches that behave alike share one.
pub struct Modelled {
    /// For each device.
    works: Vec<Work>,
    /// Until it has been written, and then its number.
    measurement: Mutex<Result<Box<Measurement>, usize>>,
}

pub struct Ledger {
    sink: Box<dyn Sink>,
    timelines: Vec<Timeline>,
    /// In the order of queueing, which is the order of the timeline whatever finished first.
    pending: VecDeque<Pending>,
    /// The ends of ranges of host memory, by their starts.
    pinned: BTreeMap<u64, u64>,
    streams: FxHashMap<u64, u32>,
    measurements: usize,
    /// By operation: how many before it were work for the device.
    works_before: Vec<u64>,
    works: u64,
    /// Operations up to this one are known to the host as done.
    floor: u64,
    /// What the host has waited for since it last queued something.
    waited_for: Vec<u64>,
    ranges: Ranges,
    /// While a graph is being launched: how many operations that has queued.
    graph_position: Option<u64>,
}

struct Pending {
    operation: Arc<Operation>,
    is_reported: bool,
    is_finished: bool,
    modelled: Option<Arc<Modelled>>,
    /// A copy is told apart when it is queued, as its memory may be gone later.
    transfer: Option<Work>,
    /// What the host has waited for just before it queued this.
    waited_for: Vec<u64>,
    graph_position: Option<u64>,
}

impl Modelled {
    pub fn new(works: Vec<Work>, measurement: Measurement) -> Modelled {
        Modelled { works, measurement: Mutex::new(Ok(Box::new(measurement))) }
    }
}

impl Ledger {
    pub fn new(mut sink: Box<dyn Sink>, devices: &[DeviceModel]) -> Ledger {
        sink.write(&Entry::Header { version: VERSION, devices: devices.iter().map(DeviceModel::summary).collect() });
        sink.flush();
        Ledger {
            sink,
            timelines: devices.iter().map(|device| Timeline::new(device.figures)).collect(),
            pending: VecDeque::new(),
            pinned: BTreeMap::new(),
            streams: FxHashMap::default(),
            measurements: 0,
            works_before: vec![0],
            works: 0,
            floor: 0,
            waited_for: Vec::new(),
            ranges: Ranges::default(),
            graph_position: None,
        }
    }

    pub fn allocated(&mut self, allocation: &Allocation) {
        if !matches!(allocation.kind, MemoryKind::Device | MemoryKind::Managed) {
            self.pinned.insert(allocation.address, allocation.address + allocation.bytes);
        }
    }

    pub fn released(&mut self, allocation: &Allocation) {
        self.pinned.remove(&allocation.address);
    }

    pub fn annotate(&mut self, annotation: Annotation) {
        self.ranges.push(annotation, self.works_before.len() as u64 - 1, std::mem::take(&mut self.waited_for));
        if self.pending.is_empty() {
            self.place_ranges(u64::MAX);
        }
    }

    pub fn launching_graph(&mut self, is_under_way: bool) {
        self.graph_position = is_under_way.then_some(0);
    }

    pub fn queued(&mut self, operation: &Arc<Operation>, is_reported: bool) {
        let transfer = self.transfer(&operation.task);
        self.works_before.push(self.works);
        self.works += u64::from(transfer.is_some() || matches!(operation.task, Task::Launch { .. }));
        let waited_for = if operation.lineage.is_none() { std::mem::take(&mut self.waited_for) } else { Vec::new() };
        let operation = operation.clone();
        let graph_position = self.graph_position;
        self.graph_position = graph_position.map(|position| position + u64::from(operation.lineage.is_none()));
        self.pending.push_back(Pending {
            operation,
            is_reported,
            is_finished: false,
            modelled: None,
            transfer,
            waited_for,
            graph_position,
        });
    }

    pub fn is_reported(&mut self, operation: &Operation) -> bool {
        self.find(operation).is_some_and(|pending| pending.is_reported)
    }

    /// In nanoseconds, on the first device.
    pub fn earliest_start(&self, operation: &Operation) -> f64 {
        self.timelines[0].earliest(&operation.after)
    }

    pub fn set_model(&mut self, operation: &Operation, modelled: Option<Arc<Modelled>>) {
        if let Some(pending) = self.find(operation) {
            pending.modelled = modelled;
        }
    }

    /// Without a model, the operation keeps the one that it has.
    pub fn finished(&mut self, operation: &Operation, modelled: Option<Arc<Modelled>>) {
        if let Some(pending) = self.find(operation) {
            (pending.is_finished, pending.modelled) = (true, modelled.or(pending.modelled.take()));
        }
        self.settle(0);
    }

    pub fn synchronized(&mut self, host: &Clock) {
        let floor = std::mem::replace(&mut self.floor, host.floor());
        self.waited_for.extend((floor + 1..=host.floor()).chain(host.latest().map(|(_, operation)| operation)));
        self.sink.flush();
    }

    pub fn has_work_between(&self, first: u64, last: u64) -> bool {
        self.works_before.get(first as usize) != self.works_before.get(last as usize)
    }

    /// From the end of one operation to that of another, on the first device.
    pub fn seconds_between(&mut self, first: u64, last: u64) -> f64 {
        self.settle(first.max(last));
        (self.timelines[0].end_of(last) - self.timelines[0].end_of(first)) / 1e9
    }

    /// Passes on all that has finished.
    pub fn close(&mut self) {
        self.settle(u64::MAX);
        self.ranges.close(&mut self.timelines).into_iter().for_each(|range| self.sink.write(&Entry::Range(range)));
        self.sink.flush();
    }

    /// Places finished operations in order. Up to `needed`, it goes past those that have not finished.
    fn settle(&mut self, needed: u64) {
        let mut index = 0;
        while let Some(pending) = self.pending.get(index).filter(|pending| index == 0 || pending.operation.id <= needed)
        {
            let is_ready = pending.is_finished && pending.operation.lineage.is_none();
            match is_ready.then(|| self.pending.remove(index)).flatten() {
                Some(pending) => self.place_family(pending),
                None => index += 1,
            }
        }
    }

    fn find(&mut self, operation: &Operation) -> Option<&mut Pending> {
        // Numbers are consecutive, unless an event has made the timeline go past unfinished work.
        let guess = operation.id.checked_sub(self.pending.front()?.operation.id)? as usize;
        let index = match self.pending.get(guess) {
            Some(pending) if pending.operation.id == operation.id => guess,
            _ => self.pending.binary_search_by_key(&operation.id, |pending| pending.operation.id).ok()?,
        };
        self.pending.get_mut(index)
    }

    fn transfer(&self, task: &Task) -> Option<Work> {
        let size = |rows: &Rows| rows.extent.width * rows.extent.height * rows.extent.depth;
        let is_on_host = |side: &Option<Rows>| {
            side.is_none_or(|rows| {
                self.pinned.range(..=rows.address).next_back().is_some_and(|(_, &end)| rows.address < end)
            })
        };
        match task {
            Task::Routine(routine) if routine.name != Task::DECISION => Some(Work::Routine(routine.cost)),
            Task::Fill { destination } => Some(Work::Fill { bytes: size(destination) }),
            Task::Copy { destination, source } => {
                let direction = match (is_on_host(source), is_on_host(destination)) {
                    (true, false) => Direction::HostToDevice,
                    (false, true) => Direction::DeviceToHost,
                    (false, false) => Direction::DeviceToDevice,
                    (true, true) => Direction::HostToHost,
                };
                let bytes = destination.or(*source).as_ref().map_or(0, size);
                Some(Work::Copy { direction, bytes, pageable: destination.is_none() || source.is_none() })
            }
            _ => None,
        }
    }

    /// Those from before `operation` was queued.
    fn place_ranges(&mut self, operation: u64) {
        for range in self.ranges.place_before(operation, &mut self.timelines) {
            self.sink.write(&Entry::Range(range));
        }
    }

    /// What descends from a launch has finished before it, and must be placed before anything that follows it.
    fn place_family(&mut self, root: Pending) {
        self.place_ranges(root.operation.id);
        let (id, mut children) = (root.operation.id, VecDeque::new());
        if matches!(&root.operation.task, Task::Launch { kernel, .. } if kernel.calls_runtime) {
            let is_child =
                |other: &Pending| other.operation.lineage.as_ref().is_some_and(|lineage| lineage.root.id == id);
            (children, self.pending) = std::mem::take(&mut self.pending).into_iter().partition(is_child);
        }
        [root].into_iter().chain(children).for_each(|pending| self.place(pending));
    }

    fn place(&mut self, pending: Pending) {
        let operation = &pending.operation;
        let times = self.timelines.iter_mut().enumerate().map(|(device, timeline)| {
            if !pending.waited_for.is_empty() {
                timeline.synchronize(pending.waited_for.iter().copied());
            }
            let work = pending.modelled.as_ref().map(|modelled| modelled.works[device]).or(pending.transfer);
            match (&operation.lineage, work.unwrap_or(Work::Order)) {
                (Some(lineage), work) => timeline.place_child(lineage, work),
                (None, work) if pending.graph_position.is_some() => {
                    if pending.graph_position == Some(0) {
                        timeline.launch_graph();
                    }
                    timeline.place_node(operation.id, operation.device, &operation.after, work)
                }
                (None, work) => timeline.place(operation.id, operation.device, &operation.after, work),
            }
        });
        let times = times.collect();
        let activity = match (&operation.task, pending.modelled.filter(|_| pending.is_reported), pending.transfer) {
            (_, Some(modelled), _) => {
                let mut measurement = modelled.measurement.lock();
                let number = *measurement.as_ref().err().unwrap_or(&self.measurements);
                if let Ok(unwritten) = std::mem::replace(&mut *measurement, Err(number)) {
                    self.sink.write(&Entry::Measurement(unwritten));
                    self.measurements += 1;
                }
                Activity::Launch(number)
            }
            (Task::Routine(routine), _, Some(_)) => Activity::Library { function: routine.name.to_owned() },
            // A stream's waits and writes only order its work, as events do.
            (Task::Launch { kernel, .. }, ..) if !ValueKernels::has(&kernel.name) => {
                Activity::Unprofiled { kernel: function_name(&demangle(&kernel.name)) }
            }
            (.., Some(Work::Copy { direction, bytes, pageable })) => Activity::Copy { direction, bytes, pageable },
            (.., Some(Work::Fill { bytes })) => Activity::Fill { bytes },
            _ => return,
        };
        let next = self.streams.len() as u32;
        let stream = *self.streams.entry(operation.stream).or_insert(next);
        self.sink.write(&Entry::Span(Span { process: 0, gpu: operation.device, stream, activity, times }));
    }
}
