//! Floating-point expressions. Every rounding is spelled out, so that no assembler may fuse two operations.

use super::values::VARYING;
use super::writer::Type::{Double, Flag, Float, Long, Word};
use super::writer::{Context, Type, Writer};

pub const FLOATS: &[&str] = &["%flt0", "%flt1"];
pub const DOUBLES: &[&str] = &["%dbl0"];

impl Writer<'_> {
    pub fn assign_float(&self, context: &Context) {
        let random = self.random;
        let of = self.float_type();
        let value = self.float(context, of, 2);
        match random.below(5) {
            0 => self.absorb(of, &value),
            1 => {
                let opcode =
                    format!("cvt.{}.{}.{}", random.word("rzi rzi rni rmi rpi"), random.word("s32 u32"), of.name());
                self.set(context, Word, random.pick(VARYING), &self.op(Word, &opcode, &[&value]));
            }
            _ => self.set(context, of, self.float_variable(of), &value),
        }
    }

    pub fn float_condition(&self, context: &Context) -> String {
        let of = self.float_type();
        let opcode = format!("setp.{}.{}", self.random.word("lt le gt ge ne ltu geu equ num"), of.name());
        self.op(Flag, &opcode, &[&self.float(context, of, 1), &self.float(context, of, 0)])
    }

    /// Which NaN a card gives depends on how its assembler orders operands, so a portable case sees only one.
    pub fn bits_of(&self, of: Type, value: &str) -> String {
        let bits = if of == Float { Word } else { Long };
        let raw = self.op(bits, &format!("mov.{}", bits.name()), &[&value]);
        if !self.plan.portable {
            return raw;
        }
        let is_nan = self.op(Flag, &format!("setp.nan.{}", of.name()), &[&value, &value]);
        self.op(bits, &format!("selp.{}", bits.name()), &[&1, &raw, &is_nan])
    }

    fn float_type(&self) -> Type {
        self.random.pick(&[Float, Float, Float, Double])
    }

    fn float_variable(&self, of: Type) -> &'static str {
        self.random.pick(if of == Float { FLOATS } else { DOUBLES })
    }

    fn float(&self, context: &Context, of: Type, depth: u32) -> String {
        let (random, name) = (self.random, of.name());
        if depth == 0 || random.percent(10) {
            return self.float_leaf(context, of);
        }
        let inner = || self.float(context, of, depth - 1);
        let rounding = random.word("rn rn rn rn rn rz rm rp");
        let flush = if of == Float && random.percent(10) { ".ftz" } else { "" };
        let rounded = |operation: &str| format!("{operation}.{rounding}{flush}.{name}");
        match random.below(14) {
            0..=3 => self.op(of, &rounded(random.word("add sub mul")), &[&inner(), &inner()]),
            4 | 5 => self.op(of, &rounded("fma"), &[&inner(), &inner(), &inner()]),
            6 => self.op(of, &rounded("div"), &[&inner(), &inner()]),
            7 => self.op(of, &rounded(random.word("sqrt rcp")), &[&inner()]),
            8 => self.op(of, &format!("{}.{name}", random.word("min max")), &[&inner(), &inner()]),
            9 => self.op(of, &format!("{}.{name}", random.word("abs neg")), &[&inner()]),
            10 => self.op(of, &format!("cvt.{}.{name}.{name}", random.word("rni rzi rmi rpi sat")), &[&inner()]),
            11 if of == Float => self.op(of, "cvt.rn.f32.f64", &[&self.float(context, Double, depth - 1)]),
            11 => self.op(of, "cvt.f64.f32", &[&self.float(context, Float, depth - 1)]),
            _ if of == Float && !self.plan.portable => {
                let function = random.word("ex2 lg2 sin cos rsqrt rcp sqrt");
                self.op(of, &format!("{function}.approx{flush}.f32"), &[&inner()])
            }
            _ => self.op(of, &format!("selp.{name}"), &[&inner(), &inner(), &self.condition(context)]),
        }
    }

    fn float_leaf(&self, context: &Context, of: Type) -> String {
        let (random, name) = (self.random, of.name());
        match random.below(10) {
            0 => self.op(of, &format!("cvt.rn.{name}.{}", random.word("s32 u32")), &[&self.affine(context, 1)]),
            1 => self.op(of, &format!("cvt.rn.{name}.s32"), &[&self.uniform(context, 0)]),
            2 => self.op(of, &format!("cvt.rn.{name}.{}", random.word("s64 u64")), &[&self.long(context, 0)]),
            // Subnormal numbers and NaNs come from here.
            3 if of == Float => self.op(of, "mov.b32", &[&self.varying(context, 0)]),
            3 => self.op(of, "mov.b64", &[&self.long(context, 0)]),
            4 => {
                let value = random.pick(&[0.1f32, -2.5, 3.0, 1e-20, 1e20, 0.75]);
                let text = match of {
                    Float => format!("0f{:08X}", value.to_bits()),
                    _ => format!("0d{:016X}", f64::from(value).to_bits()),
                };
                self.op(of, &format!("mov.{name}"), &[&text])
            }
            _ => self.float_variable(of).into(),
        }
    }
}
