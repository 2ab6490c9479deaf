//! Waiting for work on an observer's behalf, where the program has not asked to wait.
//!
//! The work may itself be waiting for the host: a kernel that polls a flag, or a host function that takes a lock. So
//! the wait gives up on such work after a while, and sooner each time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Condvar;

use super::{Follower, KernelWork, Marker, Queue};

const FIRST_PATIENCE: Duration = Duration::from_millis(500);
const LEAST_PATIENCE: Duration = Duration::from_millis(10);

/// For work that shows no sign of waiting.
const LONGEST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Patience {
    times_given_up: u32,
    /// The work that was last given up on. Nobody lingers until it is done.
    stalled: Option<Marker>,
}

impl Queue {
    pub fn linger_for_all(&self) {
        let ends: Vec<_> = self.table.lock().busy.values().map(|backlog| backlog.stream.marker()).collect();
        ends.iter().for_each(|end| self.linger(end));
    }

    pub(super) fn linger(&self, marker: &Marker) {
        self.want(marker);
        let (start, signal) = (Instant::now(), Arc::new(Condvar::new()));
        let mut table = self.table.lock();
        table.patience.stalled.take_if(|stalled| stalled.is_reached());
        if marker.is_reached() || table.patience.stalled.is_some() {
            return;
        }
        table.follow(marker, Follower::Lingerer(signal.clone()));
        let patience = (FIRST_PATIENCE / (1 << table.patience.times_given_up.min(16))).max(LEAST_PATIENCE);
        while signal.wait_while_for(&mut table, |_| !marker.is_reached(), patience).timed_out() {
            let polls = table.busy.values().filter_map(|backlog| backlog.kernel.as_ref()).any(KernelWork::polls);
            if polls || self.is_calling() || start.elapsed() > LONGEST {
                table.patience =
                    Patience { times_given_up: table.patience.times_given_up + 1, stalled: Some(marker.clone()) };
                return;
            }
        }
    }
}
