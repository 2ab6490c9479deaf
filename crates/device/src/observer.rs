//! What a tool can hear of the host's side of a program: its memory, the work that it queues, and its waits.

use std::sync::Arc;

use softwarp_engine::{Fault, Launch};
use softwarp_ir::Kernel;

use crate::{Allocation, Clock, Extent};

/// Handed to a platform like its engine. It is called from any thread, at times under the platform's locks, and must
/// not call back into the platform.
pub trait HostObserver: Send + Sync {
    /// Called on the thread that asked for the memory. An [`Purpose::Pool`] allocation is followed by its
    /// [`Task::Allocate`].
    fn allocated(&self, _allocation: &Allocation, _purpose: Purpose<'_>) {}

    /// Called before the memory goes: by the thread that frees it, or during a [`Task::Free`].
    fn released(&self, _allocation: &Allocation) {}

    /// Other processes may write the memory from now on, unseen.
    fn exported(&self, _allocation: &Allocation) {}

    /// The context ends, and is about to release these allocations that the program has not freed.
    fn left_over(&self, _addresses: &[u64]) {}

    /// Called on the thread whose call is about to fail.
    fn refused(&self, _refusal: Refusal) {}

    /// Called on the thread that queues the operation, in the order of [`Operation::id`], before it can start.
    fn queued(&self, _operation: &Arc<Operation>) {}

    /// Whether the call that queued `operation` should linger until it is done. That orders nothing, and the call
    /// gives up on work that may be waiting for the host.
    fn lingers_for(&self, _operation: &Operation) -> bool {
        false
    }

    /// Everything in [`Operation::after`] has finished. In a poisoned context, kernels and copies start and finish
    /// without doing anything.
    fn started(&self, _operation: &Arc<Operation>) {}

    /// A [`Task::Routine`] has started. `members` has, for each operand, the addresses of the members that it uses.
    fn routine_runs(&self, _operation: &Arc<Operation>, _members: &[Vec<u64>]) {}

    fn faulted(&self, _operation: &Arc<Operation>, _fault: &Fault) {}

    /// A context is lost, and no kernel is to blame.
    fn poisoned(&self) {}

    /// Called before and after one call queues the nodes of a graph.
    fn launching_graph(&self, _is_under_way: bool) {}

    /// Called before anything that waits for the operation goes on.
    fn finished(&self, _operation: &Arc<Operation>) {}

    /// The host has learnt that more work is done. All its threads count as one, since their own locks are unseen.
    fn synchronized(&self, _host: &Clock) {}

    /// What the program is told of the time between two recordings of events, given as [`Operation::id`]s.
    fn seconds_between(&self, _first: u64, _last: u64, wall: f64) -> f64 {
        wall
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose<'a> {
    Program,
    /// Stream-ordered.
    Pool,
    Array,
    /// Memory that is mapped to reserved addresses. It may have been written at other addresses.
    Mapping,
    /// Another process's memory, which that may write at any time.
    Import,
    /// A variable of a module, which has its initial value.
    Variable {
        name: &'a str,
        constant: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A side of a copy or a fill does not lie within one allocation.
    Range { address: u64, bytes: u64, write: bool },
    /// No allocation that this call can free starts at the address.
    Free { address: u64 },
}

/// One step of a stream.
pub struct Operation {
    /// From 1, in the order of queueing, over all streams.
    pub id: u64,
    pub stream: u64,
    pub device: u32,
    /// What happens before this on a card, whatever the schedule: by the order of streams, events and the host's waits.
    pub after: Clock,
    pub task: Task,
    /// For what a kernel has queued. That is heard of only when it starts, and has the stream and `after` of its root,
    /// which finishes last.
    pub lineage: Option<Arc<crate::Lineage>>,
}

pub enum Task {
    Launch {
        kernel: Arc<Kernel>,
        launch: Arc<Launch>,
        /// The percentage of a multiprocessor's shared memory that the kernel would like.
        carveout: Option<u32>,
    },
    /// A side in pageable memory is `None`.
    Copy {
        destination: Option<Rows>,
        source: Option<Rows>,
    },
    Fill {
        destination: Rows,
    },
    /// A call of a library: see [`HostObserver::routine_runs`].
    Routine(Arc<crate::Routine>),
    /// A function of the program.
    Call,
    Allocate {
        address: u64,
    },
    Free {
        address: u64,
    },
    /// The recording of an event, or a wait for one.
    Order,
}

/// The bytes of one side of a copy, at the addresses that the program knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub address: u64,
    pub extent: Extent,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Task {
    /// The name of the routine, of no library, by which a conditional node reads its value.
    pub const DECISION: &str = "a conditional node";
}

impl Operation {
    /// Whether this is done before `later` starts, whatever the schedule.
    pub fn precedes(&self, later: &Operation) -> bool {
        later.after.includes(self.stream, self.id)
    }
}

impl Rows {
    /// The address of each row, ascending. Each has `extent.width` bytes.
    pub fn starts(self) -> impl Iterator<Item = u64> {
        let slices = (0..self.extent.depth).map(move |slice| self.address + slice * self.slice_pitch);
        slices.flat_map(move |start| (0..self.extent.height).map(move |row| start + row * self.row_pitch))
    }

    /// The address after the last row.
    pub fn end(&self) -> u64 {
        let Extent { width, height, depth } = self.extent;
        self.address + (depth - 1) * self.slice_pitch + (height - 1) * self.row_pitch + width
    }

    pub fn contains(&self, address: u64) -> bool {
        let within = |offset: u64, count: u64, pitch: u64| if count > 1 { offset % pitch } else { offset };
        (self.address..self.end()).contains(&address) && {
            let in_slice = within(address - self.address, self.extent.depth, self.slice_pitch);
            (self.extent.height == 1 || in_slice / self.row_pitch < self.extent.height)
                && within(in_slice, self.extent.height, self.row_pitch) < self.extent.width
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_contain_their_bytes_and_not_their_gaps() {
        for (height, depth) in [(1, 1), (3, 1), (1, 2), (3, 2)] {
            let rows = Rows { address: 7, extent: Extent { width: 2, height, depth }, row_pitch: 5, slice_pitch: 21 };
            let listed: Vec<u64> = rows.starts().flat_map(|start| [start, start + 1]).collect();
            assert_eq!((0..100).filter(|&address| rows.contains(address)).collect::<Vec<_>>(), listed);
            assert_eq!(rows.end(), listed[listed.len() - 1] + 1);
        }
    }
}
