//! What the threads of one block know of each other, and of other blocks.
//!
//! The block has one clock, which every barrier and fence advances. A barrier of the whole block or warp only raises a
//! floor, below which all is ordered. All else is kept for each thread, from the first time that one of its warp needs it.

use std::mem::take;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use softwarp_ir::{LaneMask, Order, Scope, WARP_SIZE};

use super::Knowledge;
use crate::lanes::{first, lanes};

#[derive(Default)]
pub(crate) struct BlockOrder {
    pub block: u64,
    pub now: u32,
    group: Group,
    warps: Vec<Warp>,
    /// What the block's own threads have released at each generic address, which needs no scope beyond the block.
    released: FxHashMap<u64, Knowledge>,
    /// By barrier: what warps that only arrived have left there.
    arrivals: FxHashMap<u32, Group>,
    /// What flags have told of other blocks without fences. It holds only for their reads.
    pub reads_over: Knowledge,
}

/// What all threads of a block or a warp have in common.
#[derive(Clone, Default)]
struct Group {
    /// Their accesses before this time happen before all that any of them does now.
    floor: u32,
    known: Knowledge,
    /// What one of them has seen released, and a fence would acquire.
    seen: Knowledge,
    /// What one of them has fenced for the whole device, and a flag would release.
    fenced: Knowledge,
}

#[derive(Default)]
struct Warp {
    group: Group,
    threads: Option<Box<[Thread; WARP_SIZE]>>,
    /// The lanes that have fenced for the device since they last met others.
    fresh: LaneMask,
    /// The time of that fence, if all live lanes made it together.
    fenced_together: Option<u32>,
}

/// For each lane of a warp, a floor from barriers of a part of the warp.
type Floors = Rc<[u32; WARP_SIZE]>;

/// Arrays of two are for the scopes of the block and of the device.
#[derive(Default)]
struct Thread {
    known: Knowledge,
    floors: Option<Floors>,
    seen: [Knowledge; 2],
    fences: [Option<Rc<Past>>; 2],
}

/// A thread's past at a fence. Most are never released, so they become [`Knowledge`] only then.
struct Past {
    time: u32,
    block_floor: u32,
    warp_floor: u32,
    known: Knowledge,
    floors: Option<Floors>,
}

impl BlockOrder {
    pub fn start(&mut self, block: u64, warps: usize) {
        (self.block, self.now, self.group) = (block, 0, Group::default());
        self.warps.clear();
        self.warps.resize_with(warps, Warp::default);
        self.released.clear();
        self.arrivals.clear();
        self.reads_over = Knowledge::default();
    }

    pub fn floor(&self) -> u32 {
        self.group.floor
    }

    pub fn warp_floor(&self, warp: u32) -> u32 {
        self.warps[warp as usize].group.floor
    }

    /// Whether what `thread` of `block` did at `time` happens before what the lane does now.
    pub fn follows(&self, warp: u32, lane: usize, (block, thread, time): (u64, u32, u32)) -> bool {
        let (own, other_lane) = (&self.warps[warp as usize], thread as usize % WARP_SIZE);
        let state = own.threads.as_ref().map(|threads| &threads[lane]);
        let floor = state.and_then(|state| state.floors.as_ref()).map_or(0, |floors| floors[other_lane]);
        let is_own_warp = thread / WARP_SIZE as u32 == warp;
        let is_near =
            time < self.group.floor || is_own_warp && (other_lane == lane || time < floor.max(own.group.floor));
        let mut known = [&self.group.known, &own.group.known].into_iter().chain(state.map(|state| &state.known));
        block == self.block && is_near || known.any(|known| known.covers(block, thread, time))
    }

    /// Whether that access was released through a flag that the lane has seen, but has not acquired with a fence.
    pub fn has_seen(&self, warp: u32, lane: usize, (block, thread, time): (u64, u32, u32)) -> bool {
        let own = &self.warps[warp as usize];
        let by_lane = own.threads.iter().flat_map(|threads| &threads[lane].seen);
        by_lane.chain([&own.group.seen, &self.group.seen]).any(|seen| seen.covers(block, thread, time))
    }

    /// `__syncwarp`.
    pub fn warp_barrier(&mut self, warp: u32, members: LaneMask, live: LaneMask) {
        let now = self.tick();
        if members == live {
            return self.gather(warp);
        }
        self.share_fences(warp, members);
        let warp = &mut self.warps[warp as usize];
        let threads = warp.threads.get_or_insert_default();
        let (mut floors, mut known, mut last) = ([0; WARP_SIZE], Knowledge::default(), None);
        for thread in lanes(members).map(|lane| &threads[lane]) {
            known.join(&thread.known);
            warp.group.seen.join(&thread.seen[1]);
            if let Some(own) =
                thread.floors.as_ref().filter(|own| last.replace(Rc::as_ptr(own)) != Some(Rc::as_ptr(own)))
            {
                floors.iter_mut().zip(**own).for_each(|(floor, own)| *floor = own.max(*floor));
            }
        }
        lanes(members | !live).for_each(|lane| floors[lane] = now);
        let floors = Rc::new(floors);
        lanes(members)
            .for_each(|lane| (threads[lane].known, threads[lane].floors) = (known.clone(), Some(floors.clone())));
    }

    /// A barrier of the wavefront that has this warp. Its two warps run in step, so the other has come as far.
    pub fn wavefront_barrier(&mut self, warp: u32) {
        let partner = Some(warp ^ 1).filter(|&other| (other as usize) < self.warps.len()).unwrap_or(warp);
        self.barrier(u32::MAX, 1 << warp | 1 << partner, false);
    }

    /// The warp comes to barrier `id`, and goes on without waiting.
    pub fn arrive(&mut self, warp: u32, id: u32) {
        self.tick();
        let mut left = self.arrivals.remove(&id).unwrap_or_default();
        self.leave(warp, &mut left);
        self.arrivals.insert(id, left);
    }

    /// The `warps` have waited at barrier `id`. `all` says that no other is alive.
    pub fn barrier(&mut self, id: u32, warps: u32, all: bool) {
        let now = self.tick();
        let mut common = if self.arrivals.is_empty() { None } else { self.arrivals.remove(&id) }.unwrap_or_default();
        if !all {
            lanes(warps).for_each(|warp| self.leave(warp as u32, &mut common));
            return lanes(warps).for_each(|warp| self.warps[warp].group.join(&common));
        }
        for warp in 0..self.warps.len() {
            self.gather(warp as u32);
            self.group.join(&take(&mut self.warps[warp].group));
        }
        self.group.floor = now;
    }

    /// A fence of a warp that runs in step, so that what one lane releases or acquires holds for all.
    pub fn fence_in_step(&mut self, warp: u32, fencing: LaneMask, live: LaneMask, scope: Scope) {
        self.warp_barrier(warp, live, live);
        self.fence(warp, fencing, live, scope);
        self.warp_barrier(warp, live, live);
    }

    pub fn fence(&mut self, warp: u32, fencing: LaneMask, live: LaneMask, scope: Scope) {
        let (wide, now) = (scope > Scope::Block, self.tick());
        let mut common = None;
        for lane in lanes(fencing) {
            let Warp { group, threads, .. } = &mut self.warps[warp as usize];
            let thread = &mut threads.get_or_insert_default()[lane];
            thread.known.join(&take(&mut thread.seen[0]));
            if wide {
                [&take(&mut thread.seen[1]), &group.seen, &self.group.seen]
                    .into_iter()
                    .for_each(|seen| thread.known.join(seen));
            }
            let past = if thread.known.is_empty() && thread.floors.is_none() {
                common.get_or_insert_with(|| Rc::new(self.past(warp, lane))).clone()
            } else {
                Rc::new(self.past(warp, lane))
            };
            self.thread(warp, lane).fences[..=usize::from(wide)].fill(Some(past));
        }
        if wide {
            let warp = &mut self.warps[warp as usize];
            (warp.fresh, warp.fenced_together) = (warp.fresh | fencing, (fencing == live).then_some(now));
        }
    }

    /// A strong read of a generic `address`, where other blocks have `released` this.
    pub fn observe(&mut self, warp: u32, lane: usize, address: u64, released: Option<&Knowledge>, order: Order) {
        for (scope, released) in [self.released.get(&address), released].into_iter().enumerate() {
            if let Some(released) = released {
                let thread = &mut self.warps[warp as usize].threads.get_or_insert_default()[lane];
                let acquires = matches!(order, Order::Acquire | Order::AcquireRelease);
                if acquires { &mut thread.known } else { &mut thread.seen[scope] }.join(released);
            }
        }
    }

    /// A strong write to a generic `address`. Gives what it releases to other blocks.
    pub fn publish(&mut self, warp: u32, lane: usize, address: u64, order: Order, wide: bool) -> Knowledge {
        let own = &self.warps[warp as usize];
        let [mut near, mut far] = if matches!(order, Order::Release | Order::AcquireRelease) {
            self.tick();
            let past = self.recall(warp, lane, &self.past(warp, lane));
            [past.clone(), past]
        } else {
            let fences = own.threads.as_ref().map_or(&[None, None], |threads| &threads[lane].fences);
            fences
                .each_ref()
                .map(|past| past.as_ref().map_or_else(Knowledge::default, |past| self.recall(warp, lane, past)))
        };
        for fenced in [&self.group.fenced, &self.warps[warp as usize].group.fenced] {
            near.join(fenced);
            far.join(fenced);
        }
        if !near.is_empty() {
            self.released.entry(address).or_default().join(&near);
        }
        if wide { far } else { Knowledge::default() }
    }

    /// All that happens before what the lane does now, for a kernel that it launches.
    pub fn bequest(&mut self, warp: u32, lane: usize) -> Knowledge {
        self.tick();
        self.recall(warp, lane, &self.past(warp, lane))
    }

    /// What lanes tell those who wait for their arrival somewhere: all their past, or without `releases` what they have
    /// fenced.
    pub fn hand_over(&mut self, warp: u32, arriving: LaneMask, live: LaneMask, releases: bool) -> Knowledge {
        let now = self.tick();
        let Warp { group, threads, .. } = &self.warps[warp as usize];
        let mut told = self.group.fenced.clone();
        told.join(&group.fenced);
        if !releases {
            let fences = lanes(arriving).filter_map(|lane| Some((lane, threads.as_ref()?[lane].fences[0].as_ref()?)));
            fences.for_each(|(lane, past)| told.join(&self.recall(warp, lane, past)));
        } else if arriving == live {
            told.join(&Knowledge::of_warp(self.block, warp, now));
            told.join(&self.recall(warp, first(arriving), &self.past(warp, first(arriving))));
            threads.iter().flat_map(|threads| threads.iter()).for_each(|thread| told.join(&thread.known));
        } else {
            lanes(arriving).for_each(|lane| told.join(&self.recall(warp, lane, &self.past(warp, lane))));
        }
        told
    }

    /// Lanes have waited for those who handed this over.
    pub fn take_over(&mut self, warp: u32, waiting: LaneMask, live: LaneMask, told: &Knowledge) {
        if waiting == live {
            self.warps[warp as usize].group.known.join(told);
        } else {
            lanes(waiting).for_each(|lane| self.thread(warp, lane).known.join(told));
        }
    }

    /// The reads that a flag stored now tells to be over.
    pub fn finished_reads(&mut self) -> Knowledge {
        self.reads_over.join(&Knowledge::of_block(self.block, self.group.floor));
        self.reads_over.clone()
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn thread(&mut self, warp: u32, lane: usize) -> &mut Thread {
        &mut self.warps[warp as usize].threads.get_or_insert_default()[lane]
    }

    fn past(&self, warp: u32, lane: usize) -> Past {
        let Warp { group, threads, .. } = &self.warps[warp as usize];
        let thread = threads.as_ref().map(|threads| &threads[lane]);
        let mut known = self.group.known.clone();
        known.join(&group.known);
        thread.into_iter().for_each(|thread| known.join(&thread.known));
        let floors = thread.and_then(|thread| thread.floors.clone());
        Past { time: self.now, block_floor: self.group.floor, warp_floor: group.floor, known, floors }
    }

    fn recall(&self, warp: u32, lane: usize, past: &Past) -> Knowledge {
        let of_lane = |lane: usize, time| Knowledge::of_thread(self.block, warp * WARP_SIZE as u32 + lane as u32, time);
        let mut own = of_lane(lane, past.time);
        own.join(&Knowledge::of_block(self.block, past.block_floor));
        own.join(&Knowledge::of_warp(self.block, warp, past.warp_floor));
        for (lane, &floor) in past.floors.iter().flat_map(|floors| floors.iter().enumerate()) {
            own.join(&of_lane(lane, floor));
        }
        own.join(&past.known);
        own
    }

    /// All lanes of the warp meet: what each knows becomes common.
    #[inline]
    fn gather(&mut self, warp: u32) {
        if self.warps[warp as usize].threads.is_some() {
            self.share_fences(warp, LaneMask::MAX);
        }
        let Warp { group, threads, .. } = &mut self.warps[warp as usize];
        group.floor = self.now;
        for thread in threads.iter_mut().flat_map(|threads| threads.iter_mut()) {
            group.known.join(&take(&mut thread.known));
            thread.seen.iter().for_each(|seen| group.seen.join(seen));
            thread.floors = None;
        }
    }

    fn share_fences(&mut self, warp: u32, members: LaneMask) {
        let own = &self.warps[warp as usize];
        let (mut fenced, mut last) = (own.group.fenced.clone(), None);
        for lane in lanes(own.fresh & members) {
            let Some(past) = own.threads.as_ref().and_then(|threads| threads[lane].fences[1].as_ref()) else {
                continue;
            };
            if own.fenced_together.is_none() || last.replace(Rc::as_ptr(past)) != Some(Rc::as_ptr(past)) {
                fenced.join(&self.recall(warp, lane, past));
            }
        }
        if let Some(time) = own.fenced_together.filter(|_| own.fresh & members != 0) {
            fenced.join(&Knowledge::of_warp(self.block, warp, time));
        }
        let own = &mut self.warps[warp as usize];
        (own.group.fenced, own.fresh) = (fenced, own.fresh & !members);
    }

    /// Adds the warp's past to what a barrier of some warps hands on.
    fn leave(&mut self, warp: u32, common: &mut Group) {
        self.gather(warp);
        common.join(&self.warps[warp as usize].group);
        common.known.join(&Knowledge::of_warp(self.block, warp, self.now));
    }
}

impl Group {
    fn join(&mut self, other: &Group) {
        self.known.join(&other.known);
        self.seen.join(&other.seen);
        self.fenced.join(&other.fenced);
    }
}
