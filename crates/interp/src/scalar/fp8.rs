//! The two 8-bit float formats.

use softwarp_ir::Fp8;

const NAN: u32 = 0x7f;
const HALF_NAN: u32 = 0x7fff;

/// Rounds to nearest even. Anything too large, infinity included, becomes the largest finite number.
#[inline(always)]
pub(super) fn from_single(format: Fp8, bits: u32) -> u32 {
    let (dropped, smallest_normal, largest): (u32, f32, f32) = match format {
        Fp8::E4M3 => (20, 1.0 / 64.0, 448.0),
        Fp8::E5M2 => (21, 1.0 / 16384.0, 57344.0),
    };
    let magnitude = (bits & 0x7fff_ffff).min(largest.to_bits());
    let binade = (magnitude & 0x7f80_0000).max(smallest_normal.to_bits());
    // The last place of `grid` is the last place of the result, so the addition does the rounding.
    let grid = binade + (dropped << 23);
    let units = (f32::from_bits(magnitude) + f32::from_bits(grid)).to_bits() - grid;
    let rounded = units + ((binade - smallest_normal.to_bits()) >> dropped);
    if f32::from_bits(bits).is_nan() { NAN } else { rounded | (bits >> 24 & 0x80) }
}

#[inline(always)]
pub(super) fn to_half(format: Fp8, bits: u32) -> u32 {
    let (sign, magnitude) = ((bits & 0x80) << 8, bits & 0x7f);
    match format {
        Fp8::E5M2 if magnitude > 0x7c => HALF_NAN,
        Fp8::E5M2 => sign | magnitude << 8,
        Fp8::E4M3 if magnitude == NAN => HALF_NAN,
        Fp8::E4M3 if magnitude == 0 => sign,
        // A subnormal is a normal f16. Converting its count of 2^-9 to a float normalises it.
        Fp8::E4M3 if magnitude < 8 => sign | (((magnitude as f32).to_bits() >> 13) - ((127 - 15 + 9) << 10)),
        Fp8::E4M3 => sign | ((magnitude << 7) + ((15 - 7) << 10)),
    }
}
