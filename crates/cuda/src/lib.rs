//! The C interface that CUDA programs call.

use std::ffi::{CStr, c_char, c_int};

/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn softwarp_lacking(name: *const c_char) -> c_int {
    // SAFETY: the faces pass their own constant names.
    eprintln!("softwarp: {} is not supported", unsafe { CStr::from_ptr(name) }.to_string_lossy());
    801
}

#[unsafe(no_mangle)]
pub extern "C" fn softwarp_driver_unavailable() -> c_int {
    eprintln!("softwarp: rebuild this program with `softwarp cc` or `-cudart shared`");
    801
}
