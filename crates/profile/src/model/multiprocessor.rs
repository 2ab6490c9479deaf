//! One multiprocessor, instruction by instruction.
//!
//! Each warp follows its trace in order, and waits for its operands, its scheduler and its pipe. The warp that can go
//! soonest goes next, so latency is hidden exactly as far as other warps have work. A block that ends makes room for
//! the next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use softwarp_ir::Async;
use softwarp_protocol::profile::Limiter;

use super::Scenario;
use super::flights::{Flights, Meetings};
use super::memory::{Hierarchy, Sectors, Unit};
use crate::machine::{Action, Pipe, Step, Stretch, UNROLL, Wait};
use crate::record::{BlockTrace, Reader, Word};

pub struct Assignment<'a> {
    /// Each with a shift of its lines.
    pub blocks: Vec<(&'a BlockTrace, u32)>,
    /// The work that they stand for.
    pub target: f64,
    /// How many multiprocessors have as much.
    pub rivals: f64,
    /// The work after which the simulation stops.
    pub budget: f64,
}

/// Scaled to the target, but for the sectors.
pub struct Outcome {
    pub cycles: f64,
    pub busy: Vec<(Limiter, f64)>,
    /// What warps have waited for: instructions, memory, barriers.
    pub waits: [f64; 3],
    pub by_line: Vec<f64>,
    /// The sum of the lifetimes of warps.
    pub warp_cycles: f64,
    pub sectors: Vec<Sectors>,
}

#[derive(Clone, Copy, Default)]
struct Value {
    ready: f64,
    line: u32,
    is_loaded: bool,
}

#[derive(Default)]
struct Warp<'a> {
    reader: Reader,
    steps: &'a [Step],
    exports: &'a [(u32, [u32; 4])],
    block: u32,
    /// By place: where its request is in the trace, or 0.
    requests: Vec<u32>,
    values: Vec<Value>,
    /// When it could issue again, if its operands were there.
    free: f64,
    born: Option<f64>,
    flights: Flights,
}

/// Where one block is resident.
#[derive(Clone, Default)]
struct Room {
    assigned: usize,
    live: usize,
    /// With the line of their barrier.
    waiting: Vec<(usize, u32)>,
    latest: f64,
    meetings: Meetings,
}

#[derive(Clone, Copy, Default)]
struct Scheduler {
    issue: Unit,
    pipes: [Unit; 8],
}

struct Simulation<'a> {
    scenario: &'a Scenario<'a>,
    assignment: &'a Assignment<'a>,
    memory: Hierarchy<'a>,
    schedulers: Vec<Scheduler>,
    dispatcher: Unit,
    rooms: Vec<Room>,
    warps: Vec<Warp<'a>>,
    /// The bits of a time, which order as it does, and a warp.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    started: usize,
    /// By basic block: when its instructions have been fetched.
    fetched: Vec<Option<f64>>,
    work: f64,
    end: f64,
    waits: [f64; 3],
    by_line: Vec<f64>,
    warp_cycles: f64,
    operands: Vec<Value>,
}

pub fn simulate<'a>(scenario: &'a Scenario<'a>, assignment: &'a Assignment<'a>) -> Outcome {
    let (program, rooms) = (scenario.run.program, (scenario.occupancy.blocks as usize).min(assignment.blocks.len()));
    let mut simulation = Simulation {
        scenario,
        assignment,
        memory: Hierarchy::new(scenario, assignment.rivals),
        schedulers: vec![Scheduler::default(); scenario.figures.schedulers as usize],
        dispatcher: Unit::default(),
        rooms: vec![Room::default(); rooms],
        warps: (0..rooms * scenario.run.warps).map(|_| Warp::default()).collect(),
        queue: BinaryHeap::new(),
        started: 0,
        fetched: vec![None; program.stretches.len()],
        work: 0.0,
        end: 0.0,
        waits: [0.0; 3],
        by_line: vec![0.0; program.lines.len()],
        warp_cycles: 0.0,
        operands: Vec::new(),
    };
    (0..rooms).for_each(|room| simulation.start_block(room, 0.0));
    // Past the budget, the second half gives the pace: the first had cold caches.
    let halfway = simulation.run_until(assignment.budget / 2.0).map(|time| (time, simulation.work));
    let stopped = simulation
        .run_until(assignment.budget * 3.0 / 2.0)
        .zip(halfway)
        .filter(|(_, (_, work))| simulation.work > *work);
    let rest = assignment.target - simulation.work;
    match stopped {
        Some((now, (then, work))) => {
            simulation.warp_cycles +=
                simulation.warps.iter().filter_map(|warp| Some((now - warp.born?).max(0.0))).sum::<f64>();
            let cycles = now + rest * (now - then) / (simulation.work - work);
            simulation.outcome(cycles)
        }
        None => {
            simulation.run_until(f64::INFINITY);
            let cycles = simulation.end * assignment.target / simulation.work.max(1.0);
            let drain = (simulation.memory.drained - simulation.end).max(0.0);
            simulation.outcome(cycles + drain)
        }
    }
}

impl<'a> Simulation<'a> {
    /// The time at which so much work is done, unless all blocks end before.
    fn run_until(&mut self, work: f64) -> Option<f64> {
        while let Some(Reverse((bits, index))) = self.queue.pop() {
            let (mut now, index) = (f64::from_bits(bits), index as usize);
            while let Some(next) = self.step(index, now) {
                now = next;
                if self.work >= work || self.queue.peek().is_some_and(|first| first.0.0 < next.to_bits()) {
                    self.queue.push(Reverse((next.to_bits(), index as u32)));
                    break;
                }
            }
            if self.work >= work {
                return self.queue.peek().map(|first| f64::from_bits(first.0.0));
            }
        }
        None
    }

    fn start_block(&mut self, room: usize, now: f64) {
        let Some(&(trace, _)) = self.assignment.blocks.get(self.started) else { return };
        let (figures, run) = (self.scenario.figures, self.scenario.run);
        let interval =
            figures.block_ns * self.scenario.rates.per_nanosecond * figures.multiprocessors.min(run.blocks as f64);
        let start = self.dispatcher.serve(now, interval.max(figures.warp_start_cycles * run.warps as f64));
        self.rooms[room] = Room { assigned: self.started, live: run.warps, ..Room::default() };
        self.started += 1;
        for number in 0..run.warps {
            let (index, born) = (room * run.warps + number, start + figures.warp_start_cycles * number as f64);
            let warp = &mut self.warps[index];
            (warp.reader, warp.steps, warp.exports, warp.free, warp.born) =
                (trace.reader(number), &[], &[], born, Some(born));
            warp.flights = Flights::default();
            warp.values.resize(run.program.slots, Value::default());
            self.queue.push(Reverse((born.to_bits(), index as u32)));
        }
    }

    /// Issues the warp's next instruction, and says when the one after can go, unless the warp ends or waits for others.
    fn step(&mut self, index: usize, now: f64) -> Option<f64> {
        if let Some((step, rest)) = self.warps[index].steps.split_first() {
            self.warps[index].steps = rest;
            self.issue(index, step, now);
            if !self.meet(index, step) {
                return None;
            }
            if step.action == Action::Barrier {
                let room = index / self.scenario.run.warps;
                self.rooms[room].waiting.push((index, step.line));
                self.open_barrier(room, self.warps[index].free);
                return None;
            }
        }
        while self.warps[index].steps.is_empty() {
            if !self.enter_next(index) {
                self.exit(index);
                return None;
            }
        }
        let (warp, figures) = (&self.warps[index], self.scenario.figures);
        let (next, mut last) = (&warp.steps[0], Value::default());
        for &slot in &next.sources {
            let value = &warp.values[slot as usize];
            last = if value.ready > last.ready { *value } else { last };
        }
        if next.action == Action::Branch {
            last.ready +=
                (self.scenario.rates.latencies[Wait::Predicate as usize] - figures.arithmetic_latency).max(0.0);
        }
        if last.ready <= warp.free {
            return Some(warp.free);
        }
        self.waits[usize::from(last.is_loaded)] += last.ready - warp.free;
        self.by_line[last.line as usize] += last.ready - warp.free;
        Some(last.ready)
    }

    #[inline]
    fn issue(&mut self, index: usize, step: &Step, now: f64) {
        let (scenario, count) = (self.scenario, self.schedulers.len());
        let (warp, scheduler, rates) = (&mut self.warps[index], &mut self.schedulers[index % count], &scenario.rates);
        let width = scenario.widths[warp.block as usize];
        let slots = f64::from(step.cost.instructions) * rates.issue * width;
        let mut start = scheduler.issue.serve(now, slots);
        for &(pipe, turns) in step.cost.turns.iter().filter(|turn| turn.1 > 0) {
            let turn = |pipe: Pipe| f64::from(turns) * rates.turns[pipe as usize] * width;
            let free = |pipe: Pipe| scheduler.pipes[pipe as usize].free.max(start);
            let integer = free(Pipe::Integer) + turn(Pipe::Integer);
            let multiply = free(Pipe::Multiply).max(free(Pipe::Fp32)) + turn(Pipe::Multiply);
            let pipe = match pipe {
                Pipe::Either if integer < multiply => Pipe::Integer,
                Pipe::Either => Pipe::Multiply,
                pipe => pipe,
            };
            let unit = if pipe == Pipe::TensorGroup { Pipe::Tensor } else { pipe };
            // Integers are multiplied by the FP32 units, which do nothing else meanwhile.
            let arrival = if pipe == Pipe::Multiply { free(Pipe::Fp32) } else { start };
            start = scheduler.pipes[unit as usize].serve(arrival, turn(pipe));
            if pipe == Pipe::Multiply {
                scheduler.pipes[Pipe::Fp32 as usize].free = start + turn(pipe);
            }
        }
        let mut result =
            Value { ready: start + rates.latency(&step.cost) * width.min(1.0), line: step.line, is_loaded: false };
        warp.free = if step.cost.blocks { result.ready } else { start + slots };
        match step.action {
            Action::Access { site, place } if warp.requests[place as usize] != 0 => {
                let block = self.assignment.blocks[self.rooms[index / scenario.run.warps].assigned];
                let (position, site) = (warp.requests[place as usize] as usize, site as usize);
                let served = match scenario.run.program.sites[site].is_bulk {
                    true => self.memory.serve_bulk(start, site, block, position..warp.reader.position),
                    false => self.memory.serve(start, site, block, position),
                };
                warp.free = warp.free.max(served.accepted);
                match scenario.run.program.sites[site].queue {
                    Some(queue) => warp.flights.issue(queue, served.done),
                    None => (result.ready, result.is_loaded) = (served.done, true),
                }
            }
            Action::Barrier => self.memory.arrive(start),
            Action::Branch => warp.free = warp.free.max(start + scenario.figures.branch_latency * width.min(1.0)),
            _ => {}
        }
        if step.action == Action::Branch || step.cost.blocks {
            self.waits[0] += warp.free - start;
        }
        warp.values[step.result as usize] = result;
        self.by_line[step.line as usize] += warp.free - now;
    }

    /// What a step has to do with copies and mbarriers. False if the warp must wait for others.
    fn meet(&mut self, index: usize, step: &Step) -> bool {
        let (run, warp) = (self.scenario.run, &mut self.warps[index]);
        let room = &mut self.rooms[index / run.warps];
        let phases = &self.assignment.blocks[room.assigned].0.phases;
        let ready = match step.action {
            Action::Async(Async::Commit(queue)) => {
                warp.flights.commit(queue);
                return true;
            }
            Action::Async(Async::Wait { queue, pending }) => warp.flights.wait(queue, pending),
            Action::Async(_) => {
                let Some(phase) = warp.flights.next_phase(phases, index % run.warps) else { return true };
                let Some(end) = room.meetings.wait(phases, phase, index, step.line) else { return false };
                end
            }
            Action::Access { site, .. } if let Some(signal) = run.program.sites[site as usize].signal => {
                let time = signal.completes.map_or(0.0, |queue| warp.flights.end(queue)).max(warp.free);
                let phase = warp.flights.next_phase(phases, index % run.warps);
                if let Some((end, waiting)) = phase.and_then(|phase| room.meetings.signal(phases, phase, time)) {
                    for (other, line) in waiting {
                        self.stall(other, end, line);
                        self.queue.push(Reverse((self.warps[other].free.to_bits(), other as u32)));
                    }
                }
                return true;
            }
            _ => return true,
        };
        self.stall(index, ready, step.line);
        true
    }

    /// The warp waits for a copy.
    fn stall(&mut self, index: usize, until: f64, line: u32) {
        let waited = (until - self.warps[index].free).max(0.0);
        self.warps[index].free += waited;
        self.waits[1] += waited;
        self.by_line[line as usize] += waited;
    }

    /// Goes on to the next basic block of the trace, if there is one.
    fn enter_next(&mut self, index: usize) -> bool {
        let (scenario, warp) = (self.scenario, &mut self.warps[index]);
        let words = &self.assignment.blocks[self.rooms[index / scenario.run.warps].assigned].0.words;
        let latest = |slots: &[u32; 4]| {
            slots
                .map(|slot| warp.values[slot as usize])
                .into_iter()
                .reduce(|a, b| if b.ready > a.ready { b } else { a })
        };
        self.operands.clear();
        self.operands.extend(warp.exports.iter().filter_map(|(_, slots)| latest(slots)));
        warp.exports.iter().zip(&self.operands).for_each(|((slot, _), &value)| warp.values[*slot as usize] = value);

        let Some((_, Word::Enter(block))) = warp.reader.next(words) else { return false };
        let stretch = &scenario.run.program.stretches[block as usize];
        warp.requests.clear();
        warp.read_requests(words, stretch);
        let (after_one, mut rounds) = (warp.reader, 1);
        while stretch.unrolled.is_some()
            && rounds < UNROLL
            && matches!(warp.reader.next(words), Some((_, Word::Enter(next))) if next == block)
        {
            warp.read_requests(words, stretch);
            rounds += 1;
        }
        let routine = stretch.unrolled.as_ref().filter(|_| rounds == UNROLL).unwrap_or_else(|| {
            (warp.reader, rounds) = (after_one, 1);
            &stretch.once
        });
        (warp.steps, warp.exports, warp.block) = (&routine.steps, &routine.exports, block);
        let work = f64::from(stretch.work * rounds);
        self.work += work;
        warp.free = warp
            .free
            .max(*self.fetched[block as usize].get_or_insert(warp.free + work * scenario.figures.fetch_cycles));
        true
    }

    fn exit(&mut self, index: usize) {
        let (warp, number) = (&mut self.warps[index], index / self.scenario.run.warps);
        let now = warp.free;
        self.warp_cycles += now - warp.born.take().unwrap_or(now);
        self.end = self.end.max(now);
        self.rooms[number].live -= 1;
        self.open_barrier(number, now);
        if self.rooms[number].live == 0 {
            self.start_block(number, self.rooms[number].latest + self.scenario.figures.turnaround_cycles);
        }
    }

    /// A warp has arrived or ended. If none is left to wait for, the others go on.
    fn open_barrier(&mut self, room: usize, now: f64) {
        let (room, figures) = (&mut self.rooms[room], self.scenario.figures);
        room.latest = room.latest.max(now);
        if room.waiting.len() == room.live {
            let open = room.latest + figures.barrier_latency + figures.barrier_warp_cycles * room.live as f64;
            for (index, line) in room.waiting.drain(..) {
                let waited = open - std::mem::replace(&mut self.warps[index].free, open);
                self.waits[2] += waited;
                self.by_line[line as usize] += waited;
                self.queue.push(Reverse((open.to_bits(), index as u32)));
            }
        }
    }

    fn outcome(self, cycles: f64) -> Outcome {
        let (scale, memory) = (self.assignment.target / self.work.max(1.0), self.memory);
        let busiest = |of: &dyn Fn(&Scheduler) -> f64| self.schedulers.iter().map(of).fold(0.0, f64::max);
        let pipe = |pipe: Pipe| busiest(&|scheduler| scheduler.pipes[pipe as usize].busy);
        // Shared memory and the L1 are one unit, which goes by the name of its main use.
        let banks =
            if 2.0 * memory.shared_cycles > memory.l1.busy { Limiter::SharedMemory } else { Limiter::L1Bandwidth };
        let dispatch = self.dispatcher.busy / self.started.max(1) as f64 * (self.started as f64 * scale - 1.0).max(0.0);
        let busy = [
            (Limiter::Fp32Pipe, pipe(Pipe::Fp32)),
            (Limiter::IntegerPipe, pipe(Pipe::Integer).max(pipe(Pipe::Multiply))),
            (Limiter::Fp16Pipe, pipe(Pipe::Fp16)),
            (Limiter::Fp64Pipe, pipe(Pipe::Fp64)),
            (Limiter::SpecialPipe, pipe(Pipe::Special)),
            (Limiter::TensorPipe, pipe(Pipe::Tensor)),
            (Limiter::Issue, busiest(&|scheduler| scheduler.issue.busy)),
            (banks, memory.l1.busy.max(pipe(Pipe::Shuffle))),
            (Limiter::ConstantCache, memory.constants.busy),
            (Limiter::L2Bandwidth, memory.inward.busy.max(memory.outward.busy - memory.atomic_cycles)),
            (Limiter::Atomics, memory.atomic_cycles),
        ];
        let mut busy = busy.map(|(limiter, cycles)| (limiter, cycles * scale)).to_vec();
        busy.push((Limiter::BlockDispatch, dispatch.min(cycles)));
        Outcome {
            cycles,
            busy,
            waits: self.waits,
            by_line: self.by_line,
            warp_cycles: self.warp_cycles * scale,
            sectors: memory.sectors,
        }
    }
}

impl Warp<'_> {
    /// Notes the requests of one round of a basic block.
    fn read_requests(&mut self, words: &[u32], stretch: &Stretch) {
        let (first, mut ahead) = (self.requests.len(), self.reader);
        self.requests.resize(first + stretch.site_count as usize, 0);
        while let Some((position, Word::Request(request))) = ahead.next(words) {
            self.reader = ahead;
            // A bulk copy has many, and is known by its first.
            if let Some(place) = self.requests.get_mut(first + request.place() as usize).filter(|place| **place == 0) {
                *place = position as u32;
            }
        }
    }
}
