//! The cache folder: where it is, and how processes share it.
//!
//! Whatever is in it can be made again. An entry is written beside its place and then renamed, so a reader never sees
//! half of one.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::Access;

use crate::failure::{Context, Failure, Result, tell};
use crate::scratch::Scratch;

/// The folders that softwarp makes in the cache. `clear` removes nothing else, wherever `SOFTWARP_CACHE` points.
pub const KINDS: &[&str] = &["programs", "sources", "kernels", "runtime", "headers", "toolkits", "clients", "python"];

/// The loader's search path cannot hold the first three; nvcc hands the others to a shell.
const UNUSABLE_CHARACTERS: &[char] = &[':', ';', '$', ',', '"', '\'', '`', '\\', '\n'];

pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// The first usable folder of: `chosen`, the user's cache folder, and a private temporary one.
    pub fn open(chosen: Option<&Path>) -> Result<Cache> {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = || folder("HOME").filter(|home| home.is_dir()).map(|home| home.join(".cache"));
        let usual = || Some(folder("XDG_CACHE_HOME").or_else(home)?.join("softwarp"));
        if let Some(root) = chosen.map(Path::to_owned).or_else(usual) {
            match Cache::at(&root) {
                Ok(cache) => return Ok(cache),
                Err(error) if chosen.is_some() => {
                    tell(&format!("using a temporary cache, as {} cannot be one: {error}", root.display()));
                }
                Err(_) => {}
            }
        }
        Cache::private()
    }

    fn at(root: &Path) -> io::Result<Cache> {
        let root = std::path::absolute(root)?;
        if root.to_str().is_none_or(|text| text.contains(UNUSABLE_CHARACTERS)) {
            return Err(io::Error::other("its name has a character that the loader or nvcc would misread"));
        }
        fs::create_dir_all(&root)?;
        rustix::fs::access(&root, Access::WRITE_OK)?;
        Ok(Cache { root })
    }

    /// Programs load code from the cache, so a folder that somebody else could have filled will not do.
    fn private() -> Result<Cache> {
        let user = rustix::process::geteuid().as_raw();
        let root = env::temp_dir().join(format!("softwarp-{user}"));
        // Whether it was there already or not, what counts is what is there now.
        let _ = DirBuilder::new().mode(0o700).create(&root);
        let action = format!("use {} as a cache (set SOFTWARP_CACHE to a writable folder)", root.display());
        let found = fs::symlink_metadata(&root).cannot(&action)?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(Failure::Stopped(format!("cannot {action}: it is not private")));
        }
        Cache::at(&root).cannot(action)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The place of an entry. Entries hold absolute paths, so a cache that was moved starts afresh.
    pub fn place(&self, kind: &str, key: impl Hash) -> PathBuf {
        self.root.join(kind).join(format!("{:016x}", hash((&self.root, key))))
    }

    /// An entry that never changes. Unless it `is_whole`, `fill` writes it: into its first argument, for use at its second.
    pub fn folder(
        &self,
        kind: &str,
        key: impl Hash,
        is_whole: impl Fn(&Path) -> bool,
        fill: impl FnOnce(&Path, &Path) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.place(kind, key);
        let is_ready = || folder.is_dir() && is_whole(&folder);
        let make = || {
            let parent = self.root.join(kind);
            let _lock = lock(&parent)?;
            if is_ready() {
                return Ok(());
            }
            let scratch = Scratch::within(&parent, "draft")?;
            let draft = scratch.path().join("draft");
            fs::create_dir(&draft)?;
            fill(&draft, &folder)?;
            // There is usually no damaged entry to move away.
            let _ = fs::rename(&folder, scratch.path().join("damaged"));
            fs::rename(&draft, &folder).or_else(|error| if is_ready() { Ok(()) } else { Err(error) })
        };
        if !is_ready() {
            make().cannot(format!("write {}", folder.display()))?;
        }
        Ok(folder)
    }

    /// The number of entries of one kind, and their size in bytes.
    pub fn measure(&self, kind: &str) -> (usize, u64) {
        let folder = self.root.join(kind);
        let folders = children(&folder).into_iter().filter(|entry| entry.is_dir());
        // The JIT spreads its files over folders. Every other entry is a folder.
        let count = if kind == "kernels" { folders.map(|shelf| children(&shelf).len()).sum() } else { folders.count() };
        (count, size(&folder))
    }

    pub fn clear(&self) -> Result<()> {
        for folder in KINDS.iter().map(|kind| self.root.join(kind)).filter(|folder| folder.is_dir()) {
            fs::remove_dir_all(&folder).cannot(format!("remove {}", folder.display()))?;
        }
        Ok(())
    }
}

/// Makes `folder`, and keeps other softwarp processes out of it until the result is dropped.
pub fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    // Where the file system has no locks, work may be done twice, and the renames still keep it right.
    let _ = file.lock();
    Ok(file)
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a folder holds, in order; nothing if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => children(path).iter().map(|child| size(child)).sum(),
        Ok(found) => found.len(),
        Err(_) => 0,
    }
}
