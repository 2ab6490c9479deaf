//! Which blocks the simulated multiprocessor gets, and what its time says of the whole grid.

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

    let chosen: Vec<(&BlockTrace, u32)> = if run.is_sampled() {
        // A block that must stand in twice gets other addresses, or it would find them in the cache.
        let index = |turn: usize| (2 * turn + 1) * traces.len() / (2 * count);
        (0..count)
            .map(|turn| (&traces[index(turn)], if count > traces.len() { (turn as u32) << 22 } else { 0 }))
            .collect()
    } else {
        // Blocks go round the multiprocessors. In one wave the busiest decides; over several, work evens out.
        let full = (traces.len() - 1) % stride + 1;
        let of = |first: usize| {
            let all: Vec<_> = traces[first..].iter().step_by(stride).map(|trace| (trace, 0)).collect();
            all[(all.len() - count.min(all.len())) / 2..].iter().copied().take(count).collect::<Vec<_>>()
        };
        let distance =
            |chosen: &Vec<_>| if is_one_wave { -work(chosen) } else { (work(chosen) - mean * count as f64).abs() };
        (0..full).rev().map(of).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
    };
    let target = if is_one_wave { work(&chosen) } else { mean * blocks };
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
