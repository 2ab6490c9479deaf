//! Kernels and launches for tests that need no real engine.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use softwarp_engine::{Launch, Services};
use softwarp_ir::{Dim3, Kernel, Program};
use softwarp_memory::AddressSpace;
use softwarp_ptx::Module;

const PTX: &str = ".version 8.0
.target sm_90
.address_size 64
.visible .entry _Z5scalePfi()
{
.loc 1 7 3
trap;
}
.file 1 \"app.cu\"
";

static MEMORY: LazyLock<Arc<AddressSpace>> = LazyLock::new(|| Arc::new(AddressSpace::new().unwrap()));

pub fn kernel() -> Kernel {
    Program::link(vec![Arc::new(Module::parse(PTX.to_owned()).unwrap())]).lower("_Z5scalePfi").unwrap()
}

pub fn launch(blocks: u32) -> Arc<Launch> {
    Arc::new(Launch {
        grid: Dim3::new(blocks, 1, 1),
        block: Dim3::new(16, 4, 1),
        dynamic_shared: 0,
        bank: Vec::new(),
        stack_limit: 1024,
        id: blocks.into(),
        multiprocessors: 2,
        memory: Arc::clone(&MEMORY),
        services: Arc::new(Services::new(Arc::clone(&MEMORY), 1, Box::new(|_, _| {}))),
        cancelled: AtomicBool::new(false),
    })
}
