//! What the libraries need from the core.

use std::ffi::c_int;

use softwarp_routine::Routine;

use crate::status::Result;

/// Streams are the program's `cudaStream_t`s.
pub trait Gpu: Sync {
    /// The calling thread enters this function of a library.
    fn enter(&self, function: &'static str);

    /// Starts the calling thread's device, if need be.
    fn start(&self) -> Result;

    /// The compute capability of the devices, which is 90 for `sm_90`; or 0 if there are none.
    fn capability(&self) -> u32;

    /// Queues a routine. If `waits`, it has run or been dropped when this returns.
    fn run(&self, routine: Routine, stream: usize, waits: bool) -> Result;

    /// Waits for the device, as a library does that frees memory there. Errors are left for later calls.
    fn wait(&self);

    /// The same for one of the program's devices.
    fn wait_for(&self, device: c_int);

    fn has_device(&self, device: c_int) -> bool;

    /// That of the calling thread.
    fn current_device(&self) -> c_int;

    /// As `cudaMalloc` on that device.
    fn allocate(&self, device: c_int, bytes: u64) -> Result<u64>;

    /// As `cudaFree`.
    fn free(&self, address: u64) -> Result;

    /// As `cudaMemcpy2D`, or with a stream as `cudaMemcpy2DAsync`.
    fn copy(&self, to: Rows, from: Rows, width: u64, height: u64, stream: Option<usize>) -> Result;

    /// Whether the host would fault there, because it is device memory.
    fn is_device_address(&self, address: u64) -> bool;

    /// Writes to the program's standard output, as NVIDIA's library would.
    fn print(&self, text: &str);

    /// Tells the user, once, that the program needs what softwarp lacks.
    fn lacking(&self, message: &str);

    /// Tells the user, once, what a status alone would leave unclear.
    fn explain(&self, message: &str);

    /// softwarp is broken.
    fn panicked(&self);
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: u64,
    pub pitch: u64,
}

// SAFETY: the core defines it with this type. Nothing of ours runs before a library's first call, which could have
// handed it over.
unsafe extern "Rust" {
    #[link_name = "softwarp_gpu_of_libraries"]
    pub(crate) safe static GPU: &'static dyn Gpu;
}
