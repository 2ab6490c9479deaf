//! The library's face: the cache in front, helpers behind.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use crate::cache::{self, Cache};
use crate::connection::Connection;
use crate::wire::{Machine, Request};
use crate::{Code, Library, LoadError, NoLlvm, Options, Output, Target, Vectors, host};

/// Compiles and remembers code. It starts no process until something must be compiled, and then one for each thread
/// that compiles at the same time. They last as long as it does.
pub struct Compiler {
    helper: PathBuf,
    /// The best first. A later one serves when the earlier ones do not load.
    libraries: Vec<Library>,
    current: AtomicUsize,
    vectors: Vectors,
    llvm_arguments: Vec<String>,
    cache: Option<Cache>,
    /// A hash of all that shapes the code besides the caller's key.
    setting: OnceLock<blake3::Hash>,
    idle: Mutex<Vec<Connection>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    #[error("cannot start {}: {reason}", path.display())]
    NoHelper { path: PathBuf, reason: String },
    #[error("cannot use {library}: {reason}")]
    Unusable { library: Library, reason: String },
    #[error("LLVM rejected its input: {0}")]
    Rejected(String),
    #[error("LLVM crashed: {0}")]
    Crashed(String),
    #[error("LLVM took longer than {0:?}")]
    TimedOut(Duration),
    #[error("cannot load the compiled code: {0}")]
    Load(#[from] LoadError),
}

impl Compiler {
    /// Uses the machine's best LLVM, or the one that `SOFTWARP_LLVM` names. Nothing is kept on disk without a folder.
    pub fn find(helper: &Path, cache_folder: Option<&Path>) -> Result<Compiler, NoLlvm> {
        Compiler::with_libraries(Library::candidates()?, helper, cache_folder)
    }

    /// Uses the first of `libraries` that loads.
    pub fn with_libraries(
        libraries: Vec<Library>,
        helper: &Path,
        cache_folder: Option<&Path>,
    ) -> Result<Compiler, NoLlvm> {
        if libraries.is_empty() {
            return Err(NoLlvm::NotFound);
        }
        // The program may change its working directory later.
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
        Ok(Compiler {
            helper: absolute(helper),
            libraries,
            current: AtomicUsize::new(0),
            vectors: Vectors::host(),
            llvm_arguments: Vec::new(),
            cache: cache_folder.map(|folder| Cache::new(absolute(folder), cache::DEFAULT_LIMIT)),
            setting: OnceLock::new(),
            idle: Mutex::default(),
        })
    }

    /// Keeps to vectors no wider than these, even where the CPU has more.
    pub fn with_vectors(self, widest: Vectors) -> Compiler {
        Compiler { vectors: widest.min(Vectors::host()), setting: OnceLock::new(), ..self }
    }

    /// Gives LLVM options of its own, as `clang -mllvm` does. It ignores those that it does not know.
    pub fn with_llvm_arguments(self, arguments: &[&str]) -> Compiler {
        let llvm_arguments = arguments.iter().map(|&argument| argument.into()).collect();
        Compiler { llvm_arguments, setting: OnceLock::new(), idle: Mutex::default(), ..self }
    }

    pub fn vectors(&self) -> Vectors {
        self.vectors
    }

    pub fn library(&self) -> &Library {
        &self.libraries[self.current.load(Ordering::Relaxed)]
    }

    /// Starts a helper ahead of need, which proves that LLVM loads. Returns the name that LLVM gives this CPU.
    pub fn start(&self) -> Result<String, CompileError> {
        let connection = self.reuse().map_or_else(|| self.connect(), Ok)?;
        let description = connection.description.clone();
        self.idle().push(connection);
        Ok(description)
    }

    /// The code that [`Compiler::compile`] made for this key, in this process or an earlier one.
    pub fn cached(&self, key: &[u8]) -> Option<Code> {
        Code::load(&self.cache.as_ref()?.read(&self.digest(key))?).ok()
    }

    /// Compiles `text` for this CPU and keeps it under `key`, which must determine both the text and the options.
    ///
    /// The text names no target. Outside itself it may call only intrinsics, and functions by pointer.
    pub fn compile(&self, key: &[u8], text: &str, options: &Options) -> Result<Code, CompileError> {
        let object = self.emit(text, options, Output::Object, None)?;
        let code = Code::load(&object)?;
        if let Some(cache) = &self.cache {
            cache.write(&self.digest(key), &object);
        }
        Ok(code)
    }

    /// What LLVM makes of `text`, for this CPU unless a target is given. The cache plays no part.
    pub fn emit(
        &self,
        text: &str,
        options: &Options,
        output: Output,
        target: Option<Target>,
    ) -> Result<Vec<u8>, CompileError> {
        let machine = Machine { target, vectors: self.vectors, level: options.level };
        let request = Request { text: text.into(), pipeline: options.pipeline.clone(), output, machine };
        match self.reuse().map(|connection| self.ask(connection, &request, options.timeout)) {
            // Someone may have killed the helper while it was idle.
            None | Some(Err(CompileError::Crashed(_))) => self.ask(self.connect()?, &request, options.timeout),
            Some(reply) => reply,
        }
    }

    fn ask(&self, mut connection: Connection, request: &Request, timeout: Duration) -> Result<Vec<u8>, CompileError> {
        connection.send(request, timeout)?;
        let reply = connection.receive(timeout);
        if matches!(reply, Ok(_) | Err(CompileError::Rejected(_))) {
            self.idle().push(connection);
        }
        reply
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reuse(&self) -> Option<Connection> {
        let mut idle = self.idle();
        idle.retain(Connection::is_ours);
        idle.pop()
    }

    fn connect(&self) -> Result<Connection, CompileError> {
        loop {
            let index = self.current.load(Ordering::Relaxed);
            match Connection::start(&self.helper, &self.libraries[index], &self.llvm_arguments) {
                Err(CompileError::Unusable { .. }) if index + 1 < self.libraries.len() => {
                    self.current.fetch_max(index + 1, Ordering::Relaxed);
                }
                result => return result,
            }
        }
    }

    fn digest(&self, key: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.setting.get_or_init(|| self.hash_setting()).as_bytes(), key)
    }

    fn hash_setting(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| {
            hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        };
        add(env!("CARGO_PKG_VERSION").as_bytes());
        // The helper's folder is named by a hash of the whole build, which tells apart two builds of one version.
        add(self.helper.as_os_str().as_bytes());
        add(&[self.vectors as u8]);
        add(self.llvm_arguments.join("\0").as_bytes());
        for word in host::fingerprint() {
            add(&word.to_le_bytes());
        }
        // All of them, since a warm start does not learn which one would load.
        for library in &self.libraries {
            add(library.path.as_os_str().as_bytes());
            if let Ok(file) = library.path.metadata() {
                add(&file.len().to_le_bytes());
                add(&file.mtime().to_le_bytes());
            }
        }
        hasher.finalize()
    }
}
