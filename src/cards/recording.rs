//! Reading what `cards/recorder.c` wrote about one process, step by step.
//!
//! A record is five 64-bit words (kind, buffer, place, size, length) and `length` bytes. The file may end anywhere,
//! since its program may have crashed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::mem;
use std::path::Path;

use softwarp_report::names::demangle;

const ON_SOFTWARP: u64 = 0;
const BUFFER: u64 = 1;
const TOO_LARGE: u64 = 2;
const FREED: u64 = 3;
const CHUNK: u64 = 4;
const READY: u64 = 5;
const FINISHED: u64 = 6;
const FAILED: u64 = 7;
const UNFINISHED: u64 = 8;
const COPIED: u64 = 9;
const LIMIT: u64 = 10;
const WAITED: u64 = 11;

pub const CHUNK_BYTES: usize = 4096;

/// A buffer's number, which is the same on both sides, and an offset in it.
pub type Place = (u64, usize);
/// What the chunks that changed held before.
pub type Changes = BTreeMap<Place, Vec<u8>>;

#[derive(Default)]
pub struct Recording {
    file: Option<BufReader<File>>,
    /// Freed ones stay, without their bytes, because addresses of them may.
    pub buffers: BTreeMap<u64, Buffer>,
    pub is_on_softwarp: bool,
    pub too_large: Vec<String>,
    pub has_reached_limit: bool,
}

pub struct Buffer {
    pub label: String,
    pub address: u64,
    pub size: u64,
    pub storage: Storage,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// An allocation that the host can see only by copying it.
    Device,
    Managed,
    /// The host's own memory, or a variable.
    Other,
}

pub struct Step {
    pub action: Action,
    /// What the host, libraries and unfinished launches changed since the last step.
    pub earlier: Changes,
    /// What a finished launch changed.
    pub written: Changes,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Launch {
        kernel: String,
        outcome: Outcome,
    },
    /// To the host.
    Copy {
        from: Place,
        size: usize,
    },
    /// The host has waited, and may now read what libraries have written to managed memory.
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Finished,
    /// With this error of CUDA's.
    Failed(u64),
    /// It was not waited for.
    Unfinished,
}

impl Storage {
    /// By its number in `recorder.h`.
    fn of(number: u64) -> Storage {
        match number {
            0 | 4 | 5 => Storage::Device,
            1 => Storage::Managed,
            _ => Storage::Other,
        }
    }
}

impl Recording {
    /// A process that did not exist has an empty recording.
    pub fn open(path: &Path) -> Recording {
        Recording { file: File::open(path).ok().map(BufReader::new), ..Recording::default() }
    }

    pub fn next_step(&mut self) -> io::Result<Option<Step>> {
        match self.read_step() {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            result => result.map(Some),
        }
    }

    /// Nothing if the buffer is gone, or could not be read.
    pub fn chunk(&self, (id, offset): Place) -> Option<&[u8]> {
        let bytes = &self.buffers.get(&id)?.bytes;
        bytes.get(offset..bytes.len().min(offset + CHUNK_BYTES)).filter(|chunk| !chunk.is_empty())
    }

    fn read_step(&mut self) -> io::Result<Step> {
        let (mut earlier, mut changes) = (Changes::new(), Changes::new());
        loop {
            let ([kind, id, at, size], bytes) = self.read_record()?;
            let (kind, storage) = (kind & 0xff, kind >> 8);
            let name = || demangle(&String::from_utf8_lossy(&bytes));
            let launch = |outcome| Action::Launch { kernel: name(), outcome };
            let action = match kind {
                FINISHED => return Ok(Step { action: launch(Outcome::Finished), earlier, written: changes }),
                FAILED => launch(Outcome::Failed(at)),
                UNFINISHED => launch(Outcome::Unfinished),
                COPIED => Action::Copy { from: (id, at as usize), size: size as usize },
                WAITED => Action::Wait,
                _ => {
                    match kind {
                        ON_SOFTWARP => self.is_on_softwarp = true,
                        BUFFER | TOO_LARGE => {
                            let storage = Storage::of(storage);
                            let buffer = Buffer { label: name(), address: at, size, storage, bytes: Vec::new() };
                            self.place(id, buffer, kind == TOO_LARGE)
                        }
                        FREED => self.buffers.get_mut(&id).into_iter().for_each(|buffer| buffer.bytes = Vec::new()),
                        CHUNK => drop(changes.insert((id, at as usize), self.replace((id, at as usize), bytes)?)),
                        READY => earlier = mem::take(&mut changes),
                        LIMIT => self.has_reached_limit = true,
                        _ => return Err(ErrorKind::InvalidData.into()),
                    }
                    continue;
                }
            };
            earlier.append(&mut changes);
            return Ok(Step { action, earlier, written: changes });
        }
    }

    fn read_record(&mut self) -> io::Result<([u64; 4], Vec<u8>)> {
        let file = self.file.as_mut().ok_or(ErrorKind::UnexpectedEof)?;
        let mut words = [[0; 8]; 5];
        file.read_exact(words.as_flattened_mut())?;
        let [kind, id, at, size, length] = words.map(u64::from_ne_bytes);
        let mut bytes = Vec::with_capacity(CHUNK_BYTES);
        if file.take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(([kind, id, at, size], bytes))
    }

    /// A variable that moves keeps its bytes, as the recorder's copy of it does.
    fn place(&mut self, id: u64, buffer: Buffer, is_too_large: bool) {
        self.too_large.extend(is_too_large.then(|| buffer.label.clone()));
        let (address, bytes) = (buffer.address, vec![0; if is_too_large { 0 } else { buffer.size as usize }]);
        self.buffers.entry(id).or_insert(Buffer { bytes, ..buffer }).address = address;
    }

    fn replace(&mut self, (id, offset): Place, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        let chunk = self.buffers.get_mut(&id).and_then(|buffer| buffer.bytes.get_mut(offset..offset + bytes.len()));
        chunk.ok_or(ErrorKind::InvalidData)?.swap_with_slice(&mut bytes);
        Ok(bytes)
    }
}
