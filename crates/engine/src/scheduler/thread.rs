//! Starts a worker as a guest in someone else's process.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::thread::{Builder, JoinHandle};

const STACK_BYTES: usize = 4 << 20;

/// Signals that a thread brings upon itself, and the profiler's. All others are for the program's own threads.
const OWN_SIGNALS: [c_int; 9] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGSYS,
    libc::SIGABRT,
    libc::SIGPIPE,
    libc::SIGPROF,
];

/// `FE_DFL_ENV`, in glibc and in musl.
const DEFAULT_ENVIRONMENT: *const c_void = usize::MAX as *const c_void;

unsafe extern "C" {
    fn fesetenv(environment: *const c_void) -> c_int;
}

pub(super) fn start(index: usize, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // The mask is set here and inherited, so that there is no moment at which the new thread could take a signal.
    // SAFETY: `sigfillset` initialises `blocked`, and `previous` is only written.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for signal in OWN_SIGNALS {
            libc::sigdelset(blocked.as_mut_ptr(), signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let handle = Builder::new().name(format!("softwarp-{index}")).stack_size(STACK_BYTES).spawn(|| {
        // A thread inherits its creator's rounding mode, and the flushing of subnormals that `-ffast-math` turns on.
        // SAFETY: the default environment is the one that Rust assumes.
        unsafe { fesetenv(DEFAULT_ENVIRONMENT) };
        body();
    });
    // SAFETY: the call above has initialised `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    handle
}
