//! A folder shaped like NVIDIA's toolkit, and the environment that points a program or a build at it.
//!
//! Makefiles ignore `CUDACXX` and link the static runtime by name. They do follow `PATH` and `CUDA_HOME`.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, iter};

use softwarp_protocol::Settings;

use crate::binary::Binary;
use crate::bundle::{HEADERS, LIBRARY_HEADERS, RUNTIME};
use crate::cache::{Cache, children};
use crate::clients::{Clients, nvrtc_links};
use crate::compiler::{Compiler, find_cccl, folders_in};
use crate::failure::{Context, Result};
use crate::{make, offload, opencl};

/// A file in each of our toolkits that names the real compiler, or is empty.
const COMPILER_FILE: &str = "softwarp-compiler";

/// The programs in a toolkit, and the command of ours that each one is.
pub const PROGRAMS: [(&str, &str); 4] = [
    ("nvcc", "cc"),
    ("hipcc", "cc --hipcc"),
    ("nvidia-smi", "nvidia-smi"),
    ("__nvcc_device_query", "nvidia-smi --architecture"),
];

/// NVIDIA's programs that builds call by name, and that work on what `softwarp cc` makes.
const PACKERS: [&str; 2] = ["bin2c", "fatbinary"];

/// `lib64` without NVRTC. CMake gives a program no search path for a folder that the linker searches by itself.
/// It lies deeper than `lib`, because GCC also searches `../lib` from each such folder.
const OWN_LIBRARIES: &str = "own/lib";

/// In a toolkit for clang, a link to Thrust, CUB and libcu++: the `CUDA_HOME` that led to them is now ours.
pub const CCCL: &str = "cccl";

pub type Variables = Vec<(&'static str, OsString)>;

/// The unpacked core library and its faces.
pub struct Runtime {
    folder: PathBuf,
}

impl Runtime {
    pub fn unpack(cache: &Cache) -> Result<Runtime> {
        Ok(Runtime { folder: RUNTIME.unpack(cache)? })
    }

    /// The folder of the shared libraries.
    pub fn libraries(&self) -> PathBuf {
        self.folder.join("lib")
    }

    /// The folder that a linker needs for one major version of CUDA.
    pub fn link_folder(&self, major: u32) -> PathBuf {
        self.folder.join(format!("cuda-{major}"))
    }

    /// The variables that reach the programs which `LD_LIBRARY_PATH` does not: see `native/audit.c`.
    ///
    /// Auditing has a price. glibc then lays out thread-local storage before it has seen the program's libraries, and
    /// those that need much of it (rustc's, ThreadSanitizer's) fail to load. So the reserve is raised as far as 32 kB
    /// thread stacks bear, and auditing is left out when `target` does not need it or the user has emptied `LD_AUDIT`.
    pub fn audit_variables(&self, target: Option<&Binary>) -> Result<Variables> {
        let is_reached =
            |binary: &Binary| binary.links("libcudart.so") && !binary.has_rpath && !binary.links("libnvrtc");
        let is_harmed = |binary: &Binary| binary.links("libtsan.so") || binary.links("liblsan.so");
        let is_declined = env::var_os("LD_AUDIT").is_some_and(|list| list.is_empty());
        if is_declined || target.is_some_and(|binary| is_reached(binary) || is_harmed(binary)) {
            return Ok(Vec::new());
        }
        Ok(vec![
            put_first("LD_AUDIT", self.libraries().join("libsoftwarp_audit.so"))?,
            put_first("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=23552".into())?,
        ])
    }
}

/// The variables under which programs run on softwarp, and builds compile for it.
pub fn environment(
    cache: &Cache,
    runtime: &Runtime,
    compiler: Option<&Compiler>,
    settings: &Settings,
) -> Result<Variables> {
    let home = make(cache, runtime, compiler)?;
    let clients = Clients::unpack(cache, compiler)?;
    let mut variables = vec![
        put_first("PATH", home.join("bin"))?,
        put_last(put_first("LD_LIBRARY_PATH", runtime.libraries())?, clients.libraries()),
        // For Makefiles that link with GCC, and name a folder such as /usr/local/cuda/lib64 that is not there.
        put_first("LIBRARY_PATH", home.join(OWN_LIBRARIES))?,
        ("CUDA_HOME", home.clone().into()),
        ("CUDA_PATH", home.clone().into()),
        ("HIP_PATH", home.clone().into()),
        ("CUDACXX", home.join("bin/nvcc").into()),
    ];
    variables.extend(clients.variables(cache, runtime, settings)?);
    variables.extend(make::variable(&home));
    variables.extend(offload::variables());
    variables.extend(opencl::variables(cache, runtime, settings)?);
    if settings.profile.is_some() {
        variables.push(("NVTX_INJECTION64_PATH", runtime.libraries().join("libnvToolsExt.so.1").into()));
    }
    // ThreadSanitizer cannot see the locks in our library, and would report races in it. A later option wins.
    let mut sanitizer = OsString::from("ignore_noninstrumented_modules=1 ");
    sanitizer.push(env::var_os("TSAN_OPTIONS").unwrap_or_default());
    variables.push(("TSAN_OPTIONS", sanitizer));
    variables.extend(Settings { cache: Some(cache.root().to_owned()), ..settings.clone() }.to_environment());
    Ok(variables)
}

/// If `nvcc` is ours, the compiler that it stands for: an empty path where there was none.
pub fn compiler_behind(nvcc: &Path) -> Option<PathBuf> {
    let bytes = fs::read(nvcc.parent()?.parent()?.join(COMPILER_FILE)).ok()?;
    Some(OsString::from_vec(bytes).into())
}

/// The folder for this compiler, made now if it is absent.
pub fn make(cache: &Cache, runtime: &Runtime, compiler: Option<&Compiler>) -> Result<PathBuf> {
    let softwarp = env::current_exe().cannot("find softwarp's own file")?;
    // Linux adds this to the name of a file that was replaced while it ran.
    let softwarp = softwarp.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(&*softwarp, Path::new);
    let real = compiler.map_or(Path::new(""), |compiler| &compiler.path);
    let ours = HEADERS.unpack(cache)?;
    let nvidias = compiler.and_then(Compiler::nvidia_folder).map(|folder| folder.join("include"));
    let changed = nvidias.as_ref().and_then(|folder| fs::metadata(folder).and_then(|found| found.modified()).ok());
    let cccl = nvidias.is_none().then(find_cccl).flatten();
    let headers = (&ours, &nvidias, changed, &cccl);
    let key = (&softwarp, real, fs::metadata(real).and_then(|found| found.modified()).ok(), &headers, &runtime.folder);
    let is_whole = |folder: &Path| {
        ["bin/nvcc", "lib64", OWN_LIBRARIES, COMPILER_FILE, make::SHELL].iter().all(|path| folder.join(path).exists())
    };
    cache.folder("toolkits", key, is_whole, |draft, home| {
        make::write(draft, home)?;
        // A compiler that we cannot use says so when a build calls it. Programs that compile nothing still run.
        let major = compiler.and_then(|compiler| compiler.runtime().ok()).unwrap_or(13);
        match &nvidias {
            Some(folder) => merge([children(folder), children(&ours.join(LIBRARY_HEADERS))], &draft.join("include"))?,
            None => symlink(&ours, draft.join("include"))?,
        }
        let nvrtc = compiler.and_then(Compiler::nvidia_folder).map(|folder| nvrtc_links(&folder)).unwrap_or_default();
        let versioned = nvrtc.iter().map(|(_, library)| library.clone()).collect();
        merge([children(&runtime.link_folder(major)), versioned], &draft.join("lib64"))?;
        if let Some((name, library)) = nvrtc.iter().find(|(name, _)| name == "libnvrtc.so") {
            symlink(library, draft.join("lib64").join(name))?;
        }
        cccl.iter().try_for_each(|folder| symlink(folder, draft.join(CCCL)))?;
        fs::create_dir(draft.join("own"))?;
        symlink(runtime.link_folder(major), draft.join(OWN_LIBRARIES))?;
        symlink("lib64", draft.join("lib"))?;
        fs::write(draft.join(COMPILER_FILE), real.as_os_str().as_bytes())?;
        let packers = PACKERS.iter().map(|name| real.with_file_name(name));
        merge([packers.filter(|path| nvidias.is_some() && path.is_file()).collect()], &draft.join("bin"))?;
        let start = ["#!/bin/sh\nCUDACXX=".as_bytes(), &quote(real)?, b" exec ", &quote(softwarp)?, b" "].concat();
        PROGRAMS.iter().try_for_each(|(name, command)| {
            let script = [&start, command.as_bytes(), b" \"$@\"\n"].concat();
            OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o755)
                .open(draft.join("bin").join(name))?
                .write_all(&script)
        })
    })
}

/// Makes a folder of links to all these files. Of two with one name, the first is taken.
fn merge(files: impl IntoIterator<Item = Vec<PathBuf>>, merged: &Path) -> io::Result<()> {
    fs::create_dir(merged)?;
    for path in files.into_iter().flatten() {
        let link = merged.join(path.file_name().unwrap_or_default());
        if !link.is_symlink() {
            symlink(path, link)?;
        }
    }
    Ok(())
}

/// The text as one word of a POSIX shell.
pub fn quote(text: impl AsRef<std::ffi::OsStr>) -> io::Result<Vec<u8>> {
    Ok(shlex::bytes::try_quote(text.as_ref().as_bytes()).map_err(io::Error::other)?.into_owned())
}

/// Extends a list that is not empty.
fn put_last((variable, mut list): (&'static str, OsString), path: PathBuf) -> (&'static str, OsString) {
    if !env::split_paths(&list).any(|other| other == path) {
        list.extend([":".as_ref(), path.as_os_str()]);
    }
    (variable, list)
}

pub fn put_first(variable: &'static str, path: PathBuf) -> Result<(&'static str, OsString)> {
    // An empty variable must not become an empty entry, which would mean the current folder.
    let is_empty = env::var_os(variable).is_none_or(|list| list.is_empty());
    let rest = folders_in(variable).into_iter().filter(|other| !is_empty && *other != path);
    Ok((variable, env::join_paths(iter::once(path.clone()).chain(rest)).cannot(format!("extend {variable}"))?))
}
