//! Hears the host's side of a program, chooses the launches to record, and has them modelled.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_device::{Allocation, Clock, HostObserver, Operation, Purpose, Task, ValueKernels};
use softwarp_engine::{BlockObserver, Engine, Fault, Launch, Observer, demangle};
use softwarp_ir::Kernel;
use softwarp_protocol::profile::{ClockChoice, DeviceModel, KernelFilter, ProfileOptions};

use crate::function_name;
use crate::ledger::{Ledger, Modelled, Sink};
use crate::machine::Program;
use crate::measure::Run;
use crate::ranges::Annotation;
use crate::record::{Recorder, Recording};
use crate::registers::Assembler;
use crate::sampling::{Effort, Sampler};
use crate::timeline::Work;

/// Two events with no work between them time the host, if they lie so far apart.
const HOST_SECONDS: f64 = 200e-6;

/// How many sets of arguments are remembered for each kernel.
const MOST_REPEATS: usize = 1 << 16;

/// Give it to the interpreter as its [`Observer`] and to the platform as its [`HostObserver`], and give the platform
/// [`Profiler::engine`].
pub struct Profiler {
    options: ProfileOptions,
    filter: Option<KernelFilter>,
    devices: Vec<DeviceModel>,
    assembler: Option<Mutex<Assembler>>,
    /// By the kernel's address, which the entry keeps from being reused.
    kernels: Mutex<FxHashMap<usize, Arc<OnceLock<Known>>>>,
    /// By [`Launch::id`].
    recordings: Mutex<FxHashMap<u64, Arc<Recording>>>,
    matching_launches: AtomicU64,
    ledger: Mutex<Ledger>,
}

pub struct Known {
    pub kernel: Arc<Kernel>,
    pub name: String,
    pub signature: String,
    pub registers: u32,
    pub registers_estimated: bool,
    program: Arc<Program>,
    /// By fingerprint.
    results: Mutex<FxHashMap<u64, Arc<Modelled>>>,
    /// By [`request`], if the kernel ignores its data: such a launch need not be watched again.
    repeats: Mutex<FxHashMap<u64, Arc<Modelled>>>,
}

impl Profiler {
    /// `host_device` runs the program, and is the one modelled if the options name none.
    pub fn new(
        options: &ProfileOptions,
        host_device: &str,
        cache: Option<&Path>,
        sink: Box<dyn Sink>,
    ) -> Result<Arc<Profiler>, Box<dyn Error>> {
        let names = options.devices.iter().map(String::as_str).chain(options.devices.is_empty().then_some(host_device));
        let devices = names.map(DeviceModel::load).collect::<Result<Vec<_>, _>>()?;
        let assembler = |ptxas| {
            Mutex::new(Assembler {
                ptxas,
                cache: cache.map(|cache| cache.join("registers")),
                reports: FxHashMap::default(),
            })
        };
        Ok(Arc::new(Profiler {
            options: options.clone(),
            filter: options.kernel_name.as_deref().map(str::parse).transpose()?,
            ledger: Mutex::new(Ledger::new(sink, &devices)),
            devices,
            assembler: options.ptxas.clone().map(assembler),
            kernels: Mutex::default(),
            recordings: Mutex::default(),
            matching_launches: AtomicU64::new(0),
        }))
    }

    /// `observed` has this profiler as its observer, and runs the blocks that are counted. `fast` runs the others.
    pub fn engine(self: &Arc<Self>, observed: Arc<dyn Engine>, fast: Arc<dyn Engine>) -> Arc<dyn Engine> {
        Arc::new(Sampler { profiler: self.clone(), observed, fast })
    }

    pub fn annotate(&self, annotation: Annotation) {
        self.ledger.lock().annotate(annotation);
    }

    /// Passes on all that has finished, before the process ends.
    pub fn finish(&self) {
        self.ledger.lock().close();
    }

    pub(crate) fn recording(&self, launch: &Launch) -> Option<Arc<Recording>> {
        self.recordings.lock().get(&launch.id).cloned()
    }

    fn with_known<T>(&self, kernel: &Arc<Kernel>, act: impl FnOnce(&Known) -> T) -> T {
        let entry = self.kernels.lock().entry(Arc::as_ptr(kernel) as usize).or_default().clone();
        act(entry.get_or_init(|| {
            let exact = self.assembler.as_ref().and_then(|assembler| assembler.lock().registers(kernel));
            let (registers, signature) = (exact.unwrap_or(kernel.register_estimate), demangle(&kernel.name));
            Known {
                kernel: kernel.clone(),
                name: function_name(&signature),
                signature,
                registers,
                registers_estimated: exact.is_none(),
                program: Arc::new(Program::new(kernel, registers)),
                results: Mutex::default(),
                repeats: Mutex::default(),
            }
        }))
    }

    fn is_chosen(&self, kernel: &Kernel) -> bool {
        let matches = |filter: &KernelFilter| filter.matches(&function_name(&demangle(&kernel.name)));
        !ValueKernels::has(&kernel.name) && self.filter.as_ref().is_none_or(matches) && {
            let position = self.matching_launches.fetch_add(1, Relaxed).checked_sub(self.options.launch_skip);
            position.is_some_and(|position| self.options.launch_count.is_none_or(|count| position < count))
        }
    }

    fn model(
        &self,
        known: &Known,
        recording: &Recording,
        launch: &Launch,
        carveout: Option<u32>,
    ) -> Option<Arc<Modelled>> {
        let run = Run::gather(recording, known, launch, carveout)?;
        let fingerprint = run.fingerprint(launch);
        if let Some(modelled) = known.results.lock().get(&fingerprint) {
            return Some(modelled.clone());
        }
        let measurement = run.measure(known, launch, &self.devices);
        let works = measurement.estimates.iter().zip(&self.devices).map(|(estimate, device)| Work::Kernel {
            nanoseconds: estimate.nanoseconds as f64,
            share: (measurement.blocks() as f64 / device.figures.multiprocessors).min(1.0),
        });
        let modelled = Modelled::new(works.collect(), measurement);
        Some(known.results.lock().entry(fingerprint).or_insert(Arc::new(modelled)).clone())
    }
}

impl HostObserver for Profiler {
    fn allocated(&self, allocation: &Allocation, _purpose: Purpose<'_>) {
        self.ledger.lock().allocated(allocation);
    }

    fn released(&self, allocation: &Allocation) {
        self.ledger.lock().released(allocation);
    }

    fn queued(&self, operation: &Arc<Operation>) {
        let is_reported = matches!(&operation.task, Task::Launch { kernel, .. } if self.is_chosen(kernel));
        self.ledger.lock().queued(operation, is_reported);
    }

    fn launching_graph(&self, is_under_way: bool) {
        self.ledger.lock().launching_graph(is_under_way);
    }

    fn started(&self, operation: &Arc<Operation>) {
        let Task::Launch { kernel, launch, carveout } = &operation.task else { return };
        let (is_reported, start) = {
            let mut ledger = self.ledger.lock();
            (ledger.is_reported(operation), ledger.earliest_start(operation))
        };
        // A launch that is not reported still has to take its time, if the program is to see modelled time.
        let models_clock = self.options.clock == ClockChoice::Model;
        if !is_reported && !models_clock {
            return;
        }
        let key = request(launch, *carveout, is_reported);
        let (program, repeat) =
            self.with_known(kernel, |known| (known.program.clone(), known.repeats.lock().get(&key).cloned()));
        if repeat.is_some() {
            return self.ledger.lock().set_model(operation, repeat);
        }
        let clock = (program.reads_clock && models_clock).then_some(self.devices[0].figures);
        let effort = match self.options.sample_blocks {
            // Only a block that is watched can be told the modelled time.
            _ if clock.is_some() => Effort::Blocks(u64::MAX),
            _ if !is_reported => Effort::LEAST,
            blocks => blocks.map_or(Effort::ByWork, Effort::Blocks),
        };
        let clock = clock.map(|figures| (figures, start * figures.clock_mhz / 1e3));
        self.recordings.lock().insert(launch.id, Arc::new(Recording::new(program, launch.grid.count(), effort, clock)));
    }

    fn faulted(&self, operation: &Arc<Operation>, _fault: &Fault) {
        if let Task::Launch { launch, .. } = &operation.task {
            self.recordings.lock().remove(&launch.id);
            self.ledger.lock().set_model(operation, None);
        }
    }

    fn finished(&self, operation: &Arc<Operation>) {
        let mut modelled = None;
        if let Task::Launch { kernel, launch, carveout } = &operation.task
            && let Some(recording) = { self.recordings.lock().remove(&launch.id) }
        {
            let is_reported = self.ledger.lock().is_reported(operation);
            self.with_known(kernel, |known| {
                modelled = self.model(known, &recording, launch, *carveout);
                let mut repeats = known.repeats.lock();
                if known.program.ignores_data && !known.program.reads_clock && repeats.len() < MOST_REPEATS {
                    repeats
                        .extend(modelled.clone().map(|modelled| (request(launch, *carveout, is_reported), modelled)));
                }
            });
        }
        self.ledger.lock().finished(operation, modelled);
    }

    fn synchronized(&self, host: &Clock) {
        self.ledger.lock().synchronized(host);
    }

    fn seconds_between(&self, first: u64, last: u64, wall: f64) -> f64 {
        let mut ledger = self.ledger.lock();
        let times_the_host = !ledger.has_work_between(first, last) && wall.abs() >= HOST_SECONDS;
        if self.options.clock == ClockChoice::Wall || times_the_host {
            wall
        } else {
            ledger.seconds_between(first, last)
        }
    }
}

impl Observer for Profiler {
    fn block_observer(self: Arc<Self>, _kernel: &Arc<Kernel>, launch: &Arc<Launch>) -> Box<dyn BlockObserver> {
        struct Blind;
        impl BlockObserver for Blind {}
        match self.recording(launch) {
            Some(recording) => Box::new(Recorder::new(recording, launch.clone())),
            None => Box::new(Blind),
        }
    }
}

/// Stands for a launch's shape and arguments, which are all in its bank.
fn request(launch: &Launch, carveout: Option<u32>, is_reported: bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&launch.bank, carveout, is_reported).hash(&mut hasher);
    hasher.finish()
}
