//! Finding a CUDA compiler.
//!
//! The search runs before every program, so it only looks at files: asking Python for its packages would take longer
//! than a short program does.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs};

use rustix::fs::Access;

use crate::cache::children;
use crate::failure::{Context, Failure, Result, usage};
use crate::toolkit;

/// Set for the compiler's process, to catch an `nvcc` that leads back to softwarp.
pub const INSIDE_COMPILER: &str = "SOFTWARP_INSIDE_COMPILER";

/// The major version of the runtime whose interface our own headers declare.
const HEADERS_RUNTIME: u32 = 13;
/// The first clang that knows PTX 8.5, which our headers use.
const OLDEST_CLANG: u32 = 19;
/// The one that softwarp is tested with comes first.
const CLANG_NAMES: &[&str] = &["clang++-19", "clang++-20", "clang++-21", "clang++-22", "clang++"];

const GET_CLANG: &str = "install clang, which needs no NVIDIA file (Debian, Ubuntu: `sudo apt-get install clang-19`)";
const GET_NVCC: &str = "install nvcc, under NVIDIA's licence (`pip install 'nvidia-cuda-nvcc==13.0.*' \
    'nvidia-nvvm==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-cccl==13.0.*'`), \
    or set CUDA_HOME to a toolkit";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Kind {
    Nvcc,
    Clang,
}

#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    pub kind: Kind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Compiler {
    /// The first compiler of the `wanted` kind: `CUDACXX`, nvcc (`CUDA_HOME`, `PATH`, Python wheels), then clang.
    pub fn find(wanted: Option<Kind>) -> Result<Compiler> {
        let accept = |path: PathBuf| Compiler::at(path).filter(|found| wanted.is_none_or(|kind| kind == found.kind));
        let chosen = match env::var_os("CUDACXX").filter(|name| !name.is_empty()) {
            Some(name) => {
                Some(find_program(&name).ok_or_else(|| usage(format!("CUDACXX is {name:?}, which is no program")))?)
            }
            None => None,
        };
        let nvcc = toolkit_programs();
        let clang = CLANG_NAMES.iter().flat_map(|name| search_path().into_iter().map(move |folder| folder.join(name)));
        let found = chosen.into_iter().chain(nvcc.map(|folder| folder.join("nvcc"))).chain(clang).find_map(accept);
        found.ok_or_else(|| {
            Failure::Stopped(match wanted {
                Some(kind) => format!("{kind} was not found: {}", kind.how_to_get()),
                None => format!("no CUDA compiler was found. Either\n  - {GET_CLANG}, or\n  - {GET_NVCC}"),
            })
        })
    }

    /// For commands that may compile nothing: no compiler is an error only if the user asked for one.
    pub fn find_if_any(wanted: Option<Kind>) -> Result<Option<Compiler>> {
        let found = Compiler::find(wanted);
        if wanted.is_some() { found.map(Some) } else { Ok(found.ok()) }
    }

    fn at(path: PathBuf) -> Option<Compiler> {
        let path = std::path::absolute(toolkit::compiler_behind(&path).unwrap_or(path)).ok()?;
        if !is_program(&path) {
            return None;
        }
        if path.file_name()?.to_string_lossy().contains("clang") {
            return Some(Compiler { kind: Kind::Clang, path });
        }
        // nvcc finds its parts beside the path that started it. A link to a wrapper such as ccache must keep its name.
        let real = fs::canonicalize(&path).ok().filter(|real| real.ends_with("nvcc"));
        Some(Compiler { kind: Kind::Nvcc, path: real.unwrap_or(path) })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        // These two were read with the command line, and their architectures rewritten.
        command.env(INSIDE_COMPILER, &self.path).env_remove("NVCC_PREPEND_FLAGS").env_remove("NVCC_APPEND_FLAGS");
        command
    }

    /// Asks the compiler, and refuses one that softwarp cannot work with.
    pub fn version(&self) -> Result<Version> {
        let path = self.path.display();
        let output =
            self.command().arg("--version").stderr(Stdio::inherit()).output().cannot(format!("start {path}"))?;
        let before = if self.kind == Kind::Nvcc { "release " } else { "clang version " };
        let version = Version::after(before, &String::from_utf8_lossy(&output.stdout))
            .ok_or_else(|| Failure::Stopped(format!("{path} does not answer --version as {} does", self.kind)))?;
        let (usable, needed) = match self.kind {
            Kind::Nvcc => (matches!(version.major, 12 | 13), "12 or 13".to_owned()),
            Kind::Clang => (version.major >= OLDEST_CLANG, format!("{OLDEST_CLANG} or later")),
        };
        if usable {
            return Ok(version);
        }
        let Compiler { kind, .. } = self;
        Err(Failure::Stopped(format!("{path} is {kind} {version}, and softwarp needs {needed}: {}", kind.how_to_get())))
    }

    /// The major version of the `libcudart` that this compiler's programs call.
    pub fn runtime(&self) -> Result<u32> {
        match self.kind {
            Kind::Nvcc => Ok(self.version()?.major),
            Kind::Clang => Ok(HEADERS_RUNTIME),
        }
    }

    /// The folder of NVIDIA's toolkit that holds `include` and `lib`. conda keeps them under `targets`.
    pub fn nvidia_folder(&self) -> Option<PathBuf> {
        let top = self.path.parent()?.parent().filter(|_| self.kind == Kind::Nvcc)?;
        let mut folders = children(&top.join("targets")).into_iter().chain([top.to_owned()]);
        folders.find(|folder| folder.join("include/cuda_runtime.h").is_file())
    }
}

impl Kind {
    pub fn how_to_get(self) -> &'static str {
        match self {
            Kind::Nvcc => GET_NVCC,
            Kind::Clang => GET_CLANG,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Kind::Nvcc { "nvcc" } else { "clang" })
    }
}

impl Version {
    fn after(words: &str, text: &str) -> Option<Version> {
        let mut numbers = text.split_once(words)?.1.split(|letter: char| !letter.is_ascii_digit());
        Some(Version { major: numbers.next()?.parse().ok()?, minor: numbers.next()?.parse().ok()? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// The file that a shell would run for `name`.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Some(PathBuf::from(name)).filter(|path| is_program(path));
    }
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| is_program(path))
}

/// The folder of the open-source Thrust, CUB and libcu++, from a toolkit of CUDA 13 or from their own wheel.
pub fn find_cccl() -> Option<PathBuf> {
    let tops = toolkit_programs().filter_map(|programs| Some(programs.parent()?.to_owned()));
    let mut folders = tops.flat_map(|top| ["include/cccl", toolkit::CCCL].map(|name| top.join(name)));
    folders.find(|folder| folder.join("thrust").is_dir())?.canonicalize().ok()
}

/// The folders in which a toolkit would have its programs, the likeliest first.
fn toolkit_programs() -> impl Iterator<Item = PathBuf> {
    let homes = ["CUDA_HOME", "CUDA_PATH"].iter().filter_map(env::var_os).map(|home| Path::new(&home).join("bin"));
    homes.chain(search_path()).chain(std::iter::once_with(wheel_folders).flatten())
}

fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

fn search_path() -> Vec<PathBuf> {
    folders_in("PATH")
}

pub fn folders_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map(|list| env::split_paths(&list).collect()).unwrap_or_default()
}

/// Where NVIDIA's wheels would have put `nvcc`, for the Pythons that the user can reach.
fn wheel_folders() -> Vec<PathBuf> {
    let mut prefixes: Vec<PathBuf> = ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().flat_map(|name| folders_in(name)).collect();
    prefixes.extend(env::var_os("HOME").map(|home| Path::new(&home).join(".local")));
    for folder in search_path() {
        let Some(parent) = folder.parent() else { continue };
        if folder.ends_with("shims") {
            // pyenv, and then asdf and mise.
            prefixes.extend(["versions", "installs/python"].iter().flat_map(|name| children(&parent.join(name))));
        } else if folder.join("python3").is_file() {
            prefixes.extend([parent.to_owned(), parent.join("local")]);
        }
    }
    let mut packages = folders_in("PYTHONPATH");
    for prefix in prefixes {
        let pythons = (8..20).rev().map(|minor| prefix.join(format!("lib/python3.{minor}")));
        let pythons = pythons.filter(|python| python.is_dir());
        packages.extend(pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name))));
    }
    packages.into_iter().map(|folder| folder.join("nvidia/cu13/bin")).collect()
}
