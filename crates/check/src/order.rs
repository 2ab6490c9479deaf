//! The order among launches and copies, which streams, events and the host's waits make.

use std::sync::Arc;

use smallvec::SmallVec;
use softwarp_device::Lineage;
use softwarp_protocol::finding::HostSite;

use crate::race::Heritage;

/// A launch, a copy or a fill, and its place in that order.
#[derive(Clone, Default)]
pub struct Work {
    pub device: u32,
    pub stream: u64,
    /// Counts from 1, and rises along the stream.
    pub tick: u64,
    /// All that ends before this work starts. Earlier work of its own stream need not be in it.
    pub after: Clock,
    /// The call that queued it.
    pub site: HostSite,
    /// Unlike a library or a conditional node, a copy may look at a flag while a kernel sets it.
    pub is_copy: bool,
    /// For what a kernel has queued. The fields above are then those of its root, the host's launch.
    pub lineage: Option<Arc<Lineage>>,
    pub(crate) heritage: Option<Arc<Heritage>>,
}

/// For each stream, the last tick that is known to be over.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// Holds for every stream.
    floor: u64,
    streams: SmallVec<[(u64, u64); 4]>,
}

impl Work {
    /// Whether the work at `tick` of `stream` ends before this starts.
    pub fn follows(&self, stream: u64, tick: u64) -> bool {
        stream == self.stream && tick < self.tick || self.after.covers(stream, tick)
    }

    /// Its operation.
    pub(crate) fn id(&self) -> u64 {
        self.lineage.as_ref().map_or(self.tick, |lineage| lineage.id)
    }

    /// Whether `other` ends before this starts, as does all that has started before it in its stream.
    pub(crate) fn follows_all_up_to(&self, other: &Work) -> bool {
        self.follows(other.stream, other.tick)
            || self.tick == other.tick && self.lineage.as_ref().is_some_and(|own| other.id() < own.floor)
    }

    /// Whether `other` ends before this starts.
    pub(crate) fn follows_work(&self, other: &Work) -> bool {
        let family = other.lineage.as_ref().zip(self.lineage.as_ref()).filter(|_| self.tick == other.tick);
        self.follows_all_up_to(other) || family.is_some_and(|(other, own)| other.precedes(own))
    }

    pub(crate) fn descends_from(&self, other: &Work) -> bool {
        self.lineage.as_ref().is_some_and(|own| own.ancestry().any(|ancestor| ancestor.id == other.id()))
    }
}

impl Clock {
    pub fn with_floor(floor: u64) -> Clock {
        Clock { floor, streams: SmallVec::new() }
    }

    pub(crate) fn floor(&self) -> u64 {
        self.floor
    }

    pub fn get(&self, stream: u64) -> u64 {
        self.place(stream).map_or(0, |index| self.streams[index].1).max(self.floor)
    }

    pub fn set(&mut self, stream: u64, tick: u64) {
        match self.place(stream) {
            Ok(index) => self.streams[index].1 = tick,
            Err(index) => self.streams.insert(index, (stream, tick)),
        }
    }

    pub fn covers(&self, stream: u64, tick: u64) -> bool {
        self.get(stream) >= tick
    }

    fn place(&self, stream: u64) -> Result<usize, usize> {
        self.streams.binary_search_by_key(&stream, |entry| entry.0)
    }
}
