//! What a process tells the command: one JSON line for each record, in a file of its own.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;

/// One file, under two names. A full disk takes no more records, but it does let a file be renamed.
const WHOLE: &str = "whole";
const LOST: &str = "lost";

/// The library has already printed every `message` on standard error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    /// The process used softwarp's runtime.
    Started {
        process: u32,
    },
    /// The process is of this rank of an MPI job. It says so when it has started, and again when it ends.
    Rank {
        number: u32,
        has_ended: bool,
    },
    /// The program needed a function or an instruction that softwarp lacks, and got an error code.
    Lacking {
        message: String,
    },
    /// softwarp could not go on: bad settings, a static runtime, no usable PTX, or a bug of its own.
    Failed {
        message: String,
    },
    /// The process is being checked, and its findings have this [`crate::finding::VERSION`].
    Checking {
        version: u32,
    },
    /// So many more launches ran under the checker's eyes.
    Checked {
        launches: u64,
    },
    /// So many launches were queued and never finished.
    Unchecked {
        launches: u64,
    },
    Finding(Box<Finding>),
    /// A finding unless it is cleared later. It is written early because the process may not live to write it.
    Suspected {
        id: u64,
        finding: Box<Finding>,
    },
    Cleared {
        id: u64,
    },
}

impl Record {
    /// Readies an empty folder for records. It fails on a disk that is full already.
    pub fn prepare(folder: &Path) -> io::Result<()> {
        fs::write(folder.join(WHOLE), "\n")
    }

    /// Makes [`Record::read_all`] end with a failure, since a record could not be written. Only the first call succeeds.
    pub fn note_loss(folder: &Path) -> io::Result<()> {
        fs::rename(folder.join(WHOLE), folder.join(LOST))
    }

    /// Appends in one write, so that threads do not interleave and a crash loses nothing that was reported.
    pub fn append(&self, folder: &Path) -> io::Result<()> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        let path = folder.join(format!("{}.jsonl", std::process::id()));
        OpenOptions::new().create(true).append(true).open(path)?.write_all(&line)
    }

    /// The records of all processes. A line that was cut short, by a kill or a full disk, is skipped.
    pub fn read_all(folder: &Path) -> io::Result<Vec<Record>> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        paths.sort();
        let mut records = Vec::new();
        for path in paths {
            let bytes = fs::read(path)?;
            records.extend(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()));
        }
        records.extend(folder.join(LOST).exists().then(|| Record::Failed { message: "records were lost".into() }));
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_records_are_read_back_and_a_torn_one_is_not() {
        let folder = std::env::temp_dir().join(format!("softwarp-records-{}", std::process::id()));
        fs::create_dir_all(&folder).unwrap();
        let records = [Record::Started { process: 7 }, Record::Lacking { message: "two\nlines".into() }];
        for record in &records {
            record.append(&folder).unwrap();
        }
        fs::write(folder.join("0.jsonl"), r#"{"record":"failed","mess"#).unwrap();
        let read = Record::read_all(&folder);
        fs::remove_dir_all(&folder).unwrap();
        assert_eq!(read.unwrap(), records);
    }
}
