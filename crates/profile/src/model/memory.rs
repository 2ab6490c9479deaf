//! The way of a request: through the L1 and its banks, out of the multiprocessor, and back from the L2 or DRAM.
//!
//! Each stage serves requests in order at a fixed rate. Of the L2 and DRAM, this multiprocessor has its fair part.

use std::ops::Range;

use super::l2::Flow;
use super::{Cache, Scenario};
use crate::machine::Use;
use crate::record::{BlockTrace, Memory, Piece, Request, Word};
use crate::{LINE_BYTES, SECTOR_BYTES, scramble};

/// How far, in cycles, a stage may fall behind before the warps that feed it must wait.
const L1_BACKLOG: f64 = 64.0;
const PORT_BACKLOG: f64 = 512.0;
const DRAM_BACKLOG: f64 = 4096.0;
/// Beyond this load, the queue itself accounts for the longer latency.
const HIGHEST_LOAD: f64 = 0.8;
/// So many neighbouring lines take about equally long to come from DRAM.
const LINES_OF_A_PAGE: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct Unit {
    pub free: f64,
    pub busy: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Sectors {
    pub asked: u64,
    pub hits: u64,
    pub fetched: u64,
}

pub struct Hierarchy<'a> {
    scenario: &'a Scenario<'a>,
    /// How many such multiprocessors share the L2 and DRAM.
    rivals: f64,
    cache: Cache,
    pub l1: Unit,
    pub constants: Unit,
    pub outward: Unit,
    pub inward: Unit,
    pub dram: Unit,
    /// Parts of the busy time of `l1` and of `outward`.
    pub shared_cycles: f64,
    pub atomic_cycles: f64,
    /// DRAM's recent busy time, and when that was last brought up to date.
    load: (f64, f64),
    /// The part of its traffic that is writes.
    writing: f64,
    /// When the latest store has reached the L2.
    pub drained: f64,
    pub sectors: Vec<Sectors>,
    debts: Vec<Debt>,
}

/// A site's DRAM traffic is spread evenly over its requests, and paid by those that leave the multiprocessor.
#[derive(Clone, Copy, Default)]
struct Debt {
    each: f64,
    cycles: f64,
    waits: f64,
}

pub struct Served {
    /// When the warp may go on, and when the result is there.
    pub accepted: f64,
    pub done: f64,
}

impl Unit {
    /// Says when the service starts.
    #[inline]
    pub fn serve(&mut self, arrival: f64, cycles: f64) -> f64 {
        let start = if arrival > self.free { arrival } else { self.free };
        self.free = start + cycles;
        self.busy += cycles;
        start
    }
}

impl<'a> Hierarchy<'a> {
    pub fn new(scenario: &'a Scenario<'a>, rivals: f64) -> Self {
        let sites = scenario.run.tally.sites.iter().zip(&scenario.beyond.flows);
        let debts = sites.map(|(tally, flow)| Debt {
            each: flow.cycles * rivals / tally.cached_requests().max(1) as f64,
            ..Debt::default()
        });
        let bytes = |of: fn(&Flow) -> f64| scenario.beyond.flows.iter().map(of).sum::<f64>();
        let (read, written) = (bytes(|flow| flow.read_bytes), bytes(|flow| flow.written_bytes));
        let [l1, constants, outward, inward, dram] = Default::default();
        Hierarchy {
            scenario,
            rivals,
            cache: Cache::new(scenario.occupancy.l1_bytes.into()),
            l1,
            constants,
            outward,
            inward,
            dram,
            shared_cycles: 0.0,
            atomic_cycles: 0.0,
            load: (0.0, 0.0),
            writing: written / (read + written).max(1.0),
            drained: 0.0,
            sectors: vec![Sectors::default(); scenario.repaired.len()],
            debts: debts.collect(),
        }
    }

    /// The request at `position` of a trace, whose lines are moved by `shift`.
    pub fn serve(&mut self, now: f64, site: usize, (trace, shift): (&BlockTrace, u32), position: usize) -> Served {
        let (figures, request) = (self.scenario.figures, Request(trace.words[position]));
        let repaired = self.scenario.repaired[site];
        let wavefronts = f64::from(repaired.unwrap_or(request.wavefronts()));
        match request.memory() {
            Memory::Shared => self.shared(now, site, wavefronts),
            Memory::Constant => {
                let cycles = wavefronts * figures.constant_cycles;
                let start = self.constants.serve(now, cycles);
                Served {
                    accepted: start - L1_BACKLOG,
                    done: start + cycles - figures.constant_cycles + figures.constant_latency,
                }
            }
            Memory::Global | Memory::Local => {
                let whole = Piece::new(0b1111, 128, 4, 1);
                let pieces = trace.pieces(position).take(repaired.map_or(usize::MAX, |lines| lines as usize));
                let pieces = pieces.map(|(line, piece)| (line.wrapping_add(shift), repaired.map_or(piece, |_| whole)));
                let lines = f64::from(repaired.unwrap_or(request.pieces() as u32));
                let cycles = (wavefronts * figures.wavefront_cycles)
                    .max(lines * figures.l1_line_cycles)
                    .max(figures.l1_request_cycles);
                let start = self.l1.serve(now, cycles);
                let served = self.cached(start + cycles - figures.l1_request_cycles, site, request, pieces);
                Served { accepted: served.accepted.max(start - L1_BACKLOG), ..served }
            }
        }
    }

    /// The requests of one bulk copy, which start the range of the trace. Its warp does not wait for any of them.
    pub fn serve_bulk(
        &mut self,
        now: f64,
        site: usize,
        (trace, shift): (&BlockTrace, u32),
        words: Range<usize>,
    ) -> Served {
        let (figures, first) = (self.scenario.figures, Request(trace.words[words.start]));
        // The copy engine takes about as long to start as a trip through the L1 and shared memory.
        let start = now + figures.l1_latency + figures.shared_latency;
        let (mut position, mut done) = (words.start, start);
        while position < words.end
            && let Word::Request(request) = Word::of(trace.words[position])
            && request.place() == first.place()
        {
            let pieces = trace.pieces(position).map(|(line, piece)| (line.wrapping_add(shift), piece));
            let served = match request.memory() {
                Memory::Global => self.cached(start, site, request, pieces),
                _ => self.shared(start, site, request.wavefronts().into()),
            };
            (position, done) = (position + 1 + 2 * request.pieces(), done.max(served.done));
        }
        Served { accepted: now, done }
    }

    /// A warp's arrival at a barrier takes a turn, as an access does.
    pub fn arrive(&mut self, now: f64) {
        self.l1.serve(now, self.scenario.figures.wavefront_cycles);
    }

    fn shared(&mut self, now: f64, site: usize, wavefronts: f64) -> Served {
        let figures = self.scenario.figures;
        let (cycles, held) = match self.scenario.run.program.sites[site].usage {
            // Each round reads, computes, swaps and branches, and those after the first often fail.
            Use::Atomic { loops: true, .. } => {
                let round = 2.0 * figures.shared_latency + figures.predicate_latency + figures.branch_latency;
                (figures.shared_loop_cycles * wavefronts, round * wavefronts)
            }
            Use::Atomic { .. } => (figures.shared_atomic_cycles * wavefronts, -L1_BACKLOG),
            _ => (figures.wavefront_cycles * wavefronts, -L1_BACKLOG),
        };
        self.shared_cycles += cycles;
        let start = self.l1.serve(now, cycles);
        Served { accepted: start + held, done: start + cycles - figures.wavefront_cycles + figures.shared_latency }
    }

    fn cached(
        &mut self,
        now: f64,
        index: usize,
        request: Request,
        pieces: impl Iterator<Item = (u32, Piece)> + Clone,
    ) -> Served {
        let (figures, rates, site) =
            (self.scenario.figures, &self.scenario.rates, &self.scenario.run.program.sites[index]);
        let is_cached = request.memory() == Memory::Local || figures.l1_caches_global != 0.0 && !site.bypasses;
        let part = self.rivals * rates.per_nanosecond;
        let (mut outward, mut inward, mut done, mut missed) = (0.0, 0.0, now + figures.l1_latency, 0u32);
        let mut fetched_bytes = 0.0;
        for (number, (line, piece)) in pieces.clone().enumerate() {
            let (counts, asked) = (&mut self.sectors[index], piece.sectors());
            let mut absent = asked;
            if is_cached {
                let line = self.cache.line(line);
                absent = line.fill(if site.usage == Use::Load { rates.l1_sectors(asked) } else { asked });
                done = done.max(line.ready);
            }
            counts.asked += u64::from(asked.count_ones());
            counts.hits += u64::from((asked & !absent).count_ones());
            let bytes = |sectors: u8| f64::from(sectors.count_ones()) * SECTOR_BYTES as f64;
            match site.usage {
                Use::Load if absent == 0 => {}
                Use::Load => {
                    counts.fetched += u64::from(absent.count_ones());
                    missed |= 1 << number;
                    fetched_bytes += bytes(absent);
                    outward += figures.port_line_cycles;
                    let of_l2 = (bytes(absent) / figures.l2_read_gb_per_s).max(1.0 / figures.l2_reads_per_ns);
                    inward += (bytes(absent) / figures.port_read_bytes).max(of_l2 * part);
                }
                Use::Store => {
                    let partial = f64::from(u8::from(!piece.fills_its_sectors()));
                    let of_l2 = bytes(asked) / figures.l2_write_gb_per_s + partial / figures.l2_partial_writes_per_ns;
                    let of_port = bytes(asked) / figures.port_write_bytes + partial * figures.port_line_cycles;
                    outward += of_port.max(of_l2.max(1.0 / figures.l2_writes_per_ns) * part);
                }
                Use::Atomic { .. } => {
                    let passes = f64::from(piece.passes());
                    let cycles = passes
                        * (SECTOR_BYTES as f64 / figures.port_write_bytes).max(part / figures.l2_atomic_sectors_per_ns);
                    self.atomic_cycles += cycles;
                    outward += cycles;
                }
            }
        }
        let debt = &mut self.debts[index];
        debt.cycles += debt.each;
        if site.usage == Use::Load && missed == 0 {
            return Served { accepted: now - L1_BACKLOG, done };
        }

        // What comes back must be written into the banks, which serve nothing else meanwhile.
        self.l1.serve(0.0, (fetched_bytes / LINE_BYTES as f64).ceil() * figures.wavefront_cycles);
        debt.waits += if request.waits_for_dram() { self.scenario.beyond.flows[index].waiting } else { 0.0 };
        let waits = request.waits_for_dram() && debt.waits >= 0.5;
        debt.waits -= f64::from(u8::from(waits));
        let is_due = waits || site.usage != Use::Load || debt.cycles > figures.dram_latency / 4.0;
        let owed = if is_due { std::mem::take(&mut debt.cycles) } else { 0.0 };
        let left = self.outward.serve(now, outward);
        let mut arrival = (left + outward).max(self.inward.serve(left, inward) + inward) + figures.l2_latency;
        let fetched = pieces.enumerate().filter(|(number, _)| missed >> number & 1 != 0).map(|(_, (line, _))| line);
        if owed > 0.0 || waits {
            let (start, latency) = (self.dram.serve(left, owed), self.dram_latency(left, owed));
            if waits {
                arrival = arrival.max(start + latency + figures.dram_latency_spread * lateness(fetched.clone()));
            }
        }
        if site.usage != Use::Load {
            self.drained = left + outward + 2.0 * figures.l2_latency;
        } else if is_cached {
            fetched.for_each(|line| self.cache.line(line).ready = arrival);
        }
        Served { accepted: (left - PORT_BACKLOG).max(self.dram.free - owed - DRAM_BACKLOG), done: done.max(arrival) }
    }

    fn dram_latency(&mut self, now: f64, cycles: f64) -> f64 {
        let figures = self.scenario.figures;
        let memory = 2.0 * figures.dram_latency;
        let recent = self.load.0 / (1.0 + (now - self.load.1).max(0.0) / memory);
        self.load = (recent + cycles, now);
        let load = (recent / memory).min(HIGHEST_LOAD);
        let crowding = figures.dram_loaded_latency + figures.dram_turning_latency * self.writing * load;
        figures.dram_latency + if self.rivals > 1.0 { crowding / (1.0 - load) } else { 0.0 }
    }
}

/// By how many standard deviations the slowest of these lines is later than the average line.
///
/// Latency has a floor and a long tail, as an exponential distribution does. That matters because a warp waits for the
/// last of its loads, and a block for the last of its warps.
fn lateness(lines: impl Iterator<Item = u32>) -> f64 {
    const STEPS: u64 = 256;
    let lowest = lines.map(|line| scramble((line / LINES_OF_A_PAGE).into()) % STEPS).min();
    lowest.map_or(0.0, |step| -((step as f64 + 0.5) / STEPS as f64).ln() - 1.0)
}
