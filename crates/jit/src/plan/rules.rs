//! The shape of an operation's result, from the shapes of its arguments.
//!
//! Wherever the result is affine, its base is the same operation on the arguments' bases, and it is the offsets that
//! are worked out here. Extension to 64 bits is the one exception: see [`widen`].

use softwarp_interp::scalar::evaluate;
use softwarp_ir::{Class, Compare, IntOp, IntType, Op};

use super::bounds;
use super::shape::{Affine, LowBits, Shape, Wrap, bits, mask};

/// `width` is the number of lanes.
pub fn derive(op: Op, arguments: &[Shape], width: usize) -> Shape {
    if let Op::Move(_) = op {
        return arguments[0].clone();
    }
    if let (Op::Select(_), [a, b, condition]) = (op, arguments) {
        return if condition.is_uniform() { a.join(b) } else { Shape::Varying };
    }
    if let (Op::MulWide { signed }, [a, b]) = (op, arguments) {
        let wide = [a, b].map(|factor| derive(Op::Widen { signed }, std::slice::from_ref(factor), width));
        return derive(Op::Int(IntOp::Mul, IntType::U64), &wide, width);
    }
    let affine: Option<Vec<&Affine>> = arguments.iter().map(Shape::affine).collect();
    let found = affine.and_then(|affine| {
        let classes = op.signature().arguments;
        let known: Vec<_> = affine.iter().zip(classes).map(|(argument, &class)| argument.bounds(class)).collect();
        let bounds = bounds::derive(op, &known);
        if let Some(only) = bounds.filter(|bounds| bounds.low == bounds.high) {
            let class = op.signature().result;
            return Some(Affine::new(std::iter::empty(), LowBits::new(64, only.low as u64, class), class));
        }
        let found = match op {
            Op::Widen { signed } => widen(affine[0], signed, bounds.is_some(), width),
            _ => structural(op, &affine, width).or_else(|| extreme(op, &affine, &known)),
        };
        let found = found.or_else(|| tabulated(op, &affine, width))?;
        Some(Affine { bounds: bounds.filter(|_| found.wrap.is_none() && found.base.constant().is_none()), ..found })
    });
    found.map(Shape::Affine).or_else(|| indexed(op, arguments)).unwrap_or(Shape::Varying)
}

/// The base of the result is the extension of the argument's lowest lane, unless no lane can overflow.
fn widen(argument: &Affine, signed: bool, is_bounded: bool, width: usize) -> Option<Affine> {
    let extend = |value: u64| evaluate_op(Op::Widen { signed }, &[value & mask(32)]);
    if let Some(base) = argument.base.constant() {
        let offsets = (0..width).map(|lane| extend(argument.lane(lane, base, 0)).wrapping_sub(extend(base)) as i64);
        return Some(Affine::new(offsets, LowBits::exactly(extend(base)), Class::B64));
    }
    // Lanes within an interval, and less than 2^31 from the base, are where their signed offsets say.
    if argument.never_carries()
        || is_bounded && argument.bounds.is_some_and(|bounds| bounds.high - bounds.low < 1 << 31)
    {
        return Some(argument.clone());
    }
    let (low, high) = argument.range();
    let base = LowBits::new(argument.base.count, argument.base.value.wrapping_add_signed(low), Class::B64);
    let mut result = Affine::new((0..width).map(|lane| argument.offset(lane) - low), base, Class::B64);
    result.wrap = Some(Wrap { thresholds: result.offsets.clone().filter(|_| high - low < 1 << 31)?, jump: -1 << 32 });
    Some(result)
}

fn structural(op: Op, arguments: &[&Affine], width: usize) -> Option<Affine> {
    use IntOp::*;
    let class = op.signature().result;
    let base = low_bits(op, arguments);
    let with = |offset: &dyn Fn(usize) -> i64, wrap: Option<Wrap>| {
        Some(Affine { wrap: wrap.filter(|wrap| wrap.jump != 0), ..Affine::new((0..width).map(offset), base, class) })
    };
    if arguments.iter().all(|argument| argument.is_uniform()) {
        return with(&|_| 0, None);
    }
    let constant = |argument: &Affine| argument.base.constant().filter(|_| argument.is_uniform());
    // A sum of the arguments, each times a constant. Only one of them may have wrapped.
    let linear = |terms: &[(&Affine, u64)]| {
        let mut wraps = terms.iter().filter_map(|(term, factor)| {
            term.wrap.clone().map(|wrap| Wrap { jump: wrap.jump.wrapping_mul(*factor as i64), ..wrap })
        });
        let (wrap, None) = (wraps.next(), wraps.next()) else { return None };
        let term = |lane: usize, (term, factor): &(&Affine, u64)| term.offset(lane).wrapping_mul(*factor as i64);
        with(&|lane| terms.iter().fold(0, |sum: i64, next| sum.wrapping_add(term(lane, next))), wrap)
    };
    match (op, arguments) {
        (Op::Int(Add, _), &[a, b]) => linear(&[(a, 1), (b, 1)]),
        (Op::Int(Sub, _), &[a, b]) => linear(&[(a, 1), (b, u64::MAX)]),
        (Op::Int(Mul | MulAdd, _), &[a, b, ref addend @ ..]) => {
            let product = match (constant(a), constant(b)) {
                (_, Some(factor)) => (a, factor),
                (Some(factor), _) => (b, factor),
                _ if a.is_uniform() && b.is_uniform() => (a, 0),
                _ => return None,
            };
            linear(&[product].into_iter().chain(addend.iter().map(|&addend| (addend, 1))).collect::<Vec<_>>())
        }
        (Op::Int(ShiftLeft, _), &[a, amount]) => linear(&[(a, 1u64.unbounded_shl(constant(amount)? as u32))]),
        (Op::Int(Xor, _), &[a, ones]) if constant(ones) == Some(mask(bits(class))) => linear(&[(a, u64::MAX)]),
        (Op::Low, &[a]) => with(&|lane| a.offset(lane), None),
        // The unknown bits are the same in every lane, and these operations keep them apart from the known ones.
        (Op::Int(And | Or | Xor | ShiftRight, _) | Op::High | Op::Extend { .. }, &[a, ref rest @ ..])
            if a.never_carries() =>
        {
            let other = rest.first().map_or(Some(0), |&other| constant(other))?;
            let input = mask(bits(op.signature().arguments[0]));
            let of = |value: u64| evaluate_op(op, &[value & input, other]);
            with(&|lane| of(a.lane(lane, a.base.value, 0)).wrapping_sub(of(a.base.value)) as i64, None)
        }
        // All lanes lie in one aligned range, and the bound is not inside any such range.
        (Op::IntCompare(compare, _), &[a, bound]) if a.never_carries() && a.base.count < 64 => {
            let first_above = match compare {
                Compare::Lt | Compare::Ge => constant(bound)?,
                Compare::Le | Compare::Gt => constant(bound)?.wrapping_add(1),
                Compare::Eq | Compare::Ne => return None,
            };
            (first_above.trailing_zeros() >= a.base.count).then(|| with(&|_| 0, None))?
        }
        _ => None,
    }
}

/// A minimum or maximum of which one side always wins.
fn extreme(op: Op, arguments: &[&Affine], known: &[Option<bounds::Bounds>]) -> Option<Affine> {
    let Op::Int(op @ (IntOp::Min | IntOp::Max), ty) = op else { return None };
    let is_less = known[0]?.compare(Compare::Lt, known[1]?, ty.is_signed())?;
    Some(arguments[usize::from(is_less != (op == IntOp::Min))].clone())
}

/// Any operation on values that are known in every lane.
fn tabulated(op: Op, arguments: &[&Affine], width: usize) -> Option<Affine> {
    let signature = op.signature();
    let bases: Vec<u64> =
        arguments.iter().map(|a| a.base.constant().filter(|_| a.wrap.is_none())).collect::<Option<_>>()?;
    let lane = |lane: usize| {
        let values = arguments.iter().zip(&bases).zip(signature.arguments);
        evaluate_op(
            op,
            &values.map(|((a, &base), &class)| a.lane(lane, base, 0) & mask(bits(class))).collect::<Vec<_>>(),
        )
    };
    let first = lane(0);
    let result = Affine::new(
        (0..width).map(|index| lane(index).wrapping_sub(first) as i64),
        LowBits::exactly(first),
        signature.result,
    );
    (signature.result != Class::Pred || result.is_uniform()).then_some(result)
}

fn indexed(op: Op, arguments: &[Shape]) -> Option<Shape> {
    use IntOp::*;
    let (signed, scale) = match (op, arguments) {
        (Op::Widen { signed }, _) => (signed, 1),
        (Op::Int(Add | Sub, _), [Shape::Indexed { signed, scale }, other])
        | (Op::Int(Add, _), [other, Shape::Indexed { signed, scale }])
            if other.is_uniform() =>
        {
            (*signed, *scale)
        }
        (Op::Int(Mul, _), [Shape::Indexed { signed, scale }, factor] | [factor, Shape::Indexed { signed, scale }]) => {
            (*signed, scale.wrapping_mul(factor.as_constant()? as i64))
        }
        (Op::Int(ShiftLeft, _), [Shape::Indexed { signed, scale }, amount]) => {
            (*signed, scale.unbounded_shl(amount.as_constant()? as u32))
        }
        _ => return None,
    };
    Some(Shape::Indexed { signed, scale })
}

/// What is known of `op` on the arguments' bases.
fn low_bits(op: Op, arguments: &[&Affine]) -> LowBits {
    use IntOp::*;
    let known: Vec<LowBits> = arguments.iter().map(|argument| argument.base).collect();
    let product = |a: LowBits, b: LowBits| (a.count + b.zeros()).min(b.count + a.zeros());
    let count = match (op, known.as_slice()) {
        _ if known.iter().all(|bits| bits.count == 64) => 64,
        (Op::Int(Add | Sub | Or | Xor, _), [a, b]) => a.count.min(b.count),
        (Op::Int(Mul, _), &[a, b]) => product(a, b),
        (Op::Int(MulAdd, _), &[a, b, c]) => product(a, b).min(c.count),
        (Op::Int(And, _), &[a, b] | &[b, a]) if b.count == 64 => a.count + (b.value >> a.count).trailing_zeros(),
        (Op::Int(ShiftLeft, _), &[a, b]) if b.count == 64 => a.count + b.value.min(64) as u32,
        (Op::Int(ShiftRight, _), &[a, b]) if b.count == 64 => a.count.saturating_sub(b.value.min(64) as u32),
        (Op::Low, [a]) => a.count,
        _ => return LowBits::UNKNOWN,
    };
    LowBits::new(
        count,
        evaluate_op(op, &known.iter().map(|bits| bits.value).collect::<Vec<_>>()),
        op.signature().result,
    )
}

#[inline(never)]
fn evaluate_op(op: Op, values: &[u64]) -> u64 {
    let mut arguments = [0; 4];
    arguments[..values.len()].copy_from_slice(values);
    evaluate(op, arguments)
}
