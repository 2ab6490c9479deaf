//! Copies and fills: their races with other work, and the undefined bytes that they move.

mod routine;

use std::ops::Range;
use std::sync::Arc;

use softwarp_ir::Origin;
use softwarp_protocol::finding::{Cause, Finding, Problem, Use};

use crate::race::{Actor, Judge, Stamp, Strength, View};
use crate::shadow::{Allocation, host_site};
use crate::tally::{Key, Tally};
use crate::values::Tag;
use crate::{Checker, Work};

/// Contiguous bytes of a copy or a fill. Addresses outside all known regions are the host's own memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub to: u64,
    /// None for a fill.
    pub from: Option<u64>,
    pub bytes: u64,
}

/// A copy has no instruction to tell its findings apart by.
const NOWHERE: Origin = Origin(0);

struct Transfer<'a> {
    checker: &'a Checker,
    actor: Arc<Actor>,
    tally: Tally,
}

/// One side of a row, in one page.
struct Side<'a, 'b> {
    transfer: &'a mut Transfer<'b>,
    allocation: &'a Allocation,
    origin: u64,
    stamp: Stamp,
}

impl Checker {
    /// Just before the bytes move. Bytes outside their allocation are left to the caller to report.
    pub fn transfer(&self, work: Work, rows: &mut dyn Iterator<Item = Row>) {
        let mut transfer = Transfer { checker: self, actor: self.timeline.admit(work, None), tally: Tally::default() };
        rows.for_each(|row| transfer.row_in_parts(row));
        transfer.tally.take().into_iter().for_each(|finding| self.report(finding));
    }
}

impl Transfer<'_> {
    /// A row may run on from one mapping of virtual memory into the next.
    fn row_in_parts(&mut self, mut row: Row) {
        let allocations = &self.checker.allocations;
        let room = |address| allocations.holding(address).map_or(u64::MAX, |found| found.end() - address);
        while row.bytes != 0 {
            let bytes = row.bytes.min(room(row.to)).min(row.from.map_or(u64::MAX, room)).max(1);
            self.row(Row { bytes, ..row });
            row = Row { to: row.to + bytes, from: row.from.map(|from| from + bytes), bytes: row.bytes - bytes };
        }
    }

    fn row(&mut self, Row { to, from, bytes }: Row) {
        let allocations = &self.checker.allocations;
        let (target, source) =
            (allocations.holding(to), from.and_then(|from| Some((allocations.holding(from)?, from))));
        for (allocation, address, writes) in [
            source.clone().map(|(source, from)| (source, from, false)),
            target.clone().map(|target| (target, to, true)),
        ]
        .into_iter()
        .flatten()
        {
            self.access(&allocation, address..address.saturating_add(bytes), writes);
        }
        let Some((source, from)) = source else { return };
        let device = target.filter(|target| !target.is_host_visible());
        for (page, range) in source.pages(from..from.saturating_add(bytes)) {
            let mut state = page.state.lock();
            if source.is_host_visible() {
                source.allow_for_host(page, &mut state, device.is_none());
            }
            if state.contents.is_defined(range.clone()) || device.is_none() && !state.contents.has_tags() {
                continue;
            }
            let start = to + (page.origin + range.start as u64 - from);
            let tags: Vec<Tag> = range.map(|offset| state.contents.get(offset)).collect();
            drop(state);
            match &device {
                Some(target) => spread(target, start, &tags),
                None => self.reach_host(&tags),
            }
        }
    }

    fn access(&mut self, allocation: &Allocation, addresses: Range<u64>, writes: bool) {
        let (actor, finds_races) = (self.actor.clone(), self.checker.finds_races);
        let stamp = Stamp(actor.format.start + Stamp::kind(writes, Strength::Plain));
        if !allocation.spans(&actor.work) {
            self.tally.count(Key::OutsideStreamOrder(NOWHERE), (0, 0), 1, || {
                let (sites, memory) = (vec![actor.site(stamp)], Some(allocation.describe(addresses.start)));
                Finding { problem: Problem::OutsideStreamOrder, sites, memory, count: 0 }
            });
        }
        let (past, block_start, block_span) = (actor.past, actor.format.start, actor.format.span());
        let view = View { stamp, past, block_start, block_span, before_barrier: 0, before_warp_barrier: 0 };
        for (page, range) in allocation.pages(addresses) {
            let state = &mut *page.state.lock();
            if state.enter(actor.era) && finds_races {
                state.cells.transfer(
                    &view,
                    range.clone(),
                    &mut Side { transfer: self, allocation, origin: page.origin, stamp },
                );
            }
            if writes {
                page.unsettle(state);
                state.contents.define(range);
            }
        }
    }

    fn reach_host(&mut self, tags: &[Tag]) {
        for same in tags.chunk_by(PartialEq::eq).filter(|same| same[0].is_computed()) {
            let example = || self.checker.sources.finding(same[0], Use::ReachesHost, host_site(&self.actor.work.site));
            self.tally.count(Key::Undefined(same[0], NOWHERE), (0, 0), same.len().div_ceil(4) as u64, example);
        }
    }
}

/// Gives the bytes from `start` on, which are defined, these states.
fn spread(target: &Allocation, start: u64, tags: &[Tag]) {
    let mut tags = tags.iter();
    for (page, range) in target.pages(start..start + tags.len() as u64) {
        let contents = &mut page.state.lock().contents;
        range
            .zip(tags.by_ref())
            .filter(|(_, tag)| **tag != Tag::DEFINED)
            .for_each(|(offset, &tag)| contents.set(offset, tag));
    }
}

impl Judge for Side<'_, '_> {
    fn is_ordered(&mut self, earlier: Stamp, _: usize) -> bool {
        let (timeline, own) = (&self.transfer.checker.timeline, &self.transfer.actor);
        let Some(other) = timeline.find(own.era, earlier) else { return true };
        // A copy is how the host sets a flag for which a kernel waits, and how it looks at one that a kernel sets.
        other
            .access(earlier)
            .is_some_and(|site| site.polls || own.work.is_copy && !self.stamp.writes() && site.signals())
            || other.bequeaths(earlier, &own.work)
            || timeline.precedes(&other, &own.work)
    }

    fn stores_same(&mut self, _: Stamp, _: usize, _: Range<usize>) -> bool {
        false
    }

    fn race(&mut self, earlier: Stamp, _: usize, offset: usize) {
        let Transfer { checker, actor, tally } = &mut *self.transfer;
        let Some(other) = checker.timeline.find(actor.era, earlier) else { return };
        tally.count(Key::Race(NOWHERE, 0, other.format.site(earlier), other.format.start), (0, 0), 1, || Finding {
            problem: Problem::Race { between: actor.distance(&other), cause: Cause::Unordered },
            sites: vec![other.site(earlier), actor.site(self.stamp)],
            memory: Some(self.allocation.describe(self.origin + offset as u64)),
            count: 0,
        });
    }
}
