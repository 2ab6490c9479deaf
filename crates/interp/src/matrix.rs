//! What the H100's tensor cores make of f16 tiles, bit for bit. PTX leaves that open.
//!
//! Products are exact, and the exponent of one is the sum of its factors' exponents. With e the largest exponent among
//! the addend and the products that are not zero, each term is cut towards zero to a multiple of 2^(e - 25), and all
//! are added exactly. The sum is cut to an f32, or rounded to the nearest even f16.

use half::f16;
use softwarp_ir::{MatrixForm, WARP_SIZE};

const SIZE: usize = 16;
const KEPT_BITS: i32 = 25;
/// Stands for the exponent of zero. It stays below every other when another is added.
const NO_EXPONENT: i32 = -1000;

type Tile<T> = [[T; SIZE]; SIZE];
type Plane = [u32; WARP_SIZE];

/// The planes are those of [`softwarp_ir::Collective::MatrixMultiply`], without the member mask.
#[inline(always)]
pub(crate) fn multiply(form: MatrixForm, planes: &[Plane; 16]) -> [Plane; 8] {
    let (a, a_exponents) = factor(&planes[..4], form.a_by_rows);
    let (b, b_exponents) = factor(&planes[4..8], form.b_by_rows);
    let mut results = [[0; WARP_SIZE]; 8];
    for row in 0..SIZE {
        let place = |column: usize| (column / 8 * 4 + row / 8 * 2 + column % 2, row % 8 * 4 + column % 8 / 2);
        let (mut addends, mut tops) = ([0.0; SIZE], [0; SIZE]);
        for column in 0..SIZE {
            let bits = planes[8 + place(column).0][place(column).1];
            addends[column] = if form.half_addend { widen(bits) } else { f32::from_bits(bits) };
            tops[column] = exponent(addends[column], if form.half_addend { -14 } else { -126 });
        }
        for k in 0..SIZE {
            for column in 0..SIZE {
                tops[column] = tops[column].max(a_exponents[row][k] + b_exponents[k][column]);
            }
        }
        // The scale leaves the range of an f32 only where every product is zero.
        let scales = tops.map(|top| f32::from_bits((((KEPT_BITS - top).clamp(-126, 90) + 127) as u32) << 23));
        let (mut sums, mut plain) = ([0i32; SIZE], addends);
        for k in 0..SIZE {
            for column in 0..SIZE {
                let product = a[row][k] * b[k][column];
                let term = product * scales[column];
                let term = if term.abs() < (1 << 27) as f32 { term } else { 0.0 };
                // SAFETY: the term is a number within the range, as just checked. A cast would not become vector code.
                sums[column] += unsafe { term.to_int_unchecked::<i32>() };
                plain[column] += product;
            }
        }
        for column in 0..SIZE {
            let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
            let top = tops[column].max(-126);
            let addend = (f64::from(addends[column]) * power(KEPT_BITS - top)) as i64;
            let sum = addend.wrapping_add(sums[column].into()) as f64 * power(top - KEPT_BITS);
            // Products are too small to make a finite sum overflow, so the plain one tells of infinities and NaNs.
            let sum = if plain[column].is_finite() { sum } else { plain[column].into() };
            results[place(column).0][place(column).1] = narrow(sum, form.half_result);
        }
    }
    results
}

#[inline(always)]
fn factor(planes: &[Plane], by_rows: bool) -> (Tile<f32>, Tile<i32>) {
    let mut tile = [[0.0; SIZE]; SIZE];
    for (square, plane) in planes.iter().enumerate() {
        for (lane, &pair) in plane.iter().enumerate() {
            for half in 0..2 {
                let (major, minor) = (square % 2 * 8 + lane / 4, square / 2 * 8 + lane % 4 * 2 + half);
                let (row, column) = if by_rows { (major, minor) } else { (minor, major) };
                tile[row][column] = widen(pair >> (16 * half));
            }
        }
    }
    let mut exponents = [[0; SIZE]; SIZE];
    for (exponent_of, &value) in exponents.as_flattened_mut().iter_mut().zip(tile.as_flattened()) {
        *exponent_of = exponent(value, -14);
    }
    (tile, exponents)
}

#[inline(always)]
fn widen(bits: u32) -> f32 {
    f16::from_bits(bits as u16).to_f32_const()
}

/// A subnormal number has the `lowest` exponent of its type.
#[inline(always)]
fn exponent(value: f32, lowest: i32) -> i32 {
    if value == 0.0 { NO_EXPONENT } else { ((value.to_bits() >> 23 & 0xff) as i32 - 127).max(lowest) }
}

#[inline(always)]
fn narrow(sum: f64, to_half: bool) -> u32 {
    if sum.is_nan() {
        return if to_half { 0x7fff } else { 0x7fff_ffff };
    }
    let nearest = sum as f32;
    let cut = nearest.to_bits() - u32::from(f64::from(nearest).abs() > sum.abs());
    if !to_half {
        return cut;
    }
    // The lowest bit notes what was cut off, so that the second rounding is as good as a single one.
    let sticky = u32::from(f64::from(f32::from_bits(cut)) != sum);
    f16::from_f32_const(f32::from_bits(cut | sticky)).to_bits().into()
}
