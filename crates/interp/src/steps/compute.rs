//! Pure operations. Their meaning is [`scalar::evaluate`]; a common one gets a handler in which the operation is
//! fixed, so that the loop over lanes becomes a few vector instructions.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;
use softwarp_ir::*;

use super::{Handler, INLINE_SLOTS, Planes, Step, Word, Work, each_lane};
use crate::machine::{Machine, lanes};
use crate::scalar::{self, Fixed, fixed};
use crate::slots::Slot;
use crate::vectors::Vectors;

struct Whole<F>(PhantomData<F>);

impl<F: Fixed> Work for Whole<F> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler. A lane's result depends on that lane alone, and all are computed before
        // any is written, so they may overwrite an argument.
        unsafe { whole::<F>(Planes::new(machine, file), &(*at).slots) };
        at.wrapping_add(1)
    }
}

/// # Safety
/// `slots` are the planes of the operation's arguments and of its result.
#[inline(always)]
unsafe fn whole<F: Fixed>(planes: Planes, slots: &[Slot; INLINE_SLOTS]) {
    let input = |index: usize| planes.argument::<u8>(slots[index]).cast::<u8>();
    let (inputs, output) = ([input(0), input(1), input(2)], slots[const { F::OP.signature().arguments.len() }]);
    // SAFETY: the caller's promise.
    unsafe {
        if const { matches!(F::OP, Op::Float(_, FloatType::F64, _)) } {
            let quick = all_lanes::<F, u64, false>(inputs);
            // The sum carries into the top bit just for a NaN. Unlike a comparison, this stays in vector registers.
            let carries = quick.iter().fold(0, |carries, bits| carries | ((bits & u64::MAX >> 1) + ((1 << 52) - 1)));
            if carries >> 63 != 0 {
                planes.write(output, all_lanes::<F, u64, true>(inputs))
            } else {
                planes.write(output, quick)
            }
        } else if const { matches!(F::OP.signature().result, Class::B64) } {
            planes.write(output, all_lanes::<F, u64, true>(inputs));
        } else {
            planes.write(output, all_lanes::<F, u32, true>(inputs));
        }
    }
}

/// # Safety
/// `inputs` start with the planes of the operation's arguments.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "an iterator is more for the compiler to inline, hundreds of times")]
pub(super) unsafe fn all_lanes<F: Fixed, T: Word, const EXACT_NAN: bool>([a, b, c]: [*const u8; 3]) -> [T; WARP_SIZE] {
    const fn class(op: Op, index: usize) -> Option<Class> {
        let classes = op.signature().arguments;
        if index < classes.len() { Some(classes[index]) } else { None }
    }
    let mut values = [T::default(); WARP_SIZE];
    for lane in 0..WARP_SIZE {
        // SAFETY: the caller's promise.
        let (a, b, c) = unsafe {
            (
                argument(const { class(F::OP, 0) }, a, lane),
                argument(const { class(F::OP, 1) }, b, lane),
                argument(const { class(F::OP, 2) }, c, lane),
            )
        };
        let value = scalar::evaluate_fixed::<F, EXACT_NAN>(F::default(), a, b, c);
        let is_predicate = const { matches!(F::OP.signature().result, Class::Pred) };
        values[lane] = T::truncate(if is_predicate { value.wrapping_neg() } else { value });
    }
    values
}

/// # Safety
/// `plane` is one of this class, if there is a class.
#[inline(always)]
unsafe fn argument(class: Option<Class>, plane: *const u8, lane: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match class {
            Some(Class::Pred) => u64::from(*plane.cast::<i32>().add(lane) < 0),
            Some(Class::B32) => u64::from(*plane.cast::<u32>().add(lane)),
            Some(Class::B64) => *plane.cast::<u64>().add(lane),
            None => 0,
        }
    }
}

/// Any operation, on the active lanes.
pub(super) unsafe fn lane_by_lane(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
    // SAFETY: the promise of every handler.
    let (detail, planes) = unsafe { ((*at).detail(machine), Planes::new(machine, file)) };
    let Operation::Compute(op) = detail.operation else { unreachable!("chosen for computations") };
    for lane in lanes(machine.active) {
        let mut values = [0; 4];
        values.iter_mut().zip(&detail.arguments).for_each(|(value, &argument)| *value = planes.get(argument, lane));
        planes.set(detail.results[0], lane, scalar::evaluate(op, values));
    }
    at.wrapping_add(1)
}

/// Copies the active lanes of one plane into another.
pub(super) struct Merge<T>(PhantomData<T>);

impl<T: Word> Work for Merge<T> {
    #[inline(always)]
    unsafe fn run<V: Vectors>(machine: &mut Machine, at: *const Step, file: *mut u8) -> *const Step {
        // SAFETY: the promise of every handler.
        let (slots, planes) = unsafe { ((*at).slots, Planes::new(machine, file)) };
        planes.write(slots[1], blend::<T>(machine.active, planes.read(slots[0]), planes.read(slots[1])));
        at.wrapping_add(1)
    }
}

#[inline(always)]
pub(super) fn blend<T: Word>(mask: LaneMask, set: [T; WARP_SIZE], clear: [T; WARP_SIZE]) -> [T; WARP_SIZE] {
    let mask = T::truncate(mask.into()).extend();
    each_lane(|lane| {
        std::hint::select_unpredictable(T::truncate(mask & 1 << lane) != T::default(), set[lane], clear[lane])
    })
}

/// The one spelling under which the table has operations that give the same bits.
pub(super) fn normalized(op: Op) -> Op {
    use IntOp::*;
    let unsigned = |ty: IntType| if ty.class() == Class::B64 { IntType::U64 } else { IntType::U32 };
    let unfused = |mode| FloatMode { fusable: false, ..mode };
    match op {
        Op::Move(Class::Pred) => Op::Move(Class::B32),
        Op::Select(Class::Pred) => Op::Select(Class::B32),
        Op::Int(
            op @ (Add | Sub | Mul | MulAdd | And | Or | Xor | ShiftLeft | PopCount | LeadingZeros | Reverse),
            ty,
        ) => Op::Int(op, unsigned(ty)),
        Op::IntCompare(compare @ (Compare::Eq | Compare::Ne), ty) => Op::IntCompare(compare, unsigned(ty)),
        Op::Float(op, ty, mode) => Op::Float(op, ty, unfused(mode)),
        Op::FloatPair(op, ty, mode) => Op::FloatPair(op, ty, unfused(mode)),
        // A subnormal that is rounded toward zero or to nearest gives zero anyway.
        Op::Convert(conversion @ Conversion { to, mode, integral, .. })
            if (integral || matches!(to, Numeric::Int(_)))
                && matches!(mode.rounding, Rounding::NearestEven | Rounding::Zero) =>
        {
            Op::Convert(Conversion { mode: FloatMode { ftz: false, ..mode }, ..conversion })
        }
        _ => op,
    }
}

pub(super) fn table<V: Vectors>() -> FxHashMap<Op, Handler> {
    use FloatType::*;
    use IntType::*;
    use Numeric::{Float, Int};

    const PLAIN: FloatMode = FloatMode::PLAIN;
    const FTZ: FloatMode = FloatMode { ftz: true, ..PLAIN };
    const SATURATE: FloatMode = FloatMode { saturate: true, ..PLAIN };
    const ZERO: FloatMode = FloatMode { rounding: Rounding::Zero, ..PLAIN };
    const DOWN: FloatMode = FloatMode { rounding: Rounding::Down, ..PLAIN };
    const UP: FloatMode = FloatMode { rounding: Rounding::Up, ..PLAIN };
    const fn convert(to: Numeric, from: Numeric, mode: FloatMode, integral: bool) -> Op {
        Op::Convert(Conversion { to, from, mode, integral })
    }

    let mut table = Vec::with_capacity(512);
    // `each!(A in [..], B in [..] => op)` adds `op` for every combination.
    macro_rules! each {
        (=> $op:expr) => {
            table.push(entry::<V, _>(fixed!($op)))
        };
        ($name:ident: $ty:ty = [$($value:expr),+] $(, $($rest:tt)+)?) => {
            each!(@ $name: $ty, [$($value),+], ($($($rest)+)?))
        };
        (@ $name:ident: $ty:ty, [$($value:expr),+], $rest:tt) => {{
            $({
                const $name: $ty = $value;
                each! $rest;
            })+
        }};
    }

    each!(OP: Op = [Op::Low, Op::High, Op::Pack, Op::CanonicalNan, Op::Permute], => OP);
    each!(CLASS: Class = [Class::B32, Class::B64], OP: Op = [Op::Move(CLASS), Op::Select(CLASS)], => OP);
    each!(LOGIC: Logic = [Logic::And, Logic::Or, Logic::Xor, Logic::Not], => Op::Logic(LOGIC));
    each!(SIGNED: bool = [false, true], OP: Op = [Op::MulWide { signed: SIGNED }, Op::Widen { signed: SIGNED }], => OP);
    each!(SIGNED: bool = [false, true], BITS: u8 = [8, 16], => Op::Extend { bits: BITS, signed: SIGNED });
    {
        use IntOp::*;
        each!(OP: IntOp = [Add, Sub, Mul, MulAdd, And, Or, Xor, ShiftLeft, PopCount, LeadingZeros, Reverse],
            TY: IntType = [U32, U64], => Op::Int(OP, TY));
        each!(OP: IntOp = [MulHigh, Div, Rem, Min, Max, ShiftRight], TY: IntType = [U32, S32, U64, S64], => Op::Int(OP, TY));
        each!(=> Op::Int(Abs, S32));
    }
    {
        use Compare::*;
        each!(HOW: Compare = [Eq, Ne], TY: IntType = [U32, U64], => Op::IntCompare(HOW, TY));
        each!(HOW: Compare = [Lt, Le, Gt, Ge], TY: IntType = [U32, S32, U64, S64], => Op::IntCompare(HOW, TY));
        each!(HOW: Compare = [Eq, Ne, Lt, Le, Gt, Ge], UNORDERED: bool = [false, true],
            FORM: (FloatType, bool) = [(F32, false), (F32, true), (F64, false)],
            => Op::FloatCompare { compare: HOW, unordered: UNORDERED, ty: FORM.0, ftz: FORM.1 });
    }
    {
        use FloatOp::*;
        each!(OP: FloatOp = [Add, Sub, Mul, Fma, Div, Sqrt, Neg, Abs, Min, Max],
            FORM: (FloatType, FloatMode) = [(F32, PLAIN), (F32, FTZ), (F64, PLAIN)], => Op::Float(OP, FORM.0, FORM.1));
        each!(OP: FloatOp = [Add, Mul, Fma], MODE: FloatMode = [ZERO, DOWN], => Op::Float(OP, F32, MODE));
        each!(OP: FloatOp = [Add, Sub, Mul, Fma], TY: FloatType = [F16, BF16], => Op::Float(OP, TY, PLAIN));
        each!(OP: FloatOp = [Add, Sub, Mul, Fma], TY: FloatType = [F16, BF16], => Op::FloatPair(OP, TY, PLAIN));
        each!(OP: Op = [Op::Float(Max, F16, PLAIN), Op::Float(Fma, F32, SATURATE), Op::Float(Add, F64, ZERO)], => OP);
    }
    {
        use Approximate::*;
        each!(FUNCTION: Approximate = [Exp2, Log2, Sin, Cos, Reciprocal, Sqrt, ReciprocalSqrt], FLUSH: bool = [false, true],
            => Op::Approximate { function: FUNCTION, ftz: FLUSH });
        each!(=> Op::Approximate { function: Tanh, ftz: false });
    }
    each!(TO: FloatType = [F32, F64], FROM: IntType = [U32, S32, U64, S64], => convert(Float(TO), Int(FROM), PLAIN, false));
    each!(TO: IntType = [U32, S32], FROM: FloatType = [F32, F64], MODE: FloatMode = [PLAIN, ZERO],
        => convert(Int(TO), Float(FROM), MODE, false));
    each!(MODE: FloatMode = [DOWN, UP], => convert(Int(S32), Float(F32), MODE, false));
    each!(TY: FloatType = [F32, F64], => convert(Int(S64), Float(TY), ZERO, false));
    each!(TY: FloatType = [F32, F64], MODE: FloatMode = [PLAIN, ZERO, DOWN, UP], => convert(Float(TY), Float(TY), MODE, true));
    each!(OTHER: FloatType = [F16, BF16, F64], PAIR: [FloatType; 2] = [[F32, OTHER], [OTHER, F32]],
        => convert(Float(PAIR[0]), Float(PAIR[1]), PLAIN, false));
    each!(MODE: FloatMode = [SATURATE, FTZ, FloatMode { ftz: true, ..SATURATE }], => convert(Float(F32), Float(F32), MODE, false));
    each!(=> convert(Float(F32), Float(F32), FloatMode { ftz: true, ..DOWN }, true));
    each!(=> convert(Float(F32), Float(F64), FTZ, false));
    table.into_iter().collect()
}

fn entry<V: Vectors, F: Fixed>(_: F) -> (Op, Handler) {
    (F::OP, V::handler::<Whole<F>>())
}
