//! Operators over [`Math`], so that a formula reads like one.

use super::math::{Binary, Cast, Float, Lane, Math, Relation};
use softwarp_ir::Rounding;
use std::ops;

#[derive(Clone, Copy)]
pub(super) struct Value<M: Math, T: Lane> {
    math: M,
    raw: M::Value<T>,
}

/// A value or a constant.
pub(super) trait Operand<M: Math, T: Lane>: Copy {
    fn raw(self, math: M) -> M::Value<T>;
}

impl<M: Math, T: Lane> Operand<M, T> for T {
    #[inline(always)]
    fn raw(self, math: M) -> M::Value<T> {
        math.constant(self)
    }
}

impl<M: Math, T: Lane> Operand<M, T> for Value<M, T> {
    #[inline(always)]
    fn raw(self, _: M) -> M::Value<T> {
        self.raw
    }
}

impl<M: Math, T: Lane> Value<M, T> {
    #[inline(always)]
    pub fn read(math: M, register: M::Register) -> Self {
        Value { math, raw: math.read::<T>(register) }
    }

    #[inline(always)]
    pub fn write(self) -> M::Register {
        self.math.write::<T>(self.raw)
    }

    /// A constant in the same computation as `self`.
    #[inline(always)]
    pub fn constant<U: Lane>(self, value: U) -> Value<M, U> {
        self.with(self.math.constant(value))
    }

    #[inline(always)]
    pub fn eq(self, other: impl Operand<M, T>) -> Value<M, bool> {
        self.with(self.math.compare::<T>(Relation::Equal, self.raw, other.raw(self.math)))
    }

    #[inline(always)]
    pub fn lt(self, other: impl Operand<M, T>) -> Value<M, bool> {
        self.with(self.math.compare::<T>(Relation::Less, self.raw, other.raw(self.math)))
    }

    #[inline(always)]
    pub fn le(self, other: impl Operand<M, T>) -> Value<M, bool> {
        self.with(self.math.compare::<T>(Relation::LessOrEqual, self.raw, other.raw(self.math)))
    }

    #[inline(always)]
    pub fn gt(self, other: impl Operand<M, T>) -> Value<M, bool> {
        self.with(self.math.compare::<T>(Relation::Less, other.raw(self.math), self.raw))
    }

    #[inline(always)]
    pub fn ge(self, other: impl Operand<M, T>) -> Value<M, bool> {
        self.with(self.math.compare::<T>(Relation::LessOrEqual, other.raw(self.math), self.raw))
    }

    /// A NaN stays.
    #[inline(always)]
    pub fn at_most(self, limit: T) -> Self {
        self.gt(limit).select(self.constant(limit), self)
    }

    /// A NaN stays.
    #[inline(always)]
    pub fn at_least(self, limit: T) -> Self {
        self.lt(limit).select(self.constant(limit), self)
    }

    #[inline(always)]
    pub fn reinterpret<U: Lane>(self) -> Value<M, U> {
        self.with(self.math.reinterpret::<T, U>(self.raw))
    }

    #[inline(always)]
    pub fn convert<U: Lane>(self) -> Value<M, U>
    where
        T: Cast<U>,
    {
        self.with(self.math.convert::<T, U>(self.raw))
    }

    #[inline(always)]
    fn with<U: Lane>(self, raw: M::Value<U>) -> Value<M, U> {
        Value { math: self.math, raw }
    }
}

impl<M: Math> Value<M, bool> {
    #[inline(always)]
    pub fn select<T: Lane>(self, yes: Value<M, T>, no: Value<M, T>) -> Value<M, T> {
        self.with(self.math.select::<T>(self.raw, yes.raw, no.raw))
    }

    /// See [`Math::mend`].
    #[inline(always)]
    pub fn mend<T: Lane>(self, usual: Value<M, T>, mended: impl FnOnce() -> Value<M, T>) -> Value<M, T> {
        self.with(self.math.mend::<T>(
            self.raw,
            usual.raw,
            #[inline(always)]
            || mended().raw,
        ))
    }
}

impl<M: Math, F: Float> Value<M, F> {
    #[inline(always)]
    pub fn fma(self, factor: impl Operand<M, F>, addend: impl Operand<M, F>) -> Self {
        self.with(self.math.fma::<F>(self.raw, factor.raw(self.math), addend.raw(self.math)))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.math.sqrt::<F>(self.raw))
    }

    #[inline(always)]
    pub fn round(self, rounding: Rounding) -> Self {
        self.with(self.math.round::<F>(rounding, self.raw))
    }

    #[inline(always)]
    pub fn bits(self) -> Value<M, F::Bits> {
        self.reinterpret()
    }

    /// The sign bit alone, which is also the bits of a zero of this sign.
    #[inline(always)]
    pub fn sign(self) -> Value<M, F::Bits> {
        self.bits() & F::SIGN
    }

    #[inline(always)]
    pub fn is_negative(self) -> Value<M, bool> {
        self.bits().ge(F::SIGN)
    }

    #[inline(always)]
    pub fn is_nan(self) -> Value<M, bool> {
        !self.eq(self)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        (self.bits() & F::MAGNITUDE).reinterpret()
    }

    #[inline(always)]
    pub fn negate_if(self, negate: bool) -> Self {
        if negate { -self } else { self }
    }

    /// A zero of the same sign where `condition` holds.
    #[inline(always)]
    pub fn zero_where(self, condition: Value<M, bool>) -> Self {
        condition.select(self.sign(), self.bits()).reinterpret()
    }

    /// Clamps to [+0, 1]. NaN becomes +0.
    #[inline(always)]
    pub fn saturate_if(self, saturate: bool) -> Self {
        if !saturate {
            return self;
        }
        let zero = self.constant(F::nearest(0.0));
        self.gt(zero).select(self, zero).at_most(F::nearest(1.0))
    }
}

impl<M: Math> Value<M, f32> {
    #[inline(always)]
    pub fn flush_if(self, ftz: bool) -> Self {
        if ftz { self.zero_where((self.bits() & 0x7f80_0000).eq(0)) } else { self }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl<M: Math, T: Lane, R: Operand<M, T>> ops::$trait<R> for Value<M, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                self.with(self.math.binary::<T>(Binary::$op, self.raw, other.raw(self.math)))
            }
        }
    )*};
}

operators! {
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    Div div Div;
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
    Shl shl ShiftLeft;
    Shr shr ShiftRight;
}

impl<M: Math> ops::Not for Value<M, bool> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ true
    }
}

impl<M: Math, F: Float> ops::Neg for Value<M, F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        (self.bits() ^ F::SIGN).reinterpret()
    }
}
