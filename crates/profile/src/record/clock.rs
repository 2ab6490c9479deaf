//! The time that a kernel reads from `clock64` and `%globaltimer`.
//!
//! The program needs its answer while it runs, so this is a simpler model than the one that gives a launch's duration.
//! Each warp issues in the order of the PTX, waits for its operands, and has an equal share of its pipes. Each block
//! finds the caches cold, and bandwidth beyond the L1 is no limit.

use rustc_hash::FxHashMap;
use softwarp_engine::{Event, Launch, Operands, Services};
use softwarp_ir::{Operation, Service, Special, WARP_SIZE};
use softwarp_protocol::profile::Figures;

use super::pattern::active;
use super::{Memory, Piece};
use crate::machine::{Action, Cost, Site, Stretch, Use};
use crate::model::{Cache, Rates};

pub struct Clock {
    figures: Figures,
    rates: Rates,
    start: f64,
    /// How many warps share a scheduler.
    crowd: f64,
    warps: Vec<Warp>,
    l1: Cache,
    l2: Cache,
}

#[derive(Clone, Default)]
struct Warp {
    now: f64,
    ready: FxHashMap<u32, f64>,
    /// When the latest computation is done, which is what a branch mostly waits for.
    latest: f64,
    rounds: u32,
}

impl Clock {
    pub fn new(figures: Figures, start: f64, launch: &Launch) -> Clock {
        let warps = launch.block.count().div_ceil(WARP_SIZE as u64) as usize;
        let blocks = (launch.grid.count() as f64 / figures.multiprocessors).ceil();
        let resident = (blocks * warps as f64).min(figures.max_threads / WARP_SIZE as f64);
        Clock {
            figures,
            rates: Rates::new(&figures),
            start,
            crowd: (resident / figures.schedulers).ceil().max(1.0),
            warps: vec![Warp::default(); warps],
            l1: Cache::new(0),
            l2: Cache::new(0),
        }
    }

    pub fn start_block(&mut self) {
        self.warps.fill(Warp { now: self.start, ..Warp::default() });
        self.l1 = Cache::new((self.figures.storage_kib * 1024.0 * 0.875) as u64);
        self.l2 = Cache::new((self.figures.l2_effective_kib * 1024.0) as u64);
    }

    pub fn compute(&mut self, event: &Event, cost: Option<Cost>) {
        let occupied = cost.map_or(0.0, |cost| self.rates.occupation(&cost));
        let latency = cost.map_or(0.0, |cost| self.rates.latency(&cost));
        let alone = if cost.is_some_and(|cost| cost.blocks) { latency } else { 0.0 };
        let start = self.issue(event, (occupied * self.crowd).max(alone), latency, cost.is_some());
        if matches!(event.instruction.operation, Operation::Special(Special::Cycles | Special::Nanoseconds)) {
            Services::dictate_cycles(start as u64);
        }
    }

    pub fn act(&mut self, event: &Event, cost: Option<Cost>, operands: &dyn Operands) {
        if event.instruction.operation != Operation::Service(Service::Sleep) {
            return self.compute(event, cost);
        }
        let nanoseconds = active(event.lanes).map(|lane| operands.argument(0).get(lane)).max().unwrap_or(0);
        self.warps[event.warp as usize].now += nanoseconds as f64 * self.figures.clock_mhz / 1e3;
    }

    pub fn access(
        &mut self,
        event: &Event,
        site: &Site,
        memory: Memory,
        wavefronts: u32,
        pieces: impl Iterator<Item = (u32, Piece)>,
    ) {
        let figures = &self.figures;
        let mut latency = match memory {
            Memory::Shared => figures.shared_latency,
            Memory::Constant => figures.constant_latency,
            Memory::Global | Memory::Local => figures.l1_latency,
        };
        let uses_l1 = !site.bypasses && !matches!(site.usage, Use::Atomic { .. }) && figures.l1_caches_global != 0.0;
        for (line, piece) in pieces {
            let (sectors, fetched) = (piece.sectors(), self.rates.dram_sectors(piece.sectors()));
            if !uses_l1 || self.l1.line(line).fill(sectors) != 0 {
                let is_there = self.l2.line(line).fill(fetched) & sectors == 0;
                latency = latency.max(if is_there { figures.l2_latency } else { figures.dram_latency });
            }
        }
        let turns = f64::from(wavefronts) * figures.wavefront_cycles;
        let sharers = if self.crowd > 1.0 { self.crowd * figures.schedulers } else { 1.0 };
        self.issue(event, turns * sharers, latency + 2.0 * (turns - figures.wavefront_cycles), true);
    }

    pub fn branch(&mut self, warp: u32, stretch: &Stretch) {
        let warp = &mut self.warps[warp as usize];
        warp.rounds += 1;
        let is_unrolled_away = stretch.unrolled.is_some() && !warp.rounds.is_multiple_of(crate::machine::UNROLL);
        if !is_unrolled_away && stretch.once.steps.last().is_some_and(|last| last.action == Action::Branch) {
            warp.now = warp.now.max(warp.latest) + self.figures.branch_latency;
        }
    }

    /// `warps` has a bit for each that has waited.
    pub fn barrier(&mut self, warps: u32) {
        let last = active(warps).map(|warp| self.warps[warp].now).fold(0.0, f64::max);
        let open =
            last + self.figures.barrier_latency + self.figures.barrier_warp_cycles * f64::from(warps.count_ones());
        active(warps).for_each(|warp| self.warps[warp].now = open);
    }

    /// Says when the instruction starts. One that is folded into others only passes on when its operands are ready.
    fn issue(&mut self, event: &Event, occupied: f64, latency: f64, is_real: bool) -> f64 {
        let warp = &mut self.warps[event.warp as usize];
        let operands =
            event.instruction.reads().filter_map(|read| warp.ready.get(&read.0).copied()).fold(0.0, f64::max);
        let start = if is_real { operands.max(warp.now) } else { operands };
        if is_real {
            (warp.now, warp.latest) = (start + occupied, start + latency);
        }
        warp.ready.extend(event.instruction.results.iter().map(|result| (result.0, start + latency)));
        start
    }
}
