//! Counts findings, so that a million threads with one bug give one.

use std::collections::BTreeMap;

use softwarp_ir::Origin;
use softwarp_protocol::finding::{Between, Finding, Problem, Site};

use crate::values::Tag;

/// Tells findings apart cheaply. Those that differ here and not in their source lines are merged in the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    OutOfBounds(Origin),
    WrongDevice(Origin),
    ReadOnly(Origin),
    AfterFree(Origin),
    OutsideStreamOrder(Origin),
    Misaligned(Origin),
    Undefined(Tag, Origin),
    /// This side, how far away the other is, and the other's site: in this launch, or in the work that starts at a stamp.
    Race(Origin, u8, u32, u64),
    Barrier(Origin, Origin),
    Mask(Origin, u8),
}

/// A block's linear index and a thread's. The example that a finding shows is the lowest.
pub(crate) type Rank = (u64, u32);

#[derive(Default)]
pub(crate) struct Tally {
    entries: BTreeMap<Key, (Rank, Finding)>,
    has_counts: bool,
}

impl Tally {
    pub fn count(&mut self, key: Key, rank: Rank, count: u64, example: impl FnOnce() -> Finding) {
        self.has_counts = true;
        match self.entries.get_mut(&key) {
            Some((kept, finding)) if *kept <= rank => finding.count += count,
            Some((kept, finding)) => (*kept, *finding) = (rank, Finding { count: finding.count + count, ..example() }),
            None => drop(self.entries.insert(key, (rank, Finding { count, ..example() }))),
        }
    }

    pub fn knows(&self, key: Key) -> bool {
        self.entries.contains_key(&key)
    }

    pub fn example(&self, key: Key) -> Finding {
        self.entries[&key].1.clone()
    }

    #[inline]
    pub fn has_counts(&self) -> bool {
        self.has_counts
    }

    /// Moves the counts. The examples stay too, so that they need not be made again.
    pub fn move_into(&mut self, total: &mut Tally) {
        self.has_counts = false;
        for (&key, (rank, finding)) in self.entries.iter_mut().filter(|(_, entry)| entry.1.count != 0) {
            total.count(key, *rank, std::mem::take(&mut finding.count), || finding.clone());
        }
    }

    /// One finding for each problem and set of source lines. A race is shown between its most distant threads.
    pub fn take(&mut self) -> Vec<Finding> {
        let mut entries: Vec<_> = std::mem::take(self).entries.into_values().collect();
        entries.sort_by_key(|(rank, finding)| (std::cmp::Reverse(reach(&finding.problem)), *rank));
        let mut findings: Vec<Finding> = Vec::new();
        let mut positions = BTreeMap::new();
        for (_, finding) in entries {
            let mut places: Vec<_> = finding.sites.iter().map(place).collect();
            places.sort_unstable();
            let variety = match &finding.problem {
                Problem::Race { .. } | Problem::Misaligned { .. } | Problem::WrongMask { .. } => String::new(),
                problem => format!("{problem:?}"),
            };
            let position = *positions.entry((finding.problem.kind(), variety, places)).or_insert(findings.len());
            match findings.get_mut(position) {
                Some(first) => first.count += finding.count,
                None => findings.push(finding),
            }
        }
        findings
    }
}

pub(crate) fn reach(problem: &Problem) -> u8 {
    match problem {
        Problem::Race { between: Between::Lanes, .. } => 1,
        Problem::Race { between: Between::Warps, .. } => 2,
        Problem::Race { between: Between::Blocks, .. } => 3,
        Problem::Race { between: Between::Streams, .. } => 4,
        Problem::Race { between: Between::Devices, .. } => 5,
        _ => 0,
    }
}

fn place(site: &Site) -> Vec<(String, u64)> {
    match (&site.device, &site.host) {
        (Some(device), _) if device.frames.is_empty() => vec![(device.kernel.clone(), device.ptx_line.into())],
        (Some(device), _) => device.frames.iter().map(|frame| (frame.file.clone(), frame.line.into())).collect(),
        (None, host) => {
            host.iter().flat_map(|host| &host.frames).map(|frame| (frame.module.clone(), frame.address)).collect()
        }
    }
}
