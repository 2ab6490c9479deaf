//! The calls that compilers emit to announce device code. None starts the runtime, so a program may still fork.
//!
//! Each takes more arguments than are named here. The rest say nothing that the PTX does not.

use std::ffi::c_char;

use crate::boundary::{Text, call, guarded};
use crate::registry::{self, NameKind};
use crate::runtime::{self, device};

#[unsafe(no_mangle)]
unsafe extern "C" fn softwarp___cudaRegisterFatBinary(wrapper: usize) -> usize {
    // SAFETY: the compiler passes its wrapper, and unregisters it before it is unmapped.
    guarded(|| unsafe { registry::register_binary(wrapper) }).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn softwarp___cudaRegisterFatBinaryEnd(_handle: usize) {}

#[unsafe(no_mangle)]
extern "C" fn softwarp___cudaUnregisterFatBinary(handle: usize) {
    // At exit nothing is unmapped, and a forked child must not wait for a lock.
    if !runtime::is_exiting() && !runtime::is_forked() {
        guarded(|| registry::unregister(handle));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn softwarp___cudaRegisterFunction(handle: usize, stub: usize, _: usize, name: Text) {
    guarded(|| name.get().map(|name| registry::register_name(handle, NameKind::Kernel, stub, name)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn softwarp___cudaRegisterVar(handle: usize, shadow: usize, _: usize, name: Text) {
    guarded(|| name.get().map(|name| registry::register_name(handle, NameKind::Variable, shadow, name)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn softwarp___cudaRegisterManagedVar(handle: usize, pointer: usize, _: usize, name: Text) {
    // SAFETY: the compiler passes the address of the static pointer through which the host uses the variable.
    guarded(|| name.get().map(|name| unsafe { registry::register_managed(handle, pointer, name) }));
}

/// Called before the host first uses a file's managed variables. Says whether that worked.
#[unsafe(no_mangle)]
extern "C" fn softwarp___cudaInitModule(handle: usize) -> c_char {
    (call(|| device()?.load_binary(handle)) == 0).into()
}
