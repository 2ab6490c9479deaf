//! Objects on disk, shared by processes that take no locks.
//!
//! An entry appears by a rename, so readers see all of it or none. It starts with a checksum, which catches what a
//! power cut or a bad disk leaves. Entries are spread over shelves, each with an equal part of the size limit, so that
//! a writer has only one small folder to tidy. Trouble with the disk is never an error: the code is compiled again.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use blake3::Hash;

pub const DEFAULT_LIMIT: u64 = 256 << 20;
const SHELVES: u8 = 32;

pub struct Cache {
    folder: PathBuf,
    shelf_limit: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, limit: u64) -> Cache {
        Cache { folder, shelf_limit: limit / u64::from(SHELVES) }
    }

    pub fn read(&self, key: &Hash) -> Option<Vec<u8>> {
        let path = self.path(key);
        let entry = fs::read(&path).ok()?;
        match entry.split_first_chunk() {
            Some((sum, object)) if checksum(key, object) == *sum => {
                // The entries used longest ago go first.
                let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
                Some(object.to_vec())
            }
            _ => {
                let _ = fs::remove_file(&path);
                None
            }
        }
    }

    pub fn write(&self, key: &Hash, object: &[u8]) {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let entry = [checksum(key, object).as_bytes(), object].concat();
        if entry.len() as u64 > self.shelf_limit {
            return;
        }
        let path = self.path(key);
        let draft = path.with_extension(format!("{}-{}", process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
        // Others must not be able to put code here.
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(self.shelf(key));
        let Ok(mut file) = File::options().write(true).create_new(true).mode(0o600).open(&draft) else { return };
        if file.write_all(&entry).and_then(|()| fs::rename(&draft, &path)).is_err() {
            let _ = fs::remove_file(&draft);
        }
        let _ = trim(&self.shelf(key), self.shelf_limit);
    }

    fn shelf(&self, key: &Hash) -> PathBuf {
        self.folder.join(format!("{:02}", key.as_bytes()[0] % SHELVES))
    }

    fn path(&self, key: &Hash) -> PathBuf {
        self.shelf(key).join(key.to_hex().as_str())
    }
}

/// It covers the key too, so an entry under another's name is damaged.
fn checksum(key: &Hash, object: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), object)
}

/// The drafts of killed writers count as entries, and so leave in their turn. Files of other names are not ours.
fn trim(shelf: &Path, limit: u64) -> io::Result<()> {
    let mut entries: Vec<_> = (fs::read_dir(shelf)?.flatten())
        .filter(|entry| entry.path().file_stem().is_some_and(|stem| Hash::from_hex(stem.as_encoded_bytes()).is_ok()))
        .filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        })
        .collect();
    entries.sort();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::thread;
    use std::time::Duration;

    use super::*;

    /// Keys with the same `shelf` share one.
    fn key(shelf: u8, number: u8) -> Hash {
        let mut bytes = [number; 32];
        bytes[0] = shelf;
        bytes.into()
    }

    fn cache(limit: u64) -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().join("le caché"), limit);
        (folder, cache)
    }

    fn set_age(path: &Path, minutes: u64) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60 * minutes)).unwrap();
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_discarded() {
        let (_folder, cache) = cache(DEFAULT_LIMIT);
        let (key, other) = (key(0, 1), key(0, 2));
        cache.write(&key, b"machine code");
        assert_eq!(cache.read(&key).unwrap(), b"machine code");
        let whole = fs::read(cache.path(&key)).unwrap();
        for place in 0..whole.len() {
            let mut changed = whole.clone();
            changed[place] ^= 1;
            for damaged in [&changed, &whole[..place]] {
                fs::write(cache.path(&key), damaged).unwrap();
                assert_eq!(cache.read(&key), None);
                assert!(!cache.path(&key).exists());
            }
        }
        fs::write(cache.path(&other), whole).unwrap();
        assert_eq!(cache.read(&other), None);
    }

    #[test]
    fn the_limit_holds() {
        let (_folder, cache) = cache(100_000);
        for number in 0..=255 {
            cache.write(&blake3::hash(&[number]), &vec![number; 20 * usize::from(number)]);
        }
        let shelves = fs::read_dir(&cache.folder).unwrap().map(|shelf| fs::read_dir(shelf.unwrap().path()).unwrap());
        let total: u64 = shelves.flatten().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
        assert!((30_000..=100_000).contains(&total), "{total}");
    }

    #[test]
    fn the_entry_used_longest_ago_goes_first_and_strangers_stay() {
        let (_folder, cache) = cache(u64::from(SHELVES) * 2500);
        for (number, minutes) in [(1, 20), (2, 10)] {
            cache.write(&key(0, number), &[number; 1000]);
            set_age(&cache.path(&key(0, number)), minutes);
        }
        let stranger = cache.shelf(&key(0, 1)).join("notes.txt");
        fs::write(&stranger, [0; 5000]).unwrap();
        cache.read(&key(0, 1)).unwrap();
        cache.write(&key(0, 3), &[3; 1000]);
        assert_eq!([1, 2, 3].map(|number| cache.read(&key(0, number)).is_some()), [true, false, true]);
        assert!(stranger.exists());
    }

    #[test]
    fn what_a_killed_writer_left_is_never_read_and_goes_in_time() {
        let (_folder, cache) = cache(u64::from(SHELVES) * 2500);
        let draft = cache.path(&key(0, 1)).with_extension("1-0");
        fs::create_dir_all(draft.parent().unwrap()).unwrap();
        fs::write(&draft, [1; 700]).unwrap();
        set_age(&draft, 10);
        assert_eq!(cache.read(&key(0, 1)), None);
        cache.write(&key(0, 1), &[1; 1000]);
        cache.write(&key(0, 2), &[2; 1000]);
        assert_eq!(cache.read(&key(0, 1)).unwrap(), [1; 1000]);
        assert!(!draft.exists());
    }

    #[test]
    fn among_writers_of_one_key_a_reader_always_finds_a_whole_entry() {
        let (_folder, cache) = cache(DEFAULT_LIMIT);
        thread::scope(|scope| {
            for writer in 1..=4 {
                let cache = Cache::new(cache.folder.clone(), DEFAULT_LIMIT);
                scope.spawn(move || {
                    for _ in 0..30 {
                        cache.write(&key(0, 0), &vec![writer; 5000 * usize::from(writer)]);
                        let found = cache.read(&key(0, 0)).unwrap();
                        assert_eq!(found, vec![found[0]; 5000 * usize::from(found[0])]);
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(cache.shelf(&key(0, 0))).unwrap().count(), 1);
    }

    #[test]
    fn a_read_only_folder_still_serves_what_it_has() {
        let (_folder, cache) = cache(DEFAULT_LIMIT);
        cache.write(&key(0, 1), b"old");
        let set_mode = |mode| fs::set_permissions(cache.shelf(&key(0, 1)), fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o500);
        cache.write(&key(0, 2), b"new");
        assert_eq!(cache.read(&key(0, 1)).unwrap(), b"old");
        set_mode(0o700);
    }
}
