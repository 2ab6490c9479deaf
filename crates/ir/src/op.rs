//! The pure operations: each lane's result depends on that lane's arguments alone.
//!
//! Values narrower than 32 bits live in the low end of a 32-bit register whose other bits are unspecified, so integer
//! operations exist only in 32 and 64 bits. An f32 result that is NaN may have any bits where
//! [`Op::yields_any_nan`] says so; lowering adds [`Op::CanonicalNan`] wherever a program could see them.

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Pred,
    B32,
    B64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Move(Class),
    /// `c ? a : b`, with arguments in the order a, b, c.
    Select(Class),
    Logic(Logic),
    Int(IntOp, IntType),
    IntCompare(Compare, IntType),
    /// The 64-bit product of two 32-bit values.
    MulWide { signed: bool },
    /// Extends the low 8 or 16 bits to 32.
    Extend { bits: u8, signed: bool },
    /// Extends 32 bits to 64.
    Widen { signed: bool },
    /// The low half of 64 bits.
    Low,
    /// The high half of 64 bits.
    High,
    /// 64 bits from a low and a high half.
    Pack,
    Float(FloatOp, FloatType, FloatMode),
    /// Where either side is NaN, the result is `unordered`.
    FloatCompare { compare: Compare, unordered: bool, ty: FloatType, ftz: bool },
    /// An approximate f32 instruction.
    Approximate { function: Approximate, ftz: bool },
    /// Replaces any f32 NaN by the hardware's `0x7fffffff`.
    CanonicalNan,
    /// A conversion with a float on at least one side.
    Convert(Conversion),
}

/// Operations on predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntType {
    U32,
    S32,
    U64,
    S64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// `a * b + c`.
    MulAdd,
    MulHigh,
    Div,
    Rem,
    Min,
    Max,
    Abs,
    And,
    Or,
    Xor,
    /// The amount is 32 bits, unsigned, and is clamped to the width.
    ShiftLeft,
    /// As `ShiftLeft`; arithmetic for a signed type.
    ShiftRight,
    /// The result is 32 bits.
    PopCount,
    /// The result is 32 bits.
    LeadingZeros,
    Reverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatType {
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Sqrt,
    Neg,
    Abs,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    #[default]
    NearestEven,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub rounding: Rounding,
    /// Subnormal arguments and results become zeros.
    pub ftz: bool,
    /// The result is clamped to [0, 1].
    pub saturate: bool,
    /// An add, subtract or multiply written with no rounding modifier, which the hardware's assembler may fuse.
    pub fusable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Approximate {
    Exp2,
    Log2,
    Sin,
    Cos,
    Tanh,
    Reciprocal,
    Sqrt,
    ReciprocalSqrt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Int(IntType),
    Float(FloatType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub to: Numeric,
    pub from: Numeric,
    pub mode: FloatMode,
    /// Between floats of one type: round to a whole number.
    pub integral: bool,
}
