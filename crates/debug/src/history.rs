//! The state of all threads, and the records that lead to it.
//!
//! A change holds the value that the state does not: the old one while its record is applied, the new one after it is
//! undone. So undoing and redoing are the same exchange.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use softwarp_engine::Launch;
use softwarp_ir::{Kernel, LaneMask, Symbols, WARP_SIZE, window};

use crate::expression::Value;
use crate::info::Unit;
use crate::memory::GlobalMemory;

/// About so much memory goes into records. The oldest are dropped.
pub const BUDGET_BYTES: usize = 256 << 20;

/// A launch.
pub struct Run {
    pub number: u64,
    pub kernel: Arc<Kernel>,
    pub launch: Arc<Launch>,
    /// By module.
    pub units: Vec<Arc<Unit>>,
    /// The blocks of which no record is left.
    pub forgotten: Mutex<FxHashSet<u64>>,
}

/// A launch's number, and a linear index.
pub type BlockId = (u64, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarpId {
    pub block: BlockId,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadId {
    pub warp: WarpId,
    pub lane: usize,
}

pub struct Block {
    pub run: Arc<Run>,
    pub is_resident: bool,
    shared: Vec<u8>,
    warps: Vec<FxHashMap<Key, Plane>>,
}

/// Something of which each lane has its own. The first number of a pair is the depth of a call, from 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// 0 before a thread starts and after it exits.
    Depth,
    HasExited,
    /// The mask of the lanes that took the warp's last step.
    Active,
    /// What the last function returned.
    Result,
    /// The module in the upper half, and the PTX line in the lower.
    Pc(u32),
    /// When the call began, on the history's clock.
    Entered(u32),
    Value(u32, u32),
    /// When that value was written. If it was before the call began, it belongs to an earlier call.
    Written(u32, u32),
    /// Four bytes of local memory.
    Local(u32),
}

#[derive(Clone)]
pub enum Plane {
    Same(u64),
    Each(Box<[u64; WARP_SIZE]>),
}

pub enum Change {
    Plane(Key, Plane),
    /// At a generic address. Shared memory is that of `block`.
    Memory {
        block: BlockId,
        address: u64,
        bytes: SmallVec<[u8; 16]>,
        lane: u8,
    },
    /// The block starts, or ends.
    Residence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The lanes are about to run an instruction.
    Step,
    Value,
    Store,
    Call,
    Exit,
    BlockStarts,
    BlockEnds,
}

pub struct Record {
    pub kind: Kind,
    /// None for a copy or a fill.
    pub warp: Option<WarpId>,
    pub lanes: LaneMask,
    pub changes: SmallVec<[Change; 2]>,
    weight: usize,
}

#[derive(Default)]
pub struct History {
    pub blocks: BTreeMap<BlockId, Block>,
    pub global: GlobalMemory,
    /// What `print` has shown, by number.
    pub printed: BTreeMap<u32, Value>,
    records: VecDeque<Record>,
    /// How many records are applied.
    cursor: usize,
    weight: usize,
    /// Counts the records that have ever been made, and the writes too large for one.
    pub clock: u64,
}

impl Run {
    pub fn symbols(&self) -> &Symbols {
        self.kernel.symbols.as_ref().expect("the debugger chooses the layout")
    }
}

impl Record {
    pub fn new(kind: Kind, warp: Option<WarpId>, lanes: LaneMask) -> Record {
        Record { kind, warp, lanes, changes: SmallVec::new(), weight: 0 }
    }

    pub fn involves(&self, thread: ThreadId) -> bool {
        self.warp == Some(thread.warp) && self.lanes >> thread.lane & 1 != 0
    }
}

impl Plane {
    pub fn get(&self, lane: usize) -> u64 {
        match self {
            Plane::Same(value) => *value,
            Plane::Each(values) => values[lane],
        }
    }
}

impl Block {
    pub fn new(run: Arc<Run>) -> Block {
        let warps = vec![FxHashMap::default(); run.launch.block.count().div_ceil(WARP_SIZE as u64) as usize];
        Block {
            shared: vec![0; run.kernel.shared_limit(run.launch.dynamic_shared) as usize],
            is_resident: false,
            warps,
            run,
        }
    }
}

impl History {
    pub fn get(&self, thread: ThreadId, key: Key) -> u64 {
        self.plane(thread.warp, key).get(thread.lane)
    }

    pub fn plane(&self, warp: WarpId, key: Key) -> &Plane {
        let planes = self.blocks.get(&warp.block).and_then(|block| block.warps.get(warp.index as usize));
        planes.and_then(|planes| planes.get(&key)).unwrap_or(&Plane::Same(0))
    }

    /// Reads at a generic address, as `thread` would.
    pub fn read(&self, thread: ThreadId, address: u64, bytes: &mut [u8]) -> bool {
        let (space, offset) = window::classify(address);
        let Some(block) = self.blocks.get(&thread.warp.block) else { return self.global.read(address, bytes) };
        let mut copy = |from: &[u8], offset: u64| {
            let part = from.get(offset as usize..).and_then(|rest| rest.get(..bytes.len()));
            part.map(|part| bytes.copy_from_slice(part)).is_some()
        };
        match space {
            softwarp_ir::Space::Param => copy(&block.run.launch.bank, offset),
            softwarp_ir::Space::Shared => {
                let (owner, address) = self.owner(thread.warp.block, address);
                self.blocks.get(&owner).is_some_and(|owner| copy(&owner.shared, address - window::SHARED))
            }
            softwarp_ir::Space::Local => {
                for (at, byte) in (offset..).zip(bytes.iter_mut()) {
                    *byte = (self.get(thread, Key::Local((at / 4) as u32)) >> (at % 4 * 8)) as u8;
                }
                offset + bytes.len() as u64 <= block.run.kernel.local_limit(block.run.launch.stack_limit).into()
            }
            _ => self.global.read(address, bytes),
        }
    }

    /// The block that a generic address leads to, which in a cluster may be another, and the address that it has there.
    pub fn owner(&self, id: BlockId, address: u64) -> (BlockId, u64) {
        let (space, offset) = window::classify(address);
        let ((Some(rank), offset), softwarp_ir::Space::Shared, Some(block)) =
            (window::peer(offset as u32), space, self.blocks.get(&id))
        else {
            return (id, address);
        };
        let (grid, cluster) = (block.run.launch.grid, block.run.launch.cluster());
        let (own, within) = (grid.position(id.1), cluster.position(rank.into()));
        let [x, y, z] = [0, 1, 2]
            .map(|axis| u64::from(own.along(axis) / cluster.along(axis) * cluster.along(axis) + within.along(axis)));
        ((id.0, x + u64::from(grid.x) * (y + u64::from(grid.y) * z)), window::SHARED + u64::from(offset))
    }

    /// Gives `lanes` new values, as a part of `record`.
    pub fn set(&mut self, record: &mut Record, key: Key, lanes: LaneMask, value: impl Fn(usize, u64) -> u64) {
        let Some(plane) = record.warp.and_then(|warp| self.plane_mut(warp, key)) else { return };
        let values: [u64; WARP_SIZE] =
            std::array::from_fn(
                |lane| if lanes >> lane & 1 != 0 { value(lane, plane.get(lane)) } else { plane.get(lane) },
            );
        let new = if values == [values[0]; WARP_SIZE] { Plane::Same(values[0]) } else { Plane::Each(Box::new(values)) };
        record.changes.push(Change::Plane(key, std::mem::replace(plane, new)));
    }

    /// Makes a change, as a part of `record`. Not for global memory, which the kernel has changed itself.
    pub fn apply(&mut self, record: &mut Record, mut change: Change) {
        self.exchange(record.warp, &mut change);
        record.changes.push(change);
    }

    /// Appends a record whose changes have been made.
    pub fn push(&mut self, mut record: Record) {
        let weight = |change: &Change| match change {
            Change::Plane(_, Plane::Each(values)) => size_of::<Change>() + size_of_val(&**values),
            Change::Memory { bytes, .. } => size_of::<Change>() + bytes.len(),
            _ => size_of::<Change>(),
        };
        record.weight = size_of::<Record>() + record.changes.iter().map(weight).sum::<usize>();
        if let Some(block) =
            record.warp.filter(|_| record.kind == Kind::BlockEnds).map(|warp| &self.blocks[&warp.block])
        {
            let planes: usize = block.warps.iter().map(FxHashMap::len).sum();
            record.weight += block.shared.len() + planes * size_of::<[u64; WARP_SIZE]>();
        }
        (self.weight, self.clock, self.cursor) = (self.weight + record.weight, self.clock + 1, self.cursor + 1);
        self.records.push_back(record);
        self.shrink_to(BUDGET_BYTES);
    }

    /// Drops the oldest records. Only in the present.
    pub fn shrink_to(&mut self, bytes: usize) {
        while self.weight > bytes
            && let Some(record) = self.records.pop_front()
        {
            (self.weight, self.cursor) = (self.weight - record.weight, self.cursor - 1);
            if let (Kind::BlockEnds, Some(warp)) = (record.kind, record.warp)
                && let Some(block) = self.blocks.remove(&warp.block)
            {
                block.run.forgotten.lock().insert(warp.block.1);
            }
        }
    }

    /// What the clock showed before the oldest record.
    pub fn beginning(&self) -> u64 {
        self.clock - self.records.len() as u64
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// The record that led to the state.
    pub fn last(&self) -> Option<&Record> {
        self.records.get(self.cursor.checked_sub(1)?)
    }

    /// The record that leads on from the state, unless that is the present.
    pub fn next(&self) -> Option<&Record> {
        self.records.get(self.cursor)
    }

    pub fn undo(&mut self) -> bool {
        let Some(index) = self.cursor.checked_sub(1) else { return false };
        let mut changes = std::mem::take(&mut self.records[index].changes);
        changes.iter_mut().rev().for_each(|change| self.exchange(self.records[index].warp, change));
        (self.records[index].changes, self.cursor) = (changes, index);
        true
    }

    pub fn redo(&mut self) -> bool {
        let index = self.cursor;
        let Some(record) = self.records.get_mut(index) else { return false };
        let (mut changes, warp) = (std::mem::take(&mut record.changes), record.warp);
        changes.iter_mut().for_each(|change| self.exchange(warp, change));
        (self.records[index].changes, self.cursor) = (changes, index + 1);
        if self.cursor == self.records.len() {
            self.global.return_to_present();
        }
        true
    }

    pub fn seek(&mut self, cursor: usize) {
        while self.cursor > cursor && self.undo() || self.cursor < cursor && self.redo() {}
    }

    fn plane_mut(&mut self, warp: WarpId, key: Key) -> Option<&mut Plane> {
        let planes = self.blocks.get_mut(&warp.block)?.warps.get_mut(warp.index as usize)?;
        Some(planes.entry(key).or_insert(Plane::Same(0)))
    }

    fn exchange(&mut self, warp: Option<WarpId>, change: &mut Change) {
        match change {
            Change::Plane(key, other) => {
                warp.and_then(|warp| self.plane_mut(warp, *key))
                    .into_iter()
                    .for_each(|plane| std::mem::swap(plane, other));
            }
            Change::Memory { block, address, bytes, .. } => match window::classify(*address) {
                (softwarp_ir::Space::Shared, offset) => {
                    let range = offset as usize..offset as usize + bytes.len();
                    let part = self.blocks.get_mut(block).and_then(|block| block.shared.get_mut(range));
                    part.into_iter().for_each(|part| part.swap_with_slice(bytes));
                }
                _ => self.global.swap(*address, bytes),
            },
            Change::Residence => {
                warp.and_then(|warp| self.blocks.get_mut(&warp.block))
                    .into_iter()
                    .for_each(|block| block.is_resident ^= true);
            }
        }
    }
}
