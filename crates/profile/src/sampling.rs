//! Which blocks of a launch are counted, and an engine that runs all others at full speed.
//!
//! The first block is a pilot: its work tells whether the grid is large. If so, the first and the last block, which
//! often differ from the rest, stand for themselves. The others are cut into equal runs, and one block of each run
//! stands for it. Nothing here depends on timing, so every run of a program counts the same blocks.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use softwarp_engine::{BlockRunner, Engine, Executable, Fault, Launch, Progress, Wait};
use softwarp_ir::Kernel;

use crate::record::Recording;
use crate::{Profiler, scramble};

/// In warp instructions: a launch up to this is counted whole, and a sample is about that large.
const WHOLE_WORK: u64 = 16 << 20;
const SAMPLE_WORK: u64 = 2 << 20;
/// The pilot has shown enough after this.
const PILOT_WORK: u64 = 1 << 20;
const FEWEST_BLOCKS: u64 = 16;
/// A sample has at least one block in so many, up to the second number.
const WIDEST_STRIDE: u64 = 128;
const MOST_BLOCKS: u64 = 8192;
/// What the traces of a launch may take together.
const TRACE_WORDS: u64 = 48 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    ByWork,
    Blocks(u64),
}

#[derive(Clone, Copy)]
pub struct Plan {
    blocks: u64,
    stride: u64,
}

impl Effort {
    /// For a launch of which only the duration is wanted.
    pub const LEAST: Effort = Effort::Blocks(FEWEST_BLOCKS);
}

impl Plan {
    pub fn without_pilot(blocks: u64, effort: Effort) -> Option<Plan> {
        match effort {
            Effort::Blocks(wanted) => Some(Plan::taking(blocks, wanted)),
            Effort::ByWork => (blocks < 2 * FEWEST_BLOCKS).then(|| Plan::taking(blocks, blocks)),
        }
    }

    pub fn after_pilot(blocks: u64, work: u64) -> Plan {
        // However little a block does, it costs something to record.
        let work = work.max(64);
        let is_small = work.saturating_mul(blocks) <= WHOLE_WORK;
        let wanted = (SAMPLE_WORK / work).max(blocks / WIDEST_STRIDE).clamp(FEWEST_BLOCKS, MOST_BLOCKS);
        Plan::taking(blocks, if is_small { blocks } else { wanted })
    }

    fn taking(blocks: u64, wanted: u64) -> Plan {
        Plan { blocks, stride: (blocks.saturating_sub(2) / wanted.max(1)).max(1) }
    }

    #[inline]
    pub fn counts(self, block: u64) -> bool {
        if self.stride == 1 || self.stands_for_itself(block) {
            return true;
        }
        let (run, place) = ((block - 1) / self.stride, (block - 1) % self.stride);
        place == scramble(run + 1) % self.stride
    }

    pub fn stands_for_itself(self, block: u64) -> bool {
        self.stride > 1 && (block == 0 || block + 1 == self.blocks)
    }
}

/// Where each trace is cut. It is no shorter before there is a plan than after.
pub fn words_per_warp(plan: Option<Plan>, blocks: u64, warps: usize) -> u32 {
    let counted = plan.map_or(blocks.min(FEWEST_BLOCKS / 2), |plan| blocks / plan.stride);
    (TRACE_WORDS / counted.max(1).saturating_mul(warps as u64)).clamp(128, 2 << 20) as u32
}

pub struct Sampler {
    pub profiler: Arc<Profiler>,
    pub observed: Arc<dyn Engine>,
    pub fast: Arc<dyn Engine>,
}

struct Loaded {
    profiler: Arc<Profiler>,
    /// The observed one, then the fast one.
    executables: [Arc<dyn Executable>; 2],
}

struct Runner {
    loaded: Arc<Loaded>,
    launch: Arc<Launch>,
    recording: Arc<Recording>,
    runners: [Option<Box<dyn BlockRunner>>; 2],
    /// Which of them has the block.
    current: usize,
    is_pilot: bool,
}

impl Engine for Sampler {
    fn load(&self, kernel: Arc<Kernel>) -> Arc<dyn Executable> {
        let executables = [self.observed.load(kernel.clone()), self.fast.load(kernel)];
        Arc::new(Loaded { profiler: self.profiler.clone(), executables })
    }
}

impl Executable for Loaded {
    fn kernel(&self) -> &Arc<Kernel> {
        self.executables[0].kernel()
    }

    fn runner(self: Arc<Self>, launch: &Arc<Launch>) -> Box<dyn BlockRunner> {
        let Some(recording) = self.profiler.recording(launch) else {
            return self.executables[1].clone().runner(launch);
        };
        Box::new(Runner {
            loaded: self,
            launch: launch.clone(),
            recording,
            runners: [None, None],
            current: 0,
            is_pilot: false,
        })
    }
}

impl Runner {
    fn runner(&mut self) -> &mut dyn BlockRunner {
        let executable = &self.loaded.executables[self.current];
        &mut **self.runners[self.current].get_or_insert_with(|| executable.clone().runner(&self.launch))
    }

    fn paused(&self, progress: Progress) -> Progress {
        if self.is_pilot {
            let work = self.recording.pilot_work.load(Ordering::Relaxed);
            if progress != Progress::Preempted || work >= PILOT_WORK {
                self.recording.plan.get_or_init(|| Plan::after_pilot(self.recording.blocks, work));
            }
        }
        progress
    }
}

impl BlockRunner for Runner {
    fn start(&mut self, block: u64) -> Result<Progress, Box<Fault>> {
        let is_observed = self.recording.plan.get().is_none_or(|plan| plan.counts(block));
        (self.current, self.is_pilot) = (usize::from(!is_observed), block == 0);
        self.runner().start(block).map(|progress| self.paused(progress))
    }

    fn resume(&mut self) -> Result<Progress, Box<Fault>> {
        self.runner().resume().map(|progress| self.paused(progress))
    }

    fn fingerprint(&self) -> u64 {
        self.runners[self.current].as_ref().map_or(0, |runner| runner.fingerprint())
    }

    fn waits(&self) -> Vec<Wait> {
        self.runners[self.current].as_ref().map_or(Vec::new(), |runner| runner.waits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_grid_is_sampled_and_its_ends_are_always_counted() {
        let counted = |plan: Plan| (0..plan.blocks).filter(|&block| plan.counts(block)).collect::<Vec<_>>();
        assert_eq!(counted(Plan::after_pilot(1000, 1000)).len(), 1000);
        let sample = counted(Plan::after_pilot(100_000, 1000));
        assert!((2000..2300).contains(&sample.len()), "{}", sample.len());
        assert_eq!((sample[0], sample[sample.len() - 1]), (0, 99_999));
        // A fixed stride could hit the same column of a grid every time.
        assert!((0..16).all(|column| sample.iter().any(|block| block % 16 == column)));
    }
}
