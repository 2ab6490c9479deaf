//! The L2 cache and DRAM: all traces, wave by wave, with the warps of a wave taking turns.
//!
//! A line is still there if less than the cache's size has been touched since its last use. From a sample, the grid's
//! traffic follows by two bounds. Lines that only one sampled block touches grow in number with the grid, and the
//! others have all been seen; and no array holds more lines than lie between its lowest and highest address.

use rustc_hash::FxHashMap;
use softwarp_protocol::profile::Figures;

use super::Rates;
use crate::machine::{Site, Use};
use crate::measure::Run;
use crate::record::{Piece, Word};
use crate::{LINE_BYTES, SECTOR_BYTES, scramble};

const PAGE_LINES: u32 = 64;
/// A warp's turn grows to about this part of its trace, and within these numbers of requests.
const ROUNDS: usize = 8;
const TURN: (usize, usize) = (4, 64);
/// Loads that a block repeats within one round tell nothing new, and a small table weeds them out.
const RECENT_LINES: usize = 251;
/// Atomics within so many lines wait for each other.
const LINES_OF_A_SLICE: u32 = 4;
const SEVERAL_BLOCKS: u32 = u32::MAX;

/// What happens beyond the multiprocessors, for the whole grid.
#[derive(Clone)]
pub struct Beyond {
    /// By site.
    pub flows: Vec<Flow>,
    pub hot_spot_cycles: f64,
    pub hot_spot_updates: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub read_bytes: f64,
    pub written_bytes: f64,
    pub missed_sectors: f64,
    /// How long that keeps DRAM busy.
    pub cycles: f64,
    /// The part of the requests marked as waiting for DRAM that would, with all blocks there.
    pub waiting: f64,
}

#[derive(Clone, Copy, Default)]
struct Line {
    used_at: u32,
    /// One more than the index of the trace that has touched it.
    owner: u32,
    filled_in: u16,
    writer: u16,
    valid: u8,
    dirty: u8,
    ever: u8,
    written_bytes: u8,
}

/// In sectors, but for the pieces.
#[derive(Clone, Copy, Default)]
struct Seen {
    pieces: f64,
    distinct: f64,
    /// Of the distinct ones.
    shared: f64,
    filled: f64,
    missed: f64,
    dirtied: f64,
    /// Of the dirtied ones, those that were not there.
    fresh: f64,
    partial: f64,
}

#[derive(Default)]
struct Player {
    pages: Vec<[Line; PAGE_LINES as usize]>,
    index: FxHashMap<u32, usize>,
    /// In lines. Without it, nothing is ever dropped.
    capacity: Option<f64>,
    /// Counts the lines that have come to the front.
    clock: u32,
    round: u16,
    seen: Vec<Seen>,
    /// Cycles and updates.
    hot_spots: FxHashMap<u32, (f64, f64)>,
}

/// Also marks the requests in the traces that wait for DRAM. `wave` is the number of blocks that run together.
pub fn play(run: &mut Run, figures: &Figures, rates: &Rates, wave: f64) -> Beyond {
    let capacity = figures.l2_effective_kib * 1024.0 / LINE_BYTES as f64;
    let wave = (wave * run.traces.len() as f64 / run.blocks as f64).ceil() as usize;
    let mut player = Player::play(run, figures, rates, wave, (!run.is_sampled()).then_some(capacity));
    let growth = growth(run, &player.seen);
    let distinct: f64 = player.seen.iter().map(|seen| seen.distinct).sum();
    let whole: f64 = player.seen.iter().zip(&growth).map(|(seen, growth)| seen.distinct * growth.factor).sum();
    if run.is_sampled() && whole / 4.0 > capacity * 0.75 {
        player = Player::play(run, figures, rates, wave, Some(capacity * distinct / whole));
    }

    let bytes = |sectors: fn(&Seen) -> f64| -> Vec<f64> {
        player
            .seen
            .iter()
            .zip(&growth)
            .map(|(seen, growth)| sectors(seen) * growth.factor * SECTOR_BYTES as f64)
            .collect()
    };
    let (filled, dirtied, mut partial) =
        (bytes(|seen| seen.filled), bytes(|seen| seen.dirtied), bytes(|seen| seen.partial));
    let fresh = bytes(|seen| seen.fresh);
    // Blocks outside the sample complete what it has written in part.
    partial
        .iter_mut()
        .zip(&growth)
        .filter(|(_, growth)| growth.factor * 1.5 < growth.weight)
        .for_each(|(bytes, _)| *bytes = 0.0);
    let leaving = |bytes: &[f64], kib: f64| (1.0 - kib * 1024.0 / bytes.iter().sum::<f64>().max(1.0)).max(0.0);
    let (written_part, completed_part) =
        (leaving(&dirtied, figures.l2_dirty_kib), leaving(&partial, figures.l2_partial_kib));
    let flows = run.tally.sites.iter().enumerate().map(|(site, tally)| {
        let (read_bytes, written_bytes) = (filled[site] + partial[site] * completed_part, dirtied[site] * written_part);
        let scattered = tally.scattered as f64 / tally.cached_requests().max(1) as f64;
        let cycles = |efficiency: f64| {
            let inverse = scattered / figures.dram_scattered_efficiency + (1.0 - scattered) / efficiency;
            inverse * rates.per_nanosecond / figures.dram_gb_per_s
        };
        // A lone sector takes as long as a whole fetch, and one that is completed goes straight back.
        let completed = partial[site] * completed_part;
        let written_bytes = written_bytes.max(completed * scattered);
        let padding = (completed + written_bytes) * scattered * (figures.dram_fetch_bytes / SECTOR_BYTES as f64 - 1.0);
        let absorbing = fresh[site] * rates.per_nanosecond / figures.l2_absorb_gb_per_s;
        Flow {
            read_bytes,
            written_bytes,
            missed_sectors: player.seen[site].missed * growth[site].factor,
            cycles: (read_bytes + padding) * cycles(figures.dram_read_efficiency)
                + absorbing.max(written_bytes * cycles(figures.dram_write_efficiency)),
            waiting: growth[site].factor / growth[site].weight,
        }
    });

    // A spot that is hot in a sample gets hotter with the grid as far as blocks share it.
    let atomics = run.program.sites.iter().zip(&growth).filter(|(site, _)| matches!(site.usage, Use::Atomic { .. }));
    let sharing = atomics.map(|(_, growth)| growth.weight / growth.factor).fold(1.0, f64::max);
    let hottest = player.hot_spots.values().copied().fold((0.0, 0.0), |a, b| if b > a { b } else { a });
    Beyond { flows: flows.collect(), hot_spot_cycles: hottest.0 * sharing, hot_spot_updates: hottest.1 * sharing }
}

impl Beyond {
    pub fn dram_cycles(&self) -> f64 {
        self.flows.iter().map(|flow| flow.cycles).sum()
    }
}

/// How the grid compares with what was traced: in requests, and in distinct sectors.
#[derive(Clone, Copy)]
struct Growth {
    weight: f64,
    factor: f64,
}

/// By site. Sites whose addresses overlap are taken together.
fn growth(run: &Run, seen: &[Seen]) -> Vec<Growth> {
    let sites = &run.tally.sites;
    let mut extents: Vec<_> =
        sites.iter().enumerate().filter_map(|(index, site)| Some((site.extent?, index))).collect();
    extents.sort_unstable();
    let mut growth = vec![Growth { weight: 1.0, factor: 1.0 }; sites.len()];
    let mut rest = &extents[..];
    while let Some(&((low, mut high), _)) = rest.first() {
        let overlaps = |&&((start, end), _): &&((u32, u32), usize)| {
            let overlaps = start <= high;
            high = if overlaps { high.max(end) } else { high };
            overlaps
        };
        let (array, later) = rest.split_at(rest.iter().take_while(overlaps).count());
        let sum = |of: &dyn Fn(usize) -> f64| array.iter().map(|&(_, site)| of(site)).sum::<f64>();
        let weight = (sum(&|site| sites[site].pieces as f64) / sum(&|site| seen[site].pieces).max(1.0)).max(1.0);
        let (distinct, shared) = (sum(&|site| seen[site].distinct).max(1.0), sum(&|site| seen[site].shared));
        let (span, grown) = (4.0 * (f64::from(high.wrapping_sub(low)) + 1.0), shared + (distinct - shared) * weight);
        let is_random =
            2.0 * sum(&|site| sites[site].scattered as f64) > sum(&|site| sites[site].cached_requests() as f64);
        let whole = if is_random { span * (1.0 - (-grown / span).exp()) } else { grown.min(span) };
        array
            .iter()
            .for_each(|&(_, site)| growth[site] = Growth { weight, factor: (whole / distinct).clamp(1.0, weight) });
        rest = later;
    }
    growth
}

impl Player {
    fn play(run: &mut Run, figures: &Figures, rates: &Rates, wave: usize, capacity: Option<f64>) -> Player {
        let mut player = Player { capacity, seen: vec![Seen::default(); run.program.sites.len()], ..Player::default() };
        let (program, count) = (run.program, run.traces.len());
        let words = run.traces.iter().map(|trace| trace.words.len()).sum::<usize>() / (count * run.warps);
        let longest_turn = (words / 4 / ROUNDS).clamp(TURN.0, TURN.1);
        let mut recent = [((0, 0, 0, 0), false); RECENT_LINES];
        for first in (0..count).step_by(wave.max(1)) {
            let warps =
                (first..count.min(first + wave)).flat_map(|index| (0..run.warps).map(move |warp| (index, warp)));
            let mut warps: Vec<_> = warps.map(|(index, warp)| (index, run.traces[index].reader(warp), 0)).collect();
            let mut played = 0;
            while !warps.is_empty() {
                // Turns start short, as it matters most in a cold cache who waits for whose miss.
                let turn = (played / 2).clamp(TURN.0, longest_turn);
                played += turn;
                player.round = player.round.wrapping_add(1);
                warps.retain_mut(|(index, reader, first_site)| {
                    let (trace, mut left) = (&mut run.traces[*index], turn);
                    while left > 0 {
                        match reader.next(&trace.words) {
                            None => return false,
                            Some((_, Word::Enter(block))) => *first_site = program.stretches[block as usize].first_site,
                            Some((position, Word::Request(request))) if request.pieces() > 0 => {
                                let number = (*first_site + request.place()) as usize;
                                let Some(site) = program.sites.get(number) else { continue };
                                let mut waits = false;
                                player.seen[number].pieces += request.pieces() as f64;
                                for (line, piece) in trace.pieces(position) {
                                    let (owner, latest) =
                                        (*index as u32 + 1, &mut recent[line as usize % RECENT_LINES]);
                                    let key = (line, owner, player.round, piece.sectors());
                                    if site.usage != Use::Load || latest.0 != key {
                                        *latest = (key, player.touch((number, site), owner, line, piece, rates));
                                        player.update(site, line, piece, figures);
                                    }
                                    waits |= latest.1;
                                }
                                trace.words[position] = request.waiting_for_dram(waits).0;
                                left -= 1;
                            }
                            Some(_) => {}
                        }
                    }
                    true
                });
            }
        }
        player.pages.iter().flatten().for_each(|line| line.drop_into(&mut player.seen));
        player
    }

    /// Says whether the request waits for DRAM: for its own miss, or for one that another warp has just had.
    #[inline]
    fn touch(&mut self, (number, site): (usize, &Site), owner: u32, address: u32, piece: Piece, rates: &Rates) -> bool {
        let pages = &mut self.pages;
        let page = *self.index.entry(address / PAGE_LINES).or_insert_with(|| {
            pages.push([Line::default(); _]);
            pages.len() - 1
        });
        let line = &mut pages[page][(address % PAGE_LINES) as usize];
        if let Some(capacity) = self.capacity {
            let age = f64::from(self.clock.wrapping_sub(line.used_at));
            // Sets fill unevenly, so some lines go earlier than others.
            if age > capacity * 0.75 && age > capacity * (0.75 + (scramble(address.into()) % 512) as f64 / 1024.0) {
                line.drop_into(&mut self.seen);
                *line = Line { owner: line.owner, ever: line.ever, ..Line::default() };
            }
            self.clock = self.clock.wrapping_add(u32::from(line.valid | line.dirty == 0 || age > capacity / 8.0));
            line.used_at = self.clock;
        }
        let count =
            |sectors: u8| f64::from([0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4][usize::from(sectors % 16)]);
        let (seen, sectors) = (&mut self.seen[number], piece.sectors());
        let missing = if site.usage == Use::Store { 0 } else { sectors & !(line.valid | line.dirty) };
        if missing != 0 {
            let fetched = rates.dram_sectors(missing) & !line.valid;
            seen.missed += count(missing);
            seen.filled += count(fetched);
            (line.valid, line.filled_in) = (line.valid | fetched, self.round);
        }
        if site.usage != Use::Load {
            seen.fresh += count(sectors & !(line.valid | line.dirty));
            seen.dirtied += count(sectors & !line.dirty);
            (line.dirty, line.writer) = (line.dirty | sectors, number as u16);
            line.written_bytes = line.written_bytes.saturating_add(piece.bytes() as u8);
        }
        if line.owner != owner && line.owner != SEVERAL_BLOCKS {
            seen.shared += count(line.ever);
            line.owner = if line.owner == 0 { owner } else { SEVERAL_BLOCKS };
        }
        let new = count((line.valid | line.dirty) & !line.ever);
        line.ever |= line.valid | line.dirty;
        seen.distinct += new;
        seen.shared += if line.owner == SEVERAL_BLOCKS { new } else { 0.0 };
        site.usage != Use::Store && line.filled_in == self.round
    }

    #[inline]
    fn update(&mut self, site: &Site, line: u32, piece: Piece, figures: &Figures) {
        if let Use::Atomic { float, .. } = site.usage {
            let chain = if float { f64::from(piece.depth()) * figures.float_atomic_turn_cycles } else { 0.0 };
            let spot = self.hot_spots.entry(line / LINES_OF_A_SLICE).or_default();
            spot.0 += chain.max(f64::from(piece.passes()) * figures.atomic_turn_cycles);
            spot.1 += f64::from(piece.passes());
        }
    }
}

impl Line {
    /// Sectors that were written in part must be completed from DRAM.
    fn drop_into(&self, seen: &mut [Seen]) {
        if u32::from(self.written_bytes) < SECTOR_BYTES as u32 * self.dirty.count_ones() {
            seen[usize::from(self.writer)].partial += f64::from((self.dirty & !self.valid).count_ones());
        }
    }
}
