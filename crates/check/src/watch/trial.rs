//! The conflicts that cells cannot settle by themselves: whether something orders or excuses them, and the finding if not.

use std::ops::Range;

use softwarp_ir::{Order, Space, WARP_SIZE};
use softwarp_protocol::finding::{self, AccessKind, Between, Cause, Finding, Problem};

use super::access::{Target, Visit};
use super::{Block, thread};
use crate::gcc::Dialect;
use crate::lanes::{first, select};
use crate::race::{Actor, Format, Judge, Stamp, Strength, View};
use crate::sites::AccessSite;
use crate::tally::{Key, reach};

/// Judges a visit's accesses to cells whose offset 0 is at the address `origin`.
pub(super) struct Trial<'a, 'b> {
    pub visit: &'a mut Visit<'b>,
    pub target: Target<'a>,
    pub origin: u64,
    pub format: &'a Format,
    pub view: &'a View,
}

impl Trial<'_, '_> {
    fn is_shared(&self) -> bool {
        !matches!(self.target, Target::Allocation(_))
    }

    /// The block, the thread and the time of a stamp of this launch.
    fn place(&self, stamp: Stamp) -> (u64, u32, u32) {
        let block = if self.view.is_own_block(stamp) { self.visit.block.index } else { self.format.block(stamp) };
        (block, stamp.thread(), self.format.time(stamp))
    }

    fn other_work(&self, stamp: Stamp) -> Option<std::sync::Arc<Actor>> {
        self.visit.block.checker.timeline.find(self.visit.block.running.actor.era, stamp)
    }

    /// Whether one side is a volatile store that counts as plain, and the other waits for it.
    fn is_signal_awaited(&self, earlier: Stamp) -> bool {
        let hears = |stamp: Stamp| {
            stamp.strength() == Strength::Device
                || stamp.strength() == Strength::Block && self.view.is_own_block(earlier)
        };
        let earlier_awaits = || match self.format.holds(earlier) {
            true => self.visit.block.running.sites.numbered(self.format.site(earlier)).awaits,
            false => {
                self.other_work(earlier).is_some_and(|other| other.access(earlier).is_some_and(|site| site.awaits))
            }
        };
        earlier.strength() == Strength::Signal && hears(self.view.stamp) && self.visit.site.awaits
            || self.view.stamp.strength() == Strength::Signal && hears(earlier) && earlier_awaits()
    }

    fn follows_in_launch(&self, earlier: Stamp, lane: usize) -> bool {
        let Visit { block: Block { order, history, .. }, site, event, .. } = &*self.visit;
        let (place, reads) = (self.place(earlier), site.kind == AccessKind::Read);
        let is_volatile_read = reads && site.access.order == Order::Volatile;
        let bypasses_caches = self.view.stamp.strength() >= Strength::Block || is_volatile_read && !self.is_shared();
        let since = if self.view.is_own_block(earlier) { order.floor() } else { 0 };
        order.follows(event.warp, lane, place)
            || bypasses_caches && order.has_seen(event.warp, lane, place)
            || !earlier.writes() && order.reads_over.covers(place.0, place.1, place.2)
            || reads
                && earlier.has_common_value()
                && history.follows_store(order, event.warp, lane, self.format.site(earlier), since)
    }

    /// For a stamp of this launch: see [`crate::gcc`].
    fn is_gccs_way(&self, earlier: Stamp, lane: usize) -> bool {
        let (visit, own) = (&*self.visit, self.view.of_lane(lane));
        let dialect = visit.block.running.sites.dialect;
        let reads_atomic = |read: Stamp, write: Stamp| !read.writes() && write.strength() >= Strength::Block;
        // Lanes that store different values to one place at once are in a `simd` loop, and do race.
        let disagrees = |other: usize| {
            let differs = |index| visit.stored_byte(other, index) != visit.stored_byte(lane, index);
            visit.site.kind == AccessKind::Write
                && visit.low[other] == visit.low[lane]
                && (0..visit.bytes() as usize).any(differs)
        };
        dialect != Dialect::Plain && (reads_atomic(earlier, own) || reads_atomic(own, earlier))
            || dialect == Dialect::OpenMp
                && self.view.is_own_block(earlier)
                && earlier.thread() / WARP_SIZE as u32 == visit.event.warp
                && !disagrees(first(visit.event.lanes))
    }

    fn follows_other_work(&self, earlier: Stamp) -> bool {
        let Visit { block, site, .. } = &*self.visit;
        let (timeline, own) = (&block.checker.timeline, &block.running.actor);
        let Some(other) = self.other_work(earlier) else { return true };
        // A copy is how the host sets a flag for which a kernel waits, and how it looks at one that a kernel sets.
        if other.launch.is_none() && site.polls {
            timeline.link(&other, own);
        }
        other.work.is_copy && !earlier.writes() && site.signals()
            || other.bequeaths(earlier, &own.work)
            || timeline.precedes(&other, &own.work)
    }
}

impl Judge for Trial<'_, '_> {
    fn is_ordered(&mut self, earlier: Stamp, lane: usize) -> bool {
        let Visit { block, event, low, .. } = &*self.visit;
        let is_ordered = match self.format.holds(earlier) {
            true => self.is_gccs_way(earlier, lane) || self.follows_in_launch(earlier, lane),
            false => self.follows_other_work(earlier),
        };
        let is_strong_write = earlier.writes() && earlier.strength() != Strength::Plain;
        is_ordered
            || self.is_signal_awaited(earlier)
            || is_strong_write && block.history.has_observed(&block.order, event.warp, lane, low[lane])
    }

    fn stores_same(&mut self, earlier: Stamp, lane: usize, bytes: Range<usize>) -> bool {
        let visit = &*self.visit;
        let is_store = |actor: &Actor, format: &Format| {
            actor
                .launch
                .as_ref()
                .is_some_and(|shape| shape.sites.numbered(format.site(earlier)).kind == AccessKind::Write)
        };
        let was_store = match self.format.holds(earlier) {
            true => is_store(&visit.block.running.actor, self.format),
            false => self.other_work(earlier).is_some_and(|other| is_store(&other, &other.format)),
        };
        if visit.block.checker.same_value_races || visit.site.kind != AccessKind::Write || !was_store {
            return false;
        }
        let start = self.origin + bytes.start as u64;
        let (skipped, mut present) = ((start - visit.address(lane)) as usize, [0; 32]);
        let present = &mut present[..bytes.len()];
        // What lanes of this very instruction store is not in memory yet.
        let before = visit.event.lanes & ((1 << lane) - 1) & select(|other| visit.low[other] == visit.low[lane]);
        if let Some(other) = before.checked_ilog2() {
            (skipped..).zip(&mut *present).for_each(|(index, byte)| *byte = visit.stored_byte(other as usize, index));
        } else if !visit.pending.peek(Space::Generic, start + if self.is_shared() { visit.window } else { 0 }, present)
        {
            return false;
        }
        (skipped..).zip(present).all(|(index, byte)| *byte == visit.stored_byte(lane, index))
    }

    #[cold]
    fn race(&mut self, earlier: Stamp, lane: usize, offset: usize) {
        let (site, warp, own) = (self.visit.site, self.visit.event.warp, self.view.of_lane(lane));
        let other = if self.format.holds(earlier) { None } else { self.other_work(earlier) };
        let between = match (self.format.holds(earlier), self.view.is_own_block(earlier)) {
            (false, _) => {
                other.as_ref().map_or(Between::Streams, |other| other.distance(&self.visit.block.running.actor))
            }
            (true, false) => Between::Blocks,
            (true, true) if earlier.apart(own) < WARP_SIZE as u64 => Between::Lanes,
            (true, true) => Between::Warps,
        };
        let flies = |site| self.visit.block.running.sites.numbered(site).access.queue.is_some();
        let cause = match [earlier, own].map(|stamp| stamp.strength() >= Strength::Block) {
            _ if between == Between::Devices && self.visit.block.running.sites.has_fences => Cause::NarrowScope,
            _ if !self.format.holds(earlier) => Cause::Unordered,
            _ if flies(site.number) || flies(self.format.site(earlier)) => Cause::InFlight,
            [true, true] => Cause::NarrowScope,
            [false, false] if between == Between::Blocks => self.visit.block.running.sites.likely_cause,
            [false, false] => Cause::Unordered,
            _ => Cause::MixedAtomic,
        };
        let (problem, format) =
            (Problem::Race { between, cause }, other.as_ref().map_or(*self.format, |other| other.format));
        let key = Key::Race(site.origin, reach(&problem), format.site(earlier), format.start);
        let place = self.format.holds(earlier).then(|| self.place(earlier));
        let (target, address) = (self.target, self.origin + offset as u64);
        self.visit.block.count(key, warp, 1 << lane, |block, lane| {
            let describe = |site: &AccessSite, index, thread| finding::Site {
                access: Some(site.describe()),
                ..block.running.actor.thread_site(site.origin, index, thread)
            };
            let there = place
                .map(|(index, thread, _)| describe(block.running.sites.numbered(format.site(earlier)), index, thread));
            let sites = [
                Some(describe(&site, block.index, thread(warp, lane))),
                there.or(other.map(|other| other.site(earlier))),
            ];
            let mut sites: Vec<_> = sites.into_iter().flatten().collect();
            // Which of the two came first is chance, and must not show.
            sites.sort_by_key(|site| {
                let reads = site.access.is_some_and(|access| access.kind == AccessKind::Read);
                (site.device.is_none(), reads, site.device.as_ref().map(|at| (at.ptx_line, at.block, at.thread)))
            });
            Finding { problem, sites, memory: Some(target.describe(address)), count: 0 }
        });
    }
}
