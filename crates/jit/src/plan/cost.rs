//! A rough count of the cycles that a block of threads takes, to choose between gang widths.
//!
//! A wide gang spreads scalar work over more lanes and hides latency. A narrow one keeps more values affine, in a block
//! with short rows, and more of them in registers.

use softwarp_ir::{Class, Instruction, Operation, Terminator};

use super::Plan;
use super::shape::Shape;

/// How many times a loop is taken to run.
const TRIPS: f64 = 12.0;
/// Vector instructions that take as long to compile as the code's speed is worth.
const SIZE_BUDGET: f64 = 3000.0;

pub fn estimate(plan: &Plan, native: usize) -> f64 {
    let code = &plan.kernel.code;
    let pieces = (plan.width as f64 / native as f64).max(1.0);
    let registers = if native > 8 { 32.0 } else { 16.0 };
    let (mut cycles, mut size) = (0.0, 0.0);
    for id in code.block_ids() {
        let block = code.block(id);
        let vectors =
            plan.liveness.live_in(id).iter().filter(|&&register| plan.register_shape(register).affine().is_none());
        let pressure: f64 =
            vectors.map(|&register| if code.class(register) == Class::B64 { 2.0 * pieces } else { pieces }).sum();
        // One vector operation: the latency of a narrow one, or the throughput of a wide one and its spills.
        let operation = (pieces * if pressure > registers { 0.8 } else { 0.5 }).max(1.0);
        let mut own = match block.terminator {
            Terminator::Barrier(_) => 10.0,
            _ if plan.is_divergent(id) => 6.0,
            _ => 1.0,
        };
        for instruction in &block.instructions {
            let (cost, is_vector) = instruction_cost(plan, instruction, operation);
            own += cost;
            size += if is_vector { pieces } else { 0.0 };
        }
        cycles += own * TRIPS.powi(plan.depths[id.index()].min(4));
    }
    cycles * plan.gangs() as f64 * (1.0 + size / SIZE_BUDGET)
}

fn instruction_cost(plan: &Plan, instruction: &Instruction, operation: f64) -> (f64, bool) {
    let lanes = plan.width as f64;
    match instruction.operation {
        Operation::Load(access) | Operation::Store(access) => match plan.argument_shape(instruction, 0) {
            shape if shape.is_uniform() => (1.0, false),
            Shape::Affine(affine) => {
                let is_step = |lane: &usize| {
                    ![0, access.total_bytes().into()]
                        .contains(&affine.offset(*lane).wrapping_sub(affine.offset(lane - 1)))
                };
                (1.0 + (operation + (1..plan.width).filter(is_step).count() as f64) * f64::from(access.elements), true)
            }
            _ => (4.0 + lanes * f64::from(access.elements), true),
        },
        Operation::Atomic(..) => (10.0 + 2.0 * lanes, true),
        _ if plan.result_shape(instruction) == Shape::Varying => (operation, true),
        _ => (0.3, false),
    }
}
