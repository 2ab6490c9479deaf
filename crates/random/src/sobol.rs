//! Sobol's sequence, in the order of the Gray code (Antonov and Saleev, 1979).
//!
//! The polynomials and the first direction numbers are those of Stephen Joe and Frances Kuo (2008, `new-joe-kuo-6`), which
//! come with the `sobol` crate under their BSD licence.

use std::sync::LazyLock;

use sobol::params::JoeKuoD6;

use crate::distribution::{DOUBLE_UNIT, WORD_UNIT, single};
use crate::{Distribution, Sink, Spread};

/// As many as cuRAND has.
pub const MOST_DIMENSIONS: usize = 20_000;

/// The numbers of one task.
const STRETCH: usize = 1 << 14;

/// The direction numbers of every dimension. Their upper halves are those for 32 bits.
pub static DIRECTIONS: LazyLock<Vec<[u64; 64]>> = LazyLock::new(|| directions(&JoeKuoD6::extended()));

/// Those of the first thousand, which load much faster.
static FIRST_DIRECTIONS: LazyLock<Vec<[u64; 64]>> = LazyLock::new(|| directions(&JoeKuoD6::standard()));

/// Some points of the sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Points {
    /// 64 bits rather than 32. A sequence of 32 starts again after 2³² points.
    pub is_wide: bool,
    /// At most [`MOST_DIMENSIONS`].
    pub dimensions: usize,
    pub first: u64,
    pub count: usize,
}

impl Points {
    /// Gives all the points' first coordinates, then all their second ones. There is no Poisson distribution here.
    pub fn generate(self, spread: Spread<'_>, distribution: Distribution, sink: Sink<'_>) {
        let table = if self.dimensions <= FIRST_DIRECTIONS.len() { &FIRST_DIRECTIONS } else { &DIRECTIONS };
        let stretches = self.count.div_ceil(STRETCH);
        spread(self.dimensions * stretches, &|task| {
            let (dimension, start) = (task / stretches, task % stretches * STRETCH);
            let (mut output, mut code, mut bits) = (Vec::new(), 0, 0);
            for index in (start..self.count.min(start + STRETCH)).map(|index| self.first.wrapping_add(index as u64)) {
                let index = if self.is_wide { index } else { index % (1 << 32) };
                let mut changes = std::mem::replace(&mut code, index ^ index >> 1) ^ code;
                while changes != 0 {
                    bits ^= table[dimension][changes.trailing_zeros() as usize];
                    changes &= changes - 1;
                }
                self.append(distribution, bits, &mut output);
            }
            sink((dimension * self.count + start) * distribution.bytes(), &output);
        });
    }

    fn append(self, distribution: Distribution, bits: u64, output: &mut Vec<u8>) {
        let word = (bits >> 32) as u32;
        let fine = |bits: u64| match self.is_wide {
            true => ((bits >> 11) as f64).mul_add(DOUBLE_UNIT, DOUBLE_UNIT / 2.0),
            false => ((bits >> 32) as f64 + 0.5) * f64::from(WORD_UNIT),
        };
        match distribution {
            Distribution::Bits | Distribution::Poisson { .. } => output.extend(word.to_ne_bytes()),
            Distribution::WideBits => output.extend(bits.to_ne_bytes()),
            Distribution::Uniform { is_double: false } => output.extend(single(word).to_ne_bytes()),
            Distribution::Uniform { is_double: true } => {
                output.extend((fine(bits) + if self.is_wide { 0.0 } else { f64::from(WORD_UNIT) / 2.0 }).to_ne_bytes());
            }
            Distribution::Normal { is_double, is_logarithmic, mean, deviation } => {
                // The upper half is the mirror image of the lower, where small probabilities keep their precision.
                let (lower, sign) = if word > 1 << 31 { (!bits, -1.0) } else { (bits, 1.0) };
                let probability = if is_double { fine(lower) } else { single((lower >> 32) as u32).into() };
                let normal = (sign * quantile(probability)).mul_add(deviation, mean);
                let number = if is_logarithmic { normal.exp() } else { normal };
                if is_double {
                    output.extend(number.to_ne_bytes())
                } else {
                    output.extend((number as f32).to_ne_bytes())
                }
            }
        }
    }
}

fn directions(parameters: &JoeKuoD6) -> Vec<[u64; 64]> {
    let others = parameters.dim_params.iter().map(|dimension| {
        let (mut numbers, degree) = ([0; 64], dimension.m.len());
        for bit in 0..64 {
            numbers[bit] = match dimension.m.get(bit) {
                Some(&initial) => u64::from(initial) << (63 - bit),
                None => (1..degree)
                    .filter(|back| dimension.a >> (degree - 1 - back) & 1 == 1)
                    .fold(numbers[bit - degree] ^ numbers[bit - degree] >> degree, |sum, back| {
                        sum ^ numbers[bit - back]
                    }),
            };
        }
        numbers
    });
    [std::array::from_fn(|bit| 1 << (63 - bit))].into_iter().chain(others).take(MOST_DIMENSIONS).collect()
}

/// The inverse of the normal distribution, up to about a half: Hastings's estimate, and two of Halley's steps.
fn quantile(probability: f64) -> f64 {
    use std::f64::consts::{SQRT_2, TAU};
    let root = (-2.0 * probability.ln()).sqrt();
    let estimate = (2.30753 + 0.27061 * root) / (1.0 + root * (0.99229 + 0.04481 * root)) - root;
    (0..2).fold(estimate, |x, _| {
        let excess = match probability > 0.25 {
            true => libm::erf(x / SQRT_2) / 2.0 - (probability - 0.5),
            false => libm::erfc(-x / SQRT_2) / 2.0 - probability,
        };
        let step = excess * TAU.sqrt() * (x * x / 2.0).exp();
        x - step / (1.0 + x * step / 2.0)
    })
}
