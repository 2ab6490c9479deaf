//! The pure operations: each lane's result depends on that lane's arguments alone.
//!
//! Values narrower than 32 bits live in the low end of a 32-bit register whose other bits are unspecified, so integer
//! operations exist only in 32 and 64 bits. An f32 result that is NaN may have any bits where
//! [`Op::yields_any_nan`] says so; lowering adds [`Op::CanonicalNan`] wherever a program could see them.

use std::fmt;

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
    MulWide {
        signed: bool,
    },
    /// Extends the low 8 or 16 bits to 32.
    Extend {
        bits: u8,
        signed: bool,
    },
    /// Extends 32 bits to 64.
    Widen {
        signed: bool,
    },
    /// The low half of 64 bits.
    Low,
    /// The high half of 64 bits.
    High,
    /// 64 bits from a low and a high half.
    Pack,
    Float(FloatOp, FloatType, FloatMode),
    /// Where either side is NaN, the result is `unordered`.
    FloatCompare {
        compare: Compare,
        unordered: bool,
        ty: FloatType,
        ftz: bool,
    },
    /// An approximate f32 instruction.
    Approximate {
        function: Approximate,
        ftz: bool,
    },
    /// Replaces any f32 NaN by the hardware's `0x7fffffff`.
    CanonicalNan,
    /// A conversion with a float on at least one side.
    Convert(Conversion),
    /// `Float` on both halves of a packed pair of f16 or bf16. One operation, so that it can be fused like the others.
    FloatPair(FloatOp, FloatType, FloatMode),
    /// `prmt` in its generic mode: four bytes picked from a and b by the nibbles of c.
    Permute,
    /// `fns`: the position of a set bit of a, counting c bits from position b.
    FindSetBit,
    /// An f32 to the nearest finite 8-bit float, in the low byte.
    ToFp8(Fp8),
    /// The 8-bit float in the low byte to an f16.
    FromFp8(Fp8),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fp8 {
    E4M3,
    E5M2,
}

/// The classes that an operation reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub result: Class,
    pub arguments: &'static [Class],
}

impl Op {
    pub const fn signature(self) -> Signature {
        use Class::{B32, B64, Pred};
        let (result, arguments): (Class, &[Class]) = match self {
            Op::Move(class) => (class, class.times(1)),
            Op::Select(Pred) => (Pred, &[Pred, Pred, Pred]),
            Op::Select(B32) => (B32, &[B32, B32, Pred]),
            Op::Select(B64) => (B64, &[B64, B64, Pred]),
            Op::Logic(Logic::Not) => (Pred, &[Pred]),
            Op::Logic(_) => (Pred, &[Pred, Pred]),
            Op::Int(op, ty) => match (op, ty.class()) {
                (IntOp::ShiftLeft | IntOp::ShiftRight, B64) => (B64, &[B64, B32]),
                (IntOp::PopCount | IntOp::LeadingZeros, class) => (B32, class.times(1)),
                (IntOp::Abs | IntOp::Reverse, class) => (class, class.times(1)),
                (IntOp::MulAdd, class) => (class, class.times(3)),
                (_, class) => (class, class.times(2)),
            },
            Op::IntCompare(_, ty) => (Pred, ty.class().times(2)),
            Op::MulWide { .. } | Op::Pack => (B64, &[B32, B32]),
            Op::Widen { .. } => (B64, &[B32]),
            Op::Low | Op::High => (B32, &[B64]),
            Op::Float(op, ty, _) | Op::FloatPair(op, ty, _) => (ty.class(), ty.class().times(op.arity())),
            Op::FloatCompare { ty, .. } => (Pred, ty.class().times(2)),
            Op::Convert(Conversion { to, from, .. }) => (to.class(), from.class().times(1)),
            Op::Permute | Op::FindSetBit => (B32, &[B32, B32, B32]),
            Op::Extend { .. } | Op::Approximate { .. } | Op::CanonicalNan | Op::ToFp8(_) | Op::FromFp8(_) => {
                (B32, &[B32])
            }
        };
        Signature { result, arguments }
    }

    /// Whether the result is an f32 whose NaN is always `0x7fffffff` on the card. Engines may then give any NaN.
    pub const fn yields_any_nan(self) -> bool {
        match self {
            Op::Float(_, FloatType::F32, mode) => !mode.saturate,
            Op::Approximate { .. } => true,
            Op::Convert(Conversion {
                to: Numeric::Float(FloatType::F32),
                from: Numeric::Float(FloatType::F32 | FloatType::F16),
                mode,
                ..
            }) => !mode.saturate,
            _ => false,
        }
    }

    /// Whether the result is the same whichever NaN an f32 argument is.
    pub const fn ignores_nan_bits(self) -> bool {
        match self {
            Op::Float(_, FloatType::F32, _)
            | Op::FloatCompare { ty: FloatType::F32, .. }
            | Op::Approximate { .. }
            | Op::CanonicalNan
            | Op::ToFp8(_) => true,
            Op::Convert(Conversion { to, from: Numeric::Float(FloatType::F32), .. }) => {
                !matches!(to, Numeric::Float(FloatType::F64))
            }
            _ => false,
        }
    }
}

impl Class {
    const fn times(self, count: usize) -> &'static [Class] {
        let three: &[Class] = match self {
            Class::Pred => &[Class::Pred; 3],
            Class::B32 => &[Class::B32; 3],
            Class::B64 => &[Class::B64; 3],
        };
        three.split_at(count).0
    }
}

impl IntType {
    #[inline]
    pub const fn class(self) -> Class {
        match self {
            IntType::U32 | IntType::S32 => Class::B32,
            IntType::U64 | IntType::S64 => Class::B64,
        }
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, IntType::S32 | IntType::S64)
    }
}

impl FloatType {
    #[inline]
    pub const fn class(self) -> Class {
        match self {
            FloatType::F64 => Class::B64,
            _ => Class::B32,
        }
    }
}

impl Numeric {
    #[inline]
    pub const fn class(self) -> Class {
        match self {
            Numeric::Int(ty) => ty.class(),
            Numeric::Float(ty) => ty.class(),
        }
    }
}

impl FloatOp {
    #[inline]
    pub const fn arity(self) -> usize {
        match self {
            FloatOp::Sqrt | FloatOp::Neg | FloatOp::Abs => 1,
            FloatOp::Fma => 3,
            _ => 2,
        }
    }
}

impl FloatMode {
    /// Round to nearest, and nothing else: `Default`, for constants.
    pub const PLAIN: FloatMode =
        FloatMode { rounding: Rounding::NearestEven, ftz: false, saturate: false, fusable: false };
}

/// Prints in the manner of a PTX opcode: `fma.rz.ftz.f32`.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |signed| if signed { 's' } else { 'u' };
        match *self {
            Op::Move(class) => write!(f, "move.{}", name(class)),
            Op::Select(class) => write!(f, "select.{}", name(class)),
            Op::Logic(logic) => write!(f, "{}.pred", name(logic)),
            Op::Int(op, ty) => write!(f, "{}.{}", name(op), name(ty)),
            Op::IntCompare(compare, ty) => write!(f, "compare.{}.{}", name(compare), name(ty)),
            Op::MulWide { signed } => write!(f, "mulwide.{}32", sign(signed)),
            Op::Extend { bits, signed } => write!(f, "extend.{}{bits}", sign(signed)),
            Op::Widen { signed } => write!(f, "widen.{}32", sign(signed)),
            Op::Float(op, ty, mode) => write!(f, "{}{mode}.{}", name(op), name(ty)),
            Op::FloatPair(op, ty, mode) => write!(f, "{}{mode}.{}x2", name(op), name(ty)),
            Op::FloatCompare { compare, unordered, ty, ftz } => {
                write!(f, "compare.{}{}{}.{}", name(compare), word(unordered, "u"), word(ftz, ".ftz"), name(ty))
            }
            Op::Approximate { function, ftz } => write!(f, "{}.approx{}", name(function), word(ftz, ".ftz")),
            Op::Convert(Conversion { to, from, mode, integral }) => {
                write!(f, "convert{}{mode}.{to}.{from}", word(integral, ".integral"))
            }
            Op::ToFp8(format) => write!(f, "convert.{}.f32", name(format)),
            Op::FromFp8(format) => write!(f, "convert.f16.{}", name(format)),
            Op::Low | Op::High | Op::Pack | Op::CanonicalNan | Op::Permute | Op::FindSetBit => f.write_str(&name(self)),
        }
    }
}

/// Prints the modifiers that differ from the default, each after a dot.
impl fmt::Display for FloatMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounding = match self.rounding {
            Rounding::NearestEven => "",
            Rounding::Zero => ".rz",
            Rounding::Down => ".rm",
            Rounding::Up => ".rp",
        };
        write!(
            f,
            "{rounding}{}{}{}",
            word(self.fusable, ".fusable"),
            word(self.ftz, ".ftz"),
            word(self.saturate, ".sat")
        )
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Numeric::Int(ty) => name(ty),
            Numeric::Float(ty) => name(ty),
        })
    }
}

fn name(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn word(present: bool, text: &str) -> &str {
    if present { text } else { "" }
}
