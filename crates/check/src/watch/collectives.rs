//! Shuffles, votes and `__syncwarp`: their masks, and what they do to order and to undefined values.
//!
//! Only `__syncwarp` and the instructions of the tensor cores order memory. A mask may name lanes that have exited; what a shuffle reads from such a lane is
//! undefined, and is a finding once it matters.

use smallvec::SmallVec;
use softwarp_engine::{Event, Operands, Values};
use softwarp_ir::{Collective, LaneMask, Operation, ShuffleMode, WARP_SIZE, shuffle_source};
use softwarp_protocol::finding::{Finding, MaskFault, Problem, Use};

use super::Block;
use super::barriers::Barriers;
use crate::lanes::{first, lanes, select};
use crate::tally::Key;
use crate::values::{Shadow, Tag};

/// Our HIP header writes a wavefront's barrier as a shuffle from this lane, which does not exist.
const WAVEFRONT_BARRIER: u32 = 64;

type Party<'a> = (Event<'a>, &'a dyn Operands);

impl Block {
    pub(super) fn meet(&mut self, parties: &[Party], barriers: &mut Barriers) {
        let Event { warp, live, instruction, .. } = parties[0].0;
        let Operation::Collective(kind) = instruction.operation else { return };
        if kind == Collective::Wavefront {
            if narrow(&parties[0], 2)[first(parties[0].0.lanes)] == WAVEFRONT_BARRIER {
                self.order.wavefront_barrier(warp);
            }
            // It has no mask to get wrong, and the other warp's undefined values are not followed.
            return self.registers[warp as usize].define(&instruction.results, parties[0].0.lanes);
        }
        let (mut masks, mut present) = (*narrow(&parties[0], 0), parties[0].0.lanes);
        for party in &parties[1..] {
            lanes(party.0.lanes).for_each(|lane| masks[lane] = narrow(party, 0)[lane]);
            present |= party.0.lanes;
        }
        let orders = matches!(kind, Collective::Sync | Collective::Matrix(_));
        let mut results = SmallVec::<[_; 32]>::new();
        let mut rest = present;
        while rest != 0 {
            let mask = masks[first(rest)];
            let team = rest & select(|lane| masks[lane] == mask);
            let event = &party_of(parties, first(team)).0;
            let is_wrong = team & !mask != 0 || mask & live & !team != 0;
            if team & !mask != 0 {
                self.wrong_mask(event, mask, team & !mask, team & !mask, MaskFault::CallerNotNamed);
            } else if is_wrong {
                self.wrong_mask(event, mask, team, mask & live & !team, MaskFault::NamedLaneAbsent);
            } else if let Some(absent) = barriers.have_skipped(self, warp, mask & !live, event.block) {
                self.wrong_mask(event, mask, team, absent, MaskFault::NamedLaneAbsent);
            } else if !orders && (team != LaneMask::MAX || !self.registers[warp as usize].are_defined()) {
                self.exchange(kind, parties, (team, mask), &mut results);
            }
            if orders {
                self.order.warp_barrier(warp, team, live);
            }
            rest &= !team;
        }
        if let (Collective::Matrix(operation), [(event, operands)]) = (kind, parties) {
            return self.follow_matrix(operation, event, *operands);
        }
        for (event, _) in
            parties.iter().filter(|_| !self.registers[warp as usize].are_defined()).collect::<SmallVec<[_; 2]>>()
        {
            self.require_defined(
                event.instruction.arguments[0],
                Use::Branch,
                event.instruction.origin,
                warp,
                event.lanes,
            );
            self.registers[warp as usize].define(&event.instruction.results, event.lanes);
        }
        for (lane, shadow) in results {
            if let Some(&result) = party_of(parties, lane).0.instruction.results.first() {
                self.registers[warp as usize].set(result, lane, shadow);
            }
        }
    }

    /// Works out the undefined bits in the first result of each lane of a team.
    fn exchange(
        &mut self,
        kind: Collective,
        parties: &[Party],
        (team, mask): (LaneMask, LaneMask),
        results: &mut SmallVec<[(usize, Shadow); 32]>,
    ) {
        let warp = parties[0].0.warp;
        let argument = |block: &Block, index: usize, lane| {
            block.registers[warp as usize].get(party_of(parties, lane).0.instruction.arguments[index], lane)
        };
        let (undefined, worst) = match kind {
            Collective::Shuffle(_) => (0, Tag::DEFINED),
            _ if self.registers[warp as usize].are_defined() => return,
            _ => lanes(team).fold((0, Tag::DEFINED), |(undefined, worst), lane| {
                let shadow = argument(self, 1, lane);
                (undefined | LaneMask::from(shadow.bits != 0) << lane, worst.max(shadow.tag))
            }),
        };
        for lane in lanes(team) {
            let party = party_of(parties, lane);
            let origin = party.0.instruction.origin;
            let shadow = match kind {
                Collective::Shuffle(_) if argument(self, 2, lane).bits & 31 != 0 => Shadow {
                    bits: u32::MAX.into(),
                    tag: self.computed(argument(self, 2, lane).tag, origin, warp, lane),
                },
                Collective::Shuffle(mode) if team >> source(mode, party, lane) & 1 != 0 => {
                    argument(self, 1, source(mode, party, lane))
                }
                Collective::Shuffle(_) => {
                    let problem = Problem::WrongMask { mask, lanes: !team, fault: MaskFault::SourceAbsent };
                    let tag = self.source(origin, (warp, lane), |site| (site, None, Some(problem)));
                    Shadow { bits: u32::MAX.into(), tag: self.computed(tag, origin, warp, lane) }
                }
                _ => {
                    let bits = if kind == Collective::Ballot || undefined == 0 { undefined } else { u32::MAX };
                    Shadow { bits: bits.into(), tag: self.computed(worst, origin, warp, lane) }
                }
            };
            results.push((lane, shadow));
        }
    }

    #[cold]
    fn wrong_mask(&mut self, event: &Event, mask: LaneMask, callers: LaneMask, lanes: LaneMask, fault: MaskFault) {
        let (origin, warp) = (event.instruction.origin, event.warp);
        self.count(Key::Mask(origin, fault as u8), warp, callers, |block, lane| {
            let (problem, sites) = (Problem::WrongMask { mask, lanes, fault }, vec![block.site(origin, warp, lane)]);
            Finding { problem, sites, memory: None, count: 0 }
        });
    }
}

fn party_of<'p, 'a>(parties: &'p [Party<'a>], lane: usize) -> &'p Party<'a> {
    parties.iter().find(|party| party.0.lanes >> lane & 1 != 0).unwrap_or(&parties[0])
}

fn narrow<'p>(party: &'p Party, index: usize) -> &'p [u32; WARP_SIZE] {
    match party.1.argument(index) {
        Values::Narrow(values) => values,
        Values::Wide(_) => unreachable!("masks and lane numbers have 32 bits"),
    }
}

fn source(mode: ShuffleMode, party: &Party, lane: usize) -> usize {
    shuffle_source(mode, lane as u32, narrow(party, 2)[lane], narrow(party, 3)[lane]).0 as usize % WARP_SIZE
}
