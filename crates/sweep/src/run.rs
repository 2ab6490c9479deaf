//! Runs a batch the way the runtime would: parse, link, lower, load and schedule.

use std::error::Error;
use std::sync::{Arc, mpsc};

use softwarp_engine::{Engine, Launch, Limits, Scheduler, Services};
use softwarp_ir::{Dim3, Kernel, Program};
use softwarp_memory::{AddressSpace, Kind};
use softwarp_ptx::Module;

use crate::batch::{BLOCK_THREADS, Batch};
use crate::operands::{Case, to_bytes};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Device memory and a scheduler.
pub struct Machine {
    memory: Arc<AddressSpace>,
    services: Arc<Services>,
    scheduler: Scheduler,
}

impl Batch {
    pub fn lower(&self) -> Outcome<Arc<Kernel>> {
        Ok(Arc::new(Program::link(vec![Arc::new(Module::parse(self.ptx())?)]).lower("sweep")?))
    }
}

impl Machine {
    pub fn new() -> Outcome<Machine> {
        let memory = Arc::new(AddressSpace::with_capacity(1 << 30)?);
        let services = Arc::new(Services::new(memory.clone(), 1, Box::new(|_, _| ())));
        Ok(Machine { memory, services, scheduler: Scheduler::new(1) })
    }

    /// The results of each of the kernel's `forms` in turn, one for each case.
    pub fn run(&self, engine: &dyn Engine, kernel: &Arc<Kernel>, forms: usize, cases: &[Case]) -> Outcome<Vec<u64>> {
        let (operands, mut results) = (to_bytes(cases), vec![0; 8 * forms * cases.len()]);
        let from = self.memory.allocate(Kind::Device, operands.len() as u64)?;
        let to = self.memory.allocate(Kind::Device, results.len() as u64)?;
        self.memory.write(from, &operands)?;
        self.memory.write(to, &results)?;

        let along_x = |x| Dim3 { x, y: 1, z: 1 };
        let (grid, block) = (along_x(cases.len() as u32 / BLOCK_THREADS), along_x(BLOCK_THREADS));
        let launch = Arc::new(Launch {
            grid,
            block,
            dynamic_shared: 0,
            bank: kernel.bank([from.to_le_bytes(), to.to_le_bytes()].as_flattened(), grid, block, 0, &[]),
            stack_limit: 1024,
            id: 1,
            multiprocessors: 1,
            memory: self.memory.clone(),
            services: self.services.clone(),
            cancelled: false.into(),
        });
        let (sender, receiver) = mpsc::channel();
        let limits = Limits { resident_blocks: 1, priority: 0 };
        self.scheduler.submit(
            engine.load(kernel.clone()),
            launch.clone(),
            limits,
            Box::new(move |end| drop(sender.send(end))),
        );
        receiver.recv()?.map_err(|fault| fault.message(kernel, &launch))?;

        self.memory.read(to, &mut results)?;
        self.memory.free(from)?;
        self.memory.free(to)?;
        Ok(results.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}
