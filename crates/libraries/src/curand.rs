//! cuRAND's host API.

mod tables;

use std::ffi::c_int;
use std::sync::Arc;

use parking_lot::Mutex;
use softwarp_random::{Algorithm, Distribution, Generator, MOST_DIMENSIONS, Points, Spread, Start};
use softwarp_routine::{Cost, Members, Operand, Role, Routine, Run, Unit};

use crate::boundary::{Host, function, on_host, property};
use crate::crew::spread;
use crate::gpu::GPU;
use crate::handles::{Handles, POINTERS};
use crate::status::{Failure, Result, lacking, require};

const VERSION: [c_int; 3] = [10, 4, 0];

const DEFAULT_ORDER: c_int = 101;
const SEEDED_ORDER: c_int = 102;
const LEGACY_ORDER: c_int = 103;
const DYNAMIC_ORDER: c_int = 104;
const QUASI_ORDER: c_int = 201;

const GREATEST_POISSON_MEAN: f64 = 400_000.0;

/// About what a card spends on a number.
const OPERATIONS: f64 = 40.0;

static GENERATORS: Handles<Settings> = Handles::new(POINTERS);

struct Settings {
    /// Its offset is where the lanes would start if they were seeded now.
    start: Start,
    /// For Sobol's sequence, which needs only the offset of `start`.
    quasi: Option<Quasi>,
    order: c_int,
    is_on_host: bool,
    stream: usize,
    /// Shared with queued routines, which move it on when they run: a graph gives new numbers at each launch.
    lanes: Option<Arc<Lanes>>,
    /// How many steps of the lanes' present round have been asked for.
    position: usize,
}

#[derive(Clone, Copy)]
struct Quasi {
    is_wide: bool,
    dimensions: usize,
}

/// Where one call's numbers come from.
#[derive(Clone)]
enum Source {
    Lanes { lanes: Arc<Lanes>, position: usize, steps: usize },
    Points(Points),
}

/// They are seeded by the first routine that needs them.
struct Lanes {
    start: Start,
    generator: Mutex<Option<Generator>>,
}

api! {
    Random;

    fn curandCreateGenerator(handle: Host<usize>, kind: c_int) {
        GPU.start().and_then(|()| create(handle, kind, false))
    }

    fn curandCreateGeneratorHost(handle: Host<usize>, kind: c_int) {
        create(handle, kind, true)
    }

    fn curandDestroyGenerator(handle: usize) {
        if !GENERATORS.with(handle, |settings| Ok(settings.is_on_host))? {
            GPU.wait();
        }
        GENERATORS.remove(handle)
    }

    fn curandSetStream(handle: usize, stream: usize) {
        GENERATORS.change(handle, |settings| settings.stream = stream)
    }

    fn curandSetPseudoRandomGeneratorSeed(handle: usize, seed: u64) {
        GENERATORS.with(handle, |settings| {
            settings.quasi.is_none().then_some(()).ok_or(Failure::Type)?;
            settings.lanes.take_if(|_| settings.start.seed != seed);
            settings.start.seed = seed;
            Ok(())
        })
    }

    fn curandSetGeneratorOffset(handle: usize, offset: u64) {
        GENERATORS.change(handle, |settings| (settings.start.offset, settings.lanes) = (offset, None))
    }

    fn curandSetGeneratorOrdering(handle: usize, order: c_int) {
        GENERATORS.with(handle, |settings| {
            if settings.quasi.is_some() {
                return require(order == QUASI_ORDER);
            }
            require((100..=DYNAMIC_ORDER).contains(&order) && !(settings.is_on_host && order == DYNAMIC_ORDER))?;
            if order == SEEDED_ORDER {
                require(settings.start.algorithm == Algorithm::Xorwow)?;
                return Err(lacking("CURAND_ORDERING_PSEUDO_SEEDED"));
            }
            if settings.start.algorithm == Algorithm::Mrg && matches!(order, LEGACY_ORDER | DYNAMIC_ORDER) {
                return Err(lacking("MRG32k3a in the legacy or the dynamic order"));
            }
            settings.lanes.take_if(|_| settings.order != order);
            (settings.order, settings.start.is_dynamic) = (order, order == DYNAMIC_ORDER);
            Ok(())
        })
    }

    fn curandGenerateSeeds(handle: usize) {
        GENERATORS.change(handle, |settings| settings.lanes = None)
    }

    fn curandSetQuasiRandomGeneratorDimensions(handle: usize, dimensions: u32) {
        GENERATORS.with(handle, |settings| {
            let (quasi, dimensions) = (settings.quasi.as_mut().ok_or(Failure::Type)?, dimensions as usize);
            require((1..=MOST_DIMENSIONS).contains(&dimensions)).map(|()| quasi.dimensions = dimensions)
        })
    }

    fn curandGenerateLongLong(handle: usize, output: u64, count: usize) {
        generate(handle, output, count, Distribution::WideBits)
    }

    fn curandGenerate(handle: usize, output: u64, count: usize) {
        generate(handle, output, count, Distribution::Bits)
    }

    fn curandGenerateUniform(handle: usize, output: u64, count: usize) {
        generate(handle, output, count, Distribution::Uniform { is_double: false })
    }

    fn curandGenerateUniformDouble(handle: usize, output: u64, count: usize) {
        generate(handle, output, count, Distribution::Uniform { is_double: true })
    }

    fn curandGenerateNormal(handle: usize, output: u64, count: usize, mean: f32, deviation: f32) {
        generate(handle, output, count, normal(false, mean, deviation))
    }

    fn curandGenerateNormalDouble(handle: usize, output: u64, count: usize, mean: f64, deviation: f64) {
        generate(handle, output, count, normal(false, mean, deviation))
    }

    fn curandGenerateLogNormal(handle: usize, output: u64, count: usize, mean: f32, deviation: f32) {
        generate(handle, output, count, normal(true, mean, deviation))
    }

    fn curandGenerateLogNormalDouble(handle: usize, output: u64, count: usize, mean: f64, deviation: f64) {
        generate(handle, output, count, normal(true, mean, deviation))
    }

    fn curandGeneratePoisson(handle: usize, output: u64, count: usize, mean: f64) {
        require(mean > 0.0 && mean <= GREATEST_POISSON_MEAN)?;
        generate(handle, output, count, Distribution::Poisson { mean })
    }

    fn curandGetVersion(version: Host<c_int>) {
        version.set(VERSION[0] * 1000 + VERSION[1] * 100)
    }

    fn curandGetProperty(which: c_int, value: Host<c_int>) {
        property(VERSION, which, value)
    }
}

impl Settings {
    /// The numbers of a call. The generator does not move yet, since the call may fail.
    fn source(&mut self, distribution: Distribution, count: usize) -> Result<Source> {
        let is_wide = self.quasi.is_some_and(|quasi| quasi.is_wide);
        match distribution {
            Distribution::Bits | Distribution::WideBits if is_wide != (distribution == Distribution::WideBits) => {
                return Err(Failure::Type);
            }
            Distribution::Poisson { .. } if self.quasi.is_some() || self.start.algorithm == Algorithm::Mrg => {
                return Err(lacking("curandGeneratePoisson with MRG32k3a or Sobol"));
            }
            _ => {}
        }
        if let Some(Quasi { dimensions, .. }) = self.quasi {
            count.is_multiple_of(dimensions).then_some(()).ok_or(Failure::Size)?;
            return Ok(Source::Points(Points {
                is_wide,
                dimensions,
                first: self.start.offset,
                count: count / dimensions,
            }));
        }
        if self.lanes.is_none() {
            self.position = (self.start.offset % self.start.round()) as usize;
        }
        let lanes =
            self.lanes.get_or_insert_with(|| Arc::new(Lanes { start: self.start, generator: Mutex::new(None) }));
        let steps = self.start.algorithm.steps(distribution, count).ok_or(Failure::Size)?;
        Ok(Source::Lanes { lanes: lanes.clone(), position: self.position, steps })
    }

    /// The card's offset grows by the turns that have ended, though with Philox a turn is four steps.
    fn advance(&mut self, source: &Source) {
        let turns = match *source {
            Source::Points(points) => points.count,
            Source::Lanes { position, steps, .. } => {
                let in_turn = self.start.algorithm.steps_in_turn();
                self.position = (position + steps) % self.start.round() as usize;
                (position % in_turn + steps) / in_turn
            }
        };
        self.start.offset = self.start.offset.wrapping_add(turns as u64);
    }
}

impl Source {
    /// # Safety
    /// `output` has room for the `count` numbers that this was made for.
    unsafe fn generate(&self, spread: Spread<'_>, distribution: Distribution, output: u64, count: usize) {
        let write = |offset: usize, bytes: &[u8]| {
            // SAFETY: the caller's promise; the generator stays within `count` numbers.
            unsafe { (output as *mut u8).add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        };
        match self {
            Source::Points(points) => points.generate(spread, distribution, &write),
            Source::Lanes { lanes, position, .. } => {
                let mut generator = lanes.generator.lock();
                let generator = generator.get_or_insert_with(|| Generator::new(lanes.start));
                generator.generate(spread, *position, distribution, count, &write);
            }
        }
    }
}

fn create(handle: Host<usize>, kind: c_int, is_on_host: bool) -> Result {
    let sobol = |is_wide| (Algorithm::Xorwow, Some(Quasi { is_wide, dimensions: 1 }));
    let (algorithm, quasi) = match kind {
        100 | 101 => (Algorithm::Xorwow, None),
        121 => (Algorithm::Mrg, None),
        161 => (Algorithm::Philox, None),
        200 | 201 => sobol(false),
        203 => sobol(true),
        0 => return Err(lacking("CURAND_RNG_TEST")),
        141 => return Err(lacking("CURAND_RNG_PSEUDO_MTGP32")),
        142 => return Err(lacking("CURAND_RNG_PSEUDO_MT19937")),
        202 => return Err(lacking("CURAND_RNG_QUASI_SCRAMBLED_SOBOL32")),
        204 => return Err(lacking("CURAND_RNG_QUASI_SCRAMBLED_SOBOL64")),
        _ => return Err(Failure::Type),
    };
    handle.check()?;
    let (start, order) = (Start { algorithm, seed: 0, offset: 0, is_dynamic: false }, DEFAULT_ORDER);
    handle.set(GENERATORS.insert(Settings { start, quasi, order, is_on_host, stream: 0, lanes: None, position: 0 }))
}

fn normal<T: Into<f64>>(is_logarithmic: bool, mean: T, deviation: T) -> Distribution {
    Distribution::Normal {
        is_double: size_of::<T>() == 8,
        is_logarithmic,
        mean: mean.into(),
        deviation: deviation.into(),
    }
}

fn generate(handle: usize, output: u64, count: usize, distribution: Distribution) -> Result {
    let (source, is_on_host, stream) =
        GENERATORS.with(handle, |it| Ok((it.source(distribution, count)?, it.is_on_host, it.stream)))?;
    let bytes = count.checked_mul(distribution.bytes()).ok_or(Failure::Memory)? as u64;
    if count == 0 {
        return Ok(());
    } else if is_on_host {
        on_host(output)?;
        // SAFETY: the program has promised the room.
        unsafe { source.generate(&|count, task| (0..count).for_each(task), distribution, output, count) };
    } else {
        let (members, alignment) = (Members::one(output), distribution.bytes() as u64);
        let operand = Operand {
            members,
            reach: bytes,
            alignment,
            runs: Box::new(move |visit| visit(0, bytes)),
            role: Role::Write,
        };
        let source = source.clone();
        let body = Box::new(move |run: &Run<'_>| {
            // SAFETY: the device has checked the operand.
            unsafe {
                source.generate(&|count, task| spread(run, count, task), distribution, run.addresses[0][0], count)
            };
        });
        let cost = Cost { operations: OPERATIONS * count as f64, unit: Unit::Single, bytes: bytes as f64 };
        GPU.run(Routine { name: function(), operands: vec![operand], cost, mixes: false, body }, stream, false)?;
    }
    GENERATORS.change(handle, |settings| settings.advance(&source))
}
