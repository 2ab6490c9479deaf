//! What cuBLAS, cuFFT and cuRAND get from the runtime. Their own functions are in `softwarp_libraries`.

use std::ffi::c_int;
use std::sync::Arc;

use softwarp_device::{Error, MemoryKind, Routine};
use softwarp_libraries::{Failure, Gpu, Rows};

use crate::api::{cudaMemcpy2D, cudaMemcpy2DAsync};
use crate::code::Code;
use crate::runtime::{self, NullStream, StreamHandle};
use crate::{checking, console, contexts};

/// `cudaMemcpyDefault`.
const BY_ADDRESS: c_int = 4;

#[unsafe(export_name = "softwarp_gpu_of_libraries")]
static GPU: &dyn Gpu = &Runtime;

struct Runtime;

impl Gpu for Runtime {
    fn enter(&self, function: &'static str) {
        checking::CALL.set(function);
    }

    fn start(&self) -> Result<(), Failure> {
        runtime::device().map(drop).map_err(|_| Failure::Start)
    }

    fn capability(&self) -> u32 {
        runtime::runtime().map_or(0, |runtime| runtime.platform.description().compute_capability())
    }

    fn run(&self, routine: Routine, stream: usize, waits: bool) -> Result<(), Failure> {
        let stream = runtime::stream(NullStream::Legacy, StreamHandle(stream)).map_err(|_| Failure::Execution)?;
        let waits = waits
            || runtime::started().is_some_and(|runtime| runtime.launch_blocking)
                && matches!(stream.capture_info(), Ok(None));
        let outcome = if waits { stream.run_and_wait(Arc::new(routine)) } else { stream.run(Arc::new(routine)) };
        outcome.map_err(|error| match error {
            Error::Operand(message) => {
                checking::note_reason(&message);
                checking::call_failed(Code::InvalidValue);
                self.explain(&message);
                Failure::Memory
            }
            _ => Failure::Execution,
        })
    }

    fn wait(&self) {
        runtime::device().inspect(|device| _ = device.context.synchronize()).ok();
    }

    fn wait_for(&self, device: c_int) {
        runtime::runtime()
            .and_then(|runtime| runtime.device(device))
            .inspect(|device| _ = device.context.synchronize())
            .ok();
    }

    fn has_device(&self, device: c_int) -> bool {
        runtime::runtime().is_ok_and(|runtime| runtime.physical(device).is_ok())
    }

    fn current_device(&self) -> c_int {
        contexts::current_ordinal() as c_int
    }

    fn allocate(&self, device: c_int, bytes: u64) -> Result<u64, Failure> {
        let device = runtime::runtime().and_then(|runtime| runtime.device(device)).map_err(|_| Failure::Start)?;
        device.context.allocate(MemoryKind::Device, bytes, 0).map_err(|_| Failure::Allocation)
    }

    fn free(&self, address: u64) -> Result<(), Failure> {
        checking::freeing(address);
        let device = runtime::device().map_err(|_| Failure::Start)?;
        let outcome = if address == 0 { Ok(()) } else { device.context.free(address) };
        outcome.map_err(|error| checking::call_failed(error.into())).map_err(|()| Failure::Value)
    }

    fn copy(&self, to: Rows, from: Rows, width: u64, height: u64, stream: Option<usize>) -> Result<(), Failure> {
        let null = NullStream::Legacy;
        let outcome = match stream.map(StreamHandle) {
            None => cudaMemcpy2D(null, to.address, to.pitch, from.address, from.pitch, width, height, BY_ADDRESS),
            Some(stream) => cudaMemcpy2DAsync(
                null,
                to.address,
                to.pitch,
                from.address,
                from.pitch,
                width,
                height,
                BY_ADDRESS,
                stream,
            ),
        };
        outcome.inspect_err(|&code| checking::call_failed(code)).map_err(|_| Failure::Copy)
    }

    fn is_device_address(&self, address: u64) -> bool {
        runtime::is_device_address(address)
    }

    fn print(&self, text: &str) {
        console::print(text.as_bytes());
    }

    fn lacking(&self, message: &str) {
        console::lacking(message);
    }

    fn explain(&self, message: &str) {
        console::say_once(message);
    }

    fn panicked(&self) {
        console::failed("internal error. This is a bug in softwarp, not in the program.");
    }
}
