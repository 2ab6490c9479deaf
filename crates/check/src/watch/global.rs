//! Accesses to global and constant memory, whose shadow all workers share.
//!
//! A page is locked from the check of a write until the write has happened, and likewise for a read that may acquire. So
//! the shadow sees them in the order in which memory does.

use std::sync::Arc;

use parking_lot::MutexGuard;
use smallvec::SmallVec;
use softwarp_ir::{LaneMask, Order, Scope, Space};
use softwarp_protocol::finding::{self, AccessKind, Problem};

use super::access::{Target, Visit};
use super::trial::Trial;
use crate::lanes::{first, lanes, mask_of, runs, select};
use crate::race::{Knowledge, Run, View};
use crate::shadow::{Allocation, PAGE_BYTES, Page, PageState};
use crate::tally::Key;

impl Visit<'_> {
    /// `last` is the allocation that this instruction used before, if that needs no second look.
    #[inline(always)]
    pub fn global(&mut self, mut rest: LaneMask, last: &mut Option<Arc<Allocation>>) {
        while rest != 0 {
            let address = self.address(first(rest));
            if !last.as_ref().is_some_and(|last| last.holds(address, 1) && !last.is_ending()) {
                *last = None;
                rest &= !self.look_up(rest, last);
            } else if let Some(allocation) = last {
                rest &= !self.enter(rest, allocation);
            }
        }
    }

    /// Finds the allocation of the first of `rest`. Gives the lanes that it has dealt with, unless it sets `last`.
    fn look_up(&mut self, rest: LaneMask, last: &mut Option<Arc<Allocation>>) -> LaneMask {
        let (lane, origin) = (first(rest), self.site.origin);
        let Some(allocation) = self.block.checker.allocations.nearest(self.address(lane)) else {
            self.stray(lane, Target::Nothing(finding::Space::Global), false);
            return 1 << lane;
        };
        let (target, inside) =
            (Target::Allocation(&allocation), rest & select(|lane| allocation.holds(self.address(lane), 1)));
        if inside >> lane & 1 == 0 {
            self.stray(lane, target, false);
            return 1 << lane;
        }
        if allocation.free.get().is_some() {
            self.refuse(Key::AfterFree(origin), Problem::UseAfterFree, inside, target);
            return inside;
        }
        if self.is_on_wrong_device(inside, &allocation) {
            return inside;
        }
        let (device, read_only) = (self.block.running.actor.work.device, self.block.checker.read_only.get());
        if self.site.kind != AccessKind::Read && read_only.is_some_and(|is| is(device, allocation.region.address)) {
            let reason = "it writes memory that is mapped or registered for reading only".to_owned();
            self.refuse(Key::ReadOnly(origin), Problem::KernelFault { reason }, inside, target);
            return inside;
        }
        let is_in_order = allocation.spans(&self.block.running.actor.work);
        if is_in_order && !allocation.is_ending() {
            *last = Some(allocation);
            return 0;
        }
        let entered = self.enter(rest, &allocation);
        if !is_in_order {
            self.blame(Key::OutsideStreamOrder(origin), Problem::OutsideStreamOrder, entered, target);
        }
        entered
    }

    /// Deals with the first of `rest`, which starts in the allocation, and with all others that fit it.
    #[inline(always)]
    fn enter(&mut self, rest: LaneMask, allocation: &Allocation) -> LaneMask {
        let start = allocation.region.address.max(self.high);
        let end = allocation.end().min(self.high + (1 << 32));
        let (fitting, lane) = (self.within(rest, start as u32, end - start), first(rest));
        if fitting >> lane & 1 == 0 {
            self.stray(lane, Target::Allocation(allocation), allocation.holds(self.address(lane), self.bytes().into()));
        }
        self.shadow(fitting, allocation);
        fitting | 1 << lane
    }

    #[inline(always)]
    fn shadow(&mut self, group: LaneMask, allocation: &Allocation) {
        let actor = &self.block.running.actor;
        let (format, era, key) = (actor.format, actor.era, actor.key());
        let view = self.view(&format, format.block_start(self.block.index), self.site.global_kind, actor.past);
        let (reads, is_strong) = (self.site.kind == AccessKind::Read, self.site.access.order != Order::Weak);
        let (is_plain_read, finds_races) = (reads && !is_strong, self.block.checker.finds_races);
        // Across a fence, later readers matter too: a write may be ordered after just the early ones.
        let is_input = is_plain_read && !self.block.running.outputs.may_include(allocation);
        let may_settle = is_plain_read && self.bytes() >= 4 && (is_input || !self.block.running.sites.has_fences);
        let may_be_idle =
            !reads && !is_strong && self.block.running.sites.kernel.polls && !self.block.checker.same_value_races;
        let is_host_visible = allocation.is_host_visible();
        if is_host_visible
            && self.site.includes_host()
            && (self.site.polls || !matches!(self.site.access.order, Order::Volatile | Order::Relaxed))
        {
            actor.note_talk_to_host();
        }
        let target = Target::Allocation(allocation);
        let mut held: SmallVec<[(&Page, MutexGuard<PageState>); 4]> = SmallVec::new();
        let low = self.low;
        let mut divided = runs(&low, group, self.bytes());
        if is_plain_read && finds_races && !is_host_visible && divided.are_scattered() {
            divided = runs(&low, self.gather(group, allocation, &view, may_settle, is_input), self.bytes());
        }
        for run in divided.flat_map(split_at_page) {
            let address = self.high | run.offset as u64;
            let page = allocation.page(address);
            let run = Run { offset: (address - allocation.origin(address)) as usize, ..run };
            let whole = mask_of(run);
            if is_plain_read && page.is_settled(key, run.range()) {
                self.allowed |= whole;
                continue;
            }
            let run = if is_input && run.bytes == 4 && !run.repeats { page.trim(key, run) } else { run };
            if !held.last().is_some_and(|last| std::ptr::eq(last.0, page)) {
                // Waiting for one page while holding another could deadlock.
                let state = (!is_plain_read).then(|| page.state.try_lock()).flatten().unwrap_or_else(|| {
                    if !is_plain_read && !held.is_empty() {
                        self.perform();
                    }
                    held.clear();
                    page.state.lock()
                });
                held.push((page, state));
            }
            let Some((_, state)) = held.last_mut() else { unreachable!("the page has just been locked") };
            let state = &mut **state;
            if is_host_visible && std::mem::replace(&mut state.last_visitor, key) != key {
                self.block.host_pages.push(address);
                allocation.allow_for_host(page, state, self.block.running.sites.kernel.polls);
            }
            if is_strong && !state.releases.is_empty() || self.synchronizes() {
                self.acquire(state, run);
            }
            if is_strong && self.block.running.sites.kernel.polls {
                self.pass_reads(state, run, key);
            }
            if state.enter(era) && finds_races {
                if is_strong && self.block.checker.borders.get().is_some() {
                    self.meet_devices(state, run, &view, page.origin, target);
                }
                state.cells.thin_out(view.past);
                let is_idle = may_be_idle
                    && state.cells.is_unwritten_since(view.past, run)
                    && state.contents.is_defined(run.range())
                    && self.changes_nothing(run);
                let view = View { stamp: if is_idle { view.stamp.as_read() } else { view.stamp }, ..view };
                let trial = &mut Trial { visit: self, target, origin: page.origin, format: &format, view: &view };
                if view.stamp.writes() {
                    state.cells.write(&view, run, trial);
                } else if (state.cells.read(&view, run, trial) || is_input)
                    && may_settle
                    && state.contents.is_all_defined()
                    && !state.cells.has_writes_since(view.past)
                {
                    page.settle(state, key, run.range());
                }
            }
            if !reads {
                page.unsettle(state);
                if self.synchronizes() {
                    self.release(state, run);
                }
            }
            self.move_contents(&mut state.contents, run, target);
            self.allowed |= whole;
        }
        if !is_plain_read {
            self.perform();
        }
    }

    /// A plain read whose lanes are all over the place, a page at a time. Gives the lanes that need a closer look.
    #[inline(always)]
    fn gather(
        &mut self,
        mut rest: LaneMask,
        allocation: &Allocation,
        view: &View,
        may_settle: bool,
        is_input: bool,
    ) -> LaneMask {
        let (actor, bytes, mut left) = (&self.block.running.actor, self.bytes() as usize, 0);
        let key = actor.key();
        self.allowed |= rest;
        while rest != 0 {
            let (page, leader) = (allocation.page(self.address(first(rest))), self.low[first(rest)]);
            let origin = allocation.origin(self.address(first(rest))) as u32;
            let offset = |lane: usize| self.low[lane].wrapping_sub(origin) as usize;
            let mut unsettled = 0;
            while rest != 0 && u64::from(self.low[first(rest)] ^ leader) < PAGE_BYTES {
                unsettled |= LaneMask::from(!page.is_element_settled(key, offset(first(rest)), bytes)) << first(rest);
                rest &= rest - 1;
            }
            if unsettled == 0 {
                continue;
            }
            let state = &mut *page.state.lock();
            if !state.enter(actor.era) || !state.contents.is_all_defined() || state.cells.has_writes_since(view.past) {
                left |= unsettled;
                continue;
            }
            state.cells.thin_out(view.past);
            let crowded = state.cells.note_scattered_read(view, unsettled, offset, bytes);
            for lane in lanes(if is_input { unsettled } else { crowded }).filter(|_| may_settle) {
                page.settle(state, key, offset(lane)..offset(lane) + bytes);
            }
        }
        left
    }

    /// Whether every lane of the run stores what is there already.
    fn changes_nothing(&self, run: Run) -> bool {
        run.elements().all(|(lane, _)| {
            let present = &mut [0; 32][..run.bytes];
            self.pending.peek(Space::Global, self.address(lane), present)
                && present.iter().enumerate().all(|(index, &byte)| byte == self.stored_byte(lane, index))
        })
    }

    /// What a flag does without fences.
    fn pass_reads(&mut self, state: &mut PageState, run: Run, key: u64) {
        let order = &mut self.block.order;
        if self.site.kind == AccessKind::Write {
            let reads = order.finished_reads();
            let offsets = run.elements().map(|(_, offset)| offset).filter(|_| !reads.is_empty());
            return state.finished_reads.extend(offsets.map(|offset| (offset, (key, reads.clone()))));
        }
        let mut last = &Knowledge::default();
        for (launch, reads) in run.elements().filter_map(|(_, offset)| state.finished_reads.get(&offset)) {
            if *launch == key && !std::mem::replace(&mut last, reads).is_same(reads) {
                order.reads_over.join(reads);
            }
        }
    }

    fn acquire(&mut self, state: &PageState, run: Run) {
        if self.site.kind == AccessKind::Write {
            return;
        }
        let (access, actor) = (self.site.access, self.block.running.actor.clone());
        let is_wide = access.order == Order::Volatile || access.scope > Scope::Block;
        for (lane, offset) in run.elements() {
            let mut own = None;
            for (releaser, knowledge) in state.releases.get(&offset).filter(|_| is_wide).into_iter().flatten() {
                if Arc::ptr_eq(releaser, &actor) {
                    own = Some(knowledge);
                } else if releaser.is_heard_by(&actor, &self.site) {
                    self.block.checker.timeline.link(releaser, &actor);
                }
            }
            let address = self.address(lane);
            self.block.order.observe(self.event.warp, lane, address, own, access.order);
        }
    }

    fn release(&mut self, state: &mut PageState, run: Run) {
        let (access, actor) = (self.site.access, self.block.running.actor.clone());
        let is_wide = access.order == Order::Volatile || access.scope > Scope::Block;
        if access.scope == Scope::System && matches!(access.order, Order::Release | Order::AcquireRelease) {
            actor.note_system_fence();
        }
        for (lane, offset) in run.elements() {
            // Each lane of an atomic reads what the lane before it has released.
            if run.repeats && lane != run.lane {
                self.acquire(state, Run { lane, lanes: 1, ..run });
            }
            let address = self.address(lane);
            let released = self.block.order.publish(self.event.warp, lane, address, access.order, is_wide);
            if released.is_empty() {
                continue;
            }
            let releases = state.releases.entry(offset).or_default();
            releases.retain(|(releaser, _)| releaser.format.start >= actor.past);
            let position =
                releases.iter().position(|(releaser, _)| Arc::ptr_eq(releaser, &actor)).unwrap_or_else(|| {
                    releases.push((actor.clone(), Knowledge::default()));
                    releases.len() - 1
                });
            releases[position].1.join(&released);
        }
    }
}

/// A run, whose offset is an address, as one or two that stay in a page.
#[inline(always)]
fn split_at_page(run: Run) -> impl Iterator<Item = Run> {
    let room = PAGE_BYTES as usize - run.offset % PAGE_BYTES as usize;
    let lanes = if run.range().len() <= room { run.lanes } else { room >> run.bytes.trailing_zeros() };
    let rest = Run { lane: run.lane + lanes, lanes: run.lanes - lanes, offset: run.offset + room, ..run };
    std::iter::once(Run { lanes, ..run }).chain((rest.lanes != 0).then_some(rest))
}
