//! Which blocks the simulated multiprocessor gets, and what its time says of the whole grid.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Scenario;
use super::multiprocessor::{self, Assignment, Outcome};
use crate::record::BlockTrace;

/// How many instructions are simulated: a part of those that were counted, within bounds. The rest is extrapolated.
const BUDGET_PART: f64 = 1.0 / 24.0;
const BUDGET: (f64, f64) = (50e3, 600e3);
const FEWEST_WAVES: f64 = 3.0;

pub fn simulate(scenario: &Scenario) -> Outcome {
    let (run, resident) = (scenario.run, f64::from(scenario.occupancy.blocks));
    let (traces, stride) = (&run.traces, scenario.figures.multiprocessors as usize);
    let budget = (traces.iter().map(|trace| trace.work as f64).sum::<f64>() * BUDGET_PART).clamp(BUDGET.0, BUDGET.1);
    let (blocks, mean) = ((run.blocks as f64 / stride as f64).ceil(), (run.work() / run.blocks as f64).max(1.0));
    let is_one_wave = blocks <= resident;
    let count = blocks.min((budget / mean / resident).floor().max(FEWEST_WAVES) * resident) as usize;
    let work = |chosen: &[(&BlockTrace, u32)]| chosen.iter().map(|(trace, _)| trace.work as f64).sum::<f64>();

    let mut target = mean * blocks;
    let chosen: Vec<(&BlockTrace, u32)> = if run.is_sampled() {
        // A block that must stand in twice gets other addresses, or it would find them in the cache.
        let index = |turn: usize| (2 * turn + 1) * traces.len() / (2 * count);
        (0..count)
            .map(|turn| (&traces[index(turn)], if count > traces.len() { (turn as u32) << 22 } else { 0 }))
            .collect()
    } else {
        let all = busiest(traces, stride, resident as usize);
        let middle = all[all.len().saturating_sub(count) / 2..].iter().take(count);
        if !is_one_wave {
            target = all.iter().map(|trace| trace.work as f64).sum();
        }
        middle.map(|&trace| (trace, 0)).collect()
    };
    let target = if is_one_wave { work(&chosen) } else { target };
    let rivals = (run.work() / target.max(1.0)).max(1.0);
    let mut outcome = multiprocessor::simulate(scenario, &Assignment { blocks: chosen, target, rivals, budget });

    if let Some(heaviest) = traces.iter().max_by_key(|trace| trace.work).filter(|trace| trace.work as f64 > 2.0 * mean)
    {
        let alone = Assignment { blocks: vec![(heaviest, 0)], target: heaviest.work as f64, rivals: 1.0, budget };
        let alone = multiprocessor::simulate(scenario, &alone);
        // It starts when the blocks before it have had their turn.
        let start = if is_one_wave {
            0.0
        } else {
            outcome.cycles * (heaviest.block as f64 / run.blocks as f64 - resident / blocks).max(0.0)
        };
        outcome.cycles = outcome.cycles.max(start + alone.cycles);
    }
    outcome
}

/// Each block takes the room that is free first, and stays as long as its work. Gives the blocks of the multiprocessor
/// that ends up with the most.
fn busiest(traces: &[BlockTrace], multiprocessors: usize, resident: usize) -> Vec<&BlockTrace> {
    let mut rooms: BinaryHeap<_> =
        (0..traces.len().min(multiprocessors * resident)).map(|room| Reverse((0, room))).collect();
    let mut shares = vec![(0, Vec::new()); multiprocessors];
    for trace in traces {
        let Some(mut room) = rooms.peek_mut() else { break };
        let (work, blocks) = &mut shares[room.0.1 % multiprocessors];
        room.0.0 += trace.work;
        *work += trace.work;
        blocks.push(trace);
    }
    shares.into_iter().max_by_key(|share| share.0).unwrap_or_default().1
}
