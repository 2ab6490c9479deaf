//! Whether two results that are not the same bits are near enough.
//!
//! Memory has no types, so they are guessed, from the kernel's signature and from the bits. The guess leans to the strict
//! side: integers below 200 million, of either sign, pass for floats only from a kernel whose pointers are all to floats.

use std::cell::OnceCell;

/// Doubles may differ by this part of what floats may.
const DOUBLE_PART: f64 = 1e-8;
/// In units of the last place.
const HALF_DISTANCE: u16 = 1;
const SMALL_INTEGER: u32 = 1 << 24;
const FEWEST_DOUBLES: usize = 4;

#[derive(Clone, Copy)]
pub struct Tolerance {
    relative: f64,
    /// What any two numbers may differ by.
    absolute: f64,
    names_half: bool,
    names_float: bool,
    names_double: bool,
    /// It has pointers, and all are to this type.
    only_floats: bool,
    only_doubles: bool,
}

/// The card's values around the one in question. A sum that cancels, or a sine near zero, errs as much as its neighbours.
pub struct Neighbours<'a> {
    bytes: &'a [u8],
    float: OnceCell<f64>,
    double: OnceCell<f64>,
    are_doubles: OnceCell<bool>,
}

impl Tolerance {
    pub fn new(relative: f64, signature: &str) -> Tolerance {
        let names =
            |name: &str| signature.split(|letter: char| !letter.is_alphanumeric()).any(|word| word.starts_with(name));
        let names_half = names("half") || names("bfloat16");
        let targets = || signature.rsplit('*').skip(1).map(|before| before.trim_end_matches(" const"));
        let [only_floats, only_doubles] =
            ["float", "double"].map(|name| signature.contains('*') && targets().all(|target| target.ends_with(name)));
        Tolerance {
            relative,
            absolute: 0.0,
            names_half,
            names_float: names("float"),
            names_double: names("double"),
            only_floats,
            only_doubles,
        }
    }

    pub fn or_within(self, absolute: f64) -> Tolerance {
        Tolerance { absolute, ..self }
    }

    /// For what is rounding noise where the exact result is 0.
    fn is_negligible(self, values: [Option<f64>; 2]) -> bool {
        matches!(values, [Some(card), Some(ours)] if (card - ours).abs() < self.absolute)
    }

    pub fn accepts_word(self, [card, ours]: [u32; 2], neighbours: &Neighbours) -> bool {
        let is_near = |shift: u32| ((card >> shift) as u16).abs_diff((ours >> shift) as u16) <= HALF_DISTANCE;
        let scale =
            || *neighbours.float.get_or_init(|| median(neighbours.bytes, |bits| float(u32::from_ne_bytes(bits))));
        let floats = [card, ours].map(f32::from_bits);
        let are_usual = floats.iter().all(|value| !value.is_subnormal());
        self.is_negligible([card, ours].map(float))
            || self.relative > 0.0
                && (self.names_half && is_near(0) && is_near(16)
                    || self.only_floats && are_usual && are_alike(floats.map(f64::from), self.relative)
                    || are_close([card, ours].map(float), self.relative, scale))
    }

    pub fn accepts_double(self, values: [u64; 2], neighbours: &Neighbours) -> bool {
        // A counter that lies before a float is not the low half of a double.
        let [card, ours] = values.map(|bits| (bits as i32).unsigned_abs() < SMALL_INTEGER);
        let are_doubles = if self.names_float { false } else { self.names_double || neighbours.are_doubles() };
        if are_doubles && self.is_negligible(values.map(double)) {
            return true;
        }
        if self.relative == 0.0 || !self.names_double && (self.names_float || card && ours && !are_doubles) {
            return false;
        }
        // Pairs of floats, read as doubles, have wildly different sizes, which make no scale.
        let scale = || match are_doubles {
            true => {
                *neighbours.double.get_or_init(|| median(neighbours.bytes, |bits| double(u64::from_ne_bytes(bits))))
            }
            false => 0.0,
        };
        let were_floats =
            values.iter().all(|bits| bits.trailing_zeros() >= f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);
        let relative = self.relative * if were_floats { 1.0 } else { DOUBLE_PART };
        self.only_doubles && are_alike(values.map(f64::from_bits), relative)
            || are_close(values.map(double), relative, scale)
    }

    /// A word as it was most likely meant. `whole` is the eight bytes that it is part of.
    pub fn show(self, word: u32, whole: u64) -> String {
        match (double(whole), float(word)) {
            (Some(value), _) if self.names_double && !self.names_float => format!("{whole:#018x} ({value:?})"),
            (_, Some(value)) if word != 0 => format!("{word:#010x} ({:?})", value as f32),
            _ => format!("{word:#010x} ({})", word as i32),
        }
    }
}

impl<'a> Neighbours<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Neighbours { bytes, float: OnceCell::new(), double: OnceCell::new(), are_doubles: OnceCell::new() }
    }

    /// The low half of a computed double is noise: mostly neither a small integer nor a float of an everyday size.
    fn are_doubles(&self) -> bool {
        *self.are_doubles.get_or_init(|| {
            let is_noise = |low: u32| {
                (low as i32).unsigned_abs() >= SMALL_INTEGER && !(1e-8..1e8).contains(&f32::from_bits(low).abs())
            };
            let values = self.bytes.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
            let values = values.filter(|&bits| bits != 0);
            let likely = values.clone().filter(|&bits| double(bits).is_some() && is_noise(bits as u32)).count();
            likely >= FEWEST_DOUBLES && 3 * likely > values.count()
        })
    }
}

fn float(bits: u32) -> Option<f64> {
    Some(f64::from(f32::from_bits(bits))).filter(|value| *value == 0.0 || (1e-30..1e30).contains(&value.abs()))
}

fn double(bits: u64) -> Option<f64> {
    Some(f64::from_bits(bits)).filter(|value| *value == 0.0 || (1e-200..1e200).contains(&value.abs()))
}

fn are_close(values: [Option<f64>; 2], relative: f64, scale: impl FnOnce() -> f64) -> bool {
    let [Some(card), Some(ours)] = values else { return false };
    (card - ours).abs() <= relative * card.abs().max(ours.abs()).max(scale())
}

/// For numbers of any size. PTX leaves the bits of most NaNs open.
fn are_alike([card, ours]: [f64; 2], relative: f64) -> bool {
    card.is_nan() && ours.is_nan()
        || card.is_finite() && ours.is_finite() && are_close([card, ours].map(Some), relative, || 0.0)
}

/// Of the magnitudes that are not zero.
fn median<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> Option<f64>) -> f64 {
    let values = bytes.as_chunks().0.iter().filter_map(|&bits| read(bits));
    let mut sizes: Vec<f64> = values.map(f64::abs).filter(|&size| size > 0.0).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_may_be_near_and_integers_may_not() {
        let ones = 1f32.to_ne_bytes().repeat(4);
        let accepts =
            |signature, words, around| Tolerance::new(1e-4, signature).accepts_word(words, &Neighbours::new(around));
        assert!(accepts("", [1.0, 1.00005].map(f32::to_bits), &[]));
        assert!(!accepts("", [1.0, 1.0002].map(f32::to_bits), &[]));
        assert!(accepts("", [0.0, 1e-7].map(f32::to_bits), &ones));
        assert!(!accepts("", [0.0, 1e-7].map(f32::to_bits), &[]));
        for integers in [[0, 1], [100_000_000, 100_000_001], [-1, -2], [-100_000_000, -100_000_001]] {
            assert!(!accepts("", integers.map(i32::cast_unsigned), &ones), "{integers:?}");
        }
        assert!(accepts("f(__half*)", [0x3c00_3c00, 0x3c01_3bff], &[]));
        assert!(!accepts("f(float*)", [0x3c00_3c00, 0x3c01_3bff], &[]));
        assert!(accepts("f(float const*, float*, int)", [2e35, 2.00001e35].map(f32::to_bits), &[]));
        assert!(!accepts("f(float*, int*)", [2e35, 2.00001e35].map(f32::to_bits), &[]));
        assert!(accepts("f(float*)", [0x7fc0_0000, 0xffc0_0000], &[]));
        assert!(!accepts("f(float*)", [f32::INFINITY, 1.0].map(f32::to_bits), &[]));
        assert!(!accepts("f(float*)", [100_000, 100_001], &ones));
    }

    #[test]
    fn a_pair_of_words_is_not_taken_for_a_double() {
        let accepts = |signature, values| Tolerance::new(1e-4, signature).accepts_double(values, &Neighbours::new(&[]));
        assert!(accepts("f(double*)", [0.1, 0.1 + 1e-14].map(f64::to_bits)));
        assert!(!accepts("f(double*)", [0.1, 0.1 + 1e-11].map(f64::to_bits)));
        assert!(accepts("f(double*)", [0.1, 0.100001].map(|value: f32| f64::from(value).to_bits())));
        assert!(!accepts("f(float*)", [0x3f80_0000_3f80_0000, 0x3f80_0000_3f80_1000]));
        assert!(!accepts("f(Cell*)", [0x3f80_0000_0000_0007, 0x3f80_0000_0000_0008]));

        let sines: Vec<u8> = (1..40).flat_map(|angle| f64::from(angle).sin().to_ne_bytes()).collect();
        let pairs: Vec<u8> = (1..40).flat_map(|count| (0x3f80_0000_0000_0000_u64 + count).to_ne_bytes()).collect();
        let among = |around, values| Tolerance::new(1e-4, "").accepts_double(values, &Neighbours::new(around));
        assert!(among(&sines, [0.5, 0.5 + 1e-15].map(f64::to_bits)) && among(&sines, [0.0, 1e-15].map(f64::to_bits)));
        assert!(!among(&pairs, [0.5, 0.5 + 1e-15].map(f64::to_bits)));
    }
}
