//! Accesses to local memory. Lanes mostly use the same addresses, so each byte has a mask of lanes.

use std::ops::Range;

use softwarp_engine::{Event, Operands};
use softwarp_ir::{LaneMask, Space, WARP_SIZE, window};
use softwarp_protocol::finding::{self, AccessKind, Use};

use super::Block;
use super::access::{Target, Visit};
use crate::lanes::{first, lanes, select};
use crate::values::{Tag, Tags};

/// One warp's. The vectors reach as far as anything has been marked; bytes beyond are usable and defined.
#[derive(Default)]
pub(super) struct Local {
    /// The lanes for which a byte lies between variables.
    gaps: Vec<LaneMask>,
    undefined: Vec<LaneMask>,
    /// What undefined bytes were made from. Those beyond are merely unwritten.
    tags: Vec<[Tag; WARP_SIZE]>,
}

impl Local {
    pub fn clear(&mut self) {
        self.gaps.clear();
        self.undefined.clear();
        self.tags.clear();
    }

    /// See [`softwarp_ir::Service::MarkLocal`].
    pub fn mark(&mut self, mut rest: LaneMask, operands: &dyn Operands, usable: bool, limit: u32) {
        let (starts, bytes) = (operands.argument(0), operands.argument(1).get(first(rest)));
        while rest != 0 {
            let start = starts.get(first(rest));
            let group = rest & select(|lane| starts.get(lane) == start);
            let [start, end] = [start, start + bytes].map(|address| address.min(limit.into()) as usize);
            self.reach(end);
            let gaps = if usable { 0 } else { group };
            self.gaps[start..end].iter_mut().for_each(|mask| *mask = *mask & !group | gaps);
            if usable {
                self.undefined[start..end].iter_mut().for_each(|mask| *mask |= group);
                for tags in self.tags.iter_mut().take(end).skip(start) {
                    lanes(group).for_each(|lane| tags[lane] = Tag::UNWRITTEN);
                }
            }
            rest &= !group;
        }
    }

    pub fn visit(&mut self, visit: &mut Visit, group: LaneMask, limit: u32) {
        let fitting = visit.within(group, 0, limit.into());
        for lane in lanes(group & !fitting) {
            let overflows =
                visit.block.running.sites.kernel.grows_stack && (limit..2 * limit).contains(&visit.low[lane]);
            if overflows {
                // The engine ends the launch for that.
                visit.allowed |= 1 << lane;
            } else {
                self.stray(visit, lane);
            }
        }
        let (leader, mut rest) = (visit.low[first(fitting)], fitting);
        let mut together = fitting & select(|lane| visit.low[lane] == leader);
        while rest != 0 {
            self.shadow(visit, together);
            rest &= !together;
            together = rest & rest.wrapping_neg();
        }
    }

    /// Checks the arguments of a `printf`, which are in a variable of their own.
    pub fn print(&self, block: &mut Block, event: &Event, operands: &dyn Operands) {
        for lane in lanes(event.lanes).filter(|_| !self.tags.is_empty()) {
            let (Space::Local, start) = window::classify(operands.argument(1).get(lane)) else { continue };
            let bytes = (start as usize..self.tags.len()).take_while(|&byte| self.gaps[byte] >> lane & 1 == 0);
            // Bytes that were never stored to are padding.
            if let Some(tag) = bytes.map(|byte| self.tag(byte, lane)).find(|&tag| tag > Tag::UNWRITTEN) {
                block.report_undefined(tag, Use::ReachesHost, event.instruction.origin, event.warp, 1 << lane);
            }
        }
    }

    /// For lanes with one address.
    #[inline(always)]
    fn shadow(&mut self, visit: &mut Visit, group: LaneMask) {
        let start = visit.low[first(group)] as usize;
        let range = start..start + visit.bytes() as usize;
        self.reach(range.end);
        let any = |masks: &[LaneMask]| masks.iter().fold(0, |any, mask| any | mask);
        let strays = group & any(&self.gaps[range.clone()]);
        lanes(strays).for_each(|lane| self.stray(visit, lane));
        let group = group & !strays;
        visit.allowed |= group;
        if visit.site.kind == AccessKind::Read {
            for lane in lanes(group & any(&self.undefined[range.clone()])) {
                let mut tags = Tags::default();
                tags.iter_mut().zip(range.clone()).for_each(|(tag, byte)| *tag = self.tag(byte, lane));
                visit.fetch(lane, tags, || self.variable(start, lane));
            }
            return;
        }
        self.undefined[range.clone()].iter_mut().for_each(|mask| *mask &= !group);
        for lane in lanes(group & visit.tainted) {
            self.store(range.clone(), lane, visit.stored_tags(lane));
        }
    }

    fn store(&mut self, range: Range<usize>, lane: usize, tags: Tags) {
        if self.tags.len() < range.end {
            self.tags.resize(range.end, [Tag::UNWRITTEN; WARP_SIZE]);
        }
        for (byte, tag) in range.zip(tags).filter(|(_, tag)| *tag != Tag::DEFINED) {
            self.undefined[byte] |= 1 << lane;
            self.tags[byte][lane] = tag;
        }
    }

    fn tag(&self, byte: usize, lane: usize) -> Tag {
        match self.undefined[byte] >> lane & 1 {
            0 => Tag::DEFINED,
            _ => self.tags.get(byte).map_or(Tag::UNWRITTEN, |tags| tags[lane]),
        }
    }

    #[inline(always)]
    fn reach(&mut self, end: usize) {
        if self.gaps.len() < end {
            self.gaps.resize(end, 0);
            self.undefined.resize(end, 0);
        }
    }

    #[cold]
    fn stray(&self, visit: &mut Visit, lane: usize) {
        let address = visit.low[lane];
        let target = self.variable((address as i32).max(0) as usize, lane);
        visit.stray(lane, target, target.holds(address.into(), visit.bytes()));
    }

    /// The variable that is nearest to `address`.
    #[cold]
    fn variable(&self, address: usize, lane: usize) -> Target<'static> {
        let (mut start, mut nearest) = (0, None);
        for same in self.gaps.chunk_by(|a, b| (a ^ b) >> lane & 1 == 0) {
            let end = start + same.len();
            let distance = start.saturating_sub(address).max((address + 1).saturating_sub(end));
            if same[0] >> lane & 1 == 0 && nearest.is_none_or(|(least, _, _)| distance < least) {
                nearest = Some((distance, start as u32, same.len() as u32));
            }
            start = end;
        }
        let space = finding::Space::Local;
        nearest.map_or(Target::Nothing(space), |(_, start, bytes)| Target::Variable { space, name: None, start, bytes })
    }
}
