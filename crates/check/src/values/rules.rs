//! Which bits of a result are undefined, given the undefined bits and the values of the arguments.

use softwarp_ir::{Class, Compare, FloatType, IntOp, IntType, Logic, Numeric, Op};

/// Whether the operation does more than move bytes about, as compilers do to copy and to pack structures.
pub(crate) fn is_arithmetic(op: Op, undefined: [u64; 3], values: [u64; 3]) -> bool {
    match op {
        Op::Move(_) | Op::Extend { .. } | Op::Widen { .. } | Op::Low | Op::High | Op::Pack | Op::CanonicalNan => false,
        Op::Int(IntOp::And | IntOp::Or, _) => false,
        Op::Int(IntOp::ShiftLeft | IntOp::ShiftRight, _) => undefined[1] != 0 || !values[1].is_multiple_of(8),
        Op::Select(_) | Op::Permute => undefined[2] != 0,
        _ => true,
    }
}

/// Predicates are 0 or 1, in both arrays.
pub(crate) fn undefined_bits(op: Op, undefined: [u64; 3], values: [u64; 3]) -> u64 {
    let ([a, b, c], [x, y, z]) = (undefined, values);
    let any = a | b | c;
    // A carry runs from the lowest undefined bit upwards.
    let upwards = |bits: u64| bits | bits.wrapping_neg();
    let product = || if a == 0 && x == 0 || b == 0 && y == 0 { 0 } else { upwards(a | b) };
    let bits = match op {
        Op::Move(_) | Op::Low | Op::Widen { signed: false } | Op::CanonicalNan | Op::Logic(Logic::Not) => a,
        Op::Widen { signed: true } => a as i32 as u64,
        Op::High => a >> 32,
        Op::Pack => b << 32 | a,
        Op::Extend { bits, signed } => shift_right(a << (64 - bits), 64 - u64::from(bits), signed),
        Op::Select(_) if c != 0 => all_if(a | b | (x ^ y)),
        Op::Select(_) => [b, a][z as usize & 1],
        Op::Logic(Logic::And) | Op::Int(IntOp::And, _) => a & b | a & y | b & x,
        Op::Logic(Logic::Or) | Op::Int(IntOp::Or, _) => a & b | a & !y | b & !x,
        Op::Logic(Logic::Xor) | Op::Int(IntOp::Xor, _) => a | b,
        Op::Int(IntOp::Add | IntOp::Sub, _) => upwards(a | b),
        Op::Int(IntOp::Mul, _) | Op::MulWide { .. } => product(),
        Op::Int(IntOp::MulAdd, _) => product() | upwards(c),
        Op::Int(IntOp::ShiftLeft, _) if b == 0 => a.unbounded_shl(y as u32),
        Op::Int(IntOp::ShiftRight, IntType::S32) if b == 0 => shift_right(a as i32 as u64, y, true),
        Op::Int(IntOp::ShiftRight, ty) if b == 0 => shift_right(a, y, ty.is_signed()),
        Op::Int(IntOp::Reverse, ty) => a.reverse_bits() >> (64 - width(ty)),
        Op::Int(IntOp::LeadingZeros, _) if (x & !a).leading_zeros() < a.leading_zeros() => 0,
        Op::IntCompare(Compare::Eq | Compare::Ne, _) => all_if(any * u64::from((x ^ y) & !any == 0)),
        Op::IntCompare(compare, ty) => u64::from(!is_decided(compare, ty, [a, b], [x, y])),
        Op::Permute if c == 0 => (0..4).fold(0, |bits, byte| {
            let (selector, both) = (z >> (4 * byte), b << 32 | a);
            let picked = both >> (8 * (selector & 7)) & 0xff;
            bits | if selector & 8 == 0 { picked } else { all_if(picked & 0x80) & 0xff } << (8 * byte)
        }),
        Op::FloatPair(..) => all_if(any & 0xffff) & 0xffff | all_if(any >> 16) << 16,
        Op::Float(_, ty, _) | Op::FloatCompare { ty, .. } => all_if(any & significant(ty)),
        Op::Convert(conversion) => match conversion.from {
            Numeric::Float(ty) => all_if(a & significant(ty)),
            Numeric::Int(_) => all_if(a),
        },
        Op::FromFp8(_) => all_if(a & 0xff),
        _ => all_if(any),
    };
    bits & match op.signature().result {
        Class::Pred => 1,
        Class::B32 => u32::MAX.into(),
        Class::B64 => u64::MAX,
    }
}

fn all_if(bits: u64) -> u64 {
    if bits == 0 { 0 } else { u64::MAX }
}

fn shift_right(bits: u64, amount: u64, signed: bool) -> u64 {
    if signed { (bits as i64 >> amount.min(63)) as u64 } else { bits.unbounded_shr(amount as u32) }
}

fn width(ty: IntType) -> u32 {
    if ty.class() == Class::B64 { 64 } else { 32 }
}

/// A 16-bit float shares its register with bits that mean nothing.
fn significant(ty: FloatType) -> u64 {
    if matches!(ty, FloatType::F16 | FloatType::BF16) { 0xffff } else { u64::MAX }
}

/// Whether an ordering comes out the same for the least and the greatest values that each side may have.
fn is_decided(compare: Compare, ty: IntType, undefined: [u64; 2], values: [u64; 2]) -> bool {
    let bias = u64::from(ty.is_signed()) << (width(ty) - 1);
    let [(left_least, left_most), (right_least, right_most)] =
        [0, 1].map(|side| ((values[side] ^ bias) & !undefined[side], (values[side] ^ bias) | undefined[side]));
    match compare {
        Compare::Lt | Compare::Ge => (left_least < right_most) == (left_most < right_least),
        _ => (left_least <= right_most) == (left_most <= right_least),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defined_bits_can_decide_a_result() {
        let int = |op| Op::Int(op, IntType::U32);
        let less = Op::IntCompare(Compare::Lt, IntType::S32);
        let cases = [
            (int(IntOp::And), [0xff00, 0, 0], [0x1234, 0x0fff, 0], 0x0f00),
            (int(IntOp::Or), [0xff00, 0, 0], [0, 0xf000, 0], 0x0f00),
            (int(IntOp::Add), [0x100, 0, 0], [0, 1, 0], 0xffff_ff00),
            (int(IntOp::Mul), [1, 0, 0], [5, 0, 0], 0),
            (Op::Int(IntOp::ShiftRight, IntType::S32), [1 << 31, 0, 0], [0, 4, 0], 0xf800_0000),
            (Op::Extend { bits: 8, signed: false }, [0xff0f, 0, 0], [0; 3], 0x0f),
            (Op::Select(Class::B32), [7, 0, 0], [1, 2, 0], 0),
            (Op::Select(Class::B32), [0, 0, 1], [3, 3, 1], 0),
            (Op::Logic(Logic::And), [1, 0, 0], [1, 0, 0], 0),
            (Op::IntCompare(Compare::Eq, IntType::U32), [0xff, 0, 0], [0x100, 0, 0], 0),
            (less, [0xff, 0, 0], [0, 256, 0], 0),
            (less, [0xff, 0, 0], [0, 255, 0], 1),
            (Op::Permute, [0xff, 0, 0], [0, 0, 0x4140], 0xff),
        ];
        for (op, undefined, values, expected) in cases {
            assert_eq!(undefined_bits(op, undefined, values), expected, "{op}");
        }
    }
}
