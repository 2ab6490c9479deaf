//! Finding a `libLLVM` by file names and headers alone, without loading it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fmt};

/// A path, a major version, or `none`.
const SETTING: &str = "SOFTWARP_LLVM";

/// Opaque pointers came with the first. Versions after the last are tried when there is no other.
const KNOWN: RangeInclusive<u32> = 15..=22;

/// A shared `libLLVM` for this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub path: PathBuf,
    /// The major version, if the file's name tells it.
    pub version: Option<u32>,
}

/// Why there is no JIT, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoLlvm {
    #[error("{SETTING} is `none`")]
    TurnedOff,
    #[error(
        "no libLLVM of version {} or later was found; install one (Debian: `apt install libllvm19`), \
         or name its file in {SETTING}",
        KNOWN.start()
    )]
    NotFound,
    #[error("{SETTING} asks for LLVM {0}, which was not found")]
    NoSuchVersion(u32),
    #[error("{SETTING} names LLVM {0}, but {oldest} is the oldest that will do", oldest = KNOWN.start())]
    TooOld(u32),
    #[error("{SETTING} is `{}`, but must be a library for this machine, a version or `none`", .0.display())]
    NotALibrary(PathBuf),
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

impl Library {
    /// The library that a [`crate::Compiler`] would try first.
    pub fn find() -> Result<Library, NoLlvm> {
        Library::candidates().map(|mut found| found.swap_remove(0))
    }

    /// Every library in the usual places, the best first, whatever `SOFTWARP_LLVM` says.
    pub fn installed() -> Vec<Library> {
        search(&folders(&|name| env::var_os(name)))
    }

    /// The libraries that `SOFTWARP_LLVM` allows, the best first: at least one.
    pub(crate) fn candidates() -> Result<Vec<Library>, NoLlvm> {
        choose(env::var_os(SETTING).unwrap_or_default(), Library::installed)
    }

    pub(crate) fn is_chosen_by_path(&self) -> bool {
        env::var_os(SETTING).and_then(|path| fs::canonicalize(path).ok()).is_some_and(|path| path == self.path)
    }

    fn at(path: &Path) -> Option<Library> {
        let path = path.canonicalize().ok().filter(|path| is_shared_library(path))?;
        Some(Library { version: path.file_name()?.to_str().and_then(version_in_name), path })
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version {
            Some(version) => write!(f, "LLVM {version} ({})", self.path.display()),
            None => write!(f, "LLVM ({})", self.path.display()),
        }
    }
}

fn choose(setting: OsString, installed: impl FnOnce() -> Vec<Library>) -> Result<Vec<Library>, NoLlvm> {
    let recent = |version: Option<u32>| match version {
        Some(version) if version < *KNOWN.start() => Err(NoLlvm::TooOld(version)),
        _ => Ok(()),
    };
    let wanted = setting.to_str().and_then(|text| text.parse().ok());
    if setting == "none" {
        Err(NoLlvm::TurnedOff)
    } else if setting.is_empty() || wanted.is_some() {
        recent(wanted)?;
        let mut found = installed();
        found.retain(|library| wanted.is_none() || library.version == wanted);
        if found.is_empty() { Err(wanted.map_or(NoLlvm::NotFound, NoLlvm::NoSuchVersion)) } else { Ok(found) }
    } else {
        let library = Library::at(setting.as_ref()).ok_or(NoLlvm::NotALibrary(setting.into()))?;
        recent(library.version)?;
        Ok(vec![library])
    }
}

/// Where distributions, conda and rustup put the library.
fn folders(environment: Environment) -> Vec<PathBuf> {
    let variable = |name| environment(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let mut folders = [multiarch.as_str(), "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from).to_vec();
    folders.extend(variable("CONDA_PREFIX").map(|prefix| prefix.join("lib")));
    if let Some(rustup) = variable("RUSTUP_HOME").or_else(|| Some(variable("HOME")?.join(".rustup"))) {
        let mut toolchains: Vec<_> = entries(&rustup.join("toolchains")).map(|entry| entry.path()).collect();
        // Backwards, so that `stable` comes before `nightly` and `beta`.
        toolchains.sort_by(|a, b| b.cmp(a));
        folders.extend(toolchains.iter().map(|toolchain| toolchain.join("lib")));
    }
    folders
}

/// The newest known version comes first; among equals, the earlier folder's.
fn search(folders: &[PathBuf]) -> Vec<Library> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = (folders.iter().flat_map(|folder| entries(folder)))
        .filter(|entry| entry.file_name().to_str().and_then(version_in_name).is_some())
        .filter_map(|entry| Library::at(&entry.path()))
        .filter(|library| library.version >= Some(*KNOWN.start()) && seen.insert(library.path.clone()))
        .collect();
    found.sort_by_key(|library| (library.version > Some(*KNOWN.end()), Reverse(library.version)));
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Reads `libLLVM-15.so.1`, `libLLVM.so.19.1` and `libLLVM.so.22.1-rust-1.95.0-stable`.
fn version_in_name(name: &str) -> Option<u32> {
    let rest = name.strip_prefix("libLLVM-").or_else(|| name.strip_prefix("libLLVM.so."))?;
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// Rust's toolchains have a linker script under a library's name, and a folder may hold other machines' libraries.
fn is_shared_library(path: &Path) -> bool {
    let machine = if cfg!(target_arch = "aarch64") { libc::EM_AARCH64 } else { libc::EM_X86_64 };
    let mut header = [0; 20];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.starts_with(b"\x7fELF\x02")
        && header[16..18] == libc::ET_DYN.to_le_bytes()
        && header[18..20] == machine.to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A position-independent executable, such as this test, starts as a shared library does.
    fn add_library(path: &Path) {
        let mut header = [0; 64];
        File::open(env::current_exe().unwrap()).unwrap().read_exact(&mut header).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, header).unwrap();
    }

    #[test]
    fn conda_and_rustup_are_searched_and_the_newest_known_version_leads() {
        let temporary = tempfile::tempdir().unwrap();
        let home = temporary.path().canonicalize().unwrap().join("my hôme");
        let expected = [
            ".rustup/toolchains/stable/lib/libLLVM.so.22.1-rust-1.95.0-stable",
            ".rustup/toolchains/nightly/lib/libLLVM.so.22.1-rust-1.97.0-nightly",
            "conda/lib/libLLVM.so.19.1",
            "conda/lib/libLLVM-15.so.1",
            "conda/lib/libLLVM.so.40.1",
        ];
        for name in expected.iter().chain(&["conda/lib/libLLVM-14.so.1", "conda/lib/libLLVMSPIRVLib.so.19.1"]) {
            add_library(&home.join(name));
        }
        std::os::unix::fs::symlink("libLLVM.so.19.1", home.join("conda/lib/libLLVM-19.so")).unwrap();
        let script = home.join(".rustup/toolchains/stable/lib/libLLVM-22-rust-1.95.0-stable.so");
        fs::write(script, "INPUT(libLLVM.so.22.1-rust-1.95.0-stable)").unwrap();

        let mut folders = folders(&|name| match name {
            "HOME" => Some(home.clone().into()),
            "CONDA_PREFIX" => Some(home.join("conda").into()),
            _ => None,
        });
        folders.retain(|folder| folder.starts_with(&home));
        let found: Vec<_> = search(&folders).into_iter().map(|library| library.path).collect();
        assert_eq!(found, expected.map(|name| home.join(name)));
    }

    #[test]
    fn the_setting_is_a_path_a_version_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().canonicalize().unwrap().join(name);
        for name in ["libLLVM-14.so.1", "libLLVM-15.so.1", "libLLVM.so.19.1", "own build.so"] {
            add_library(&path(name));
        }
        let versions = |setting: OsString| {
            let found = choose(setting, || search(&[folder.path().into()]))?;
            Ok(found.iter().map(|library| library.version).collect::<Vec<_>>())
        };
        assert_eq!(versions("".into()), Ok(vec![Some(19), Some(15)]));
        assert_eq!(versions("15".into()), Ok(vec![Some(15)]));
        assert_eq!(versions(path("own build.so").into()), Ok(vec![None]));
        assert_eq!(versions("none".into()), Err(NoLlvm::TurnedOff));
        assert_eq!(versions("17".into()), Err(NoLlvm::NoSuchVersion(17)));
        assert_eq!(versions(path("libLLVM-14.so.1").into()), Err(NoLlvm::TooOld(14)));
        assert_eq!(versions(path("missing").into()), Err(NoLlvm::NotALibrary(path("missing"))));
        assert_eq!(choose("".into(), Vec::new), Err(NoLlvm::NotFound));
    }
}
