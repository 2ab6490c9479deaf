//! From a seed to a case.
//!
//! Statements talk to each other only through a fixed set of variables, which all have a first value:
//!
//! | registers | what they hold |
//! |---|---|
//! | `%uni0`… | words that are the same in a whole block; written only where the whole block runs together |
//! | `%aff0`… | words made mostly from thread indices, by the steps that a compiler might follow |
//! | `%var0`…, `%long0`…, `%flt0`…, `%dbl0`…, `%flag0`… | anything |
//! | `%hash` | all that the thread has observed so far |
//!
//! A change to what a portable seed gives needs a new record from a card: see `record.py`.

/// Appends a line to the statement in the making.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => { $writer.line(&format!($($format)*)) };
}

mod calls;
mod control;
mod floats;
mod frame;
mod memory;
mod values;
mod warp;
mod writer;

use std::cell::Cell;

use softwarp_ir::Dim3;

use self::writer::Writer;
use crate::case::{Case, Setup};
use crate::random::Random;

/// What all of a case's functions share. Each kernel has only some features, so that the others' absence is tested too.
struct Plan {
    random: Random,
    block: Dim3,
    grid: Dim3,
    portable: bool,
    barriers: bool,
    warp_operations: bool,
    exits: bool,
    floats: bool,
    atomics: bool,
    jumps: bool,
    /// Threads of a warp wait for each other at different instructions.
    split_barriers: bool,
    recursion: bool,
    pointers: bool,
    /// For each function, whether only whole blocks may call it, in which case it may have barriers and shuffles.
    functions: Vec<bool>,
    /// One stray access is still to be written.
    stray: Cell<bool>,
    output_bytes: Cell<u32>,
    dynamic_shared: Cell<u32>,
}

#[rustfmt::skip]
const BLOCKS: &[[u32; 3]] = &[
    [1, 1, 1], [7, 1, 1], [20, 1, 1], [32, 1, 1], [32, 1, 1], [33, 1, 1], [48, 1, 1], [64, 1, 1], [64, 1, 1],
    [96, 1, 1], [100, 1, 1], [128, 1, 1], [256, 1, 1], [1, 40, 1], [2, 32, 1], [4, 8, 1], [7, 9, 1], [8, 8, 1],
    [16, 2, 1], [16, 3, 1], [16, 16, 1], [20, 5, 1], [24, 4, 1], [32, 4, 1], [48, 2, 1], [64, 3, 1], [1, 1, 64],
    [3, 5, 7], [4, 4, 4], [8, 2, 6], [8, 8, 2], [16, 1, 4], [16, 3, 2], [32, 2, 2],
];
const GRIDS: &[[u32; 3]] = &[[1, 1, 1], [2, 1, 1], [3, 1, 1], [2, 2, 1], [1, 2, 2]];

impl Case {
    pub fn generate(seed: u64) -> Case {
        let plan = Plan::new(seed);
        let mut functions: Vec<_> = (0..plan.functions.len()).map(|index| Writer::function(&plan, index)).collect();
        functions.push(Writer::kernel(&plan));
        let random = &plan.random;
        let setup = Setup {
            seed,
            grid: plan.grid,
            block: plan.block,
            dynamic_shared: plan.dynamic_shared.get(),
            words: [random.below(8), random.below(plan.threads() + 9), near_wrap(random), random.bits() as u32],
            output_bytes: plan.output_bytes.get(),
        };
        Case { setup, portable: plan.portable, declarations: frame::declarations(&plan), functions }
    }
}

impl Plan {
    fn new(seed: u64) -> Plan {
        let random = Random::new(seed);
        let shape = |[x, y, z]: [u32; 3]| Dim3 { x, y, z };
        let portable = random.percent(70);
        let function_count = if random.percent(30) { random.between(1, 3) } else { 0 };
        Plan {
            block: shape(random.pick(BLOCKS)),
            grid: shape(random.pick(GRIDS)),
            portable,
            barriers: random.percent(55),
            warp_operations: random.percent(50),
            exits: random.percent(40),
            floats: random.percent(50),
            atomics: random.percent(40),
            jumps: random.percent(25),
            split_barriers: random.percent(5),
            recursion: random.percent(35),
            pointers: random.percent(35),
            functions: (0..function_count).map(|_| random.percent(25)).collect(),
            stray: Cell::new(!portable && random.percent(20)),
            output_bytes: Cell::new(0),
            dynamic_shared: Cell::new(0),
            random,
        }
    }

    fn threads(&self) -> u32 {
        self.block.count() as u32
    }

    /// Returns the offset of some room in the output.
    fn reserve_output(&self, bytes: u32) -> u32 {
        self.output_bytes.replace(self.output_bytes.get() + bytes.next_multiple_of(16))
    }
}

/// A word from which a few steps up lead to a signed or an unsigned overflow.
fn near_wrap(random: &Random) -> u32 {
    random.pick(&[0u32, 1 << 31]).wrapping_sub(random.between(1, 70))
}
