//! cuBLASXt: level 3 on matrices in the host's or a device's memory, in calls that wait.
//!
//! Nothing is cut into tiles or shared among devices, so the settings for that are only kept. The routines are those of
//! cuBLAS, under the names that their lists give after `xt`.

use super::prelude::*;
use crate::boundary::Host;
use crate::gpu::GPU;
use crate::handles::{Handles, POINTERS};
use crate::status::Failure;

const DEFAULT_BLOCK: c_int = 1024;

static HANDLES: Handles<Settings> = Handles::new(POINTERS);

#[derive(Clone, Copy)]
struct Settings {
    has_devices: bool,
    block: c_int,
    pinning: c_int,
}

api! {
    Blas;

    fn cublasXtCreate(handle: Host<usize>) {
        handle.check().and_then(|()| GPU.start())?;
        handle.set(HANDLES.insert(Settings { has_devices: false, block: DEFAULT_BLOCK, pinning: 0 }))
    }

    fn cublasXtDestroy(handle: usize) {
        HANDLES.remove(handle)
    }

    fn cublasXtDeviceSelect(handle: usize, count: c_int, devices: Host<c_int>) {
        require(!HANDLES.get(handle)?.has_devices).and_then(|()| check_devices(count, devices))?;
        HANDLES.change(handle, |settings| settings.has_devices = true)
    }

    /// Each device is a board of its own.
    fn cublasXtGetNumBoards(count: c_int, devices: Host<c_int>, boards: Host<c_int>) {
        check_devices(count, devices).and_then(|()| boards.set(count))
    }

    fn cublasXtSetBlockDim(handle: usize, side: c_int) {
        HANDLES.with(handle, |settings| require(side > 0).map(|()| settings.block = side))
    }

    fn cublasXtGetBlockDim(handle: usize, side: Host<c_int>) {
        side.set(HANDLES.get(handle)?.block)
    }

    fn cublasXtSetPinningMemMode(handle: usize, mode: c_int) {
        HANDLES.with(handle, |settings| require(matches!(mode, 0 | 1)).map(|()| settings.pinning = mode))
    }

    fn cublasXtGetPinningMemMode(handle: usize, mode: Host<c_int>) {
        mode.set(HANDLES.get(handle)?.pinning)
    }
}

/// The handle of a routine that has been called.
pub fn call(handle: usize) -> Result<Call> {
    if HANDLES.get(handle)?.has_devices { Ok(Call::anywhere()) } else { Err(Failure::Handle) }
}

fn check_devices(count: c_int, devices: Host<c_int>) -> Result {
    require(count > 0)?;
    // SAFETY: the array has so many.
    let devices = unsafe { devices.list(count as usize) }?;
    // The card's library has no better status for a device that is not there.
    devices.into_iter().all(|device| GPU.has_device(device)).then_some(()).ok_or(Failure::Internal)
}
