//! The operands: every pair of a list of edge values, then seeded random ones that favour the hard places.
//!
//! Any change here calls for a new recording.

use crate::float::{self, Format};

/// The operands a, b and c.
pub type Case = [u64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operands {
    /// Of this many bits. Those above are arbitrary.
    Integers(u32),
    /// Fewer words, for the many forms that work on their bytes and halves.
    Bytes,
    /// A 16-bit format comes in packed pairs.
    Floats(Format),
}

impl Operands {
    pub fn name(self) -> String {
        match self {
            Operands::Integers(bits) => format!("integers{bits}"),
            Operands::Bytes => "bytes".into(),
            Operands::Floats(format) => format!("e{}m{}", format.exponent_bits, format.fraction_bits),
        }
    }

    pub fn count(self) -> usize {
        if self == Operands::Bytes { 1024 } else { 4096 }
    }

    pub fn cases(self) -> Vec<Case> {
        let random = &mut Random(0x5eed);
        let count = self.count();
        match self {
            Operands::Integers(bits) => {
                let edges = integer_edges(bits);
                let cases = fill(count, &edges, random, |random| [(); 3].map(|()| integer(bits, &edges, random)));
                let mask = u64::MAX >> (64 - bits);
                cases.into_iter().map(|case| case.map(|value| value & mask | random.next() & !mask)).collect()
            }
            Operands::Bytes => {
                let edges = [0, 1, 2, 31, 32, 0xff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0x8080_8080];
                fill(count, &edges, random, |random| [(); 3].map(|()| integer(32, &edges, random) & 0xffff_ffff))
            }
            Operands::Floats(format) => {
                let edges = float_edges(format);
                let mut lanes = || fill(count, &edges, random, |random| float_case(format, &edges, random));
                let low = lanes();
                if format.bits() > 16 {
                    return low;
                }
                let pack = |(low, high): (&Case, &Case)| [0, 1, 2].map(|index| low[index] | high[index] << 16);
                low.iter().zip(lanes().iter().rev()).map(pack).collect()
            }
        }
    }
}

/// All operands a, then all b, then all c.
pub fn to_bytes(cases: &[Case]) -> Vec<u8> {
    (0..3).flat_map(|index| cases.iter().flat_map(move |case| case[index].to_le_bytes())).collect()
}

fn fill(count: usize, edges: &[u64], random: &mut Random, other: impl Fn(&mut Random) -> Case) -> Vec<Case> {
    let case = |index: usize| match edges.get(index / edges.len()) {
        Some(&a) => [a, edges[index % edges.len()], random.pick(edges)],
        None => other(random),
    };
    (0..count).map(case).collect()
}

fn integer_edges(bits: u32) -> Vec<u64> {
    let top: u64 = 1 << (bits - 1);
    let mut edges = vec![0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 260];
    edges.extend([0x7fff, 0x8000, 0xffff, 0x7f_ffff, 0x80_0000, 0x100_0001, 0x8000_0000, 0xffff_ffff, 1 << 32]);
    edges.extend([top - 1, top, top + 1, u64::MAX, u64::MAX - 1, -129i64 as u64, 0x807f_01ff_807f_01ff]);
    edges
}

fn integer(bits: u32, edges: &[u64], random: &mut Random) -> u64 {
    let magnitude = match random.below(8) {
        0 => return random.pick(edges),
        1 => return u64::from_le_bytes([(); 8].map(|()| random.pick(&[0, 1, 0x7f, 0x80, 0xff]))),
        2 | 3 => random.below(u64::from(bits) + 4),
        4 => random.next() >> (64 - bits) >> random.below(bits.into()),
        5 => near_tie(bits, random) >> random.below(bits.into()),
        _ => random.next(),
    };
    if random.below(4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

/// Random bits that end in 1000…, or in one more or less than that.
fn near_tie(bits: u32, random: &mut Random) -> u64 {
    // Half of the time the run of zeros starts just where some narrower format ends.
    let kept =
        if random.below(2) == 0 { random.below(bits.into()) } else { random.pick(&[2, 3, 7, 8, 10, 11, 23, 24, 53]) };
    let zeros = u64::from(bits).saturating_sub(kept + 1);
    let leading = if random.below(8) == 0 { u64::MAX } else { random.next() };
    ((leading | 1) << zeros).wrapping_add(random.pick(&[0, 0, 1, u64::MAX])) & u64::MAX >> (64 - bits)
}

fn float_edges(format: Format) -> Vec<u64> {
    let (sign, normal, infinity, one) =
        (format.sign(), format.smallest_normal(), format.infinity(), format.encode(1.0));
    let mut edges = Vec::new();
    for magnitude in [0, 1, normal - 1, normal, one - 1, one, one + 1, infinity - 1, infinity] {
        edges.extend([magnitude, magnitude | sign]);
    }
    let half_unit = format.unit_in_last_place(1.0) / 2.0;
    let values = [0.5, -0.5, 2.0, 2.5, -1.5, 3.0, 0.1, -7.0, half_unit, 255.5, 65519.0, 2147483648.0];
    edges.extend(values.map(|value| format.encode(value)));
    edges.extend([normal + 1, normal / 2, infinity - 2 * normal, one - 2]);
    // Quiet and signalling NaNs, and the one that marks an element that is out of bounds.
    edges.extend([sign - 1, sign | infinity | (normal / 2) | 5, infinity + 1, sign | infinity | (normal / 4)]);
    edges.extend([sign - 9, format.mask() - 8]);
    edges
}

fn float_case(format: Format, edges: &[u64], random: &mut Random) -> Case {
    let [a, b, c] = [(); 3].map(|()| if random.below(16) == 0 { random.pick(edges) } else { float(format, random) });
    let (kind, sign) = (random.below(8), random.next() & format.sign());
    let mut near = |value: f64| format.encode(value).wrapping_add(random.below(4)).wrapping_sub(1) & format.mask();
    let (x, y, tiny) = (format.decode(a), format.decode(b), format.decode(format.smallest_normal()));
    match kind {
        // An addend that cancels the product, or the other addend.
        0 => [a, b, near(-x * y)],
        1 => [a, near(x) ^ sign, c],
        // A product or a quotient on the edge of underflow.
        2 => [a, near(tiny / x) ^ sign, c & (format.sign() | format.smallest_normal() << 1)],
        3 => [near(tiny * y) ^ sign, b, c],
        _ => [a, b, c],
    }
}

fn float(format: Format, random: &mut Random) -> u64 {
    let bias = format.bias();
    let (centre, spread) = match random.below(8) {
        0..=2 => (0, 3),
        3 => (0, bias + 1),
        4 => (0, i64::from(format.fraction_bits) + 3),
        5 => (random.pick(&[7, 15, 23, 31, 63]), 1),
        6 => (random.pick(&[-bias, -bias / 2, bias / 2, bias]), 2),
        // Where narrower formats end.
        _ => (random.pick(&[-149, -133, -127, -24, -15, -8, 8, 15, float::F32.bias()]), 1),
    };
    let exponent = (centre + random.below(2 * spread as u64 + 1) as i64 - spread + bias).clamp(0, 2 * bias) as u64;
    let fraction = match random.below(8) {
        0 => random.pick(&[0, format.smallest_normal() - 1]),
        1..=4 => near_tie(format.fraction_bits, random),
        _ => random.below(format.smallest_normal()),
    };
    random.next() & format.sign() | exponent << format.fraction_bits | fraction
}

/// SplitMix64: a recording must outlive any library's choice of generator.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.below(values.len() as u64) as usize]
    }
}

pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
