//! The C library's functions that hand a buffer to the system.
//!
//! The system does not fault on a protected page: it fails the call. So these functions are intercepted, their buffers
//! are checked like any access of the host, and the pages are opened while they run. The functions that replace a
//! signal handler are here too, since ours has to stay in front.

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use softwarp_protocol::finding::HostSite;

use super::{faults, host, imports, stack};
use crate::boundary::guarded;

/// All of them take up to six integers or pointers, and return one. A thread may be cancelled inside them.
type Function = unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64) -> u64;

/// What the arguments, counted from 0, describe.
#[derive(Clone, Copy)]
enum Shape {
    /// A pointer, and then a length.
    Bytes(usize),
    /// A pointer first, and at this place a size and then a count.
    Items(usize),
    /// A list of `iovec` second, and then its length.
    Vectors,
    /// A `msghdr` second.
    Message,
    /// A signal first.
    Handler,
}

macro_rules! intercepted {
    ($($shape:expr, $writes:literal: $($name:literal)*;)*) => {
        /// The replacement for the function with this name, and where it keeps the real one.
        fn replacement(name: &CStr) -> Option<(Function, &'static AtomicU64)> {
            $($(if name == $name {
                static REAL: AtomicU64 = AtomicU64::new(0);
                unsafe extern "C-unwind" fn function(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> u64 {
                    // SAFETY: the program has called the function that this stands for.
                    unsafe { call($name, $shape, $writes, &REAL, [a, b, c, d, e, f]) }
                }
                return Some((function, &REAL));
            })*)*
            None
        }
    };
}

intercepted! {
    Shape::Bytes(1), true: c"read" c"pread" c"pread64" c"recv" c"recvfrom"
        c"__read_chk" c"__pread_chk" c"__pread64_chk" c"__recv_chk" c"__recvfrom_chk";
    Shape::Bytes(1), false: c"write" c"pwrite" c"pwrite64" c"send" c"sendto";
    Shape::Bytes(0), true: c"getrandom" c"getentropy";
    Shape::Items(1), true: c"fread" c"fread_unlocked";
    Shape::Items(2), true: c"__fread_chk" c"__fread_unlocked_chk";
    Shape::Items(1), false: c"fwrite" c"fwrite_unlocked";
    Shape::Vectors, true: c"readv" c"preadv" c"preadv64" c"preadv2" c"preadv64v2";
    Shape::Vectors, false: c"writev" c"pwritev" c"pwritev64" c"pwritev2" c"pwritev64v2";
    Shape::Message, true: c"recvmsg";
    Shape::Message, false: c"sendmsg";
    Shape::Handler, false: c"sigaction" c"signal";
}

/// Covers the files that have been loaded since the last call.
pub fn intercept() {
    static COVERED: Mutex<u64> = Mutex::new(0);
    let mut loads = 0;
    imports::each_module(&mut |module| loads = module.loads);
    // Waiting here could deadlock with a thread that allocates while it loads a library.
    let Some(mut covered) = COVERED.try_lock().filter(|covered| **covered != loads) else { return };
    *covered = loads;
    let choose = |name: &CStr| {
        let (function, real) = replacement(name)?;
        real.store(look_up(name)?, Ordering::Release);
        Some(function as *const () as u64)
    };
    // SAFETY: each replacement calls the real function with the same arguments.
    unsafe { imports::redirect(&choose) };
}

/// Honours other libraries that intercept the function. An address in the executable may be a mere jump through the
/// slot that is about to be ours.
fn look_up(name: &CStr) -> Option<u64> {
    // SAFETY: both names are strings, and the C library is loaded for good.
    let (first, own) = unsafe {
        let library = libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        (libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as u64, libc::dlsym(library, name.as_ptr()) as u64)
    };
    let mut is_in_executable = false;
    imports::each_module(&mut |module| is_in_executable |= module.name.is_empty() && module.holds(first));
    Some(if is_in_executable { own } else { first }).filter(|&address| address != 0)
}

/// # Safety
/// `arguments` are right for the function in `real`, which has this shape.
unsafe fn call(name: &CStr, shape: Shape, writes: bool, real: &AtomicU64, arguments: [u64; 6]) -> u64 {
    let [a, b, c, d, e, f] = arguments;
    let mut suspensions = 0;
    if let Some(host) = host() {
        let site = || HostSite { call: Some(name.to_string_lossy().into_owned()), frames: stack::of_caller() };
        let mut lend = |buffer| suspensions += u32::from(guarded(|| host.lends(buffer, writes, &site)) == Some(true));
        // SAFETY: the caller's promise.
        unsafe { shape.buffers(arguments, &mut lend) };
    }
    // SAFETY: the caller's promise. Registers that the function does not expect do no harm.
    let result = unsafe { std::mem::transmute::<u64, Function>(real.load(Ordering::Acquire))(a, b, c, d, e, f) };
    let sets_handler = matches!(shape, Shape::Handler) && matches!(a as c_int, libc::SIGSEGV | libc::SIGTRAP);
    if let Some(host) = host().filter(|_| sets_handler || suspensions > 0) {
        faults::keeping_errno(|| {
            faults::install();
            (0..suspensions).for_each(|_| host.resume());
        });
    }
    result
}

impl Shape {
    /// # Safety
    /// `arguments` are right for a function of this shape.
    unsafe fn buffers(self, arguments: [u64; 6], visit: &mut dyn FnMut(Range<u64>)) {
        let mut bytes = |start: u64, length: u64| visit(start..start.saturating_add(length));
        let (list, count) = match self {
            Shape::Bytes(at) => return bytes(arguments[at], arguments[at + 1]),
            Shape::Items(at) => return bytes(arguments[0], arguments[at].saturating_mul(arguments[at + 1])),
            Shape::Vectors => (arguments[1] as *const libc::iovec, arguments[2] as u32 as usize),
            // SAFETY: the caller's promise.
            Shape::Message => match unsafe { (arguments[1] as *const libc::msghdr).as_ref() } {
                Some(message) => (message.msg_iov.cast_const(), message.msg_iovlen),
                None => return,
            },
            Shape::Handler => return,
        };
        if !list.is_null() && count <= libc::UIO_MAXIOV as usize {
            // SAFETY: the caller's promise.
            for vector in unsafe { std::slice::from_raw_parts(list, count) } {
                bytes(vector.iov_base as u64, vector.iov_len as u64);
            }
        }
    }
}
