//! What each warp has last done at each instruction. It excuses two kinds of conflict that the cells cannot judge.

use softwarp_engine::Event;
use softwarp_ir::{LaneMask, WARP_SIZE};

use super::thread;
use crate::lanes::{lanes, select};
use crate::race::BlockOrder;

/// By site and warp. A site has no entries until it is used.
pub(super) struct History {
    warps: usize,
    stores: Vec<Vec<Moment>>,
    observations: Vec<Vec<(Moment, [u32; WARP_SIZE])>>,
    /// The sites that have observations.
    observers: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Moment {
    block: u64,
    time: u32,
    lanes: LaneMask,
}

impl History {
    pub fn new(sites: usize, warps: usize) -> History {
        History { warps, stores: vec![Vec::new(); sites], observations: vec![Vec::new(); sites], observers: Vec::new() }
    }

    #[inline]
    pub fn note_store(&mut self, order: &BlockOrder, site: u32, event: &Event) {
        let stores = &mut self.stores[site as usize];
        if stores.is_empty() {
            stores.resize(self.warps, Moment::default());
        }
        let last = &mut stores[event.warp as usize];
        if last.lanes == 0 || last.block != order.block || last.time < order.floor() {
            *last = Moment { block: order.block, time: order.now, lanes: 0 };
        }
        last.lanes |= event.lanes;
    }

    /// Lanes have made a strong read of the addresses with these low halves.
    pub fn note_observation(&mut self, order: &BlockOrder, site: u32, event: &Event, addresses: &[u32; WARP_SIZE]) {
        let observations = &mut self.observations[site as usize];
        if observations.is_empty() {
            observations.resize(self.warps, Default::default());
            self.observers.push(site);
        }
        let (last, seen) = &mut observations[event.warp as usize];
        let earlier = if last.block == order.block { last.lanes } else { 0 };
        *last = Moment { block: order.block, time: order.now, lanes: earlier | event.lanes };
        lanes(event.lanes).for_each(|lane| seen[lane] = addresses[lane]);
    }

    /// Whether the lane follows a store of its block at `site`, from the time `since` on. Of several stores of one value, a
    /// read may follow any.
    pub fn follows_store(&self, order: &BlockOrder, warp: u32, lane: usize, site: u32, since: u32) -> bool {
        let mut stores = (0..).zip(&self.stores[site as usize]);
        stores.any(|(storer, store)| store.time >= since && store.precedes(storer, order, warp, lane))
    }

    /// Whether the lane follows a strong read of the address, and so the strong writes that this has read from: PTX's
    /// observation order. That is how the block that takes the last ticket may reset the counter.
    pub fn has_observed(&self, order: &BlockOrder, warp: u32, lane: usize, address: u32) -> bool {
        let mut observations = self.observers.iter().flat_map(|&site| (0..).zip(&self.observations[site as usize]));
        observations.any(|(observer, (moment, addresses))| {
            let lanes = moment.lanes & select(|other| addresses[other] == address);
            Moment { lanes, ..*moment }.precedes(observer, order, warp, lane)
        })
    }
}

impl Moment {
    /// Whether any of these lanes of `own_warp` is ordered before the lane.
    fn precedes(&self, own_warp: u32, order: &BlockOrder, warp: u32, lane: usize) -> bool {
        self.block == order.block
            && lanes(self.lanes).any(|own| order.follows(warp, lane, (self.block, thread(own_warp, own), self.time)))
    }
}
