//! The state that all launches and copies share, and what the host's side tells it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_engine::{BlockObserver, Fault, FaultKind, Launch, Observer};
use softwarp_ir::{Dim3, Kernel, Layout, WARP_SIZE};
use softwarp_protocol::finding::{Checks, Finding, HostSite, Kind, Memory, Problem, Site};

use crate::outputs::Outputs;
use crate::race::{Actor, Families, Shape, Timeline};
use crate::shadow::{Allocations, PAGE_BYTES, host_site};
use crate::sites::{AccessSite, Sites};
use crate::tally::Tally;
use crate::values::Sources;
use crate::watch::Watcher;
use crate::{Region, Work};

/// Watches kernels and copies, and keeps the shadow of device memory. Work must be announced when it executes.
pub struct Checker {
    pub(crate) finds_races: bool,
    pub(crate) same_value_races: bool,
    volatile_races: bool,
    pub(crate) follows_values: bool,
    pub(crate) allocations: Allocations,
    pub(crate) timeline: Timeline,
    pub(crate) families: Families,
    pub(crate) sources: Sources,
    /// Only if there are several devices.
    pub(crate) borders: OnceLock<Borders>,
    /// Whether a device may only read at an address.
    pub(crate) read_only: OnceLock<fn(u32, u64) -> bool>,
    /// By the kernel's address, which its entry keeps from being reused.
    kernels: Mutex<FxHashMap<usize, Arc<Sites>>>,
    running: Mutex<FxHashMap<u64, Arc<Running>>>,
    sink: Box<dyn Fn(Finding) + Send + Sync>,
    pub(crate) alarm: OnceLock<Box<dyn Fn(Finding) + Send + Sync>>,
}

/// For a device and an address out of its reach, the program's numbers for that device and for the address's own.
type Borders = fn(u32, u64) -> Option<[u32; 2]>;

/// What the workers of one launch share.
pub(crate) struct Running {
    pub actor: Arc<Actor>,
    pub sites: Arc<Sites>,
    pub outputs: Outputs,
    started: Instant,
    pub tally: Mutex<Tally>,
    /// An address in each page of pinned or managed memory that it has touched.
    pub host_pages: Mutex<Vec<u64>>,
}

/// An access that work has made to some bytes.
#[derive(Clone, Debug)]
pub struct Touch {
    pub stream: u64,
    pub tick: u64,
    pub write: bool,
    /// Volatile, or atomic for the whole system.
    pub strong: bool,
    /// Its launch signals to the host, or waits for it.
    pub published: bool,
    pub site: Site,
}

impl Checker {
    pub fn new(checks: Checks, sink: Box<dyn Fn(Finding) + Send + Sync>) -> Arc<Checker> {
        Arc::new(Checker {
            finds_races: [Kind::Race, Kind::HostAccess, Kind::UseAfterFree].into_iter().any(|kind| checks.wants(kind)),
            same_value_races: checks.same_value_races,
            volatile_races: checks.volatile_races,
            follows_values: checks.wants(Kind::Uninitialized) || checks.wants(Kind::Barrier),
            allocations: Allocations::default(),
            timeline: Timeline::default(),
            families: Families::default(),
            sources: Sources::default(),
            borders: OnceLock::new(),
            read_only: OnceLock::new(),
            kernels: Mutex::default(),
            running: Mutex::default(),
            alarm: OnceLock::new(),
            sink: Box::new(move |finding| {
                if checks.wants(finding.problem.kind()) {
                    sink(finding);
                }
            }),
        })
    }

    /// Has `alarm` called at the very moment of a finding, which is otherwise reported when its launch ends.
    pub fn set_alarm(&self, alarm: Box<dyn Fn(Finding) + Send + Sync>) {
        self.alarm.get_or_init(|| alarm);
    }

    /// `is_read_only` gets a device and an address, on the workers.
    pub fn set_read_only(&self, is_read_only: fn(u32, u64) -> bool) {
        self.read_only.get_or_init(|| is_read_only);
    }

    /// There are several devices. `borders` is asked on the workers, while kernels run.
    pub fn set_borders(&self, borders: Borders) {
        self.borders.get_or_init(|| borders);
    }

    pub fn allocated(&self, region: Region) {
        self.allocations.add(region, None);
    }

    /// The memory is gone.
    pub fn freed(&self, address: u64, site: Option<HostSite>) {
        self.allocations.free(address, site.as_ref().map(host_site));
    }

    /// A stream-ordered free has been queued. Every access, earlier or later, must be ordered before it.
    pub fn free_queued(&self, address: u64, free: Work) {
        let Some(allocation) = self.allocations.holding(address) else { return };
        allocation.queue_free(free.clone());
        let (era, past) = (self.timeline.era(), self.timeline.past(&free));
        let mut last: Option<Arc<Actor>> = None;
        for (page, range) in allocation.touched_pages(address..allocation.end()) {
            let mut state = page.state.lock();
            if !state.enter(era) || !state.cells.has_accesses_since(past) {
                continue;
            }
            for (offset, stamp) in state.cells.stamps(range).filter(|(_, stamp)| stamp.0 >= past) {
                if last.as_ref().is_none_or(|actor| !actor.format.holds(stamp)) {
                    last = self.timeline.find(era, stamp);
                    if let Some(actor) = last.as_ref().filter(|actor| !self.timeline.precedes(actor, &free)) {
                        let (sites, memory) =
                            (vec![actor.site(stamp)], Some(allocation.describe(page.origin + offset as u64)));
                        return self.report(Finding { problem: Problem::OutsideStreamOrder, sites, memory, count: 1 });
                    }
                }
            }
        }
    }

    /// Before the first block of a launch runs.
    pub fn launch_starts(&self, launch: &Launch, kernel: &Arc<Kernel>, work: Work) {
        let analyse = || Arc::new(Sites::new(kernel.clone(), self.volatile_races));
        let sites = self.kernels.lock().entry(Arc::as_ptr(kernel).addr()).or_insert_with(analyse).clone();
        let actor =
            self.timeline.admit(work, Some(Shape { sites: sites.clone(), grid: launch.grid, block: launch.block }));
        self.running.lock().insert(
            launch.id,
            Arc::new(Running {
                actor,
                outputs: sites.origins.outputs(&launch.bank, &self.allocations),
                sites,
                started: Instant::now(),
                tally: Mutex::default(),
                host_pages: Mutex::default(),
            }),
        );
    }

    /// Reports what the launch with this id has been found to do, and the fault that has ended it. Gives the pages of
    /// pinned and managed memory that it has touched.
    pub fn launch_ends(&self, id: u64, fault: Option<&Fault>) -> Vec<Range<u64>> {
        let Some(running) = self.running.lock().remove(&id) else { return Vec::new() };
        let findings = running.tally.lock().take();
        findings.into_iter().chain(fault.and_then(|fault| self.explain(&running.actor, fault))).for_each(&self.sink);
        let mut pages: Vec<_> = running.host_pages.lock().iter().map(|address| address / PAGE_BYTES).collect();
        pages.sort_unstable();
        let stretches = pages.chunk_by(|a, b| b - a <= 1);
        stretches.map(|pages| pages[0] * PAGE_BYTES..(pages[pages.len() - 1] + 1) * PAGE_BYTES).collect()
    }

    /// Reports what launches that have run for `age` have been found to do so far. The first report of a finding fixes its
    /// example, which in a young launch depends on which worker was quickest.
    pub fn flush(&self, age: Duration) {
        let running: Vec<_> =
            self.running.lock().values().filter(|running| running.started.elapsed() >= age).cloned().collect();
        running.iter().flat_map(|running| running.tally.lock().take()).for_each(&self.sink);
    }

    /// The last write and up to two other accesses of each of these bytes, without repetitions.
    pub fn touches(&self, address: u64, bytes: u64) -> Vec<Touch> {
        let Some(allocation) = self.allocations.holding(address) else { return Vec::new() };
        let (era, mut seen) = (self.timeline.era(), Vec::<(Arc<Actor>, u32, bool)>::new());
        let mut touches = Vec::new();
        for (page, range) in allocation.touched_pages(address..address.saturating_add(bytes)) {
            let mut state = page.state.lock();
            for (_, stamp) in state.enter(era).then(|| state.cells.stamps(range)).into_iter().flatten() {
                let is_known = |(actor, site, writes): &(Arc<Actor>, u32, bool)| {
                    actor.format.holds(stamp) && (actor.format.site(stamp), stamp.writes()) == (*site, *writes)
                };
                if !seen.iter().any(is_known)
                    && let Some(actor) = self.timeline.find(era, stamp)
                {
                    touches.push(Touch {
                        stream: actor.work.stream,
                        tick: actor.work.tick,
                        write: stamp.writes(),
                        strong: actor.access(stamp).is_some_and(AccessSite::includes_host),
                        published: actor.talks_to_host.load(Relaxed),
                        site: actor.site(stamp),
                    });
                    seen.push((actor.clone(), actor.format.site(stamp), stamp.writes()));
                }
            }
        }
        touches
    }

    /// The allocation, live or freed, that `address` is in or is nearest to.
    pub fn describe(&self, address: u64) -> Option<Memory> {
        self.allocations.nearest(address).map(|allocation| allocation.describe(address))
    }

    /// What kernels have got from `malloc` and not freed.
    pub(crate) fn report_heap_leaks(&self) {
        for (bytes, site) in self.allocations.left_on_heap() {
            self.report(Finding { problem: Problem::Leak { bytes }, sites: vec![site], memory: None, count: 1 });
        }
    }

    pub(crate) fn report(&self, finding: Finding) {
        self.alarm.get().inspect(|alarm| alarm(finding.clone()));
        (self.sink)(finding);
    }

    fn explain(&self, actor: &Actor, fault: &Fault) -> Option<Finding> {
        let shape = actor.launch.as_ref()?;
        let linear = |at: Dim3, size: Dim3| {
            u64::from(at.x) + u64::from(size.x) * (u64::from(at.y) + u64::from(size.y) * u64::from(at.z))
        };
        let site = |origin, block, thread| actor.thread_site(origin, linear(block, shape.grid), thread);
        let stopped = |reason: &str| Problem::KernelFault { reason: reason.to_owned() };
        let mut sites = vec![site(fault.origin?, fault.block, linear(fault.thread, shape.block) as u32)];
        let mut memory = None;
        let problem = match &fault.kind {
            FaultKind::Deadlock(waits) => {
                let mut origins = vec![fault.origin?];
                for wait in waits {
                    if !origins.contains(&wait.origin) {
                        origins.push(wait.origin);
                        sites.push(site(
                            wait.origin,
                            wait.block,
                            wait.warp * WARP_SIZE as u32 + wait.lanes.trailing_zeros(),
                        ));
                    }
                }
                Problem::Deadlock
            }
            FaultKind::Exception(what) => stopped(what),
            FaultKind::IllegalAddress { address, .. } => {
                memory = self.describe(*address);
                Problem::OutOfBounds
            }
            FaultKind::Misaligned { bytes, .. } => Problem::Misaligned { alignment: *bytes },
            FaultKind::InvalidAddressSpace => stopped("an atomic operation on local memory"),
            FaultKind::InvalidPc => stopped("a call through a pointer that leads to no function"),
            FaultKind::IllegalInstruction(rule) | FaultKind::Texture(rule) => stopped(rule),
            FaultKind::StackOverflow => stopped("a stack overflow"),
            FaultKind::Trap => stopped("a trap"),
            FaultKind::Assert => stopped("a failed assertion"),
            FaultKind::Unsupported(_) | FaultKind::Internal(_) => return None,
        };
        Some(Finding { problem, sites, memory, count: 1 })
    }
}

impl Observer for Checker {
    fn layout(&self) -> Layout {
        Layout::Guarded
    }

    fn block_observer(self: Arc<Self>, _: &Arc<Kernel>, launch: &Arc<Launch>) -> Box<dyn BlockObserver> {
        let running = self.running.lock().get(&launch.id).cloned().expect("a launch is announced before it runs");
        Box::new(Watcher::new(self, running, launch))
    }
}
