//! The formulas' primitives on this machine's own scalars.

use super::formulas::{Binary, Cast, Float, Kind, Lane, Math, Relation};
use softwarp_ir::Rounding;

/// With `MEND` off, [`Math::mend`] keeps the usual value.
#[derive(Clone, Copy)]
pub(super) struct Host<const MEND: bool>;

impl<const MEND: bool> Math for Host<MEND> {
    type Register = u64;
    type Value<T: Lane> = T;

    #[inline(always)]
    fn read<T: Lane>(self, register: u64) -> T {
        T::from_register(register)
    }

    #[inline(always)]
    fn write<T: Lane>(self, value: T) -> u64 {
        value.to_register()
    }

    #[inline(always)]
    fn constant<T: Lane>(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn binary<T: Lane>(self, op: Binary, a: T, b: T) -> T {
        T::binary(op, a, b)
    }

    #[inline(always)]
    fn compare<T: Lane>(self, relation: Relation, a: T, b: T) -> bool {
        match relation {
            Relation::Equal => a == b,
            Relation::Less => a < b,
            Relation::LessOrEqual => a <= b,
        }
    }

    #[inline(always)]
    fn select<T: Lane>(self, condition: bool, yes: T, no: T) -> T {
        if condition { yes } else { no }
    }

    #[inline(always)]
    fn fma<F: Float>(self, a: F, b: F, c: F) -> F {
        F::fma(a, b, c)
    }

    #[inline(always)]
    fn sqrt<F: Float>(self, a: F) -> F {
        F::sqrt(a)
    }

    #[inline(always)]
    fn round<F: Float>(self, rounding: Rounding, a: F) -> F {
        F::round(rounding, a)
    }

    #[inline(always)]
    fn reinterpret<A: Lane, B: Lane>(self, a: A) -> B {
        B::from_register(a.to_register())
    }

    #[inline(always)]
    fn convert<A: Cast<B>, B: Lane>(self, a: A) -> B {
        a.cast()
    }

    #[inline(always)]
    fn mend<T: Lane>(self, rare: bool, usual: T, mended: impl FnOnce() -> T) -> T {
        if MEND { self.select(rare, mended(), usual) } else { usual }
    }
}

/// The low 32 bits of a whole number under 2^51. Rust's own casts saturate, which keeps them from being vectorised.
#[inline(always)]
pub(super) fn low_bits_of_whole(whole: f64) -> u32 {
    const UNITS_IN_LAST_PLACE: f64 = (3u64 << 51) as f64;
    (whole + UNITS_IN_LAST_PLACE).to_bits() as u32
}

impl Lane for bool {
    const KIND: Kind = Kind::Bool;

    #[inline(always)]
    fn from_register(register: u64) -> bool {
        register != 0
    }

    #[inline(always)]
    fn to_register(self) -> u64 {
        u64::from(self)
    }

    #[inline(always)]
    fn binary(op: Binary, a: bool, b: bool) -> bool {
        match op {
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            _ => unreachable!(),
        }
    }
}

macro_rules! integers {
    ($($int:ty, $unsigned:ty, $kind:ident;)*) => {$(
        impl Lane for $int {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn from_register(register: u64) -> $int {
                register as $int
            }

            #[inline(always)]
            fn to_register(self) -> u64 {
                self as $unsigned as u64
            }

            #[inline(always)]
            fn binary(op: Binary, a: $int, b: $int) -> $int {
                match op {
                    Binary::Add => a.wrapping_add(b),
                    Binary::Sub => a.wrapping_sub(b),
                    Binary::And => a & b,
                    Binary::Or => a | b,
                    Binary::Xor => a ^ b,
                    Binary::ShiftLeft => a.wrapping_shl(b as u32),
                    Binary::ShiftRight => a.wrapping_shr(b as u32),
                    Binary::Mul | Binary::Div => unreachable!(),
                }
            }
        }
    )*};
}

integers! {
    u32, u32, U32;
    i32, u32, I32;
    u64, u64, U64;
    i64, u64, I64;
}

macro_rules! floats {
    ($($float:ident, $bits:ty, $kind:ident;)*) => {$(
        impl Lane for $float {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn from_register(register: u64) -> $float {
                $float::from_bits(register as $bits)
            }

            #[inline(always)]
            fn to_register(self) -> u64 {
                self.to_bits() as u64
            }

            #[inline(always)]
            fn binary(op: Binary, a: $float, b: $float) -> $float {
                match op {
                    Binary::Add => a + b,
                    Binary::Sub => a - b,
                    Binary::Mul => a * b,
                    Binary::Div => a / b,
                    _ => unreachable!(),
                }
            }
        }

        impl Float for $float {
            type Bits = $bits;
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            const MAGNITUDE: $bits = <$bits>::MAX >> 1;

            #[inline(always)]
            fn nearest(value: f64) -> $float {
                value as $float
            }

            #[inline(always)]
            fn fma(a: $float, b: $float, c: $float) -> $float {
                a.mul_add(b, c)
            }

            #[inline(always)]
            fn sqrt(a: $float) -> $float {
                a.sqrt()
            }

            #[inline(always)]
            fn round(rounding: Rounding, a: $float) -> $float {
                match rounding {
                    Rounding::NearestEven => a.round_ties_even(),
                    Rounding::Zero => a.trunc(),
                    Rounding::Down => a.floor(),
                    Rounding::Up => a.ceil(),
                }
            }
        }
    )*};
}

floats! {
    f32, u32, F32;
    f64, u64, F64;
}

macro_rules! casts {
    ($($($from:ty),* => $to:ty, |$a:ident| $body:expr;)*) => {$($(
        impl Cast<$to> for $from {
            #[inline(always)]
            fn cast(self) -> $to {
                let $a = self;
                $body
            }
        }
    )*)*};
}

casts! {
    u32, i32, u64, i64, f64 => f32, |a| a as f32;
    u32, i32, u64, i64, f32 => f64, |a| a as f64;
    f32, f64 => u32, |a| low_bits_of_whole(a as f64);
    f32, f64 => i32, |a| low_bits_of_whole(a as f64) as i32;
    f32, f64 => u64, |a| a as u64;
    f32, f64 => i64, |a| a as i64;
}
