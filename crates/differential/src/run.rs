//! Running a case on an engine, through the real scheduler.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, io};

use softwarp_engine::{Engine, FaultKind, Launch, Limits, Scheduler, Services};
use softwarp_ir::{Kernel, Program, VariableId};
use softwarp_memory::{AddressSpace, Kind};
use softwarp_ptx::Module;

use crate::case::{Setup, input};

/// A case takes milliseconds, and compiling it a few seconds at most.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Device {
    scheduler: Scheduler,
    memory: Arc<AddressSpace>,
    services: Arc<Services>,
    input: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Output(Vec<u8>),
    /// Which thread gets there first is open, so only the kind and the place count.
    Stray {
        misaligned: bool,
        ptx_line: Option<u32>,
    },
    /// Something that no case should meet.
    Broken(String),
}

impl Device {
    pub fn new(threads: usize) -> io::Result<Device> {
        let memory = Arc::new(AddressSpace::with_capacity(1 << 30)?);
        let services = Arc::new(Services::new(memory.clone(), 1_000_000, Box::new(|_, _| {})));
        let bytes = input();
        let input = memory.allocate(Kind::Device, bytes.len() as u64).map_err(io::Error::other)?;
        memory.write(input, &bytes).map_err(io::Error::other)?;
        Ok(Device { scheduler: Scheduler::new(threads), memory, services, input })
    }

    /// Runs the text of a [`crate::Case`].
    pub fn run(&self, ptx: &str, engine: &dyn Engine) -> Outcome {
        let mut allocations = Vec::new();
        let outcome = self.try_run(ptx, engine, &mut allocations);
        for address in allocations {
            self.memory.free(address).expect("it was allocated");
        }
        outcome.unwrap_or_else(|error| Outcome::Broken(error.to_string()))
    }

    fn try_run(
        &self,
        ptx: &str,
        engine: &dyn Engine,
        allocations: &mut Vec<u64>,
    ) -> Result<Outcome, Box<dyn std::error::Error>> {
        let setup = &Setup::read(ptx).ok_or("the first line does not describe a launch")?;
        let program = Program::link(vec![Arc::new(Module::parse(ptx.into())?)]);
        let kernel = Arc::new(program.lower("random")?);
        if let Some(missing) = kernel.missing().first() {
            return Err(format!("{missing:?}").into());
        }
        for variable in program.variables() {
            let kind = if variable.constant { Kind::Constant } else { Kind::Device };
            allocations.push(self.memory.allocate(kind, variable.bytes)?);
        }
        let variables = allocations.clone();
        for (id, &address) in (0..).zip(&variables) {
            self.memory.write(address, &program.initial_bytes(VariableId(id), &variables)?)?;
        }
        let mut bytes = vec![0; setup.output_bytes as usize];
        let output = self.memory.allocate(Kind::Device, bytes.len() as u64)?;
        allocations.push(output);
        self.memory.write(output, &bytes)?;

        let mut parameters = [self.input, output].map(u64::to_le_bytes).concat();
        parameters.extend(setup.words.map(u32::to_le_bytes).concat());
        let bank = kernel.bank(&parameters, setup.grid, setup.block, setup.dynamic_shared, &variables);
        if let Some(failure) = self.launch(setup, engine, &kernel, bank) {
            return Ok(failure);
        }
        self.memory.read(output, &mut bytes)?;
        Ok(Outcome::Output(bytes))
    }

    /// Returns an outcome only if the kernel fails.
    fn launch(&self, setup: &Setup, engine: &dyn Engine, kernel: &Arc<Kernel>, bank: Vec<u8>) -> Option<Outcome> {
        let launch = Arc::new(Launch {
            grid: setup.grid,
            block: setup.block,
            dynamic_shared: setup.dynamic_shared,
            bank,
            stack_limit: 4096,
            id: 1,
            multiprocessors: 132,
            memory: self.memory.clone(),
            services: self.services.clone(),
            cancelled: AtomicBool::new(false),
        });
        let (sender, receiver) = mpsc::channel();
        let on_done = Box::new(move |result| drop(sender.send(result)));
        let limits = Limits { resident_blocks: 132, priority: 0 };
        self.scheduler.submit(engine.load(kernel.clone()), launch.clone(), limits, on_done);
        let Ok(result) = receiver.recv_timeout(PATIENCE) else {
            launch.cancel();
            return Some(Outcome::Broken("the kernel does not end".into()));
        };
        let fault = result.err()?;
        let ptx_line = fault.origin.map(|origin| kernel.place(origin).ptx_line);
        Some(match fault.kind {
            FaultKind::IllegalAddress { .. } => Outcome::Stray { misaligned: false, ptx_line },
            FaultKind::Misaligned { .. } => Outcome::Stray { misaligned: true, ptx_line },
            _ => Outcome::Broken(fault.message(kernel, &launch)),
        })
    }
}

impl Outcome {
    /// How this outcome departs from the expected one, if it does.
    pub fn difference(&self, expected: &Outcome) -> Option<String> {
        match (self, expected) {
            (Outcome::Output(ours), Outcome::Output(theirs)) if ours != theirs => {
                let word = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
                let pairs = ours.as_chunks().0.iter().map(word).zip(theirs.as_chunks().0.iter().map(word));
                let wrong: Vec<_> = pairs.enumerate().filter(|(_, (ours, theirs))| ours != theirs).collect();
                let first =
                    wrong.iter().take(4).map(|(index, (ours, theirs))| format!("[{index}] {ours:#x} for {theirs:#x}"));
                Some(format!("{} words differ: {}", wrong.len(), first.collect::<Vec<_>>().join(", ")))
            }
            _ => (self != expected).then(|| format!("{self}, instead of {expected}")),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Output(bytes) => write!(f, "output {:08x}", crc32fast::hash(bytes)),
            Outcome::Stray { misaligned, ptx_line } => {
                let kind = if *misaligned { "a misaligned" } else { "an illegal" };
                write!(f, "{kind} address at line {}", ptx_line.unwrap_or(0))
            }
            Outcome::Broken(why) => write!(f, "the failure: {why}"),
        }
    }
}
