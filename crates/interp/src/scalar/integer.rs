//! Integer operations. Where PTX leaves a result open, it is the H100's.

use softwarp_ir::{Compare, IntOp, IntType};

#[inline(always)]
pub(super) fn arithmetic(op: IntOp, ty: IntType, a: u64, b: u64, c: u64) -> u64 {
    macro_rules! on {
        ($int:ty, $unsigned:ty, $signed:ty, $double:ty) => {{
            let (amount, width) = (b as u32, <$int>::BITS);
            let (a, b, c) = (a as $int, b as $int, c as $int);
            let result = match op {
                IntOp::Add => a.wrapping_add(b),
                IntOp::Sub => a.wrapping_sub(b),
                IntOp::Mul => a.wrapping_mul(b),
                IntOp::MulAdd => a.wrapping_mul(b).wrapping_add(c),
                IntOp::MulHigh => (<$double>::from(a).wrapping_mul(<$double>::from(b)) >> width) as $int,
                IntOp::Div | IntOp::Rem if b == 0 => !0,
                IntOp::Div => a.wrapping_div(b),
                IntOp::Rem => a.wrapping_rem(b),
                IntOp::Min => a.min(b),
                IntOp::Max => a.max(b),
                IntOp::Abs => (a as $signed).wrapping_abs() as $int,
                IntOp::And => a & b,
                IntOp::Or => a | b,
                IntOp::Xor => a ^ b,
                IntOp::ShiftLeft => a.unbounded_shl(amount),
                IntOp::ShiftRight if ty.is_signed() => a.wrapping_shr(amount.min(width - 1)),
                IntOp::ShiftRight => a.unbounded_shr(amount),
                IntOp::PopCount => a.count_ones() as $int,
                IntOp::LeadingZeros => a.leading_zeros() as $int,
                IntOp::Reverse => a.reverse_bits(),
            };
            result as $unsigned as u64
        }};
    }
    match (op, ty) {
        (IntOp::Div | IntOp::Rem, IntType::U32 | IntType::S32) => u64::from(divide(op, ty, a as u32, b as u32)),
        (_, IntType::U32) => on!(u32, u32, i32, u64),
        (_, IntType::S32) => on!(i32, u32, i32, i64),
        (_, IntType::U64) => on!(u64, u64, i64, u128),
        (_, IntType::S64) => on!(i64, u64, i64, i128),
    }
}

/// 32-bit division by way of f64, which is exact for it and, unlike integer division, has vector instructions.
#[inline(always)]
fn divide(op: IntOp, ty: IntType, a: u32, b: u32) -> u32 {
    let ratio = if ty.is_signed() { f64::from(a as i32) / f64::from(b as i32) } else { f64::from(a) / f64::from(b) };
    let quotient = super::host::low_bits_of_whole(ratio.trunc());
    let result = if matches!(op, IntOp::Div) { quotient } else { a.wrapping_sub(quotient.wrapping_mul(b)) };
    if b == 0 { u32::MAX } else { result }
}

#[inline(always)]
pub(super) fn compare(compare: Compare, ty: IntType, a: u64, b: u64) -> bool {
    #[inline(always)]
    fn on<T: Ord>(compare: Compare, a: T, b: T) -> bool {
        match compare {
            Compare::Eq => a == b,
            Compare::Ne => a != b,
            Compare::Lt => a < b,
            Compare::Le => a <= b,
            Compare::Gt => a > b,
            Compare::Ge => a >= b,
        }
    }
    match ty {
        IntType::U32 => on(compare, a as u32, b as u32),
        IntType::S32 => on(compare, a as i32, b as i32),
        IntType::U64 => on(compare, a, b),
        IntType::S64 => on(compare, a as i64, b as i64),
    }
}

#[inline(always)]
pub(super) fn widen(signed: bool, a: u64) -> u64 {
    if signed { a as i32 as u64 } else { a as u32 as u64 }
}

#[inline(always)]
pub(super) fn extend(bits: u8, signed: bool, a: u32) -> u32 {
    let spare = 32u32.wrapping_sub(u32::from(bits));
    let top = a.wrapping_shl(spare);
    if signed { (top as i32).wrapping_shr(spare) as u32 } else { top.wrapping_shr(spare) }
}

#[inline(always)]
pub(super) fn permute(a: u32, b: u32, selector: u32) -> u32 {
    #[inline(always)]
    fn byte(a: u32, b: u32, nibble: u32) -> u32 {
        let word = if nibble & 4 == 0 { a } else { b };
        let top = word.wrapping_shl((!nibble & 3) << 3);
        (if nibble & 8 == 0 { top } else { (top as i32 >> 31) as u32 }) >> 24
    }
    byte(a, b, selector)
        | byte(a, b, selector >> 4) << 8
        | byte(a, b, selector >> 8) << 16
        | byte(a, b, selector >> 12) << 24
}

/// Counts `offset` set bits upwards (or downwards, if negative) from `base`, which itself counts.
#[inline(never)]
pub(super) fn find_set_bit(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |&position: &u32| mask >> position & 1 != 0;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        i32::MIN => Some(0),
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(u32::MAX)
}
