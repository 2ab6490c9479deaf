//! Races between the host and queued work, on pinned and managed memory.
//!
//! A call that queues work lingers until the work is done, so the bytes that it used are known exactly. Until the
//! program waits for that work, the pages that hold those bytes are protected. When the host faults on one, the
//! [`Checker`](crate::Checker) says whether the work used that very byte. If not, the page is opened for one
//! instruction. The schedule plays no part: the work is always over, and only the program's own waits count.
//!
//! What this can miss: accesses while other work runs, since the workers need the pages open; the later bytes of a wide
//! access; and accesses past the allowances below, which bound the cost for programs that share pages all the time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use softwarp_device::{Clock, Operation};
use softwarp_protocol::finding::{Finding, HostSite, Problem};

use super::{Host, Process, host_access};

/// The unit of protection. Where the system's pages are larger, nothing is protected.
pub const PAGE: u64 = 4096;

/// Enough to read and write each byte of a page.
const STEPS_ON_A_PAGE: u32 = 2 * PAGE as u32;

/// The steps that can be saved up, and how many each operation earns. Without any, a page gets one look.
const SAVED_STEPS: u32 = 1 << 16;
const STEPS_EARNED: u32 = 64;

/// After this many racing accesses, an operation has told its story.
const RACES_OF_AN_OPERATION: u32 = 64;

/// Each stretch of pages with a protection of its own is a mapping, and a process may have some 65,000.
const MOST_STRETCHES: usize = 2048;
const MOST_OPERATIONS: usize = 256;

/// How many bytes of a system call's buffer are looked at.
const PROBES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    Open,
    ReadOnly,
    Closed,
}

/// What to do about a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is no doing of ours.
    Foreign,
    /// The instruction can run again.
    Retry,
    /// The same, and [`Host::stepped`] should be called right after it.
    Step,
}

pub struct Watch {
    process: Arc<dyn Process>,
    /// What the host has waited for, or been told of.
    known: Clock,
    /// What host functions and flags may have put before all work that starts from now on.
    signalled: Clock,
    pending: VecDeque<Pending>,
    /// How many operations and system calls need the pages open.
    suspensions: u32,
    /// What is protected now, the strictest last.
    armed: Vec<(Range<u64>, Protection)>,
    /// The faults on each page since it was protected.
    faults: FxHashMap<u64, u32>,
    stepping: Vec<u64>,
    saved_steps: u32,
    /// Freed allocations, which stay closed until their addresses are used again.
    freed: VecDeque<Range<u64>>,
}

/// Work that is done, as far as the host is concerned only by luck.
struct Pending {
    stream: u64,
    id: u64,
    after: Clock,
    pages: Vec<(Range<u64>, Protection)>,
    races: u32,
}

impl Host {
    /// The host has faulted at `address`.
    pub fn touched(&self, address: u64, write: bool, site: &dyn Fn() -> HostSite) -> Verdict {
        let (mut watch, page) = (self.watch.lock(), address / PAGE * PAGE);
        if let Some(index) = watch.freed.iter().position(|pages| pages.contains(&address)) {
            self.report(Problem::UseAfterFree, host_access(site(), write, 0), address);
            watch.freed.remove(index).into_iter().for_each(|pages| self.process.protect(pages, Protection::Open));
            return Verdict::Retry;
        }
        if !self.ledger.is_shared(address..address + 1) {
            return Verdict::Foreign;
        }
        // If the page is not armed, another thread has opened it since the fault.
        let is_armed = watch.protection(page) != Protection::Open;
        if is_armed {
            self.look(&mut watch, address, write, site);
        }
        self.process.protect(page..page + PAGE, Protection::Open);
        if is_armed && watch.allows_step(page) { Verdict::Step } else { Verdict::Retry }
    }

    /// Whether a protection at `address` may be ours. It waits for no lock, for the sake of a forked child.
    pub fn may_protect(&self, address: u64) -> bool {
        self.ledger.was_shared(address)
    }

    pub fn stepped(&self) {
        let mut watch = self.watch.lock();
        for page in std::mem::take(&mut watch.stepping) {
            self.process.protect(page..page + PAGE, watch.protection(page));
        }
    }

    /// The system is about to read or write `buffer` for the host, and would refuse a protected page. If this says
    /// true, the watch is suspended and must be resumed.
    pub fn lends(&self, buffer: Range<u64>, write: bool, site: &dyn Fn() -> HostSite) -> bool {
        if buffer.is_empty() || !self.ledger.is_shared(buffer.clone()) {
            return false;
        }
        let mut watch = self.watch.lock();
        let meeting = |(pages, _): &(Range<u64>, _)| pages.start.max(buffer.start)..pages.end.min(buffer.end);
        let parts: Vec<_> = watch.armed.iter().map(meeting).filter(|part| !part.is_empty()).collect();
        let probes = |part: Range<u64>| {
            part.clone().step_by((part.end - part.start).div_ceil(PROBES) as usize).chain([part.end - 1])
        };
        parts.into_iter().flat_map(probes).find(|&address| self.look(&mut watch, address, write, site));
        watch.suspensions += 1;
        watch.update();
        true
    }

    /// Opens the pages until as many calls of [`Host::resume`].
    pub fn suspend(&self) {
        let mut watch = self.watch.lock();
        watch.suspensions += 1;
        watch.update();
    }

    pub fn resume(&self) {
        let mut watch = self.watch.lock();
        watch.suspensions -= 1;
        watch.update();
    }

    /// Reports a race on the byte at `address`, and says whether there was one.
    fn look(&self, watch: &mut Watch, address: u64, write: bool, site: &dyn Fn() -> HostSite) -> bool {
        let mut touches = self.checker.touches(address, 1).into_iter();
        let Some(touch) =
            touches.find(|touch| (write || touch.write) && !watch.known.includes(touch.stream, touch.tick))
        else {
            return false;
        };
        let pending = watch.pending.iter_mut().find(|pending| pending.id == touch.tick);
        // A kernel that signals to the host has a protocol of its own, which is taken on trust.
        if touch.strong || touch.published {
            let mut told = pending.map(|pending| pending.after.clone()).unwrap_or_default();
            told.add(touch.stream, touch.tick);
            watch.signalled.join(&told);
            watch.learn(&told);
            return false;
        }
        if let Some(pending) = pending {
            pending.races += 1;
        }
        watch.forget(|pending| pending.races >= RACES_OF_AN_OPERATION);
        let sites = vec![host_access(site(), write, 0), touch.site];
        self.findings.report(Finding {
            problem: Problem::HostRace,
            sites,
            memory: self.checker.describe(address),
            count: 1,
        });
        true
    }
}

impl Watch {
    pub fn new(process: Arc<dyn Process>) -> Watch {
        Watch {
            process,
            known: Clock::default(),
            signalled: Clock::default(),
            pending: VecDeque::new(),
            suspensions: 0,
            armed: Vec::new(),
            faults: FxHashMap::default(),
            stepping: Vec::new(),
            saved_steps: SAVED_STEPS,
            freed: VecDeque::new(),
        }
    }

    pub fn signalled(&self) -> &Clock {
        &self.signalled
    }

    /// Called while the operation still suspends the watch.
    pub fn add(&mut self, operation: &Operation, written: Vec<Range<u64>>, read: Vec<Range<u64>>) {
        let Operation { stream, id, ref after, .. } = *operation;
        let read = read.into_iter().map(|pages| (pages, Protection::ReadOnly));
        let pages = merged(written.into_iter().map(|pages| (pages, Protection::Closed)).chain(read).collect());
        if pages.is_empty() || self.known.includes(stream, id) {
            return;
        }
        // A loop of launches over the same memory needs only its last.
        self.pending.retain(|earlier| earlier.stream != stream || earlier.pages != pages);
        if self.pending.len() == MOST_OPERATIONS {
            self.pending.pop_front();
        }
        self.pending.push_back(Pending { stream, id, after: after.clone(), pages, races: 0 });
        self.saved_steps = (self.saved_steps + STEPS_EARNED).min(SAVED_STEPS);
    }

    pub fn signal(&mut self, operation: &Operation) {
        self.signalled.join(&operation.after);
        self.learn(&operation.after);
    }

    /// Work has ended that the host may have held back, with a flag or a lock, until it had waited for other work.
    pub fn pass_on_knowledge(&mut self) {
        self.signalled.join(&self.known);
    }

    pub fn learn(&mut self, done: &Clock) {
        self.known.join(done);
        self.forget(|pending| done.includes(pending.stream, pending.id));
    }

    /// The pages are about to be freed.
    pub fn release(&mut self, pages: Range<u64>, keep_closed: bool) {
        self.suspensions += 1;
        self.update();
        self.pending.iter_mut().for_each(|pending| pending.pages.retain(|(own, _)| !meet(own, &pages)));
        if keep_closed {
            if self.freed.len() == MOST_STRETCHES {
                self.freed.pop_front().into_iter().for_each(|oldest| self.process.protect(oldest, Protection::Open));
            }
            self.process.protect(pages.clone(), Protection::Closed);
            self.freed.push_back(pages);
        }
        self.suspensions -= 1;
        self.update();
    }

    /// A new allocation may lie where freed ones did, or have its mirror there.
    pub fn reuse(&mut self, address: u64, bytes: u64) {
        let start = address & !softwarp_memory::DEVICE_BIT;
        self.freed.retain(|pages| {
            let is_reused = meet(pages, &(start..start + bytes));
            if is_reused {
                self.process.protect(pages.clone(), Protection::Open);
            }
            !is_reused
        });
    }

    fn forget(&mut self, is_over: impl Fn(&Pending) -> bool) {
        let before = self.pending.len();
        self.pending.retain(|pending| !is_over(pending));
        if self.pending.len() < before {
            self.update();
        }
    }

    /// Makes the protections what they should be.
    fn update(&mut self) {
        self.disarm();
        if self.suspensions == 0 {
            self.armed = merged(self.pending.iter().flat_map(|pending| pending.pages.iter().cloned()).collect());
            self.armed.iter().for_each(|(pages, protection)| self.process.protect(pages.clone(), *protection));
        }
    }

    fn disarm(&mut self) {
        self.armed.drain(..).for_each(|(pages, _)| self.process.protect(pages, Protection::Open));
        self.faults.clear();
        self.stepping.clear();
    }

    fn protection(&self, page: u64) -> Protection {
        self.armed
            .iter()
            .rfind(|(pages, _)| pages.contains(&page))
            .map_or(Protection::Open, |&(_, protection)| protection)
    }

    fn allows_step(&mut self, page: u64) -> bool {
        if self.faults.len() > 2 * MOST_STRETCHES {
            self.disarm();
        }
        let faults = self.faults.entry(page).or_default();
        *faults += 1;
        let allowed = *faults <= STEPS_ON_A_PAGE && self.saved_steps > 0 && self.protection(page) != Protection::Open;
        if allowed {
            self.saved_steps -= 1;
            self.stepping.push(page);
        }
        allowed
    }
}

fn meet(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start < second.end && second.start < first.end
}

/// Joins stretches of one protection that touch, and puts the strictest last.
fn merged(mut stretches: Vec<(Range<u64>, Protection)>) -> Vec<(Range<u64>, Protection)> {
    stretches.sort_unstable_by_key(|(pages, protection)| (*protection, pages.start));
    stretches.dedup_by(|(next, protection), (pages, same)| {
        let joins = protection == same && next.start <= pages.end;
        if joins {
            pages.end = pages.end.max(next.end);
        }
        joins
    });
    stretches.truncate(MOST_STRETCHES);
    stretches
}
