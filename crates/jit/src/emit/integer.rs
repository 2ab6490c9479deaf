//! Integer operations, on scalars or vectors. LLVM leaves undefined what PTX defines (long shifts, division by zero), so
//! those cases are spelt out.

use softwarp_ir::{Compare, IntOp, IntType, Logic, Op};

use super::text::{Element, I32, I64, Text, Type, Value};

pub fn operate(t: &Text, op: Op, arguments: &[Value]) -> Option<Value> {
    let a = arguments[0];
    Some(match (op, arguments) {
        (Op::Select(_), &[a, b, condition]) => t.select(condition, a, b),
        (Op::Logic(Logic::And), &[a, b]) => t.binary("and", a, b),
        (Op::Logic(Logic::Or), &[a, b]) => t.binary("or", a, b),
        (Op::Logic(Logic::Xor), &[a, b]) => t.binary("xor", a, b),
        (Op::Logic(Logic::Not), _) => t.with("xor", a, 1),
        (Op::Int(op, ty), _) => arithmetic(t, op, ty, arguments)?,
        (Op::IntCompare(compare, ty), &[a, b]) => {
            let relations = match compare {
                Compare::Eq => ["eq", "eq"],
                Compare::Ne => ["ne", "ne"],
                Compare::Lt => ["ult", "slt"],
                Compare::Le => ["ule", "sle"],
                Compare::Gt => ["ugt", "sgt"],
                Compare::Ge => ["uge", "sge"],
            };
            t.compare(relations[usize::from(ty.is_signed())], a, b)
        }
        (Op::MulWide { signed }, &[a, b]) => t.binary("mul", t.resize(a, I64, signed), t.resize(b, I64, signed)),
        (Op::Extend { bits, signed: false }, _) => t.with("and", a, (1 << bits) - 1),
        (Op::Extend { bits, signed: true }, _) => {
            t.with("ashr", t.with("shl", a, (32 - bits).into()), (32 - bits).into())
        }
        (Op::Widen { signed }, _) => t.resize(a, I64, signed),
        (Op::Low, _) => t.resize(a, I32, false),
        (Op::High, _) => t.resize(t.with("lshr", a, 32), I32, false),
        (Op::Pack, &[low, high]) => {
            t.binary("or", t.resize(low, I64, false), t.with("shl", t.resize(high, I64, false), 32))
        }
        _ => return None,
    })
}

fn arithmetic(t: &Text, op: IntOp, ty: IntType, arguments: &[Value]) -> Option<Value> {
    let (a, b) = (arguments[0], arguments[arguments.len().min(2) - 1]);
    let (signed, bits) = (ty.is_signed(), a.ty.element_bits());
    let either = |unsigned, signed_name| if signed { signed_name } else { unsigned };
    let defined_at_zero = super::text::I1.constant(0);
    Some(match op {
        IntOp::Add => t.binary("add", a, b),
        IntOp::Sub => t.binary("sub", a, b),
        IntOp::Mul => t.binary("mul", a, b),
        IntOp::MulAdd => t.binary("add", t.binary("mul", a, b), arguments[2]),
        // No processor has vectors of these, and a loop in the interpreter is as fast as the expansion.
        IntOp::MulHigh | IntOp::Div | IntOp::Rem if bits == 64 && a.ty.lanes.is_some() => return None,
        IntOp::MulHigh => {
            let wide = Type::int(2 * bits);
            let product = t.binary("mul", t.resize(a, wide, signed), t.resize(b, wide, signed));
            t.resize(t.with("lshr", product, bits.into()), a.ty, false)
        }
        IntOp::Div | IntOp::Rem => divide(t, op == IntOp::Rem, signed, a, b),
        IntOp::Min => t.function(either("umin", "smin"), &[a, b]),
        IntOp::Max => t.function(either("umax", "smax"), &[a, b]),
        IntOp::Abs => t.function("abs", &[a, defined_at_zero]),
        IntOp::And => t.binary("and", a, b),
        IntOp::Or => t.binary("or", a, b),
        IntOp::Xor => t.binary("xor", a, b),
        IntOp::ShiftLeft | IntOp::ShiftRight => {
            let name = if op == IntOp::ShiftLeft { "shl" } else { either("lshr", "ashr") };
            let most = u64::from(bits - 1);
            match b.as_constant() {
                Some(amount) if amount <= most => t.with(name, a, amount),
                _ if name == "ashr" => {
                    t.binary(name, a, t.resize(t.function("umin", &[b, b.ty.constant(most)]), a.ty, false))
                }
                _ => {
                    let amount = t.resize(b, a.ty, false);
                    t.select(t.compare("ule", amount, a.ty.constant(most)), t.binary(name, a, amount), a.ty.constant(0))
                }
            }
        }
        IntOp::PopCount => t.resize(t.function("ctpop", &[a]), I32, false),
        IntOp::LeadingZeros => t.resize(t.function("ctlz", &[a, defined_at_zero]), I32, false),
        IntOp::Reverse => t.function("bitreverse", &[a]),
    })
}

/// Division by zero gives all ones, and the one overflowing quotient wraps.
fn divide(t: &Text, remainder: bool, signed: bool, a: Value, b: Value) -> Value {
    let name = [["udiv", "sdiv"], ["urem", "srem"]][usize::from(remainder)][usize::from(signed)];
    let ones = a.ty.constant(u64::MAX);
    if b.as_constant().is_some_and(|divisor| divisor != 0) && b != ones {
        return t.binary(name, a, b);
    }
    let by_zero = t.is_zero(b);
    let result = if a.ty.lanes.is_some() {
        // A double holds any 32-bit quotient closely enough, and adding 3 * 2^51 puts its integer part in the low bits.
        let double = Type { element: Element::Double, ..a.ty };
        let [x, y] = [a, b].map(|value| t.cast(if signed { "sitofp" } else { "uitofp" }, value, double));
        let whole = t.with("fadd", t.function("trunc", &[t.binary("fdiv", x, y)]), ((3u64 << 51) as f64).to_bits());
        let quotient = t.resize(t.cast("bitcast", whole, a.ty.of(I64)), I32, false);
        if remainder { t.binary("sub", a, t.binary("mul", quotient, b)) } else { quotient }
    } else {
        let lowest = a.ty.constant(1 << (a.ty.element_bits() - 1));
        let overflows = t.binary("and", t.compare("eq", a, lowest), t.compare("eq", b, ones));
        let avoided = if signed { t.binary("or", by_zero, overflows) } else { by_zero };
        t.binary(name, a, t.select(avoided, a.ty.constant(1), b))
    };
    t.select(by_zero, ones, result)
}
