//! One launch, as all workers see it: which blocks are left, how many are resident, and how it ended.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use softwarp_ir::WARP_SIZE;

use super::{LaunchProgress, Limits};
use crate::{Executable, Fault, FaultKind, Launch, Wait, lock};

/// Where a launch has clusters, each of those counts as one block.
///
/// The counters here order nothing. What a block wrote is published by the pool's lock, when its worker leaves the job.
pub(super) struct Job {
    pub executable: Arc<dyn Executable>,
    pub launch: Arc<Launch>,
    pub limits: Limits,
    pub polls: bool,
    /// Enough is left to be worth a further worker's while.
    pub wants_help: AtomicBool,
    pub done: AtomicU64,
    /// How many blocks have yielded, and not yet exited.
    pub parked: AtomicU32,
    /// How many workers have blocks of this job that are not known to be stuck.
    pub moving: AtomicU32,
    /// The watchdog has ended the job, and wants to know where its threads stand.
    pub deadlocked: AtomicBool,
    blocks: u64,
    next: AtomicU64,
    /// Blocks that were claimed, and given back unstarted.
    returned: Mutex<Vec<Range<u64>>>,
    returned_blocks: AtomicU64,
    resident: AtomicU32,
    fault: Mutex<Option<Box<Fault>>>,
    pub submitted: Instant,
}

impl Job {
    pub fn new(executable: Arc<dyn Executable>, launch: Arc<Launch>, limits: Limits) -> Self {
        let clustered = launch.cluster().count();
        Job {
            polls: executable.kernel().polls,
            blocks: launch.grid.count() / clustered,
            executable,
            launch,
            limits: Limits { resident_blocks: (limits.resident_blocks / clustered as u32).max(1), ..limits },
            wants_help: AtomicBool::new(false),
            done: AtomicU64::new(0),
            parked: AtomicU32::new(0),
            moving: AtomicU32::new(0),
            deadlocked: AtomicBool::new(false),
            next: AtomicU64::new(0),
            returned: Mutex::default(),
            returned_blocks: AtomicU64::new(0),
            resident: AtomicU32::new(0),
            fault: Mutex::default(),
            submitted: Instant::now(),
        }
    }

    /// How many blocks are still to be started.
    pub fn unclaimed(&self) -> u64 {
        if self.launch.is_cancelled() {
            return 0;
        }
        self.blocks.saturating_sub(self.next.load(Relaxed)) + self.returned_blocks.load(Relaxed)
    }

    /// Up to `most` blocks, lowest first: a block may wait for any earlier one, as scans with look-back do.
    pub fn claim(&self, most: u64) -> Option<Range<u64>> {
        if self.returned_blocks.load(Relaxed) > 0 {
            let mut returned = lock(&self.returned);
            if let Some(lowest) = returned.pop() {
                let end = lowest.end.min(lowest.start + most);
                returned.extend((end < lowest.end).then_some(end..lowest.end));
                self.returned_blocks.fetch_sub(end - lowest.start, Relaxed);
                return Some(lowest.start..end);
            }
        }
        let start = self.next.fetch_add(most, Relaxed);
        (start < self.blocks).then(|| start..self.blocks.min(start + most))
    }

    pub fn give_back(&self, blocks: Range<u64>) {
        let mut returned = lock(&self.returned);
        self.returned_blocks.fetch_add(blocks.end - blocks.start, Relaxed);
        let place = returned.partition_point(|other| other.start > blocks.start);
        returned.insert(place, blocks);
    }

    pub fn resident(&self) -> u32 {
        self.resident.load(Relaxed)
    }

    /// Takes one of the card's places for a block, if any is left.
    pub fn take_place(&self) -> bool {
        let one_more = |count| (count < self.limits.resident_blocks).then_some(count + 1);
        self.resident.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    pub fn release_places(&self, count: u32) {
        self.resident.fetch_sub(count, Relaxed);
    }

    /// The first fault is the one reported, and it cancels the launch.
    pub fn fail(&self, fault: Box<Fault>) {
        lock(&self.fault).get_or_insert(fault);
        self.launch.cancel();
    }

    pub fn add_waits(&self, more: impl Iterator<Item = Wait>) {
        if let Some(Fault { kind: FaultKind::Deadlock(waits), .. }) = lock(&self.fault).as_deref_mut() {
            waits.extend(more);
        }
    }

    /// Called once, when no worker has any of the job's blocks.
    pub fn result(&self) -> Result<(), Box<Fault>> {
        let Some(mut fault) = lock(&self.fault).take() else { return Ok(()) };
        if let (FaultKind::Deadlock(waits), None) = (&mut fault.kind, fault.origin) {
            waits
                .sort_by_key(|wait| (wait.block.z, wait.block.y, wait.block.x, wait.warp, wait.lanes.trailing_zeros()));
            if let Some(first) = waits.first() {
                let thread = first.warp * WARP_SIZE as u32 + first.lanes.trailing_zeros();
                (fault.origin, fault.block) = (Some(first.origin), first.block);
                fault.thread = self.launch.block.position(thread.into());
            }
        }
        Err(fault)
    }

    pub fn progress(&self) -> LaunchProgress {
        LaunchProgress {
            id: self.launch.id,
            kernel: Arc::clone(self.executable.kernel()),
            blocks_done: self.done.load(Relaxed),
            blocks: self.blocks,
            elapsed: self.submitted.elapsed(),
        }
    }
}
