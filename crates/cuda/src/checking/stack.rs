//! The host's call stack, as addresses in the files that were loaded.

use std::ffi::{CStr, c_int, c_void};
use std::sync::LazyLock;

use softwarp_protocol::finding::HostFrame;

use super::imports::{Module, each_module};

/// How many frames are taken, ours among them.
const DEEPEST: usize = 48;

static EXECUTABLE: LazyLock<String> =
    LazyLock::new(|| std::env::current_exe().unwrap_or_default().display().to_string());

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: *mut c_int) -> usize;
}

/// From the frame that called this library.
pub fn of_caller() -> Vec<HostFrame> {
    locate(&addresses())
}

/// From the instruction at `address`, whose fault is being handled.
pub fn of_fault(address: u64) -> Vec<HostFrame> {
    let all = addresses();
    locate(all.iter().position(|&other| other == address).map_or(&[address], |start| &all[start..]))
}

fn addresses() -> Vec<u64> {
    extern "C" fn visit(context: *mut c_void, addresses: *mut c_void) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the unwinder passes its own context, and our vector.
        let (address, addresses) =
            unsafe { (_Unwind_GetIPInfo(context, &mut is_exact), &mut *addresses.cast::<Vec<u64>>()) };
        // A return address may belong to the next line already.
        addresses.push((address as u64).wrapping_sub(u64::from(is_exact == 0)));
        c_int::from(addresses.len() == DEEPEST)
    }
    let mut addresses = Vec::with_capacity(DEEPEST);
    // SAFETY: `visit` gets the vector that it expects.
    unsafe { _Unwind_Backtrace(visit, (&raw mut addresses).cast()) };
    addresses
}

/// Leaves out this library's frames, and those in no file.
fn locate(addresses: &[u64]) -> Vec<HostFrame> {
    let mut frames = vec![None; addresses.len()];
    each_module(&mut |module: &Module| {
        if module.is_ours() {
            return;
        }
        for (frame, &address) in frames.iter_mut().zip(addresses).filter(|(_, address)| module.holds(**address)) {
            *frame = Some(HostFrame { module: path(module.name), address: address - module.base });
        }
    });
    frames.into_iter().flatten().collect()
}

fn path(name: &CStr) -> String {
    let name = name.to_string_lossy();
    // The command reads the file from another folder. The executable has no name here.
    std::path::absolute(&*name).map_or_else(|_| EXECUTABLE.clone(), |path| path.display().to_string())
}
