//! Spreads the blocks of all running launches over a few worker threads.
//!
//! A card keeps thousands of blocks resident, and programs count on that: blocks wait for each other, for other
//! kernels and for the host. Keeping as many would cost memory and cache, so a worker runs one block of a launch at a
//! time, and *parks* it if it yields. Further blocks are admitted, up to the card's limit, only when the parked ones
//! are seen to get nowhere (`share`). A parked block stays with its worker, so engines need no locks.
//!
//! When nothing anywhere gets any further and the host cannot help, that is a deadlock (`watchdog`). What this can
//! miss: a spinning thread that counts its rounds, or reads a clock, always looks as if it were getting somewhere.

mod job;
mod pool;
mod share;
mod thread;
mod watchdog;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use softwarp_ir::Kernel;

use crate::{Executable, Fault, Launch};
use pool::{Pool, Task};

/// How long everything must stand still before that counts as a deadlock.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs on a worker when the last block of a launch has stopped. It may submit more work, and must be brief: that
/// worker counts as free, so no other is woken meanwhile. A launch that was cancelled without a fault ends in `Ok`.
pub type OnDone = Box<dyn FnOnce(Result<(), Box<Fault>>) + Send>;

/// Dropping it is a [`Scheduler::shutdown`].
pub struct Scheduler {
    pool: Arc<Pool>,
    /// A forked child has none of the workers.
    process: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How many of the launch's blocks the whole card would hold at once.
    pub resident_blocks: u32,
    /// As in CUDA, a lower number goes first.
    pub priority: i32,
}

/// What the scheduler needs to know of the program. Called on a worker, and only when all kernels stand still.
pub trait Host: Send + Sync {
    /// Whether all of the program's own threads are waiting for the device, so that none can release a kernel.
    fn is_blocked(&self) -> bool;

    /// A kernel has been spinning for a while, on something that the host may yet do. Called once for a launch.
    fn kernel_waits(&self, kernel: &Kernel);
}

#[derive(Clone, Debug)]
pub struct LaunchProgress {
    /// [`Launch::id`].
    pub id: u64,
    pub kernel: Arc<Kernel>,
    pub blocks_done: u64,
    pub blocks: u64,
    pub elapsed: Duration,
}

impl Scheduler {
    /// At most `threads` workers, each started when it is first needed.
    pub fn new(threads: usize) -> Self {
        Self::with_patience(threads, PATIENCE)
    }

    /// `patience` is how long everything must stand still before that counts as a deadlock.
    pub fn with_patience(threads: usize, patience: Duration) -> Self {
        Scheduler { pool: Arc::new(Pool::new(threads.max(1), patience)), process: std::process::id() }
    }

    /// Without a host, a spinning kernel is never taken for deadlocked.
    pub fn set_host(&self, host: Arc<dyn Host>) {
        self.pool.state().host = Some(host);
    }

    /// Starts a launch, beside any that are running. `on_done` is never called from within this call, unless the
    /// system refuses to start even one thread.
    pub fn submit(&self, executable: Arc<dyn Executable>, launch: Arc<Launch>, limits: Limits, on_done: OnDone) {
        self.pool.submit(executable, launch, limits, on_done);
    }

    /// Runs `task`, such as a copy, on a worker. It may be long, but must not wait for a kernel.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.pool.spawn(Task { work: Box::new(task), then: None });
    }

    /// As [`Self::spawn`], and `then` follows under the rules of [`OnDone`]: what it submits wakes no other worker.
    pub fn spawn_then(&self, task: impl FnOnce() + Send + 'static, then: impl FnOnce() + Send + 'static) {
        self.pool.spawn(Task { work: Box::new(task), then: Some(Box::new(then)) });
    }

    /// The running launches, oldest first.
    pub fn progress(&self) -> Vec<LaunchProgress> {
        self.pool.state().jobs.iter().map(|entry| entry.job.progress()).collect()
    }

    /// The most workers that there will be.
    pub fn threads(&self) -> usize {
        self.pool.threads
    }

    /// How many of the process's threads are workers now. Their names start with `softwarp`.
    pub fn started_threads(&self) -> usize {
        self.pool.state().started()
    }

    /// Cancels all launches, and those submitted meanwhile, lets queued tasks run, and ends the workers. Every
    /// `on_done` is called. Work that is submitted afterwards starts new workers.
    pub fn shutdown(&self) {
        if self.process == std::process::id() {
            self.pool.shutdown();
        }
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.shutdown();
    }
}
