//! Counts by basic block and by site. They are whole numbers, so the order of merging does not matter.

use softwarp_protocol::profile::AccessSample;

use crate::machine::Program;

/// Where a request went. A generic address may lead to any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Global,
    Shared,
    Local,
    Constant,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub stretches: Vec<StretchTally>,
    pub sites: Vec<SiteTally>,
}

#[derive(Clone, Copy, Default, Hash)]
pub struct StretchTally {
    pub runs: u64,
    pub lanes: u64,
    pub splits: u64,
    /// The runs that came right after another run of it.
    pub repeats: u64,
}

#[derive(Clone, Default)]
pub struct SiteTally {
    /// By [`Memory`].
    pub memories: [Counts; 4],
    /// Of atomics only.
    pub lanes: u64,
    pub pieces: u64,
    /// Requests whose lines follow no stride.
    pub scattered: u64,
    /// The lowest and the highest line of global memory.
    pub extent: Option<(u32, u32)>,
    /// Differs between launches that walk through memory differently.
    pub checksum: u64,
    /// For global and shared memory: the most wasteful request, and its block.
    pub samples: [Option<Box<(u64, AccessSample)>>; 2],
}

#[derive(Clone, Copy, Default, Hash)]
pub struct Counts {
    pub requests: u64,
    /// Sectors, or wavefronts.
    pub cost: u64,
    pub ideal: u64,
}

impl Tally {
    pub fn new(program: &Program) -> Tally {
        Tally {
            stretches: vec![StretchTally::default(); program.stretches.len()],
            sites: vec![SiteTally::default(); program.sites.len()],
        }
    }

    pub fn add(&mut self, other: Tally) {
        for (sum, other) in self.stretches.iter_mut().zip(other.stretches) {
            sum.runs += other.runs;
            sum.lanes += other.lanes;
            sum.splits += other.splits;
            sum.repeats += other.repeats;
        }
        self.sites.iter_mut().zip(other.sites).for_each(|(sum, other)| sum.add(other));
    }

    /// From a sample of `counted` blocks to `all`.
    pub fn scale(&mut self, all: u64, counted: u64) {
        let scale =
            |count: &mut u64| *count = (u128::from(*count) * u128::from(all) / u128::from(counted.max(1))) as u64;
        for stretch in &mut self.stretches {
            [&mut stretch.runs, &mut stretch.lanes, &mut stretch.splits, &mut stretch.repeats]
                .into_iter()
                .for_each(scale);
        }
        for site in &mut self.sites {
            let counts =
                site.memories.iter_mut().flat_map(|counts| [&mut counts.requests, &mut counts.cost, &mut counts.ideal]);
            counts.chain([&mut site.lanes, &mut site.pieces, &mut site.scattered]).for_each(scale);
        }
    }
}

impl SiteTally {
    pub fn of(&self, memory: Memory) -> Counts {
        self.memories[memory as usize]
    }

    /// Those that go through the L1 cache.
    pub fn cached_requests(&self) -> u64 {
        self.of(Memory::Global).requests + self.of(Memory::Local).requests
    }

    pub fn cached_sectors(&self) -> u64 {
        self.of(Memory::Global).cost + self.of(Memory::Local).cost
    }

    pub fn extend(&mut self, low: u32, high: u32) {
        let (lowest, highest) = self.extent.unwrap_or((low, high));
        self.extent = Some((lowest.min(low), highest.max(high)));
    }

    /// Whether a request would be a better sample. Of equals, that of the lowest block stays.
    pub fn wants_sample(&self, index: usize, block: u64, waste: u32) -> bool {
        self.samples[index].as_deref().is_none_or(|(earlier, sample)| {
            let kept = sample.cost.saturating_sub(sample.ideal_cost);
            waste > kept || waste == kept && block < *earlier
        })
    }

    fn add(&mut self, other: SiteTally) {
        for (sum, other) in self.memories.iter_mut().zip(other.memories) {
            *sum = Counts {
                requests: sum.requests + other.requests,
                cost: sum.cost + other.cost,
                ideal: sum.ideal + other.ideal,
            };
        }
        self.lanes += other.lanes;
        self.pieces += other.pieces;
        self.scattered += other.scattered;
        self.checksum = self.checksum.wrapping_add(other.checksum);
        other.extent.into_iter().for_each(|(low, high)| self.extend(low, high));
        for (index, sample) in other.samples.into_iter().enumerate() {
            if let Some(sample) = sample
                && self.wants_sample(index, sample.0, sample.1.cost.saturating_sub(sample.1.ideal_cost))
            {
                self.samples[index] = Some(sample);
            }
        }
    }
}
