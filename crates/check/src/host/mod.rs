//! The host's side of a check: it hears the program's calls, passes work on to the [`Checker`] with its place in the
//! order of streams, and finds what goes wrong outside kernels.

mod calls;
mod findings;
mod ledger;
mod routines;
mod watch;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_device::{Allocation, HostObserver, Operation, Purpose, Refusal, Rows, Task};
use softwarp_engine::Fault;
use softwarp_protocol::Record;
use softwarp_protocol::finding::{self, Access, AccessKind, Checks, Finding, HostSite, Kind, Problem, Site, Space};

use self::calls::Calls;
use self::findings::Findings;
use self::ledger::Ledger;
use self::watch::Watch;
pub use self::watch::{PAGE, Protection, Verdict};
use crate::{Checker, Clock, Row, Work};

/// Stands for pageable memory in a [`Row`]. No allocation lies there.
const PAGEABLE: u64 = 1 << 62;

/// A launch that has run for this long has its findings written before it ends, in case the process is killed.
const LONG_LAUNCH: Duration = Duration::from_millis(500);

/// What a check needs from the process that it runs in.
pub trait Process: Send + Sync {
    /// The call that this thread is in, and its stack.
    fn site(&self) -> HostSite;

    fn record(&self, record: &Record);

    /// Changes what the host may do with whole pages, and sees to it that their faults reach [`Host::touched`].
    fn protect(&self, pages: Range<u64>, protection: Protection);

    /// Called on the program's thread when it gets memory, which it may fault on or hand to the system from now on.
    fn prepare(&self, host_may_touch: bool);
}

pub struct Host {
    process: Arc<dyn Process>,
    checker: Arc<Checker>,
    findings: Arc<Findings>,
    ledger: Ledger,
    calls: Calls,
    watch: Mutex<Watch>,
    /// By [`Operation::id`], from queueing to the end.
    under_way: Mutex<FxHashMap<u64, UnderWay>>,
    launches: Launches,
    /// The program can no longer free its memory, so what is left is no leak.
    is_broken: AtomicBool,
    follower: OnceLock<Arc<dyn HostObserver>>,
}

struct UnderWay {
    site: HostSite,
    fault: Option<Fault>,
    /// What a call of a library has written, and what it has only read.
    touched: (Vec<Range<u64>>, Vec<Range<u64>>),
}

#[derive(Default)]
struct Launches {
    queued: AtomicU64,
    finished: AtomicU64,
    recorded: AtomicU64,
}

impl Host {
    pub fn new(checks: Checks, process: Arc<dyn Process>) -> Arc<Host> {
        process.record(&Record::Checking { version: finding::VERSION });
        let findings = Arc::new(Findings::new(checks.clone(), process.clone()));
        let sink = findings.clone();
        Arc::new(Host {
            checker: Checker::new(checks, Box::new(move |finding| sink.report(finding))),
            findings,
            ledger: Ledger::default(),
            calls: Calls::default(),
            watch: Mutex::new(Watch::new(process.clone())),
            under_way: Mutex::default(),
            launches: Launches::default(),
            is_broken: AtomicBool::new(false),
            follower: OnceLock::new(),
            process,
        })
    }

    /// `follower` hears when work is queued, starts, faults and finishes, and what a routine uses.
    pub fn lead(&self, follower: Arc<dyn HostObserver>) {
        self.follower.get_or_init(|| follower);
    }

    /// For the engine.
    pub fn checker(&self) -> &Arc<Checker> {
        &self.checker
    }

    /// The host has faulted on device memory, and is about to crash.
    pub fn touched_device_memory(&self, address: u64, write: bool, site: HostSite) {
        self.report(Problem::DevicePointerOnHost, host_access(site, write, 0), address);
        self.checker.flush(Duration::ZERO);
        self.flush();
    }

    /// The process is ending, and will drop the work that is still queued.
    pub fn abandon(&self) {
        self.suspend();
        let launches = self.launches.queued.load(Ordering::Acquire) - self.launches.finished.load(Ordering::Acquire);
        if launches > 0 {
            self.process.record(&Record::Unchecked { launches });
        }
        self.is_broken.fetch_or(!self.under_way.lock().is_empty(), Ordering::Relaxed);
        self.checker.flush(Duration::ZERO);
        self.flush();
    }

    /// A destructor frees memory after the runtime has shut down. The call fails, but the memory was not forgotten.
    pub fn freed_late(&self, address: u64) {
        self.ledger.mark_freed(address, HostSite::default());
    }

    /// The program's last destructor has run.
    pub fn end(&self) {
        self.left_over(&self.ledger.addresses());
        if !self.is_broken.load(Ordering::Relaxed) {
            self.checker.report_heap_leaks();
        }
        self.checker.flush(Duration::ZERO);
        self.flush();
    }

    /// Writes all that has been found so far.
    pub fn flush(&self) {
        self.checker.flush(LONG_LAUNCH);
        self.findings.flush();
        self.record_launches(self.launches.finished.load(Ordering::Acquire));
    }

    fn record_launches(&self, finished: u64) {
        let launches = finished.saturating_sub(self.launches.recorded.fetch_max(finished, Ordering::AcqRel));
        if launches > 0 {
            self.process.record(&Record::Checked { launches });
        }
    }

    fn report(&self, problem: Problem, site: Site, address: u64) {
        self.findings.report(Finding { problem, sites: vec![site], memory: self.checker.describe(address), count: 1 });
    }

    fn work(&self, operation: &Operation, site: HostSite) -> Work {
        let mut ordered = operation.after.clone();
        ordered.join(self.watch.lock().signalled());
        let mut after = Clock::with_floor(ordered.floor());
        ordered.latest().for_each(|(stream, tick)| after.set(stream, tick));
        let lineage = operation.lineage.clone();
        let heritage = lineage.as_ref().and_then(|lineage| self.checker.families.inherit(lineage));
        let tick = lineage.as_ref().map_or(operation.id, |lineage| lineage.root.id);
        let is_copy = matches!(operation.task, Task::Copy { .. });
        Work { device: operation.device, stream: operation.stream, tick, after, site, is_copy, lineage, heritage }
    }

    fn check_overlap(&self, destination: Rows, source: Rows, site: &HostSite) {
        let starts_in = |rows: Rows, other: Rows| rows.starts().find(|&start| other.contains(start));
        // A copy onto itself changes nothing, whichever way it runs.
        if destination != source
            && destination.address < source.end()
            && source.address < destination.end()
            && let Some(address) = starts_in(destination, source).or_else(|| starts_in(source, destination))
        {
            self.report(Problem::OverlappingCopy, host_call(site.clone()), address);
        }
    }

    fn transfer(&self, work: Work, destination: Option<Rows>, source: Option<Option<Rows>>) {
        let Some(shape) = destination.or(source.flatten()) else { return };
        let pageable = Rows { address: PAGEABLE, ..shape };
        let mut sources = source.map(|source| source.unwrap_or(pageable).starts());
        let row = |to| Row { to, from: sources.as_mut().and_then(Iterator::next), bytes: shape.extent.width };
        self.checker.transfer(work, &mut destination.unwrap_or(pageable).starts().map(row));
    }
}

impl HostObserver for Host {
    fn allocated(&self, allocation: &Allocation, purpose: Purpose<'_>) {
        let site = (!matches!(purpose, Purpose::Variable { .. } | Purpose::Import)).then(|| self.process.site());
        let region = self.ledger.insert(allocation, purpose, site);
        self.process.prepare(matches!(region.space, Space::Managed | Space::Pinned));
        self.watch.lock().reuse(allocation.address, allocation.bytes);
        // A stream-ordered one waits for its place in the stream.
        if purpose != Purpose::Pool {
            self.checker.allocated(region);
        }
    }

    fn released(&self, allocation: &Allocation) {
        let Some(entry) = self.ledger.remove(allocation.address) else { return };
        if let Some(pages) = entry.pages() {
            self.watch.lock().release(pages, !entry.is_registered() && self.findings.wants(Kind::UseAfterFree));
        }
        self.checker.freed(allocation.address, Some(entry.freed.unwrap_or_else(|| self.process.site())));
    }

    fn exported(&self, allocation: &Allocation) {
        if let Some(region) = self.ledger.region(allocation.address) {
            self.checker.allocated(crate::Region { written: true, ..region });
        }
    }

    fn left_over(&self, addresses: &[u64]) {
        if !self.is_broken.load(Ordering::Relaxed) {
            let leaks = addresses.iter().filter_map(|&address| self.ledger.leak(address));
            leaks.for_each(|leak| self.findings.report(leak));
        }
    }

    fn refused(&self, refusal: Refusal) {
        self.explain_refusal(refusal);
    }

    fn queued(&self, operation: &Arc<Operation>) {
        self.follower.get().inspect(|follower| follower.queued(operation));
        let site = match &operation.lineage {
            _ if matches!(operation.task, Task::Order) => return,
            Some(lineage) => {
                self.under_way.lock().get(&lineage.root.id).map(|root| root.site.clone()).unwrap_or_default()
            }
            None => self.process.site(),
        };
        match operation.task {
            Task::Launch { .. } => _ = self.launches.queued.fetch_add(1, Ordering::AcqRel),
            Task::Copy { destination: Some(to), source: Some(from) } => self.check_overlap(to, from, &site),
            Task::Allocate { address } => {
                if let Some(mut region) = self.ledger.region(address) {
                    region.ordered = Some((operation.stream, operation.id));
                    self.checker.allocated(region);
                }
            }
            Task::Free { address } => {
                self.ledger.mark_freed(address, site.clone());
                self.checker.free_queued(address, self.work(operation, site.clone()));
            }
            _ => {}
        }
        self.under_way.lock().insert(operation.id, UnderWay { site, touched: Default::default(), fault: None });
    }

    /// The watch can only begin once it is known which bytes the work uses.
    fn lingers_for(&self, operation: &Operation) -> bool {
        let shares = |rows: Option<Rows>| rows.is_some_and(|rows| self.ledger.is_shared(rows.address..rows.end()));
        self.findings.wants(Kind::HostAccess)
            && match operation.task {
                Task::Launch { .. } | Task::Routine(_) => self.ledger.is_shared(0..u64::MAX),
                Task::Copy { destination, source } => shares(destination) || shares(source),
                Task::Fill { destination } => shares(Some(destination)),
                _ => false,
            }
    }

    fn started(&self, operation: &Arc<Operation>) {
        let Some(site) = self.under_way.lock().get(&operation.id).map(|entry| entry.site.clone()) else {
            return;
        };
        self.suspend();
        let work = self.work(operation, site);
        match &operation.task {
            Task::Launch { kernel, launch, .. } => self.checker.launch_starts(launch, kernel, work),
            Task::Copy { destination, source } => self.transfer(work, *destination, Some(*source)),
            Task::Fill { destination } => self.transfer(work, Some(*destination), None),
            // The function may tell any thread that its stream has got this far.
            Task::Call => self.watch.lock().signal(operation),
            _ => {}
        }
        self.follower.get().inspect(|follower| follower.started(operation));
    }

    fn routine_runs(&self, operation: &Arc<Operation>, members: &[Vec<u64>]) {
        self.check_routine(operation, members);
        self.follower.get().inspect(|follower| follower.routine_runs(operation, members));
    }

    fn faulted(&self, operation: &Arc<Operation>, fault: &Fault) {
        self.follower.get().inspect(|follower| follower.faulted(operation, fault));
        if matches!(operation.task, Task::Routine(_)) {
            self.explain_routine_fault(operation, fault);
        }
        self.is_broken.store(true, Ordering::Relaxed);
        self.under_way.lock().entry(operation.id).and_modify(|entry| entry.fault = Some(fault.clone()));
    }

    fn poisoned(&self) {
        self.is_broken.store(true, Ordering::Relaxed);
    }

    fn finished(&self, operation: &Arc<Operation>) {
        self.follower.get().inspect(|follower| follower.finished(operation));
        let Some(UnderWay { fault, touched, .. }) = self.under_way.lock().remove(&operation.id) else { return };
        let whole = |rows: Option<Rows>| Vec::from_iter(rows.map(|rows| rows.address..rows.end()));
        let (written, read) = match &operation.task {
            Task::Launch { launch, .. } => {
                let touched = self.checker.launch_ends(launch.id, fault.as_ref());
                self.checker.families.end(operation.id);
                let finished = self.launches.finished.fetch_add(1, Ordering::AcqRel) + 1;
                if finished.is_power_of_two() {
                    self.record_launches(finished);
                }
                (touched, Vec::new())
            }
            Task::Copy { destination, source } => (whole(*destination), whole(*source)),
            Task::Fill { destination } => (whole(Some(*destination)), Vec::new()),
            Task::Routine(_) => touched,
            _ => Default::default(),
        };
        let may_have_waited = match &operation.task {
            Task::Launch { kernel, .. } => kernel.polls && !written.is_empty(),
            task => matches!(task, Task::Call),
        };
        if may_have_waited {
            self.watch.lock().pass_on_knowledge();
        }
        if self.findings.wants(Kind::HostAccess) {
            let [written, read] = [written, read].map(|ranges| self.ledger.shared_pages(&ranges));
            let root = operation.lineage.as_ref().map_or(operation, |lineage| &lineage.root);
            self.watch.lock().add(root, written, read);
        }
        self.resume();
    }

    fn synchronized(&self, host: &softwarp_device::Clock) {
        self.watch.lock().learn(host);
    }
}

fn host_call(site: HostSite) -> Site {
    Site { host: Some(site), ..Site::default() }
}

fn host_access(site: HostSite, write: bool, bytes: u64) -> Site {
    let kind = if write { AccessKind::Write } else { AccessKind::Read };
    Site { access: Some(Access { kind, bytes }), ..host_call(site) }
}
