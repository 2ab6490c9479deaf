//! Turns a set of files into the Rust text of a `Bundle` of `src/bundle.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// Marks the buffer in which a file of `native/` wants to be told where it was unpacked.
const FOLDER_MARK: &[u8] = b"@SOFTWARP_FOLDER@";

#[derive(Default)]
pub struct Bundle {
    entries: BTreeMap<String, Entry>,
}

enum Entry {
    File { source: PathBuf, bytes: Vec<u8> },
    Link { target: String },
}

impl Bundle {
    pub fn of_folder(folder: &Path) -> Bundle {
        let mut bundle = Bundle::default();
        let mut pending = vec![folder.to_owned()];
        while let Some(path) = pending.pop() {
            if path.is_file() {
                bundle.add_file(&path.strip_prefix(folder).expect("it was found there").to_string_lossy(), &path);
            } else if let Ok(entries) = fs::read_dir(&path) {
                pending.extend(entries.map(|entry| entry.expect("the sources are readable").path()));
            }
        }
        bundle
    }

    pub fn add_file(&mut self, path: &str, source: &Path) {
        let bytes = fs::read(source).unwrap_or_else(|error| panic!("cannot read {}: {error}", source.display()));
        self.entries.insert(path.to_owned(), Entry::File { source: source.to_owned(), bytes });
    }

    pub fn add_link(&mut self, path: &str, target: &str) {
        self.entries.insert(path.to_owned(), Entry::Link { target: target.to_owned() });
    }

    pub fn paths(&self) -> Vec<String> {
        self.entries.keys().cloned().collect()
    }

    /// Computed now, so that the command never reads its payload unless it has to unpack it.
    pub fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (path, entry) in &self.entries {
            match entry {
                Entry::File { bytes, .. } => (path, bytes).hash(&mut hasher),
                Entry::Link { target } => (path, target).hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    pub fn code(&self, kind: &str) -> String {
        let entries = self.entries.iter().map(|(path, entry)| match entry {
            Entry::File { source, bytes } => {
                let folder_at = bytes.windows(FOLDER_MARK.len()).position(|window| window == FOLDER_MARK);
                format!("({path:?}, Entry::File {{ bytes: include_bytes!({source:?}), folder_at: {folder_at:?} }}),\n")
            }
            Entry::Link { target } => format!("({path:?}, Entry::Link({target:?})),\n"),
        });
        format!("Bundle {{ kind: {kind:?}, hash: {}, entries: &[\n{}] }}", self.hash(), entries.collect::<String>())
    }
}
