//! Comparison, selection and classification.

use softwarp_ptx::ast;

use super::emit::Emitter;
use super::float::{Format, format};
use super::{Lowered, Modifiers, Rejection, Type, one_of, required, wrong_type};
use crate::{Compare, FloatType, Logic, Op, Operand};

pub(super) const ORDERED: &[(&str, Compare)] = &[
    ("eq", Compare::Eq),
    ("ne", Compare::Ne),
    ("lt", Compare::Lt),
    ("le", Compare::Le),
    ("gt", Compare::Gt),
    ("ge", Compare::Ge),
];
const UNSIGNED: &[(&str, Compare)] =
    &[("lo", Compare::Lt), ("ls", Compare::Le), ("hi", Compare::Gt), ("hs", Compare::Ge)];

/// `setp`.
pub(super) fn set_predicate(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let comparison = Comparison::read(e, ty, modifiers)?;
    let first = comparison.lane(e, 0);
    let ast::Operand::Pair(p, q) = e.destination()? else {
        return e.result(Type::Pred, comparison.combine(e, first));
    };
    let second = if comparison.packed() { comparison.lane(e, 1) } else { e.not(first) };
    let (first, second) = (comparison.combine(e, first), comparison.combine(e, second));
    e.write(p, Type::Pred, first)?;
    e.write(q, Type::Pred, second)
}

/// `set`.
pub(super) fn set(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let (to, from) = (modifiers.ty()?, modifiers.ty()?);
    let comparison = Comparison::read(e, from, modifiers)?;
    let word = e.u32();
    let truth = match (to, comparison.packed()) {
        (Type::U(16 | 32) | Type::S(16 | 32), false) => word.ones(),
        (Type::U(32) | Type::S(32), true) => 0xffff,
        (Type::F32 | Type::F16 | Type::BF16, false) | (Type::F16x2 | Type::BF16x2, true) => format(to)?.one(),
        _ => return Err(wrong_type(to)),
    };
    let lane = |index| word.select(comparison.combine(e, comparison.lane(e, index)), truth << (16 * index), 0);
    e.result(to, if comparison.packed() { word.or(lane(0), lane(1)) } else { lane(0) })
}

struct Comparison {
    test: Test,
    sides: [Operand; 2],
    /// The operation and the predicate that the outcome is combined with.
    with: Option<(Logic, Operand)>,
}

enum Test {
    Integer(Type, Compare),
    Float {
        format: Format,
        compare: Compare,
        unordered: bool,
        ftz: bool,
    },
    /// Whether there is a NaN, or whether there is none.
    Nan(Format, bool),
}

impl Comparison {
    fn read(e: &Emitter, ty: Type, modifiers: &mut Modifiers) -> Result<Comparison, Rejection> {
        let test = required(Test::take(e, ty, modifiers)?, "comparison that this type has")?;
        Ok(match modifiers.choice(&[("and", Logic::And), ("or", Logic::Or), ("xor", Logic::Xor)]) {
            None => Comparison { test, sides: e.sources([ty; 2])?, with: None },
            Some(logic) => {
                let [a, b, c] = e.sources([ty, ty, Type::Pred])?;
                Comparison { test, sides: [a, b], with: Some((logic, c)) }
            }
        })
    }

    fn packed(&self) -> bool {
        matches!(self.test, Test::Float { format, .. } | Test::Nan(format, _) if format.packed)
    }

    fn lane(&self, e: &Emitter, index: u64) -> Operand {
        let [a, b] = if index == 0 { self.sides } else { self.sides.map(|side| e.u32().shr(side, 16)) };
        match self.test {
            Test::Integer(ty, compare) => e.holding(ty).compare(compare, e.extend(ty, a), e.extend(ty, b)),
            Test::Float { format, compare, unordered, ftz } => {
                e.compute(Op::FloatCompare { compare, unordered, ty: format.lane, ftz }, &[a, b])
            }
            Test::Nan(format, wanted) => {
                let first = format.is_nan(e, a);
                let either = if a == b { first } else { e.logic(Logic::Or, first, format.is_nan(e, b)) };
                if wanted { either } else { e.not(either) }
            }
        }
    }

    fn combine(&self, e: &Emitter, outcome: Operand) -> Operand {
        self.with.map_or(outcome, |(logic, other)| e.logic(logic, outcome, other))
    }
}

impl Test {
    fn take(e: &Emitter, ty: Type, modifiers: &mut Modifiers) -> Result<Option<Test>, Rejection> {
        let Ok(format) = format(ty) else {
            e.integers(ty)?;
            let signed = modifiers.choice(ORDERED).map(|compare| Test::Integer(ty, compare));
            return Ok(signed.or_else(|| Some(Test::Integer(Type::U(ty.bits()), modifiers.choice(UNSIGNED)?))));
        };
        let ftz = format.flag(modifiers, "ftz");
        Ok(modifiers.take(|word| match word {
            "nan" | "num" => Some(Test::Nan(format, word == "nan")),
            _ => {
                let (name, unordered) = word.strip_suffix('u').map_or((word, false), |name| (name, true));
                let &(_, compare) = ORDERED.iter().find(|entry| entry.0 == name)?;
                Some(Test::Float { format, compare, unordered, ftz })
            }
        }))
    }
}

/// `selp` and `slct`.
pub(super) fn select(e: &Emitter, opcode: &str, modifiers: &mut Modifiers) -> Lowered {
    let ty = modifiers.ty()?;
    let ints = if matches!(ty, Type::F32 | Type::F64) { e.holding(ty) } else { e.integers(ty)? };
    let chooser = if opcode == "selp" { Type::Pred } else { one_of(modifiers, &[Type::S(32), Type::F32])? };
    let [a, b, c] = e.sources([ty, ty, chooser])?;
    let condition = match chooser {
        Type::Pred => c,
        Type::F32 => {
            let ftz = modifiers.flag("ftz");
            let compare = Op::FloatCompare { compare: Compare::Ge, unordered: false, ty: FloatType::F32, ftz };
            e.compute(compare, &[c, Operand::Immediate(0)])
        }
        _ => e.s32().compare(Compare::Ge, c, 0),
    };
    e.result(ty, ints.select(condition, a, b))
}

/// `testp`.
pub(super) fn classify(e: &Emitter, _: &str, modifiers: &mut Modifiers) -> Lowered {
    let format = format(one_of(modifiers, &[Type::F32, Type::F64])?)?;
    let ints = e.holding(format.ty);
    let magnitude = ints.and(e.sources([format.ty])?[0], format.magnitude());
    let against_infinity =
        [("finite", Compare::Lt), ("infinite", Compare::Eq), ("number", Compare::Le), ("notanumber", Compare::Gt)];
    let subnormal = || ints.compare(Compare::Lt, ints.sub(magnitude, 1), format.smallest_normal() - 1);
    let result = if let Some(compare) = modifiers.choice(&against_infinity) {
        ints.compare(compare, magnitude, format.infinity())
    } else if required(modifiers.choice(&[("normal", true), ("subnormal", false)]), "class")? {
        // Zero counts as normal.
        e.logic(Logic::Xor, ints.compare(Compare::Lt, magnitude, format.infinity()), subnormal())
    } else {
        subnormal()
    };
    e.result(Type::Pred, result)
}
