//! Page protections, and the handlers of the faults that they cause.
//!
//! These handlers take locks and allocate. That is safe for the faults that they serve: those come from the program's
//! own access to memory that it got from us, and never from inside the allocator or the checker.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use softwarp_check::host::{PAGE, Protection, Verdict};
use softwarp_protocol::finding::HostSite;

use super::{host, stack};
use crate::boundary::guarded;
use crate::{runtime, signal};

/// Put in `si_errno` of a signal that has been passed on, in case the next handler passes it back.
const PASSED_ON: c_int = 0x7377;

/// `si_code` of a fault on a page that is mapped, but protected.
const PROTECTED: c_int = 2;

static SEGV: Chain = Chain::new(libc::SIGSEGV);
static TRAP: Chain = Chain::new(libc::SIGTRAP);

thread_local! {
    static IS_STEPPING: Cell<bool> = const { Cell::new(false) };
    /// The instruction and the address of the last fault that was not ours, by the look of it.
    static DOUBTED: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// The handlers that ours has displaced. They are never freed, since a signal may be using them.
struct Chain {
    signal: c_int,
    first: AtomicPtr<libc::sigaction>,
    latest: AtomicPtr<libc::sigaction>,
}

/// Puts our handlers in front, unless they are.
pub fn install() {
    SEGV.install(on_fault as *const () as usize);
    TRAP.install(on_trap as *const () as usize);
}

pub fn protect(pages: Range<u64>, protection: Protection) {
    let rights = match protection {
        Protection::Open => libc::PROT_READ | libc::PROT_WRITE,
        Protection::ReadOnly => libc::PROT_READ,
        Protection::Closed => libc::PROT_NONE,
    };
    // SAFETY: the pages are pinned or managed memory, to which no Rust reference points, and a fault opens them.
    unsafe { libc::mprotect(pages.start as _, (pages.end - pages.start) as usize, rights) };
}

pub fn keeping_errno<T>(action: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the C library gives each thread a valid place for its error number.
    unsafe {
        let before = *libc::__errno_location();
        let result = guarded(action);
        *libc::__errno_location() = before;
        result
    }
}

unsafe extern "C" fn on_fault(_: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes valid records, or a handler that we displaced passes on what it got.
    unsafe {
        let is_new = (*information).si_code == PROTECTED && (*information).si_errno != PASSED_ON;
        if !is_new || keeping_errno(|| serve((*information).si_addr() as u64, &mut *context.cast())) != Some(true) {
            SEGV.pass_on(information, context);
        }
    }
}

unsafe extern "C" fn on_trap(_: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: as in `on_fault`.
    unsafe {
        if IS_STEPPING.replace(false) {
            machine::step(&mut *context.cast(), false);
            keeping_errno(|| host().map(|host| host.stepped()));
        } else {
            TRAP.pass_on(information, context);
        }
    }
}

/// Says whether the instruction can run again.
fn serve(address: u64, context: &mut libc::ucontext_t) -> bool {
    let (instruction, write) = machine::access(context);
    let site = || HostSite { call: None, frames: stack::of_fault(instruction) };
    if runtime::is_device_address(address) {
        host().inspect(|host| host.touched_device_memory(address, write, site()));
        return false;
    }
    let Some(host) = host() else {
        // A forked child has inherited the protections, and has no work to race with.
        let is_ours =
            runtime::started().is_some_and(|runtime| runtime.platform.owns(address)) || is_registered(address);
        if is_ours {
            protect(address / PAGE * PAGE..address / PAGE * PAGE + PAGE, Protection::Open);
        }
        return is_ours;
    };
    match host.touched(address, write, &site) {
        // Another thread may have opened freed memory since the fault. A true fault comes again.
        Verdict::Foreign => DOUBTED.replace((instruction, address)) != (instruction, address),
        Verdict::Retry => true,
        Verdict::Step => {
            // SAFETY: the mask is valid. A trap that the thread blocks would kill the process.
            if unsafe { libc::sigismember(&context.uc_sigmask, libc::SIGTRAP) } == 0 {
                IS_STEPPING.set(machine::step(context, true));
            }
            true
        }
    }
}

fn is_registered(address: u64) -> bool {
    super::HOST.get().is_some_and(|host| host.may_protect(address))
}

impl Chain {
    const fn new(signal: c_int) -> Chain {
        Chain { signal, first: AtomicPtr::new(std::ptr::null_mut()), latest: AtomicPtr::new(std::ptr::null_mut()) }
    }

    fn install(&self, handler: usize) {
        // SAFETY: all zeros is a valid `sigaction`, and both handlers have the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(self.signal, std::ptr::null(), &mut action) != 0 || action.sa_sigaction == handler {
                return;
            }
            let displaced = Box::into_raw(Box::new(action));
            self.first.compare_exchange(std::ptr::null_mut(), displaced, Ordering::AcqRel, Ordering::Acquire).ok();
            self.latest.store(displaced, Ordering::Release);
            // Not on an alternate stack, which is often too small to unwind on.
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | action.sa_flags & libc::SA_NODEFER;
            libc::sigaction(self.signal, &action, std::ptr::null_mut());
        }
    }

    /// # Safety
    /// The records are those that a handler of the signal got.
    unsafe fn pass_on(&self, information: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the caller's promise, and displaced handlers stay valid.
        unsafe {
            let has_been_here = std::mem::replace(&mut (*information).si_errno, PASSED_ON) == PASSED_ON;
            let Some(next) = if has_been_here { &self.first } else { &self.latest }.load(Ordering::Acquire).as_ref()
            else {
                return;
            };
            if next.sa_flags & libc::SA_RESETHAND != 0 {
                libc::signal(self.signal, libc::SIG_DFL);
            }
            signal::pass_on(next, self.signal, information, context);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod machine {
    /// The faulting instruction's address, and whether it writes.
    pub fn access(context: &libc::ucontext_t) -> (u64, bool) {
        let registers = &context.uc_mcontext.gregs;
        (registers[libc::REG_RIP as usize] as u64, registers[libc::REG_ERR as usize] & 2 != 0)
    }

    /// Asks for a trap after the next instruction, or for no more. Says whether one will come.
    pub fn step(context: &mut libc::ucontext_t, wanted: bool) -> bool {
        const TRAP_FLAG: i64 = 1 << 8;
        let flags = &mut context.uc_mcontext.gregs[libc::REG_EFL as usize];
        *flags = if wanted { *flags | TRAP_FLAG } else { *flags & !TRAP_FLAG };
        wanted
    }
}

/// A program cannot step itself here, so each page gets one look, which counts as a read.
#[cfg(target_arch = "aarch64")]
mod machine {
    pub fn access(context: &libc::ucontext_t) -> (u64, bool) {
        (context.uc_mcontext.pc, false)
    }

    pub fn step(_: &mut libc::ucontext_t, _: bool) -> bool {
        false
    }
}
