//! What one operation takes: issue slots, turns on pipes, and time until its result can be used.
//!
//! Instruction counts, FLOPs and lengths of the compound operations are those that microbenchmarks show on an H100.

use softwarp_ir::{Approximate, Class, Collective, Conversion, FloatOp, FloatType, IntOp, Numeric, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Fp16,
    Fp32,
    Fp64,
    Special,
    Tensor,
    Memory,
    Warp,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Integer,
    Multiply,
    Fp16,
    Fp32,
    Fp64,
    Special,
    Tensor,
    Shuffle,
    /// The assembler spreads additions and shifts to the left over the first two.
    Either,
    /// The tensor cores, at the rate that `wgmma` reaches.
    TensorGroup,
}

/// The latencies that a device file gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Arithmetic,
    Fp16,
    Fp64,
    Special,
    Tensor,
    Shuffle,
    Predicate,
    Constant,
    Fence,
}

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub kind: Kind,
    pub instructions: u8,
    pub turns: [(Pipe, u8); 2],
    /// The latency is the sum of these multiples.
    pub waits: [(Wait, u8); 2],
    /// The operation has a branch inside, so nothing overlaps with it.
    pub blocks: bool,
    /// Additions, multiplications and fused multiply-adds by each lane, in the precision of `kind`.
    pub flops: [u8; 3],
    /// By each lane: its FLOPs on the tensor cores, and those of f16 that would take them as long.
    pub tensor_flops: [u32; 2],
}

const ADD: [u8; 3] = [1, 0, 0];
const MULTIPLY: [u8; 3] = [0, 1, 0];
const FUSED: [u8; 3] = [0, 0, 1];

impl Cost {
    pub const LOGIC: Cost = Cost::on(Kind::Integer, Pipe::Integer, Wait::Arithmetic);
    pub const ADDITION: Cost = Cost::on(Kind::Integer, Pipe::Either, Wait::Arithmetic);
    pub const PRODUCT: Cost = Cost::on(Kind::Integer, Pipe::Multiply, Wait::Arithmetic);
    /// One instruction, which takes a turn for each word of its result.
    pub const WIDE_PRODUCT: Cost = Cost { turns: [(Pipe::Multiply, 2), (Pipe::Multiply, 0)], ..Cost::PRODUCT };
    pub const MEMORY: Cost = Cost::plain(Kind::Memory, 1, Wait::Arithmetic);
    pub const CONTROL: Cost = Cost::plain(Kind::Control, 1, Wait::Arithmetic);
    pub const SPECIAL: Cost = Cost::on(Kind::Special, Pipe::Special, Wait::Special);
    const FP32: Cost = Cost::on(Kind::Fp32, Pipe::Fp32, Wait::Arithmetic);
    const FP64: Cost = Cost::on(Kind::Fp64, Pipe::Fp64, Wait::Fp64);

    /// Needs no pipe.
    pub const fn plain(kind: Kind, instructions: u8, wait: Wait) -> Cost {
        let (turns, waits) = ([(Pipe::Integer, 0); 2], [(wait, 1), (Wait::Arithmetic, 0)]);
        Cost { kind, instructions, turns, waits, blocks: false, flops: [0; 3], tensor_flops: [0; 2] }
    }

    pub const fn on(kind: Kind, pipe: Pipe, wait: Wait) -> Cost {
        Cost { turns: [(pipe, 1), (pipe, 0)], ..Cost::plain(kind, 1, wait) }
    }

    /// `count` such instructions, each of which needs the one before.
    pub const fn times(mut self, count: u8) -> Cost {
        (self.instructions, self.turns[0].1, self.waits[0].1) = (count, count, count);
        self
    }

    /// A guess by the special function unit, refined on another pipe.
    fn refined(base: Cost, instructions: u8, guesses: u8, flops: [u8; 3], depth: u8) -> Cost {
        let turns = [(Pipe::Special, guesses), (base.turns[0].0, flops.iter().sum())];
        Cost { instructions, turns, waits: [(Wait::Special, 1), (base.waits[0].0, depth)], blocks: true, flops, ..base }
    }

    /// A PTX instruction that core code spells out, or whose exact form only the opcode tells.
    pub fn of_opcode(opcode: &str) -> Option<Cost> {
        let has = |modifier| opcode.split('.').any(|word| word == modifier);
        let (is_double, is_exact) = (has("f64"), !has("approx") && !has("full"));
        Some(match opcode.split('.').next()? {
            "div" if is_double => Cost::refined(Cost::FP64, 16, 1, [0, 1, 7], 13),
            "sqrt" if is_double => Cost::refined(Cost::FP64, 18, 1, [0, 3, 5], 9),
            "rcp" if is_double && is_exact => Cost::refined(Cost::FP64, 11, 1, [0, 0, 5], 7),
            "rsqrt" if is_double && !has("ftz") => Cost::refined(Cost::FP64, 14, 1, [0, 2, 3], 6),
            "rcp" | "rsqrt" if is_double => Cost::SPECIAL,
            "div" if has("f32") && is_exact => Cost::refined(Cost::FP32, 11, 2, [0, 0, 5], 10),
            "div" if has("f32") => Cost { blocks: false, ..Cost::refined(Cost::FP32, 4, 1, MULTIPLY, 2) },
            "sqrt" if is_exact => Cost::refined(Cost::FP32, 10, 1, [0, 2, 2], 9),
            "rcp" if is_exact => Cost::refined(Cost::FP32, 10, 1, [1, 0, 2], 15),
            "shf" | "lop3" | "prmt" | "copysign" | "slct" | "sad" | "bmsk" | "szext" | "addc" | "subc" => Cost::LOGIC,
            "add" | "sub" if has("cc") => Cost::LOGIC,
            "bfe" | "bfi" => Cost::LOGIC.times(2),
            "dp4a" | "dp2a" | "mul24" | "mad24" | "madc" => Cost::PRODUCT,
            "bfind" | "clz" => Cost::SPECIAL,
            _ => return None,
        })
    }

    /// Nothing for what is only a way to name an operand.
    pub fn of_op(op: Op) -> Option<Cost> {
        let words = |class| if class == Class::B64 { 2 } else { 1 };
        Some(match op {
            Op::Move(_) | Op::Logic(_) | Op::Widen { .. } | Op::Low | Op::High | Op::Pack | Op::CanonicalNan => {
                return None;
            }
            Op::Float(FloatOp::Neg | FloatOp::Abs, ..) | Op::FloatPair(FloatOp::Neg | FloatOp::Abs, ..) => return None,
            Op::Select(class) => Cost { waits: Cost::LOGIC.waits, ..Cost::LOGIC.times(words(class)) },
            Op::IntCompare(_, ty) => Cost::LOGIC.times(words(ty.class())),
            Op::Int(op, ty) => match (op, words(ty.class())) {
                (IntOp::Add | IntOp::Sub | IntOp::ShiftLeft, words) => Cost::ADDITION.times(words),
                (IntOp::Mul | IntOp::MulAdd, 1) => Cost::PRODUCT,
                (IntOp::MulHigh, 1) => Cost::PRODUCT.times(2),
                (IntOp::Mul | IntOp::MulAdd, _) => {
                    Cost { waits: Cost::PRODUCT.times(2).waits, ..Cost::PRODUCT.times(4) }
                }
                (IntOp::MulHigh, _) => Cost::ADDITION.times(10),
                (IntOp::Div | IntOp::Rem, words) => Cost::integer_division(ty.is_signed(), words > 1, false),
                (IntOp::PopCount | IntOp::LeadingZeros | IntOp::Reverse, words) => Cost::SPECIAL.times(words),
                (_, words) => Cost { waits: Cost::LOGIC.waits, ..Cost::LOGIC.times(words) },
            },
            Op::MulWide { .. } => Cost::WIDE_PRODUCT,
            Op::Float(op, ty, _) => Cost::float(op, ty, 1),
            Op::FloatPair(op, ty, _) => Cost::float(op, ty, 2),
            Op::FloatCompare { ty: FloatType::F64, .. } => Cost::FP64,
            Op::FloatCompare { .. } => Cost { kind: Kind::Fp32, ..Cost::LOGIC },
            Op::Approximate { function: Approximate::Sin | Approximate::Cos, .. } => {
                Cost { blocks: false, ..Cost::refined(Cost::FP32, 2, 1, MULTIPLY, 1) }
            }
            Op::Approximate { function: Approximate::Tanh, .. } | Op::Approximate { ftz: true, .. } => Cost::SPECIAL,
            // A test for subnormal numbers, and two scalings that are hardly ever done.
            Op::Approximate { .. } => {
                Cost { instructions: 4, waits: [(Wait::Special, 1), (Wait::Arithmetic, 5)], ..Cost::SPECIAL }
            }
            Op::Convert(conversion) => Cost::conversion(conversion),
            Op::FindSetBit => Cost::LOGIC.times(30),
            Op::Extend { .. } | Op::Permute | Op::ToFp8(_) | Op::FromFp8(_) => Cost::LOGIC,
        })
    }

    /// With `has_reciprocal`, the first half was done earlier for the same divisor.
    pub fn integer_division(signed: bool, wide: bool, has_reciprocal: bool) -> Cost {
        let steps = 9 + 5 * u8::from(signed) + 8 * u8::from(wide);
        let rest = Cost { waits: [(Wait::Arithmetic, steps + 6), (Wait::Special, 0)], ..Cost::ADDITION.times(steps) };
        if has_reciprocal {
            return rest;
        }
        let turns = [(Pipe::Either, steps + 6), (Pipe::Special, 3)];
        Cost { instructions: steps + 9, turns, waits: [(Wait::Arithmetic, steps + 10), (Wait::Special, 3)], ..rest }
    }

    pub fn of_collective(collective: Collective) -> Cost {
        let shuffle = Cost::on(Kind::Warp, Pipe::Shuffle, Wait::Shuffle);
        match collective {
            Collective::Sync | Collective::Matrix(_) => Cost::plain(Kind::Warp, 1, Wait::Arithmetic),
            Collective::Shuffle(_) | Collective::Wavefront => shuffle,
            Collective::Ballot => Cost::on(Kind::Warp, Pipe::Integer, Wait::Predicate),
            Collective::Reduce(_) | Collective::Match => shuffle.times(2),
        }
    }

    fn float(op: FloatOp, ty: FloatType, count: u8) -> Cost {
        let base = match ty {
            FloatType::F32 => Cost::FP32,
            FloatType::F64 => Cost::FP64,
            FloatType::F16 | FloatType::BF16 => Cost::on(Kind::Fp16, Pipe::Fp16, Wait::Fp16),
        };
        let flops = match op {
            FloatOp::Add | FloatOp::Sub => ADD,
            FloatOp::Mul => MULTIPLY,
            FloatOp::Fma => FUSED,
            FloatOp::Div | FloatOp::Sqrt => return Cost::refined(base, 11, 1, [0, 0, 5], 10),
            _ if ty == FloatType::F64 => return Cost { instructions: 3, ..base },
            _ => return Cost { kind: base.kind, ..Cost::LOGIC },
        };
        Cost { flops: flops.map(|flops| flops * count), ..base }
    }

    fn conversion(Conversion { to, from, integral, .. }: Conversion) -> Cost {
        use FloatType::{F32, F64};
        match (to, from) {
            // Saturation is a modifier of whatever made the value.
            (Numeric::Float(F32), Numeric::Float(F32)) if !integral => Cost::plain(Kind::Fp32, 0, Wait::Arithmetic),
            (Numeric::Float(F32), Numeric::Int(ty)) if ty.class() == Class::B32 => {
                Cost { kind: Kind::Special, ..Cost::LOGIC }
            }
            (Numeric::Float(to), Numeric::Float(from)) if to != F64 && from != F64 && !integral => {
                Cost { kind: Kind::Special, ..Cost::LOGIC }
            }
            _ => Cost::SPECIAL,
        }
    }
}
