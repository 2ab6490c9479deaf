//! The commonest samples, for a whole warp at once: textures of one level and a plain format, unfiltered or bilinear.
//!
//! These are the rules of [`super::footprint`] and [`super::blend`], in loops over lanes that become vector code.

use softwarp_engine::{AddressMode, ChannelKind, Geometry, TexelFormat};
use softwarp_ir::{Level, Sampling, WARP_SIZE};

use super::Unit;
use super::blend::{blend_channel, blend_finite_singles};
use super::footprint::{ONE, Pair, quarters};
use super::texel::Encoding;
use crate::steps::each_lane;

pub type Lanes<T = u32> = [T; WARP_SIZE];

/// An index, or an offset, at which there is no texel.
const NONE: i32 = -1;

/// For each lane, two neighbours along an axis, and how far the sample lies towards the second.
struct Pairs {
    indexes: [Lanes<i32>; 2],
    fractions: Lanes,
}

impl Unit {
    /// The address and the size of the image, if [`Unit::sample_warp`] can sample it in this form.
    #[inline(always)]
    pub fn quick_image(&self, form: Sampling) -> Option<(u64, u32)> {
        let ([image], sampler) = (&self.texture.levels[..], &self.sampler) else { return None };
        let fits = match (self.texture.geometry, form.axes, form.integral) {
            (Geometry::Buffer, 1, true) | (Geometry::Plane, 1 | 2, false) => true,
            (Geometry::Line, 1 | 2, false) => self.texture.layers == 0,
            (Geometry::Volume, 3, false) => !sampler.linear,
            _ => false,
        };
        let is_simple = form.level == Level::Base && !form.cube && !form.offsets && form.gather.is_none();
        let is_plain = matches!(self.texture.format, TexelFormat::Plain { .. })
            && matches!(self.encodings[0], Encoding::Integer { .. } | Encoding::Single | Encoding::Unsigned(8 | 16));
        let has_periods = sampler.address_modes.iter().any(|&mode| mode != mode.without_period());
        let slices = if self.texture.geometry == Geometry::Volume { image.size[2] } else { self.texture.layers.max(1) };
        let [x, y, z] = [image.size[0], image.size[1], slices].map(|size| u64::from(size).checked_sub(1));
        let bytes = z? * image.slice_pitch + y? * image.row_pitch + (x? + 1) * u64::from(self.texel_bytes);
        (fits && is_simple && is_plain && !sampler.linear_levels && (sampler.normalized || !has_periods))
            .then_some((image.address, i32::try_from(bytes).ok()?.cast_unsigned()))
    }

    /// `operands` are the layer and the coordinates. `word` gives the four bytes at an offset within the image. Gives nothing
    /// if some lane needs the general way.
    #[inline(always)]
    pub fn sample_warp(&self, form: Sampling, operands: &[Lanes; 4], word: impl Fn(u32) -> u32) -> Option<[Lanes; 4]> {
        let (image, last_layer) = (&self.texture.levels[0], self.texture.layers.saturating_sub(1));
        let mut results = [[0; WARP_SIZE]; 4];
        let mut slices: Lanes<_> = each_lane(|lane| operands[0][lane].min(last_layer) as i32);

        if form.integral || !self.sampler.linear {
            let (offsets, border) = if form.integral {
                let x: Lanes<_> =
                    each_lane(|lane| if operands[1][lane] < image.size[0] { operands[1][lane] as i32 } else { NONE });
                (self.offsets(&x, &[0; WARP_SIZE], &slices), [0; 4])
            } else {
                if form.axes == 3 {
                    slices = self.pairs(&operands[3], 2)?.indexes[0];
                }
                let (across, down) = (self.pairs(&operands[1], 0)?, self.pairs(&operands[2], 1)?);
                (self.offsets(&across.indexes[0], &down.indexes[0], &slices), self.border)
            };
            for (channel, result) in results.iter_mut().enumerate().take(self.encodings.len()) {
                *result = self.channel(channel, &offsets, border[channel], &word);
                if let Encoding::Unsigned(bits) = self.encodings[0] {
                    *result = each_lane(|lane| Encoding::Unsigned(bits).exact(result[lane] & 0xffff).to_bits());
                }
            }
            return Some(results);
        }

        let (across, down) = (self.pairs(&operands[1], 0)?, self.pairs(&operands[2], 1)?);
        let (mut taps, mut weights) = ([[0; WARP_SIZE]; 4], [[0; WARP_SIZE]; 4]);
        for (tap, offsets_of_tap) in taps.iter_mut().enumerate() {
            *offsets_of_tap = self.offsets(&across.indexes[tap % 2], &down.indexes[tap / 2], &slices);
        }
        for lane in 0..WARP_SIZE {
            let pair = |pairs: &Pairs| Pair { indexes: [0; 2], fraction: pairs.fractions[lane] };
            let quad = quarters(ONE, pair(&across), pair(&down));
            weights.iter_mut().zip(quad).for_each(|(weights, weight)| weights[lane] = weight);
        }
        // Samples at the centres of texels, or along one row, give some taps no weight in any lane.
        let counts = weights.each_ref().map(|weights| *weights != [0; WARP_SIZE]);
        for (channel, result) in results.iter_mut().enumerate().take(self.encodings.len()) {
            let mut values = [[0; WARP_SIZE]; 4];
            for tap in (0..4).filter(|&tap| counts[tap]) {
                values[tap] = self.channel(channel, &taps[tap], self.border[channel], &word);
            }
            *result = blend_lanes(self.encodings[0], &values, &weights)?;
        }
        Some(results)
    }

    /// Where the texels with these indexes lie in the image.
    #[inline(always)]
    fn offsets(&self, x: &Lanes<i32>, y: &Lanes<i32>, z: &Lanes<i32>) -> Lanes<i32> {
        let image = &self.texture.levels[0];
        let pitches = [self.texel_bytes as i32, image.row_pitch as i32, image.slice_pitch as i32];
        each_lane(|lane| {
            let [x, y, z] = [x[lane], y[lane], z[lane]];
            let offset = x.wrapping_mul(pitches[0]).wrapping_add(y.wrapping_mul(pitches[1]));
            if x | y | z < 0 { NONE } else { offset.wrapping_add(z.wrapping_mul(pitches[2])) }
        })
    }

    #[inline(always)]
    fn pairs(&self, coordinates: &Lanes, axis: usize) -> Option<Pairs> {
        let (size, mode) = (self.texture.levels[0].size[axis] as i32, self.sampler.address_modes[axis]);
        let bits = if self.sampler.normalized { self.coordinate_bits } else { 9 };
        let scaled: Lanes<_> = each_lane(|lane| {
            let coordinate = f32::from_bits(coordinates[lane]);
            if coordinate.abs() < f32::MIN_POSITIVE { 0.0 } else { (coordinate * (1 << bits) as f32).floor() }
        });
        if size > 1 << 20 || !scaled.iter().fold(true, |all, value| all & (value.abs() < (1 << 30) as f32)) {
            return None;
        }
        // SAFETY: each is finite and within the range of an i32.
        let mut positions: Lanes<_> = each_lane(|lane| unsafe { scaled[lane].to_int_unchecked::<i32>() });
        if self.sampler.normalized {
            let near: Lanes<_> = match mode {
                AddressMode::Wrap => each_lane(|lane| positions[lane] & ((1 << bits) - 1)),
                AddressMode::Mirror => each_lane(|lane| positions[lane] & ((2 << bits) - 1)),
                AddressMode::Clamp | AddressMode::Border => {
                    each_lane(|lane| positions[lane].max(-1 << bits).min(2 << bits))
                }
            };
            positions = each_lane(|lane| ((i64::from(near[lane]) * i64::from(size)) >> (bits - 9)) as i32);
        }
        if !self.sampler.linear {
            let index = addressed(&each_lane(|lane| positions[lane] >> 9), size, mode);
            return Some(Pairs { indexes: [index; 2], fractions: [0; WARP_SIZE] });
        }
        let (low, high) = if mode == AddressMode::Clamp { (0, (size - 1) << 8) } else { (i32::MIN, i32::MAX) };
        let positions: Lanes<_> = each_lane(|lane| (((positions[lane] + 1) >> 1) - ONE as i32 / 2).min(high).max(low));
        let neighbours = |step: i32| each_lane(|lane| (positions[lane] >> 8) + step);
        Some(Pairs {
            indexes: [addressed(&neighbours(0), size, mode), addressed(&neighbours(1), size, mode)],
            fractions: each_lane(|lane| positions[lane] as u32 % ONE),
        })
    }

    #[inline(always)]
    fn channel(&self, channel: usize, offsets: &Lanes<i32>, border: u32, word: &impl Fn(u32) -> u32) -> Lanes {
        let TexelFormat::Plain { kind, bits, .. } = self.texture.format else { unreachable!("the format is plain") };
        let (start, spare) = (channel as u32 * u32::from(bits / 8), 32 - u32::from(bits));
        let words: Lanes<_> = each_lane(|lane| word(offsets[lane].max(0) as u32 + start) << spare);
        let extended: Lanes<_> = match kind {
            ChannelKind::Signed => each_lane(|lane| (words[lane] as i32 >> spare) as u32),
            _ => each_lane(|lane| words[lane] >> spare),
        };
        each_lane(|lane| if offsets[lane] < 0 { border } else { extended[lane] })
    }
}

/// Both arguments are by tap. The loops are spelt out, because a closure as large as their bodies is not inlined, and is
/// then compiled without vectors.
#[inline(always)]
fn blend_lanes(encoding: Encoding, values: &[Lanes; 4], weights: &[Lanes; 4]) -> Option<Lanes> {
    let column = |rows: &[Lanes; 4], lane: usize| [rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]];
    let terms = |lane| (column(values, lane), column(weights, lane));
    let is_finite = || values.as_flattened().iter().fold(true, |all, &bits| all & f32::from_bits(bits).is_finite());
    let mut blended = [0; WARP_SIZE];
    let lanes = blended.iter_mut().enumerate();
    match encoding {
        Encoding::Unsigned(8) => {
            for (lane, result) in lanes {
                *result = blend_channel(Encoding::Unsigned(8), [terms(lane)]);
            }
        }
        Encoding::Unsigned(16) => {
            for (lane, result) in lanes {
                *result = blend_channel(Encoding::Unsigned(16), [terms(lane)]);
            }
        }
        Encoding::Single if is_finite() => {
            for (lane, result) in lanes {
                *result = blend_finite_singles(terms(lane));
            }
        }
        _ => return None,
    }
    Some(blended)
}

/// With a period, the indexes are at most one outside it.
#[inline(always)]
fn addressed(indexes: &Lanes<i32>, size: i32, mode: AddressMode) -> Lanes<i32> {
    let within = |index: i32, period: i32| {
        index
            + if index < 0 {
                period
            } else if index >= period {
                -period
            } else {
                0
            }
    };
    match mode {
        AddressMode::Border => {
            each_lane(|lane| if (indexes[lane] as u32) < size as u32 { indexes[lane] } else { NONE })
        }
        AddressMode::Clamp => each_lane(|lane| indexes[lane].min(size - 1).max(0)),
        AddressMode::Wrap => each_lane(|lane| within(indexes[lane], size)),
        AddressMode::Mirror => each_lane(|lane| {
            let index = within(indexes[lane], 2 * size);
            index.min(2 * size - 1 - index)
        }),
    }
}
