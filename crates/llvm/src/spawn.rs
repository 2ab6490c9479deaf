//! Starting a process that the program cannot notice.
//!
//! An ordinary child would send the program `SIGCHLD`, and a program that waits for all its children would wait for
//! ever. A child made by `clone` without an exit signal is invisible to `wait`, but `execve` gives the signal back. So
//! such a child starts the real process and exits, which leaves that one to `init`. Both share our memory until then,
//! so the cost does not grow with the program, and its `fork` handlers do not run.

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, ptr};

const STACK_BYTES: usize = 64 << 10;
const SHARE_AND_WAIT: c_int = libc::CLONE_VM | libc::CLONE_VFORK;

unsafe extern "C" {
    // ThreadSanitizer replaces `clone` and takes it for a `fork`; it leaves glibc's other name for it alone.
    #[cfg_attr(target_env = "gnu", link_name = "__clone")]
    fn clone(entry: extern "C" fn(*mut c_void) -> c_int, stack: *mut u8, flags: c_int, plan: *mut c_void, ...)
    -> c_int;
}

/// All that the children need, made beforehand because they must not allocate.
struct Plan {
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    input: c_int,
    output: c_int,
    second_stack: *mut u8,
    error: AtomicI32,
}

/// Runs `arguments` in a session of its own, with every signal blocked and only the given environment.
/// Neither descriptor may be one of the three standard ones.
pub fn detached(arguments: &[&OsStr], environment: &[&OsStr], input: BorrowedFd, output: BorrowedFd) -> io::Result<()> {
    let c_strings = |words: &[&OsStr]| words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<_, _>>();
    let (arguments, environment): (Vec<_>, Vec<_>) = (c_strings(arguments)?, c_strings(environment)?);
    let pointers = |words: &[CString]| words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let mut stacks = vec![0u128; 2 * STACK_BYTES / size_of::<u128>()];
    let bottom = stacks.as_mut_ptr().cast::<u8>();
    let plan = Plan {
        arguments: pointers(&arguments),
        environment: pointers(&environment),
        input: input.as_raw_fd(),
        output: output.as_raw_fd(),
        second_stack: bottom.wrapping_add(2 * STACK_BYTES),
        error: AtomicI32::new(0),
    };

    // SAFETY: this thread sleeps until the first child has exited, and that one until the second has called `execve`,
    // so the plan and the stacks outlive their use. With signals blocked, no handler of the program's runs on them.
    unsafe {
        let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let start = |flags| clone(first_child, bottom.add(STACK_BYTES), flags, (&raw const plan).cast_mut().cast());
        let mut child = start(SHARE_AND_WAIT);
        if child < 0 {
            // Emulators know only children that signal their exit.
            child = start(SHARE_AND_WAIT | libc::SIGCHLD);
        }
        if child < 0 {
            plan.note_error();
        } else {
            libc::waitpid(child, ptr::null_mut(), libc::__WALL);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
    }
    match plan.error.into_inner() {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

impl Plan {
    fn note_error(&self) {
        self.error.store(io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL), Ordering::Relaxed);
    }
}

extern "C" fn first_child(argument: *mut c_void) -> c_int {
    // SAFETY: the argument is the plan of `detached`, which is waiting.
    unsafe {
        let plan = &*argument.cast::<Plan>();
        if clone(second_child, plan.second_stack, SHARE_AND_WAIT | libc::SIGCHLD, argument) < 0 {
            plan.note_error();
        }
    }
    0
}

extern "C" fn second_child(argument: *mut c_void) -> c_int {
    // SAFETY: as in `first_child`; both lists end in null. Bare system calls pass by whatever the program preloads.
    unsafe {
        let plan = &*argument.cast::<Plan>();
        libc::syscall(libc::SYS_setsid);
        for (from, to) in [(plan.input, 0), (plan.output, 1), (plan.output, 2)] {
            libc::syscall(libc::SYS_dup3, from, to, 0);
        }
        libc::syscall(libc::SYS_execve, *plan.arguments.as_ptr(), plan.arguments.as_ptr(), plan.environment.as_ptr());
        plan.note_error();
    }
    127
}
