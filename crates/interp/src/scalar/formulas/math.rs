//! The primitives that formulas are made of.

use softwarp_ir::Rounding;

/// Something that computes, or emits code that computes. It is a handle that every value carries along: an emitter
/// implements it for a shared reference.
///
/// Floats follow IEEE 754, rounding to nearest even and keeping subnormals. Nothing may be fused or reordered.
pub trait Math: Copy {
    /// An argument or a result: bits without a type.
    type Register: Copy;
    type Value<T: Lane>: Copy;

    fn read<T: Lane>(self, register: Self::Register) -> Self::Value<T>;
    fn write<T: Lane>(self, value: Self::Value<T>) -> Self::Register;
    fn constant<T: Lane>(self, value: T) -> Self::Value<T>;
    fn binary<T: Lane>(self, op: Binary, a: Self::Value<T>, b: Self::Value<T>) -> Self::Value<T>;
    /// False if either side is NaN.
    fn compare<T: Lane>(self, relation: Relation, a: Self::Value<T>, b: Self::Value<T>) -> Self::Value<bool>;
    fn select<T: Lane>(self, condition: Self::Value<bool>, yes: Self::Value<T>, no: Self::Value<T>) -> Self::Value<T>;
    fn fma<F: Float>(self, a: Self::Value<F>, b: Self::Value<F>, c: Self::Value<F>) -> Self::Value<F>;
    fn sqrt<F: Float>(self, a: Self::Value<F>) -> Self::Value<F>;
    /// To a whole number.
    fn round<F: Float>(self, rounding: Rounding, a: Self::Value<F>) -> Self::Value<F>;
    /// The same bits as another type of the same width.
    fn reinterpret<A: Lane, B: Lane>(self, a: Self::Value<A>) -> Self::Value<B>;
    /// The nearest number of another type. A float that becomes an integer is already whole, and if it is out of range
    /// the result is not selected. Between floats, a NaN is made quiet and keeps its sign and leading payload.
    fn convert<A: Cast<B>, B: Lane>(self, a: Self::Value<A>) -> Self::Value<B>;

    /// A select whose condition hardly ever holds, so that an emitter may put `mended` behind a branch.
    fn mend<T: Lane>(
        self,
        rare: Self::Value<bool>,
        usual: Self::Value<T>,
        mended: impl FnOnce() -> Self::Value<T>,
    ) -> Self::Value<T> {
        self.select::<T>(rare, mended(), usual)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// Of floats, or of integers, which wrap.
    Add,
    /// As `Add`.
    Sub,
    /// Of floats.
    Mul,
    /// Of floats.
    Div,
    /// Of integers or truth values, like `Or` and `Xor`.
    And,
    Or,
    Xor,
    /// By less than the width.
    ShiftLeft,
    /// By less than the width; arithmetic for a signed type.
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

/// A type that one lane can hold, with its arithmetic on the host.
pub trait Lane: Copy + PartialOrd + 'static {
    const KIND: Kind;
    fn from_register(register: u64) -> Self;
    /// The bits, zero-extended.
    fn to_register(self) -> u64;
    fn binary(op: Binary, a: Self, b: Self) -> Self;
}

pub trait Float: Lane {
    type Bits: Lane;
    const SIGN: Self::Bits;
    const MAGNITUDE: Self::Bits;
    fn nearest(value: f64) -> Self;
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn sqrt(a: Self) -> Self;
    fn round(rounding: Rounding, a: Self) -> Self;
}

/// The pairs of types that [`Math::convert`] serves.
pub trait Cast<To>: Lane {
    fn cast(self) -> To;
}
