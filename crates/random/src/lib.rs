//! The sequences of cuRAND's generators, as recorded on an H100.
//!
//! A pseudorandom generator is many *lanes*, each a subsequence that is far from the others. They take turns, and in its turn a lane
//! gives a few numbers: one from XORWOW and MRG32k3a, or a pair of normal ones; four from Philox. A call goes on where
//! the last one stopped, whatever their distributions.
//!
//! This crate must not know any other of ours.

#![forbid(unsafe_code)]

mod distribution;
mod mrg;
mod philox;
mod poisson;
mod sobol;
mod xorwow;

use std::sync::{Mutex, PoisonError};

pub use distribution::Distribution;
use distribution::Sampler;
use mrg::Mrg;
use philox::Philox;
pub use sobol::{DIRECTIONS, MOST_DIMENSIONS, Points};
use xorwow::Xorwow;

/// Calls a function with each number below a count, on any threads, and returns when all calls have.
pub type Spread<'a> = &'a (dyn Fn(usize, &(dyn Fn(usize) + Sync)) + Sync);

/// Takes an offset in the output, and the bytes that belong there.
pub type Sink<'a> = &'a (dyn Fn(usize, &[u8]) + Sync);

/// The lanes of one task. It divides every number of lanes.
const GROUP: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Xorwow,
    Philox,
    Mrg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    pub algorithm: Algorithm,
    pub seed: u64,
    /// The steps that are left out: see [`Algorithm::steps`].
    pub offset: u64,
    /// As many lanes as fill an H100, instead of those that all cards agree on.
    pub is_dynamic: bool,
}

pub struct Generator(Lanes);

enum Lanes {
    Xorwow(Vec<Xorwow>),
    Philox(Vec<Philox>),
    Mrg(Vec<Mrg>),
}

trait Lane: Copy + Send {
    const ALGORITHM: Algorithm;

    /// Fills `words`, and moves past them.
    fn draw(&mut self, words: &mut [u32]);

    /// For [`Sampler::halves_pairs`]. A lane that keeps no second half draws a new pair each time.
    fn draw_half(&mut self, words: &mut [u32]) {
        self.draw(&mut words[..2]);
        words[2] = 0;
    }
}

impl Algorithm {
    /// How far so many numbers move a generator. XORWOW counts a pair of normal numbers as one, and cannot split it.
    pub fn steps(self, distribution: Distribution, count: usize) -> Option<usize> {
        let per_step = self.numbers_in_turn(distribution) / self.steps_in_turn();
        count.is_multiple_of(per_step).then_some(count / per_step)
    }

    pub fn steps_in_turn(self) -> usize {
        if self == Algorithm::Philox { 4 } else { 1 }
    }

    fn numbers_in_turn(self, distribution: Distribution) -> usize {
        self.steps_in_turn().max(if distribution.is_paired() { 2 } else { 1 })
    }
}

impl Start {
    /// The steps in which all lanes take one turn.
    pub fn round(self) -> u64 {
        self.lanes() * self.algorithm.steps_in_turn() as u64
    }

    fn lanes(self) -> u64 {
        match (self.algorithm, self.is_dynamic) {
            (Algorithm::Xorwow, false) => 4096,
            (Algorithm::Xorwow, true) => 2816,
            (Algorithm::Philox, false) => 65536,
            (Algorithm::Philox, true) => 67584,
            (Algorithm::Mrg, _) => 81920,
        }
    }
}

impl Generator {
    pub fn new(start: Start) -> Generator {
        let (Start { algorithm, seed, offset, .. }, count) = (start, start.lanes());
        let steps = algorithm.steps_in_turn() as u64;
        let (rounds, position) = (offset / start.round(), offset % start.round());
        let is_ahead = |lane: u64| lane < position / steps;
        let lanes = match algorithm {
            Algorithm::Xorwow => Lanes::Xorwow(partway(Xorwow::subsequences(seed, rounds), count, position)),
            Algorithm::Mrg => Lanes::Mrg(partway(Mrg::subsequences(seed, rounds), count, position)),
            Algorithm::Philox => Lanes::Philox(
                (0..count).map(|lane| Philox::new(seed, lane, rounds + u64::from(is_ahead(lane)))).collect(),
            ),
        };
        Generator(lanes)
    }

    /// `position` is the step within a round at which to start. The caller keeps it, because a replayed graph starts at
    /// the same lane each time. `count` is one that [`Algorithm::steps`] accepts.
    pub fn generate(
        &mut self,
        spread: Spread<'_>,
        position: usize,
        distribution: Distribution,
        count: usize,
        sink: Sink<'_>,
    ) {
        match &mut self.0 {
            Lanes::Xorwow(lanes) => take_turns(spread, lanes, position, distribution, count, sink),
            Lanes::Philox(lanes) => take_turns(spread, lanes, position, distribution, count, sink),
            Lanes::Mrg(lanes) => take_turns(spread, lanes, position, distribution, count, sink),
        }
    }
}

/// So many lanes, of which the first have taken one step.
fn partway<L: Lane>(lanes: impl Iterator<Item = L>, count: u64, ahead: u64) -> Vec<L> {
    let mut lanes = Vec::from_iter(lanes.take(count as usize));
    lanes[..ahead as usize].iter_mut().for_each(|lane| lane.draw(&mut [0]));
    lanes
}

fn take_turns<L: Lane>(
    spread: Spread<'_>,
    lanes: &mut [L],
    position: usize,
    distribution: Distribution,
    count: usize,
    sink: Sink<'_>,
) {
    let (sampler, bytes) = (Sampler::new(L::ALGORITHM, distribution), distribution.bytes());
    let (in_turn, steps) = (L::ALGORITHM.numbers_in_turn(distribution), L::ALGORITHM.steps_in_turn());
    // Numbers are counted from the start of the present round.
    let (first, in_round) = (position * in_turn / steps, lanes.len() * in_turn);
    let (end, words_in_turn) = (first + count, sampler.words_for(in_turn));
    let groups: Vec<_> = lanes.chunks_mut(GROUP).map(Mutex::new).collect();
    let first_group = first / (GROUP * in_turn);
    spread((end.div_ceil(GROUP * in_turn) - first_group).min(groups.len()), &|task| {
        let group = (first_group + task) % groups.len();
        let mut lanes = groups[group].lock().unwrap_or_else(PoisonError::into_inner);
        let (mut words, mut output) = (vec![0; GROUP * words_in_turn], Vec::new());
        for start in (group * GROUP * in_turn..end).step_by(in_round).filter(|start| start + GROUP * in_turn > first) {
            let wanted = first.saturating_sub(start)..(end - start).min(GROUP * in_turn);
            let turns = wanted.start / in_turn..wanted.end.div_ceil(in_turn);
            let words = &mut words[..turns.len() * words_in_turn];
            for (turn, words) in turns.clone().zip(words.chunks_mut(words_in_turn)) {
                let mut lane = lanes[turn];
                if sampler.halves_pairs() {
                    lane.draw_half(words)
                } else {
                    lane.draw(words)
                }
                // A lane whose turn is cut short gives the rest of it in the next call.
                if (turn + 1) * in_turn <= wanted.end {
                    lanes[turn] = lane;
                }
            }
            output.resize(turns.len() * in_turn * bytes, 0);
            sampler.sample(words, &mut output);
            sink(
                (start + wanted.start - first) * bytes,
                &output[wanted.start % in_turn * bytes..][..wanted.len() * bytes],
            );
        }
    });
}
