//! From random words to numbers. As a rule, a number takes as many bytes of words as it has itself.

use std::f32::consts::TAU;

use crate::Algorithm;
use crate::mrg::MODULUS;
use crate::poisson::Poisson;

pub(crate) const WORD_UNIT: f32 = 1.0 / (1u64 << 32) as f32;
pub(crate) const DOUBLE_UNIT: f64 = 1.0 / (1u64 << 53) as f64;

/// From this mean on, a Poisson number is a rounded normal one.
const NEARLY_NORMAL_MEAN: f64 = 2000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Bits,
    /// Only Sobol's sequence of 64 bits has these.
    WideBits,
    /// Above 0, and up to 1.
    Uniform {
        is_double: bool,
    },
    /// If `is_logarithmic`, that of the numbers' logarithms.
    Normal {
        is_double: bool,
        is_logarithmic: bool,
        mean: f64,
        deviation: f64,
    },
    /// The mean is positive.
    Poisson {
        mean: f64,
    },
}

/// A distribution with its tables.
pub(crate) struct Sampler {
    algorithm: Algorithm,
    distribution: Distribution,
    poisson: Option<Poisson>,
}

impl Distribution {
    /// Of one number.
    pub fn bytes(self) -> usize {
        match self {
            Distribution::Uniform { is_double: true } | Distribution::Normal { is_double: true, .. } => 8,
            Distribution::WideBits => 8,
            _ => 4,
        }
    }

    pub(crate) fn is_paired(self) -> bool {
        matches!(self, Distribution::Normal { .. })
    }
}

impl Sampler {
    pub fn new(algorithm: Algorithm, distribution: Distribution) -> Sampler {
        let poisson = match distribution {
            Distribution::Poisson { mean } if mean < NEARLY_NORMAL_MEAN => Some(Poisson::new(mean)),
            _ => None,
        };
        Sampler { algorithm, distribution, poisson }
    }

    /// Whether each number is half a normal pair, from three words: those of the pair, and which half.
    pub fn halves_pairs(&self) -> bool {
        let is_nearly_normal = matches!(self.distribution, Distribution::Poisson { .. }) && self.poisson.is_none();
        is_nearly_normal && self.algorithm == Algorithm::Xorwow
    }

    /// The words for the numbers of one turn.
    pub fn words_for(&self, numbers: usize) -> usize {
        match self.algorithm {
            Algorithm::Mrg => numbers,
            _ if self.halves_pairs() => 3,
            _ => numbers * self.distribution.bytes() / 4,
        }
    }

    /// Normal numbers come in pairs, by Box and Muller's method.
    pub fn sample(&self, words: &[u32], output: &mut [u8]) {
        match self.distribution {
            distribution if self.algorithm == Algorithm::Mrg => sample_residues(distribution, words, output),
            Distribution::Bits | Distribution::WideBits => convert(words, output, |[word]| [word.to_ne_bytes()]),
            Distribution::Poisson { mean } => {
                let round = |normal: f32| ((mean.sqrt() * f64::from(normal) + mean + 0.5) as u32).to_ne_bytes();
                match &self.poisson {
                    Some(table) => convert(words, output, |[word]| [table.sample(word).to_ne_bytes()]),
                    None if self.halves_pairs() => {
                        convert(words, output, |[a, b, half]| [round(normal_pair(a, b)[half as usize])])
                    }
                    None => convert(words, output, |[a, b]| normal_pair(a, b).map(round)),
                }
            }
            Distribution::Uniform { is_double: false } => convert(words, output, |[word]| [single(word).to_ne_bytes()]),
            Distribution::Uniform { is_double: true } => convert(words, output, |[a, b]| [double(a, b).to_ne_bytes()]),
            Distribution::Normal { is_double: false, is_logarithmic, mean, deviation } => {
                convert(words, output, |[a, b]| {
                    let pair = normal_pair(a, b).map(|part| part.mul_add(deviation as f32, mean as f32));
                    pair.map(|number| if is_logarithmic { number.exp() } else { number }.to_ne_bytes())
                });
            }
            Distribution::Normal { is_double: true, is_logarithmic, mean, deviation } => {
                convert(words, output, |[a, b, c, d]| {
                    fine_pair(double(a, b), double(c, d), is_logarithmic, mean, deviation).map(f64::to_ne_bytes)
                });
            }
        }
    }
}

/// A word of MRG32k3a is a fraction of its modulus, and makes one number of either precision. It has no Poisson numbers.
fn sample_residues(distribution: Distribution, words: &[u32], output: &mut [u8]) {
    /// Stretches the words over all 32 bits, as the card does.
    const SPREAD: f64 = 1.000_000_048_662;
    let unit = |word: u32| f64::from(word) * (1.0 / MODULUS as f64);
    match distribution {
        Distribution::Uniform { is_double: false } => {
            convert(words, output, |[word]| [(unit(word) as f32).to_ne_bytes()])
        }
        Distribution::Uniform { is_double: true } => convert(words, output, |[word]| [unit(word).to_ne_bytes()]),
        Distribution::Normal { is_double, is_logarithmic, mean, deviation } => {
            let pair = |[size, turn]: [u32; 2]| fine_pair(unit(size), unit(turn), is_logarithmic, mean, deviation);
            match is_double {
                true => convert(words, output, |words| pair(words).map(f64::to_ne_bytes)),
                false => convert(words, output, |words| pair(words).map(|number| (number as f32).to_ne_bytes())),
            }
        }
        _ => convert(words, output, |[word]| [((f64::from(word) * SPREAD) as u32).to_ne_bytes()]),
    }
}

fn fine_pair(size: f64, turns: f64, is_logarithmic: bool, mean: f64, deviation: f64) -> [f64; 2] {
    let radius = (-2.0 * size.ln()).sqrt();
    let pair = sine_and_cosine(turns).map(|part| (part * radius).mul_add(deviation, mean));
    pair.map(|number| if is_logarithmic { number.exp() } else { number })
}

fn convert<const WORDS: usize, const BYTES: usize, const NUMBERS: usize>(
    words: &[u32],
    output: &mut [u8],
    numbers: impl Fn([u32; WORDS]) -> [[u8; BYTES]; NUMBERS],
) {
    for (&words, output) in words.as_chunks().0.iter().zip(output.chunks_exact_mut(BYTES * NUMBERS)) {
        output.copy_from_slice(numbers(words).as_flattened());
    }
}

fn normal_pair(size: u32, turn: u32) -> [f32; 2] {
    let (radius, unit) = ((-2.0 * single(size).ln()).sqrt(), WORD_UNIT * TAU);
    <[f32; 2]>::from((turn as f32).mul_add(unit, unit / 2.0).sin_cos()).map(|part| part * radius)
}

pub(crate) fn single(word: u32) -> f32 {
    word as f32 * WORD_UNIT + WORD_UNIT / 2.0
}

fn double(low: u32, high: u32) -> f64 {
    (u64::from(low) ^ u64::from(high) << 21) as f64 * DOUBLE_UNIT + DOUBLE_UNIT / 2.0
}

/// Whole quarters are taken off first, which is exact, so that results near zero keep their precision.
fn sine_and_cosine(turns: f64) -> [f64; 2] {
    let quarters = (4.0 * turns).round();
    let (sine, cosine) = ((turns - quarters / 4.0) * std::f64::consts::TAU).sin_cos();
    [[sine, cosine], [cosine, -sine], [-sine, -cosine], [-cosine, sine]][quarters as usize % 4]
}
