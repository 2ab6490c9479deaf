//! Handles, their settings, and what the library says of itself.

use std::ffi::{c_char, c_int};

use softwarp_blas::Format;

use crate::boundary::{Host, property};
use crate::gpu::GPU;
use crate::handles::{Handles, POINTERS};
use crate::job::Job;
use crate::status::{Result, lacking, require};

/// The versions that we stand in for, in CUDA 13 and 12.
const VERSION: [c_int; 3] = [13, 0, 0];
const VERSION_12: [c_int; 3] = [12, 9, 0];

const TENSOR_OP_MATH: c_int = 1;
const TF32_MATH: c_int = 3;
/// The bits of a math mode that are no flags.
const MATH_CHOICE: c_int = 15;

/// cuBLASLt takes these too.
pub static HANDLES: Handles<Settings> = Handles::new(POINTERS);

#[derive(Clone, Copy, Default)]
pub struct Settings {
    stream: usize,
    pointer_mode: c_int,
    math: c_int,
    atomics: c_int,
    multiprocessors: c_int,
}

/// The handle of a routine that has been called.
#[derive(Clone, Copy)]
pub struct Call {
    settings: Settings,
    /// That of an index which the routine gives.
    pub index_format: Format,
    /// See [`Job::anywhere`].
    reaches_host: bool,
}

impl Call {
    pub fn new(handle: usize, int_bytes: usize) -> Result<Call> {
        Ok(Call {
            settings: HANDLES.get(handle)?,
            index_format: if int_bytes == 8 { Format::I64 } else { Format::I32 },
            reaches_host: false,
        })
    }

    /// For `cublas.h`, which has no handles.
    pub fn legacy(stream: usize) -> Call {
        Call { settings: Settings { stream, ..Settings::default() }, index_format: Format::I32, reaches_host: false }
    }

    /// For cuBLASXt.
    pub fn anywhere() -> Call {
        Call { reaches_host: true, ..Call::legacy(0) }
    }

    pub fn job(&self) -> Job {
        if self.reaches_host { Job::anywhere() } else { Job::new(self.settings.stream, self.has_device_scalars()) }
    }

    pub fn has_device_scalars(&self) -> bool {
        self.settings.pointer_mode != 0
    }

    pub fn allows_tf32(&self) -> bool {
        matches!(self.settings.math & MATH_CHOICE, TENSOR_OP_MATH | TF32_MATH)
    }
}

api! {
    Blas;

    fn cublasCreate_v2(handle: Host<usize>) {
        handle.check().and_then(|()| GPU.start())?;
        handle.set(HANDLES.insert(Settings::default()))
    }

    fn cublasDestroy_v2(handle: usize) {
        HANDLES.remove(handle).map(|()| GPU.wait())
    }

    fn cublasSetStream_v2(handle: usize, stream: usize) {
        HANDLES.change(handle, |settings| settings.stream = stream)
    }

    fn cublasGetStream_v2(handle: usize, stream: Host<usize>) {
        stream.set(HANDLES.get(handle)?.stream)
    }

    fn cublasSetPointerMode_v2(handle: usize, mode: c_int) {
        HANDLES.with(handle, |settings| require(matches!(mode, 0 | 1)).map(|()| settings.pointer_mode = mode))
    }

    fn cublasGetPointerMode_v2(handle: usize, mode: Host<c_int>) {
        mode.set(HANDLES.get(handle)?.pointer_mode)
    }

    fn cublasSetMathMode(handle: usize, mode: c_int) {
        HANDLES.change(handle, |settings| settings.math = mode)
    }

    fn cublasGetMathMode(handle: usize, mode: Host<c_int>) {
        mode.set(HANDLES.get(handle)?.math)
    }

    fn cublasSetAtomicsMode(handle: usize, mode: c_int) {
        HANDLES.with(handle, |settings| require(matches!(mode, 0 | 1)).map(|()| settings.atomics = mode))
    }

    fn cublasGetAtomicsMode(handle: usize, mode: Host<c_int>) {
        mode.set(HANDLES.get(handle)?.atomics)
    }

    fn cublasSetSmCountTarget(handle: usize, count: c_int) {
        HANDLES.with(handle, |settings| require(count >= 0).map(|()| settings.multiprocessors = count))
    }

    fn cublasGetSmCountTarget(handle: usize, count: Host<c_int>) {
        count.set(HANDLES.get(handle)?.multiprocessors)
    }

    /// Routines work in the host's memory, and never need it.
    fn cublasSetWorkspace_v2(handle: usize, _address: u64, _bytes: usize) {
        HANDLES.get(handle).map(drop)
    }

    fn cublasLoggerConfigure(is_on: c_int) {
        if is_on == 0 { Ok(()) } else { Err(lacking("cuBLAS's log")) }
    }

    fn cublasGetVersion_v2(_handle: usize, version: Host<c_int>) {
        version.set(softwarp_cublasLtGetVersion() as c_int)
    }

    fn cublasGetVersion_12(_handle: usize, version: Host<c_int>) {
        version.set(softwarp_cublasLtGetVersion_12() as c_int)
    }

    fn cublasGetProperty(which: c_int, value: Host<c_int>) {
        property(VERSION, which, value)
    }

    fn cublasGetProperty_12(which: c_int, value: Host<c_int>) {
        property(VERSION_12, which, value)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn softwarp_cublasLtGetVersion() -> usize {
    (VERSION[0] * 10000 + VERSION[1] * 100) as usize
}

#[unsafe(no_mangle)]
pub extern "C" fn softwarp_cublasLtGetVersion_12() -> usize {
    (VERSION_12[0] * 10000 + VERSION_12[1] * 100) as usize
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cublasGetCudartVersion() -> usize {
    (VERSION[0] * 1000 + VERSION[1] * 10) as usize
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cublasGetCudartVersion_12() -> usize {
    (VERSION_12[0] * 1000 + VERSION_12[1] * 10) as usize
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cublasGetStatusName(status: c_int) -> *const c_char {
    describe(status)[0]
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cublasGetStatusString(status: c_int) -> *const c_char {
    describe(status)[1]
}

/// Programs print these, so they are what the card's library gives.
fn describe(status: c_int) -> [*const c_char; 2] {
    let texts = match status {
        0 => [c"CUBLAS_STATUS_SUCCESS", c"success"],
        1 => [c"CUBLAS_STATUS_NOT_INITIALIZED", c"the library was not initialized"],
        3 => [c"CUBLAS_STATUS_ALLOC_FAILED", c"the resource allocation failed"],
        7 => [c"CUBLAS_STATUS_INVALID_VALUE", c"an unsupported value or parameter was passed to the function"],
        8 => [c"CUBLAS_STATUS_ARCH_MISMATCH", c"the function requires an architectural feature absent from the device"],
        11 => [c"CUBLAS_STATUS_MAPPING_ERROR", c"an access to GPU memory space failed"],
        13 => [c"CUBLAS_STATUS_EXECUTION_FAILED", c"the function failed to launch on the GPU"],
        14 => [c"CUBLAS_STATUS_INTERNAL_ERROR", c"an internal operation failed"],
        15 => [c"CUBLAS_STATUS_NOT_SUPPORTED", c"the requested functionality is not supported"],
        16 => [c"CUBLAS_STATUS_LICENSE_ERROR", c"the license check failed"],
        _ => [c"unrecognized status"; 2],
    };
    texts.map(std::ffi::CStr::as_ptr)
}
