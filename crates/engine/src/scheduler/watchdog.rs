//! Tells a deadlock among spinning blocks from a long wait.
//!
//! A false alarm kills a correct program, so the case is built in two steps. First, no worker has done anything but
//! find its blocks stuck for the whole of the patience. Then the host is seen to be blocked, again and again, while
//! every block has several more looks at memory: the host may have set a flag just before it blocked.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::pool::Pool;
use crate::{Fault, FaultKind};

/// The host is asked this many times in the span of the patience.
const QUESTIONS_PER_PATIENCE: u32 = 32;

/// So many answers in a row must say that it is blocked, and each stuck worker must complete so many rounds meanwhile.
const CONFIRMATIONS: u32 = 4;

pub(super) struct Watchdog {
    patience: Duration,
    workers: Vec<Status>,
    standstill: Option<Standstill>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Idle,
    Busy,
    /// With the number of rounds since the host was first seen to be blocked.
    Stuck(u32),
}

struct Standstill {
    since: Instant,
    next_question: Instant,
    blocked_answers: u32,
}

/// Called by a worker after each round in which all of its blocks were stuck.
pub(super) fn report_stuck(pool: &Pool, worker: usize) {
    let mut state = pool.state();
    let work_waits = !state.tasks.is_empty() || state.jobs.iter().any(|entry| entry.workers == 0);
    let (Some(since), Some(host)) = (state.watchdog.stuck(worker, work_waits), state.host.clone()) else { return };
    // The host has locks of its own, which it holds while it submits.
    drop(state);
    let blocked = host.is_blocked();
    let mut state = pool.state();
    match state.watchdog.answer(since, blocked) {
        Some(Verdict::Deadlock) => {
            for entry in state.jobs.iter().filter(|entry| entry.workers > 0) {
                entry.job.deadlocked.store(true, Relaxed);
                entry.job.fail(Fault::of_launch(FaultKind::Deadlock(Vec::new())));
            }
        }
        Some(Verdict::HostMayAct) => {
            let mut kernels = Vec::new();
            for entry in state.jobs.iter_mut().filter(|entry| entry.workers > 0 && !entry.told) {
                entry.told = true;
                kernels.push(Arc::clone(entry.job.executable.kernel()));
            }
            drop(state);
            kernels.iter().for_each(|kernel| host.kernel_waits(kernel));
        }
        None => {}
    }
}

enum Verdict {
    Deadlock,
    HostMayAct,
}

impl Watchdog {
    pub fn new(workers: usize, patience: Duration) -> Self {
        Watchdog { patience, workers: vec![Status::Idle; workers], standstill: None }
    }

    pub fn idle(&mut self, worker: usize) {
        if std::mem::replace(&mut self.workers[worker], Status::Idle) != Status::Idle {
            self.standstill = None;
        }
    }

    pub fn busy(&mut self, worker: usize) {
        self.workers[worker] = Status::Busy;
        self.standstill = None;
    }

    /// If it is time to ask the host, gives the start of the standstill that the question is about.
    fn stuck(&mut self, worker: usize, work_waits: bool) -> Option<Instant> {
        let rounds = if let Status::Stuck(rounds) = self.workers[worker] { rounds.saturating_add(1) } else { 0 };
        self.workers[worker] = Status::Stuck(rounds);
        if work_waits || self.workers.contains(&Status::Busy) {
            self.standstill = None;
            return None;
        }
        let now = Instant::now();
        let fresh = Standstill { since: now, next_question: now + self.patience, blocked_answers: 0 };
        let standstill = self.standstill.get_or_insert(fresh);
        (now >= standstill.next_question).then(|| {
            standstill.next_question = now + self.patience / QUESTIONS_PER_PATIENCE;
            standstill.since
        })
    }

    fn answer(&mut self, since: Instant, blocked: bool) -> Option<Verdict> {
        let standstill = self.standstill.as_mut().filter(|standstill| standstill.since == since)?;
        if !blocked {
            standstill.blocked_answers = 0;
            return Some(Verdict::HostMayAct);
        }
        standstill.blocked_answers += 1;
        let mut confirmed = standstill.blocked_answers >= CONFIRMATIONS;
        for status in &mut self.workers {
            if let Status::Stuck(rounds) = status {
                if standstill.blocked_answers == 1 {
                    *rounds = 0;
                }
                confirmed &= *rounds >= CONFIRMATIONS;
            }
        }
        confirmed.then_some(Verdict::Deadlock)
    }
}
