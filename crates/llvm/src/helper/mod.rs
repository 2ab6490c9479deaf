//! The helper process's side: it loads LLVM and answers requests on the socket that is its standard input.

mod api;
mod session;

use std::ffi::{OsString, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::{env, fs, panic, ptr, thread};

use self::session::Session;
use crate::wire::{self, Request};

/// LLVM recurses along chains of instructions.
const STACK_BYTES: usize = 256 << 20;

/// The first argument of a helper. The path of `libLLVM`, the program's process number and options for LLVM follow.
pub const SERVE: &str = "--serve-llvm";

/// Never returns in a process that a [`crate::Compiler`] started. Any executable that calls this first can serve.
pub fn serve_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != SERVE) {
        return;
    }
    let library = arguments.next();
    let program = arguments.next().and_then(|number| number.to_str()?.parse().ok());
    let (Some(library), Some(program)) = (library, program) else { exit(2) };
    let llvm_arguments: Vec<_> = arguments.collect();
    shed_inheritance();
    let work =
        move || exit(if let Ok(Ok(())) = panic::catch_unwind(|| answer(&library, &llvm_arguments)) { 0 } else { 1 });
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(work).is_ok() {
        wait_until_abandoned(program);
    }
    exit(0)
}

fn answer(library: &OsString, llvm_arguments: &[OsString]) -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut session = match Session::open(library.as_ref(), llvm_arguments) {
        Ok(session) => session,
        Err(reason) => return wire::write_reply(&mut socket, &Err(reason)),
    };
    wire::write_reply(&mut socket, &Ok(session.host_cpu().into()))?;
    while let Ok(request) = Request::read(&mut socket) {
        wire::write_reply(&mut socket, &session.compile(&request))?;
    }
    Ok(())
}

/// Lets go of what came from the program: whoever reads one of its pipes must not wait for us.
fn shed_inheritance() {
    let names = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let descriptors: Vec<c_int> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    let _ = env::set_current_dir("/");
    // SAFETY: nothing in this process owns a descriptor beyond the standard three yet, and the pointers are to locals.
    unsafe {
        for descriptor in descriptors.into_iter().filter(|&descriptor| descriptor > 2) {
            libc::close(descriptor);
        }
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        let mut none = MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
        // Each compilation would otherwise return its memory, and the next one fault it in again.
        #[cfg(target_env = "gnu")]
        for (name, value) in [(libc::M_ARENA_MAX, 1), (libc::M_TOP_PAD, 8 << 20), (libc::M_MMAP_THRESHOLD, 8 << 20)] {
            libc::mallopt(name, value);
        }
    }
}

/// Returns when the program hangs up or ends. The socket alone would miss the end of one whose forked children live on.
fn wait_until_abandoned(program: libc::pid_t) {
    // SAFETY: `poll` is given the array's true length. It ignores the -1 of a kernel without `pidfd_open`.
    unsafe {
        let process = libc::syscall(libc::SYS_pidfd_open, program, 0) as c_int;
        let mut watched =
            [(0, libc::POLLRDHUP), (process, libc::POLLIN)].map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
        while libc::poll(watched.as_mut_ptr(), 2, -1) < 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
}

/// Ends without running LLVM's destructors, under which the other thread may be working.
fn exit(status: c_int) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
