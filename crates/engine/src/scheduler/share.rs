//! One worker's part in one launch: the blocks that it has parked, and the decision when to admit more.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::job::Job;
use super::pool::{Pool, worth_help};
use crate::{BlockRunner, Fault, Progress};

/// After this long, other launches and tasks get a turn.
const TURN: Duration = Duration::from_millis(1);

/// Blocks are claimed in chunks that take about this long: rarely enough to be cheap, often enough to share the end.
const CHUNK_NANOSECONDS: u64 = 100_000;
const LARGEST_CHUNK: u64 = 4096;

/// Within a chunk, the clock is read after this many blocks, in case they have become much slower.
const BLOCKS_PER_CLOCK_READING: u64 = 16;

/// Most waits are for a block on another worker, and over before this.
const SHORT_WAIT: Duration = Duration::from_micros(50);

/// So soon after a block has exited on another worker, none counts as stuck. In a chain of blocks that each wait for the one
/// before, every link would otherwise pay for a worker's nap, and for its round of ever more parked blocks.
const AFTER_EXIT: Duration = Duration::from_millis(2);

/// A block that has polled for this long, while those of other workers exited, was in a convoy: each worker holds a link of
/// a chain, and on finishing it takes one at the far end. Its worker starts no other block until the convoy has cleared.
const CONVOY_WAIT: Duration = Duration::from_micros(500);

/// Parked blocks that keep changing may be waiting all the same. Each time this passes with no exit, more are admitted.
const LONG_WAIT: Duration = Duration::from_millis(20);

/// While another worker still moves, this one parks at most so many more blocks than all others have. The other may
/// hold a lock and be off its core, and filling the card's every place meanwhile would only cost memory.
const LEAD_BLOCKS: u32 = 8;

/// A block whose state repeats only after more steps than this is not seen to be stuck.
const REMEMBERED_FINGERPRINTS: usize = 256;

/// Fingerprints are dear. While they keep changing, they are taken in ever fewer rounds, down to one in this many.
const SPARSEST_SAMPLING: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// A block has exited or used up its time.
    Working,
    /// All blocks are polling, and may or may not be getting somewhere.
    Polling,
    /// All blocks are polling, each in a state that it has been in before.
    Stuck,
}

pub(super) struct Share {
    pub job: Arc<Job>,
    /// Oldest first, at the start of a round.
    parked: VecDeque<Parked>,
    spare: Option<Box<dyn BlockRunner>>,
    /// The card's places that this share holds: one for each parked block, and never none.
    places: u32,
    pace: Pace,
    round: Round,
    /// Rounds until fingerprints are next taken, and the gap after that.
    sampling: (u32, u32),
    /// When a parked block last exited, or a block was last parked.
    changed: Instant,
    /// How many blocks have exited here.
    done: u64,
    /// How many were last seen to have exited on other workers, and since when.
    exits: Option<(u64, Instant)>,
    was_in_convoy: bool,
    /// New blocks have been running to their end, past the parked ones.
    overtaking: bool,
    /// Nanoseconds for a block, by the last chunk.
    cost: Option<u64>,
    /// Over all new blocks: how many, and how long they ran before they exited or yielded.
    started: (u64, Duration),
}

struct Parked {
    runner: Box<dyn BlockRunner>,
    fingerprints: HashSet<u64>,
    /// When it last did more than poll.
    worked: Instant,
}

/// One resumption of each parked block. It may take several turns.
#[derive(Default)]
struct Round {
    left: usize,
    sampled: bool,
    worked: bool,
    changed: bool,
}

impl Share {
    /// None if the card would have no room for a further block.
    pub fn join(job: &Arc<Job>, cost: Option<u64>) -> Option<Share> {
        job.take_place().then(|| {
            job.moving.fetch_add(1, Relaxed);
            Share {
                job: Arc::clone(job),
                parked: VecDeque::new(),
                spare: None,
                places: 1,
                pace: Pace::Working,
                round: Round::default(),
                sampling: (0, 0),
                changed: job.submitted,
                done: 0,
                exits: None,
                was_in_convoy: false,
                overtaking: false,
                cost,
                started: (0, Duration::ZERO),
            }
        })
    }

    pub fn priority(&self) -> i32 {
        self.job.limits.priority
    }

    pub fn pace(&self) -> Pace {
        self.pace
    }

    pub fn is_over(&self) -> bool {
        self.job.launch.is_cancelled() || (self.parked.is_empty() && self.job.unclaimed() == 0)
    }

    pub fn turn(&mut self, pool: &Arc<Pool>) -> Result<(), Box<Fault>> {
        let deadline = Instant::now() + TURN;
        let may_admit = self.resume_round(deadline)? && !self.lets_convoy_clear();
        let room = if may_admit { self.room_to_admit(pool.threads) } else { 0 };
        if room > 0 {
            self.start_blocks(room, deadline, pool)?;
        }
        let needed = (self.parked.len() as u32).max(1);
        if self.places > needed {
            self.job.release_places(self.places - needed);
            self.places = needed;
        }
        Ok(())
    }

    /// Drops the blocks that are still parked, which only a cancelled launch has.
    pub fn close(mut self, pool: &Pool) {
        self.set_pace(Pace::Stuck);
        self.job.release_places(self.places);
        if let Some(cost) = (self.started.1.as_nanos() as u64).checked_div(self.started.0) {
            pool.record_cost(&self.job, cost);
        }
        if self.job.deadlocked.load(Relaxed) {
            self.job.add_waits(self.parked.iter().flat_map(|parked| parked.runner.waits()));
        }
    }

    /// Resumes parked blocks until the round is over, which it then says, or the time is up.
    fn resume_round(&mut self, deadline: Instant) -> Result<bool, Box<Fault>> {
        if self.parked.is_empty() {
            return Ok(true);
        }
        if self.round.left == 0 {
            let sampled = self.sampling.0 == 0 && self.pace != Pace::Working && self.changed.elapsed() > SHORT_WAIT;
            self.sampling.0 = self.sampling.0.saturating_sub(1);
            self.round = Round { left: self.parked.len(), sampled, ..Round::default() };
        }
        while self.round.left > 0 {
            if self.job.launch.is_cancelled() {
                return Ok(false);
            }
            self.resume_one()?;
            // A stuck round is short, and the watchdog counts on its being whole.
            if self.round.left > 0 && self.pace != Pace::Stuck && Instant::now() > deadline {
                return Ok(false);
            }
        }
        let Round { sampled, worked, changed, .. } = self.round;
        if sampled {
            let gap = if changed { self.sampling.1 } else { 0 };
            self.sampling = (gap, (2 * gap + u32::from(changed)).min(SPARSEST_SAMPLING - 1));
        }
        if !worked {
            self.look_for_exits();
            let is_stuck = sampled && !changed && !self.has_seen_exit_within(AFTER_EXIT);
            self.set_pace(if is_stuck { Pace::Stuck } else { Pace::Polling });
        }
        Ok(true)
    }

    fn lets_convoy_clear(&mut self) -> bool {
        if !self.was_in_convoy || !self.parked.is_empty() {
            return false;
        }
        self.look_for_exits();
        self.was_in_convoy = self.job.parked.load(Relaxed) > 0 && self.has_seen_exit_within(LONG_WAIT);
        if self.was_in_convoy {
            self.set_pace(Pace::Polling);
        }
        self.was_in_convoy
    }

    fn count_exits(&mut self, blocks: u64) {
        self.job.done.fetch_add(blocks, Relaxed);
        self.done += blocks;
    }

    fn look_for_exits(&mut self) {
        let done = self.job.done.load(Relaxed) - self.done;
        if done != self.exits.map_or(0, |(known, _)| known) {
            self.exits = Some((done, Instant::now()));
        }
    }

    fn has_seen_exit_within(&self, time: Duration) -> bool {
        self.exits.is_some_and(|(_, since)| since.elapsed() < time)
    }

    fn resume_one(&mut self) -> Result<(), Box<Fault>> {
        self.round.left -= 1;
        let Some(block) = self.parked.front_mut() else { return Ok(()) };
        let progress = block.runner.resume()?;
        if progress == Progress::Polling && self.round.sampled {
            if block.fingerprints.len() == REMEMBERED_FINGERPRINTS {
                block.fingerprints.clear();
            }
            self.round.changed |= block.fingerprints.insert(block.runner.fingerprint());
        }
        // A runner says that it has exited when it sees a cancellation, but a deadlock's report needs its waits.
        if progress == Progress::Exited && !self.job.launch.is_cancelled() {
            let waited = block.worked.elapsed();
            self.spare = self.parked.pop_front().map(|block| block.runner);
            self.job.parked.fetch_sub(1, Relaxed);
            self.count_exits(1);
            self.changed = Instant::now();
            self.was_in_convoy |=
                self.pace != Pace::Working && waited > CONVOY_WAIT && self.has_seen_exit_within(waited);
        } else {
            if progress != Progress::Polling {
                block.worked = Instant::now();
            }
            self.parked.rotate_left(1);
        }
        if progress != Progress::Polling {
            self.round.worked = true;
            self.set_pace(Pace::Working);
        }
        Ok(())
    }

    /// How many more blocks may be parked now. New blocks that exit do not count.
    fn room_to_admit(&self, threads: usize) -> usize {
        let parked = self.parked.len();
        if parked == 0 || self.overtaking {
            return 1;
        }
        // Where blocks have exited not long ago, a chain is more likely to be held up than a barrier to lack blocks.
        let is_draining = self.has_seen_exit_within(LONG_WAIT);
        let others = if is_draining { 0 } else { self.job.resident() - self.places };
        let lead = (LEAD_BLOCKS + others).saturating_sub(self.places) as usize;
        let waited_long = self.changed.elapsed() > LONG_WAIT && !is_draining;
        if self.job.launch.is_cooperative() {
            // All blocks will be needed, and stay where they start. More than a fair part is taken only if no help comes.
            let fair = (self.job.launch.grid.count() as usize).div_ceil(threads);
            return if waited_long { parked.max(fair) } else { fair.saturating_sub(parked) };
        }
        // Growth in proportion keeps the number of rounds small, when a whole grid has to become resident.
        match self.pace {
            Pace::Stuck if self.job.moving.load(Relaxed) == 0 => parked,
            Pace::Stuck if lead > 0 => parked.min(lead),
            Pace::Polling if waited_long => 1 + parked / 4,
            Pace::Stuck | Pace::Working => usize::from(waited_long && (self.job.polls || self.pace == Pace::Stuck)),
            Pace::Polling => 0,
        }
    }

    /// Starts new blocks until `room` of them are parked, or one needs more time. Only exits end it at `deadline`.
    fn start_blocks(&mut self, mut room: usize, deadline: Instant, pool: &Arc<Pool>) -> Result<(), Box<Fault>> {
        self.overtaking = false;
        let mut before = Instant::now();
        while room > 0 && self.job.unclaimed() > 0 {
            if self.parked.len() as u32 == self.places {
                if !self.job.take_place() {
                    break;
                }
                self.places += 1;
            }
            let Some(mut chunk) = self.job.claim(self.chunk_size(pool.threads)) else { break };
            let first = chunk.start;
            let progress = self.run_chunk(&mut chunk, before + TURN)?;
            let (count, now) = (chunk.start - first, Instant::now());
            if count == 0 {
                break;
            }
            self.count_exits(count - u64::from(progress != Progress::Exited));
            let cost = (now - before).as_nanos() as u64 / count;
            self.cost = Some(cost);
            self.started = (self.started.0 + count, self.started.1 + (now - before));
            before = now;
            if !chunk.is_empty() {
                self.job.give_back(chunk);
                pool.ask_for_help(&self.job);
            } else if !self.job.wants_help.load(Relaxed) && worth_help(self.job.unclaimed(), cost) {
                pool.ask_for_help(&self.job);
            }
            if progress == Progress::Exited {
                self.set_pace(Pace::Working);
                if now > deadline {
                    self.overtaking = !self.parked.is_empty();
                    break;
                }
                continue;
            }
            self.parked.extend(self.spare.take().map(|runner| Parked {
                runner,
                fingerprints: HashSet::new(),
                worked: now,
            }));
            self.job.parked.fetch_add(1, Relaxed);
            (self.changed, self.sampling) = (now, (0, 0));
            room = if progress == Progress::Polling || self.job.launch.is_cooperative() { room - 1 } else { 0 };
            self.set_pace(if progress == Progress::Polling { Pace::Polling } else { Pace::Working });
        }
        Ok(())
    }

    /// Takes blocks from the front of `chunk` and runs them on the spare runner. Gives the last one's progress.
    fn run_chunk(&mut self, chunk: &mut Range<u64>, deadline: Instant) -> Result<Progress, Box<Fault>> {
        let job = &*self.job;
        let runner = self.spare.get_or_insert_with(|| crate::cluster::runner(&job.executable, &job.launch));
        let mut reading = chunk.start + BLOCKS_PER_CLOCK_READING;
        while !job.launch.is_cancelled() && !chunk.is_empty() {
            let progress = runner.start_some(chunk)?;
            if progress != Progress::Exited || (chunk.start >= reading && Instant::now() > deadline) {
                return Ok(progress);
            }
            if chunk.start >= reading {
                reading = chunk.start + BLOCKS_PER_CLOCK_READING;
            }
        }
        Ok(Progress::Exited)
    }

    fn chunk_size(&self, threads: usize) -> u64 {
        // A block that polls may be waiting for the one before it, which must then not be stuck in a chunk.
        let Some(cost) = self.cost.filter(|_| !self.job.polls) else { return 1 };
        // The cost may be that of another launch with other arguments, so the first chunks are small.
        let trusted = 4 * self.started.0 + 1;
        let fair =
            if self.job.wants_help.load(Relaxed) { self.job.unclaimed() / (2 * threads as u64) } else { u64::MAX };
        (CHUNK_NANOSECONDS / cost.max(1)).min(trusted).min(fair).clamp(1, LARGEST_CHUNK)
    }

    fn set_pace(&mut self, pace: Pace) {
        if self.pace != Pace::Stuck && pace == Pace::Stuck {
            self.job.moving.fetch_sub(1, Relaxed);
        } else if self.pace == Pace::Stuck && pace != Pace::Stuck {
            self.job.moving.fetch_add(1, Relaxed);
        }
        self.pace = pace;
    }
}
