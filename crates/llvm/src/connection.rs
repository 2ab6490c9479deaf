//! One running helper, as the library sees it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, process};

use crate::helper::SERVE;
use crate::wire::{self, Request};
use crate::{CompileError, Library, spawn};

/// Time enough to read LLVM from a cold network disk.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Dropping it ends the helper, even in the middle of a compilation.
pub struct Connection {
    /// A socket, since a write to a broken pipe would raise `SIGPIPE` in the program.
    socket: UnixStream,
    /// All that the helper prints.
    log: File,
    owner: u32,
    /// The helper's own account of its LLVM and CPU.
    pub description: String,
}

impl Connection {
    pub fn start(helper: &Path, library: &Library, llvm_arguments: &[String]) -> Result<Connection, CompileError> {
        let mut connection = Connection::spawn(helper, library, llvm_arguments)
            .map_err(|error| CompileError::NoHelper { path: helper.into(), reason: error.to_string() })?;
        let greeting = connection.receive(START_TIMEOUT).map_err(|error| {
            let reason = if let CompileError::Rejected(reason) = error { reason } else { error.to_string() };
            CompileError::Unusable { library: library.clone(), reason }
        })?;
        connection.description = String::from_utf8_lossy(&greeting).into_owned();
        Ok(connection)
    }

    /// After a `fork`, the parent goes on using the helper, and the child must leave it alone.
    pub fn is_ours(&self) -> bool {
        self.owner == process::id()
    }

    pub fn send(&mut self, request: &Request, timeout: Duration) -> Result<(), CompileError> {
        (self.socket.set_write_timeout(Some(timeout.max(Duration::from_micros(1)))))
            .and_then(|()| request.write(&mut self.socket))
            .map_err(|error| self.failure(&error, timeout))
    }

    pub fn receive(&mut self, timeout: Duration) -> Result<Vec<u8>, CompileError> {
        let mut reader = Until { socket: &self.socket, start: Instant::now(), timeout };
        wire::read_reply(&mut reader).map_err(|error| self.failure(&error, timeout))?.map_err(CompileError::Rejected)
    }

    fn spawn(helper: &Path, library: &Library, llvm_arguments: &[String]) -> io::Result<Connection> {
        // If the program has closed a standard stream, a new descriptor takes its number. A clone never does.
        let (socket, theirs) = UnixStream::pair().and_then(|(a, b)| Ok((a.try_clone()?, b.try_clone()?)))?;
        let log = File::from(memory_file()?.try_clone()?);
        let owner = process::id();
        let owner_text = owner.to_string();
        let mut arguments = vec![helper.as_os_str(), SERVE.as_ref(), library.path.as_os_str(), owner_text.as_ref()];
        arguments.extend(llvm_arguments.iter().map(OsStr::new));
        // An LLVM of the user's own building may find its libraries in no other way.
        let search_path = env::var_os("LD_LIBRARY_PATH")
            .filter(|_| library.is_chosen_by_path())
            .map(|path| OsString::from_iter(["LD_LIBRARY_PATH=".into(), path]));
        spawn::detached(&arguments, search_path.as_deref().as_slice(), theirs.as_fd(), log.as_fd())?;
        Ok(Connection { socket, log, owner, description: String::new() })
    }

    fn failure(&self, error: &io::Error, timeout: Duration) -> CompileError {
        if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
            return CompileError::TimedOut(timeout);
        }
        let mut tail = [0; 2000];
        let start = self.log.metadata().map_or(0, |log| log.len().saturating_sub(tail.len() as u64));
        let length = self.log.read_at(&mut tail, start).unwrap_or(0);
        let words = String::from_utf8_lossy(&tail[..length]);
        CompileError::Crashed(if words.trim().is_empty() { "it left no message" } else { words.trim() }.into())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Closing would not do while a forked child holds a copy.
        if self.is_ours() {
            let _ = self.socket.shutdown(Shutdown::Both);
        }
    }
}

/// Reads with one deadline for all calls: a socket's own timeout starts anew after each of the program's signals.
struct Until<'a> {
    socket: &'a UnixStream,
    start: Instant,
    timeout: Duration,
}

impl io::Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.timeout.saturating_sub(self.start.elapsed());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        self.socket.set_read_timeout(Some(left))?;
        self.socket.read(buffer)
    }
}

fn memory_file() -> io::Result<OwnedFd> {
    // SAFETY: the name is a C string, and a descriptor that comes back is new and ours.
    unsafe {
        match libc::memfd_create(c"softwarp-llvm".as_ptr(), libc::MFD_CLOEXEC) {
            ..0 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}
