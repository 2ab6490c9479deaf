//! Making an ELF object callable. No page is ever writable and executable at once.

mod libcalls;
mod link;
mod relocate;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::{self, NonNull};
use std::{env, process, slice};

use object::Architecture;

use self::link::{Image, Segment};

/// When this is set, functions are listed where `perf` looks for the names of code made at run time.
const PERF_MAP: &str = "SOFTWARP_PERF_MAP";

const HOST: Architecture = if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

/// Machine code in memory. Its addresses hold until it is dropped.
#[derive(Debug)]
pub struct Code {
    start: NonNull<u8>,
    bytes: usize,
    /// Offsets of what the object exports.
    symbols: HashMap<String, usize>,
}

// SAFETY: it owns its mapping, and after loading only hands out addresses.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("the object is malformed: {0}")]
    Malformed(String),
    #[error("the object needs {0}, which the loader lacks")]
    Unsupported(String),
    #[error("the code refers to `{0}`, which is not defined")]
    Undefined(String),
    #[error("the system refused executable memory: {0}")]
    Refused(String),
}

impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> LoadError {
        LoadError::Malformed(error.to_string())
    }
}

impl Code {
    /// Maps a relocatable object of position-independent code. None of it runs yet.
    pub fn load(object: &[u8]) -> Result<Code, LoadError> {
        // SAFETY: it has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let image = Image::lay_out(object, page)?;
        if image.architecture() != HOST {
            return Err(LoadError::Unsupported(format!("a CPU of kind {:?}", image.architecture())));
        }
        let mut code = Code::reserve(image.bytes().max(page))?;
        // SAFETY: the mapping is new, writable and at least this long.
        let memory = unsafe { slice::from_raw_parts_mut(code.start.as_ptr(), image.bytes()) };
        image.write(memory, code.start.addr().get() as u64, &libcalls::address)?;
        code.protect(image.range(Segment::Text), libc::PROT_READ | libc::PROT_EXEC)?;
        code.protect(image.range(Segment::Constants), libc::PROT_READ)?;
        code.publish_instructions(image.range(Segment::Text));

        let symbols = image.symbols();
        if env::var_os(PERF_MAP).is_some_and(|value| !value.is_empty() && value != "0") {
            let _ = code.tell_perf(&symbols);
        }
        let exported = symbols.into_iter().filter(|symbol| symbol.exported);
        code.symbols = exported.map(|symbol| (symbol.name.into(), symbol.offset)).collect();
        Ok(code)
    }

    /// The address of a function or variable that is neither `internal` nor `private`.
    pub fn symbol(&self, name: &str) -> Option<*const u8> {
        self.symbols.get(name).map(|&offset| self.at(offset).cast_const())
    }

    fn reserve(bytes: usize) -> Result<Code, LoadError> {
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping at an address of the system's choice disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
        let start = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).ok_or_else(refusal)?;
        Ok(Code { start, bytes, symbols: HashMap::new() })
    }

    fn at(&self, offset: usize) -> *mut u8 {
        self.start.as_ptr().wrapping_add(offset)
    }

    fn protect(&self, pages: Range<usize>, protection: i32) -> Result<(), LoadError> {
        // SAFETY: the pages are part of our own mapping.
        match unsafe { libc::mprotect(self.at(pages.start).cast(), pages.len(), protection) } {
            0 => Ok(()),
            _ => Err(refusal()),
        }
    }

    /// Arm's instruction caches do not see stores by themselves.
    fn publish_instructions(&self, text: Range<usize>) {
        unsafe extern "C" {
            fn __clear_cache(start: *mut u8, end: *mut u8);
        }
        if cfg!(target_arch = "aarch64") {
            // SAFETY: the range is mapped and readable.
            unsafe { __clear_cache(self.at(text.start), self.at(text.end)) }
        }
    }

    fn tell_perf(&self, symbols: &[link::Symbol]) -> io::Result<()> {
        let lines: String = (symbols.iter().filter(|symbol| symbol.function))
            .map(|symbol| format!("{:x} {:x} {}\n", self.at(symbol.offset).addr(), symbol.bytes, symbol.name))
            .collect();
        let path = format!("/tmp/perf-{}.map", process::id());
        File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(path)?.write_all(lines.as_bytes())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever calls into it must keep `self` alive.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.bytes) };
    }
}

fn refusal() -> LoadError {
    LoadError::Refused(io::Error::last_os_error().to_string())
}
