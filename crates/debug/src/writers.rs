//! Who has written global memory, in a form so small that it reaches much further back than the history.
//!
//! It cannot bring a thread's variables back. But warps take the same turns in every run, so it is enough to name the
//! store, at which the user can then stop in another run.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use softwarp_ir::{Space, window};

use crate::history::{Change, History, Record, Run, ThreadId, WarpId};
use crate::info::plain_name;
use crate::session::triple;

const BUDGET_BYTES: usize = 64 << 20;
/// About what a launch keeps alive.
const LAUNCH_BYTES: usize = 1024;

#[derive(Default)]
pub struct Writers {
    stores: VecDeque<Store>,
    weight: usize,
}

struct Store {
    /// The history's, before its record.
    clock: u64,
    /// None for the host's work.
    author: Option<Author>,
    pieces: SmallVec<[Piece; 1]>,
    weight: u32,
}

struct Author {
    run: Arc<Run>,
    warp: WarpId,
    /// A module, and a line of its PTX.
    place: (u16, u32),
}

/// Lanes in a row, which share these bytes evenly and in order.
struct Piece {
    bytes: Range<u64>,
    lanes: Range<u8>,
}

impl Writers {
    /// Before the history takes the record.
    pub fn note_store(&mut self, history: &History, record: &Record) {
        let mut pieces = SmallVec::<[Piece; 1]>::new();
        for change in &record.changes {
            let &Change::Memory { address, ref bytes, lane, .. } = change else { continue };
            let (length, is_global) = (bytes.len() as u64, window::classify(address).0 == Space::Global);
            match pieces.last_mut() {
                _ if !is_global => {}
                Some(last) if (last.bytes.end, last.lanes.end, last.each()) == (address, lane, length) => {
                    (last.bytes.end, last.lanes.end) = (address + length, lane + 1)
                }
                _ => pieces.push(Piece { bytes: address..address + length, lanes: lane..lane + 1 }),
            }
        }
        let Some((warp, first)) = record.warp.zip(pieces.first()) else { return };
        // An atomic is a call into the toolkit's header, where nobody wants a breakpoint.
        let frames = history.frames(ThreadId { warp, lane: first.lanes.start.into() });
        let Some(frame) = frames.iter().find(|frame| frame.unit.is_users(frame.source)).or(frames.first()) else {
            return;
        };
        let module = frame.run.units.iter().position(|unit| Arc::ptr_eq(unit, &frame.unit)).unwrap_or(0);
        self.push(
            history.clock,
            Some(Author { run: frame.run.clone(), warp, place: (module as u16, frame.pc) }),
            pieces,
        );
    }

    pub fn note_host(&mut self, clock: u64, stretches: &[Range<u64>]) {
        self.push(clock, None, stretches.iter().map(|bytes| Piece { bytes: bytes.clone(), lanes: 0..1 }).collect());
    }

    /// Names the last store to any of `bytes` before the clock showed `before`, in words that follow "written".
    pub fn last(&self, bytes: &Range<u64>, before: u64) -> Option<String> {
        let overlaps = |piece: &&Piece| piece.bytes.start < bytes.end && bytes.start < piece.bytes.end;
        let mut earlier = self.stores.iter().rev().filter(|store| store.clock < before);
        let (store, piece) = earlier.find_map(|store| Some((store, store.pieces.iter().rfind(overlaps)?)))?;
        let Some(Author { run, warp, place: (module, pc) }) = &store.author else {
            return Some("by a copy, a fill or a library call.".to_owned());
        };
        let lane = u64::from(piece.lanes.start) + bytes.start.saturating_sub(piece.bytes.start) / piece.each();
        let (block, thread) = run.coordinates(ThreadId { warp: *warp, lane: lane as usize });
        let (kernel, unit) = (plain_name(&run.kernel.name), &run.units[usize::from(*module)]);
        let line = unit.line(*pc).source.and_then(|(file, line)| Some(format!("{}:{line}", unit.file(file)?)));
        let mut condition = format!("$kernel == {}", run.number);
        for (name, index, size) in [("blockIdx", block, run.launch.grid), ("threadIdx", thread, run.launch.block)] {
            let axes = "xyz".chars().zip(index).zip(triple(size)).filter(|&(_, size)| size > 1);
            axes.for_each(|((axis, index), _)| condition += &format!(" && {name}.{axis} == {index}"));
        }
        let place = line.as_ref().unwrap_or(&kernel);
        Some(format!("by `{kernel}`. To get there, run again with\n  break {place} if {condition}"))
    }

    fn push(&mut self, clock: u64, author: Option<Author>, pieces: SmallVec<[Piece; 1]>) {
        let launch = |author: &Option<Author>| author.as_ref().map(|author| author.run.number);
        let is_first = self.stores.back().is_none_or(|last| launch(&last.author) != launch(&author));
        let weight = size_of::<Store>() + pieces.capacity() * size_of::<Piece>() + usize::from(is_first) * LAUNCH_BYTES;
        let weight = weight.min(BUDGET_BYTES);
        self.stores.push_back(Store { clock, author, pieces, weight: weight as u32 });
        self.weight += weight;
        while self.weight > BUDGET_BYTES
            && let Some(oldest) = self.stores.pop_front()
        {
            self.weight -= oldest.weight as usize;
        }
    }
}

impl Piece {
    fn each(&self) -> u64 {
        (self.bytes.end - self.bytes.start) / self.lanes.len() as u64
    }
}
