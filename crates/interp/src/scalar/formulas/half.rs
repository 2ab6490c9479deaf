//! f16 and bf16, computed in f32.

use super::Arguments;
use super::arithmetic::extreme;
use super::math::Math;
use super::rounding::Error;
use super::value::Value;
use softwarp_ir::{FloatMode, FloatOp, FloatType, Rounding};

#[derive(Clone, Copy)]
pub(super) enum Half {
    Ieee,
    Brain,
}

const NAN: u32 = 0x7fff;
const SIGN: u32 = 0x8000;
/// The smallest normal f16.
const MIN_NORMAL: f32 = 1.0 / 16384.0;

impl Half {
    #[inline(always)]
    pub fn of(ty: FloatType) -> Half {
        if matches!(ty, FloatType::BF16) { Half::Brain } else { Half::Ieee }
    }

    /// The number in the low 16 bits. A bf16 NaN keeps its bits.
    #[inline(always)]
    pub fn widen<M: Math>(self, bits: Value<M, u32>, ftz: bool) -> Value<M, f32> {
        let Half::Ieee = self else {
            return (bits << 16).reinterpret().flush_if(ftz);
        };
        // The fields in f32's places; the multiplication mends the exponent's bias, also for subnormals.
        let fields = (bits << 16).reinterpret::<i32>() >> 3 & !0x7000_0000;
        let scaled = fields.reinterpret::<f32>() * f32::from_bits((127 + 112) << 23);
        let exponent = bits & 0x7c00;
        let value = exponent.eq(0x7c00).select((fields | 0x7f80_0000).reinterpret(), scaled);
        if ftz { value.zero_where(exponent.eq(0)) } else { value }
    }

    /// Rounds to nearest even.
    #[inline(always)]
    pub fn narrow<M: Math>(self, a: Value<M, f32>) -> Value<M, u32> {
        let bits = a.bits();
        let rounded = match self {
            Half::Brain => (bits + 0x7fff + (bits >> 16 & 1)) >> 16,
            Half::Ieee => {
                let magnitude = a.abs().bits().at_most(65536f32.to_bits());
                let binade = (magnitude & 0x7f80_0000).at_least(MIN_NORMAL.to_bits());
                // The last place of `grid` is the last place of the result, so the addition does the rounding.
                let grid = binade + (13 << 23);
                let units = (magnitude.reinterpret::<f32>() + grid.reinterpret::<f32>()).bits() - grid;
                (units + ((binade - MIN_NORMAL.to_bits()) >> 13)) | a.sign() >> 16
            }
        };
        a.is_nan().select(a.constant(NAN), rounded)
    }

    #[inline(always)]
    pub fn round<M: Math>(self, rounding: Rounding, a: Value<M, f32>) -> Value<M, u32> {
        let nearest = self.narrow(a);
        if matches!(rounding, Rounding::NearestEven) {
            return nearest;
        }
        Error::between(self.widen(nearest, false), a).on_bits(nearest, nearest.ge(SIGN)).directed(rounding)
    }

    /// A quiet NaN with its sign and leading payload.
    #[inline(always)]
    pub fn shorten_nan<M: Math>(self, nan: Value<M, f32>) -> Value<M, u32> {
        match self {
            Half::Ieee => (nan.bits() >> 13 & NAN) | nan.sign() >> 16,
            Half::Brain => nan.bits() >> 16,
        }
    }

    /// The least magnitude that rounds to a normal number when the exponent is unbounded.
    #[inline(always)]
    fn flush_threshold(self) -> f32 {
        match self {
            Half::Ieee => MIN_NORMAL * (1.0 - 1.0 / 4096.0),
            Half::Brain => f32::MIN_POSITIVE * (1.0 - 1.0 / 512.0),
        }
    }
}

#[inline(always)]
pub(super) fn scalar<M: Math>(ty: FloatType, op: FloatOp, mode: FloatMode, arguments: Arguments<M>) -> Value<M, u32> {
    arithmetic(Half::of(ty), op, mode, arguments.operands(op))
}

#[inline(always)]
pub(super) fn pair<M: Math>(ty: FloatType, op: FloatOp, mode: FloatMode, arguments: Arguments<M>) -> Value<M, u32> {
    let (half, [a, b, c]) = (Half::of(ty), arguments.operands::<u32>(op));
    arithmetic(half, op, mode, [a, b, c]) | arithmetic(half, op, mode, [a >> 16, b >> 16, c >> 16]) << 16
}

/// Always rounds to nearest. f32 has over twice the digits, so that rounding twice does no harm except in an fma.
#[inline(always)]
fn arithmetic<M: Math>(half: Half, op: FloatOp, mode: FloatMode, [a, b, c]: [Value<M, u32>; 3]) -> Value<M, u32> {
    let (a, b) = (half.widen(a, mode.ftz), half.widen(b, mode.ftz));
    let mut result = match op {
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Sqrt => a.sqrt(),
        FloatOp::Neg => -a,
        FloatOp::Abs => a.abs(),
        FloatOp::Min | FloatOp::Max => extreme(op, a, b),
        FloatOp::Fma => {
            let c = half.widen(c, mode.ftz);
            let nearest = a.fma(b, c);
            let error = match half {
                Half::Ieee => Error::of_sum(nearest, a * b, c),
                Half::Brain => Error::of_fma(nearest, a, b, c),
            };
            error.on(nearest).odd().reinterpret()
        }
    };
    if mode.ftz {
        result = result.zero_where(result.abs().lt(half.flush_threshold()));
    }
    half.narrow(result.saturate_if(mode.saturate))
}
