//! The order of streams under a seed.
//!
//! Work that is ready is held back until the host waits for something, and then runs one operation at a time, drawn
//! from all that are ready. For a host with one thread, the order then depends on the seed alone. A program may also
//! wait in ways that we cannot see, on a flag in pinned memory or for a kernel in another stream, so a timer starts
//! held work whenever nothing else would move.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::{Marker, Queue, Ready, Table, Work};
use crate::{Platform, Stream};

const TICK: Duration = Duration::from_millis(200);

pub(super) struct Lottery {
    random: u64,
    /// By stream number.
    held: BTreeMap<u64, (Stream, Work)>,
    running: BTreeSet<u64>,
    wanted: Vec<Marker>,
    /// The timer has had to step in, so all that is held counts as wanted.
    draining: bool,
    /// Whether anything has happened since the last tick.
    moved: bool,
    has_timer: bool,
}

impl Lottery {
    pub fn new(seed: u64) -> Lottery {
        let (held, running, wanted) = Default::default();
        Lottery { random: seed, held, running, wanted, draining: false, moved: false, has_timer: false }
    }

    pub fn hold(&mut self, stream: Stream, work: Work) {
        self.moved = true;
        if !self.has_timer {
            let platform = stream.context().platform.clone();
            let thread = std::thread::Builder::new().name("softwarp-seed".into());
            self.has_timer = thread.spawn(move || tick(&platform)).is_ok();
            self.draining |= !self.has_timer;
        }
        self.held.insert(stream.id(), (stream, work));
    }

    pub fn finish(&mut self, stream: &Stream) {
        self.moved = true;
        self.running.remove(&stream.id());
    }

    /// Starts an operation if it is time for one.
    pub fn draw(&mut self, ready: &mut Ready) {
        self.wanted.retain(|marker| !marker.is_reached());
        self.draining &= !self.held.is_empty();
        if self.running.is_empty() && (self.draining || !self.wanted.is_empty()) {
            self.start_one(ready);
        }
    }

    fn start_one(&mut self, ready: &mut Ready) {
        if self.held.is_empty() {
            return;
        }
        let index = self.next_random() % self.held.len() as u64;
        if let Some(id) = self.held.keys().nth(index as usize).copied() {
            self.running.insert(id);
            ready.extend(self.held.remove(&id));
        }
    }

    /// SplitMix64.
    fn next_random(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

impl Queue {
    /// The host waits for `marker`, or asks after it.
    pub fn want(&self, marker: &Marker) {
        if !self.is_seeded {
            return;
        }
        let mut ready = Ready::new();
        if let Some(lottery) = &mut self.table.lock().lottery {
            let same = |other: &Marker| other.stream.id() == marker.stream.id() && other.position == marker.position;
            if !lottery.wanted.iter().any(same) {
                lottery.wanted.push(marker.clone());
            }
            lottery.draw(&mut ready);
        }
        self.start_all(ready);
    }
}

/// Ends when nothing is held, so that it does not pass for a thread of the program that could end a deadlock.
fn tick(platform: &Arc<Platform>) {
    let queue = &platform.queue;
    loop {
        std::thread::sleep(TICK);
        let mut ready = Ready::new();
        let mut table = queue.table.lock();
        let is_calling = queue.is_calling();
        let Table { lottery: Some(lottery), busy, .. } = &mut *table else { return };
        if lottery.held.is_empty() {
            lottery.has_timer = false;
            return;
        }
        let may_wait = |id| busy.get(id).and_then(|backlog| backlog.kernel.as_ref()).map_or(is_calling, |k| k.polls());
        if !std::mem::take(&mut lottery.moved) && lottery.running.iter().all(may_wait) {
            lottery.draining = true;
            lottery.start_one(&mut ready);
        }
        drop(table);
        queue.start_all(ready);
    }
}
