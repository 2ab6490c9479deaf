//! What can go wrong, and each library's number for it.

use std::ffi::c_int;

use crate::gpu::GPU;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    // The call is wrong.
    Handle,
    Value,
    Size,
    Type,
    /// An array is not device memory, is too short, or is not aligned.
    Memory,
    /// A copy between the host and the device cannot be made.
    Copy,
    /// The program has no device of that number.
    Device,
    /// The device's memory is full.
    Allocation,
    /// NVIDIA's library refuses this combination too, or softwarp lacks it and has said so.
    Unsupported,

    /// There is no device to use.
    Start,
    /// The stream is unusable, or earlier work has failed.
    Execution,
    /// softwarp is broken.
    Internal,
}

#[derive(Clone, Copy)]
pub enum Library {
    Blas,
    Fft,
    Random,
    Sparse,
    Solver,
}

impl Library {
    pub fn status(self, failure: Failure) -> c_int {
        let [blas, fft, random, sparse, solver] = match failure {
            Failure::Handle => [1, 1, 101, 1, 1],
            Failure::Value => [7, 4, 104, 3, 3],
            Failure::Size => [7, 8, 105, 3, 3],
            Failure::Type => [7, 3, 103, 3, 3],
            Failure::Memory => [7, 4, 201, 3, 3],
            Failure::Copy => [11, 4, 201, 5, 5],
            Failure::Device => [7, 11, 104, 3, 3],
            Failure::Allocation => [3, 2, 102, 2, 2],
            // cuRAND has no status of that name; this one says that the device lacks a feature.
            Failure::Unsupported => [15, 16, 204, 10, 9],
            Failure::Start => [1, 5, 203, 1, 1],
            Failure::Execution => [13, 6, 202, 6, 6],
            Failure::Internal => [14, 5, 999, 7, 7],
        };
        [blas, fft, random, sparse, solver][self as usize]
    }
}

/// If `function` belongs to one of the libraries, says that softwarp lacks it, and gives the status for that.
pub fn refuse(function: &str) -> Option<c_int> {
    let libraries = [
        ("cublas", Library::Blas),
        ("cufft", Library::Fft),
        ("curand", Library::Random),
        ("cusparse", Library::Sparse),
        ("cusolver", Library::Solver),
    ];
    let (_, library) = libraries.into_iter().find(|(start, _)| function.trim_start_matches('_').starts_with(start))?;
    Some(library.status(lacking(function)))
}

pub fn lacking(what: &str) -> Failure {
    GPU.lacking(&format!("{what} is not supported yet; the call returns an error"));
    Failure::Unsupported
}

pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Failure::Value) }
}

pub fn supported(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Failure::Unsupported) }
}
