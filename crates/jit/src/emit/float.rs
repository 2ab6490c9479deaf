//! Float operations. The interpreter's own formulas write the code, so the bits cannot differ.

use softwarp_interp::scalar::formulas::{self, Binary, Cast, Float, Kind, Lane, Math, Relation};
use softwarp_ir::{FloatMode, FloatOp, FloatType, Op, Rounding};

use super::text::{Element, I1, I32, I64, Text, Type, Value, joined};

/// On scalars or on vectors, which hold floats as integers of the same width.
pub fn operate(t: &Text, op: Op, arguments: &[Value], native: usize) -> Option<Value> {
    if let Op::Float(op, FloatType::F64, mode) = op
        && (FloatMode { fusable: false, ..mode }) == FloatMode::PLAIN
        && cfg!(target_arch = "x86_64")
        && native >= 8
        && let Some(result) = ordered_double(t, op, arguments, native / 2)
    {
        return Some(result);
    }
    let writer = Writer { t, lanes: arguments[0].ty.lanes };
    formulas::apply(writer, op, [0, 1, 2].map(|index| arguments[index.min(arguments.len() - 1)]))
}

/// x86 passes on the same f64 NaN as the card, provided that operands stay in order, which LLVM does not promise. Naming
/// the instruction costs nothing, where mending the result would cost several times the arithmetic.
fn ordered_double(t: &Text, op: FloatOp, arguments: &[Value], piece: usize) -> Option<Value> {
    const ONE: u64 = 1f64.to_bits();
    const MINUS_ZERO: u64 = (-0f64).to_bits();
    // x86 prefers its first operand's NaN, and a factor's to the addend's. Sums and products are fused forms
    // too, because an assembler may swap the operands of `vaddpd` and `vmulpd` for a shorter encoding.
    let (name, constraints, arguments): (_, _, &[Value]) = match (op, arguments) {
        (FloatOp::Add, &[a, b]) => ("vfmadd231", "=v,v,v,0", &[a, a.ty.constant(ONE), b]),
        (FloatOp::Div, _) => ("vdiv", "=v,v,v", arguments),
        (FloatOp::Mul, &[a, b]) => ("vfmadd231", "=v,v,v,0", &[b, a, a.ty.constant(MINUS_ZERO)]),
        (FloatOp::Sub, &[a, b]) => ("vfnmadd231", "=v,v,v,0", &[b, b.ty.constant(ONE), a]),
        (FloatOp::Fma, &[a, b, c]) => ("vfmadd231", "=v,v,v,0", &[b, a, c]),
        _ => return None,
    };
    let ty = arguments[0].ty;
    let doubles: Vec<_> =
        arguments.iter().map(|&value| t.cast("bitcast", value, Type { element: Element::Double, ..ty })).collect();
    let run = |suffix: &str, values: &[Value]| {
        let (ty, values) = (values[0].ty, joined(values.iter()));
        t.define(
            ty,
            format_args!(
                "call {ty} asm \"{name}{suffix} $2, $1, $0\", \"{constraints}\"({values}) nounwind readnone willreturn"
            ),
        )
    };
    let result = match ty.lanes {
        None => run("sd", &doubles),
        Some(1) => {
            t.splat(run("sd", &doubles.iter().map(|&value| t.extract(value, I32.constant(0))).collect::<Vec<_>>()), 1)
        }
        Some(lanes) => {
            let slice =
                |first: usize| doubles.iter().map(|&value| t.pick(value, first..first + piece)).collect::<Vec<_>>();
            t.concatenate(&(0..lanes).step_by(piece).map(|first| run("pd", &slice(first))).collect::<Vec<_>>())
        }
    };
    Some(t.cast("bitcast", result, ty))
}

/// On aarch64, LLVM 19 takes vectors of 64-bit integers to f32 by way of f64. That does no harm once the bits that an f64
/// cannot hold are folded into the last one that it can.
fn fit_for_double(t: &Text, a: Value, signed: bool) -> Value {
    const EXACT: u64 = 1 << 53;
    const LOST: u64 = (1 << 11) - 1;
    let folded = t.with("and", t.binary("or", a, t.with("add", t.with("and", a, LOST), LOST)), !LOST);
    let (distance, span) = if signed { (t.with("add", a, EXACT), 2 * EXACT) } else { (a, EXACT) };
    t.select(t.compare("ult", distance, a.ty.constant(span)), a, folded)
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    t: &'a Text,
    lanes: Option<usize>,
}

impl Writer<'_> {
    fn ty<T: Lane>(self) -> Type {
        let element = match T::KIND {
            Kind::Bool => I1.element,
            Kind::U32 | Kind::I32 => I32.element,
            Kind::U64 | Kind::I64 => I64.element,
            Kind::F32 => Element::Float,
            Kind::F64 => Element::Double,
        };
        Type { element, lanes: self.lanes }
    }
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::F32 | Kind::F64)
}

fn is_signed(kind: Kind) -> bool {
    matches!(kind, Kind::I32 | Kind::I64)
}

impl Math for Writer<'_> {
    type Register = Value;
    type Value<T: Lane> = Value;

    fn read<T: Lane>(self, register: Value) -> Value {
        let ty = self.ty::<T>();
        self.t.cast("bitcast", self.t.resize(register, Type::int(ty.element_bits()), false), ty)
    }

    fn write<T: Lane>(self, value: Value) -> Value {
        self.t.cast("bitcast", value, value.ty.of(Type::int(value.ty.element_bits())))
    }

    fn constant<T: Lane>(self, value: T) -> Value {
        let ty = self.ty::<T>();
        self.t.cast("bitcast", ty.of(Type::int(ty.element_bits())).constant(value.to_register()), ty)
    }

    fn binary<T: Lane>(self, op: Binary, a: Value, b: Value) -> Value {
        let name = match (op, is_float(T::KIND)) {
            (Binary::Add, true) => "fadd",
            (Binary::Add, false) => "add",
            (Binary::Sub, true) => "fsub",
            (Binary::Sub, false) => "sub",
            (Binary::Mul, _) => "fmul",
            (Binary::Div, _) => "fdiv",
            (Binary::And, _) => "and",
            (Binary::Or, _) => "or",
            (Binary::Xor, _) => "xor",
            (Binary::ShiftLeft, _) => "shl",
            (Binary::ShiftRight, _) if is_signed(T::KIND) => "ashr",
            (Binary::ShiftRight, _) => "lshr",
        };
        self.t.binary(name, a, b)
    }

    fn compare<T: Lane>(self, relation: Relation, a: Value, b: Value) -> Value {
        let names = match relation {
            Relation::Equal => ["oeq", "eq", "eq"],
            Relation::Less => ["olt", "slt", "ult"],
            Relation::LessOrEqual => ["ole", "sle", "ule"],
        };
        self.t.compare(names[if is_float(T::KIND) { 0 } else { 2 - usize::from(is_signed(T::KIND)) }], a, b)
    }

    fn select<T: Lane>(self, condition: Value, yes: Value, no: Value) -> Value {
        self.t.select(condition, yes, no)
    }

    fn fma<F: Float>(self, a: Value, b: Value, c: Value) -> Value {
        self.t.function("fma", &[a, b, c])
    }

    fn sqrt<F: Float>(self, a: Value) -> Value {
        self.t.function("sqrt", &[a])
    }

    fn round<F: Float>(self, rounding: Rounding, a: Value) -> Value {
        let name = match rounding {
            Rounding::NearestEven => "nearbyint",
            Rounding::Zero => "trunc",
            Rounding::Down => "floor",
            Rounding::Up => "ceil",
        };
        self.t.function(name, &[a])
    }

    fn reinterpret<A: Lane, B: Lane>(self, a: Value) -> Value {
        self.t.cast("bitcast", a, self.ty::<B>())
    }

    fn convert<A: Cast<B>, B: Lane>(self, a: Value) -> Value {
        let to = self.ty::<B>();
        let rounds_twice =
            cfg!(target_arch = "aarch64") && matches!((A::KIND, B::KIND), (Kind::I64 | Kind::U64, Kind::F32));
        let a = if rounds_twice { fit_for_double(self.t, a, is_signed(A::KIND)) } else { a };
        let name = match (is_float(A::KIND), is_float(B::KIND)) {
            (false, false) => return self.t.resize(a, to, is_signed(A::KIND)),
            (false, true) if is_signed(A::KIND) => "sitofp",
            (false, true) => "uitofp",
            (true, true) if to.element == Element::Double => "fpext",
            (true, true) => "fptrunc",
            (true, false) => {
                // Out of range, the result is poison, which would spread through a formula's bit operations.
                let whole = self.t.cast(if is_signed(B::KIND) { "fptosi" } else { "fptoui" }, a, to);
                return self.t.define(to, format_args!("freeze {whole}"));
            }
        };
        self.t.cast(name, a, to)
    }
}
