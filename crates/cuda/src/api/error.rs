//! Error codes as programs ask for them, and the answers of functions that softwarp lacks.

use std::ffi::{c_char, c_int};

use crate::boundary::{LAST_ERROR, Text, guarded};
use crate::code::{Code, Result, describe};
use crate::{checking, console};

api!(
    /// Where every documented function that we lack leads, with its name.
    fn lacking(name: Text) -> Result {
        Err(unsupported(&name.get()?.to_string_lossy()))
    }
);

/// Tells the user, once.
pub fn unsupported(what: &str) -> Code {
    console::lacking(&format!("{what} is not supported yet; the call returns cudaErrorNotSupported"));
    Code::NotSupported
}

/// The first calls of the driver API. NVIDIA's static runtime makes them, and cannot be replaced by ours.
#[unsafe(no_mangle)]
extern "C" fn softwarp_driver_unavailable() -> c_int {
    let advice = "this program calls the CUDA driver, which softwarp does not offer yet\n  \
                  Most likely it was linked with NVIDIA's static runtime, nvcc's default. \
                  Rebuild it with `softwarp cc`, or add `-cudart shared`.";
    guarded(|| console::failed(advice));
    Code::NotSupported as c_int
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cudaGetLastError() -> c_int {
    checking::error_read(LAST_ERROR.replace(0))
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cudaPeekAtLastError() -> c_int {
    checking::error_read(LAST_ERROR.get())
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cudaGetErrorName(number: c_int) -> *const c_char {
    describe(number).0.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cudaGetErrorString(number: c_int) -> *const c_char {
    describe(number).1.as_ptr()
}
