//! Integer expressions and conditions. Each function writes the code for one, and returns its operand.

use std::fmt::Display;

use super::near_wrap;
use super::writer::Type::{Double, Flag, Float, Long, Short, Word};
use super::writer::{Context, Type, Writer};

pub const UNIFORM: &[&str] = &["%uni0", "%uni1", "%uni2"];
pub const AFFINE: &[&str] = &["%aff0", "%aff1", "%aff2", "%aff3"];
pub const VARYING: &[&str] = &["%var0", "%var1", "%var2"];
pub const LONGS: &[&str] = &["%long0", "%long1"];
pub const FLAGS: &[&str] = &["%flag0", "%flag1"];

const COMPARISONS: &str = "lt.s lt.u le.s le.u gt.s gt.u ge.s ge.u eq.s ne.s";

impl Writer<'_> {
    pub fn assign(&self, context: &Context) {
        let random = self.random;
        match random.below(10) {
            0 => self.set(context, Word, random.pick(AFFINE), &self.uniform(context, 1)),
            1 => {
                let name = random.pick(AFFINE);
                self.set(context, Word, name, &self.op(Word, "add.s32", &[&name, &self.uniform_or_constant(context)]));
            }
            2 | 3 => self.set(context, Word, random.pick(AFFINE), &self.affine(context, 2)),
            4..=6 => self.set(context, Word, random.pick(VARYING), &self.varying(context, 2)),
            7 | 8 => self.set(context, Long, random.pick(LONGS), &self.long(context, 2)),
            _ => self.set(context, Flag, random.pick(FLAGS), &self.condition(context)),
        }
    }

    pub fn assign_uniform(&self, context: &Context) {
        emit!(self, "mov.b32 {}, {};", self.random.pick(UNIFORM), self.uniform(context, 2));
    }

    pub fn observe(&self, context: &Context) {
        match self.random.below(5) {
            0 => self.absorb(Long, &self.long(context, 2)),
            1 => self.absorb(Flag, &self.condition(context)),
            2 => self.absorb(Word, &self.varying(context, 1)),
            _ => self.absorb(Word, &self.affine(context, 3)),
        }
    }

    /// Sometimes under a guard.
    pub fn set(&self, context: &Context, of: Type, variable: &str, value: &str) {
        emit!(self, "{}mov.{} {variable}, {value};", self.guard(context, 20), of.name());
    }

    /// Nothing, or with this chance `@condition `.
    pub fn guard(&self, context: &Context, chance: u32) -> String {
        if self.random.percent(chance) {
            format!("@{}{} ", self.negation(), self.condition(context))
        } else {
            String::new()
        }
    }

    pub fn negation(&self) -> &'static str {
        self.random.pick(&["", "!"])
    }

    /// Mixes a value into the thread's hash.
    pub fn absorb(&self, of: Type, value: &str) {
        match of {
            Word => emit!(self, "mad.lo.u32 %hash, %hash, 1000003, {value};"),
            Flag => self.absorb(Word, &self.op(Word, "selp.u32", &[&7, &2, &value])),
            Short => self.absorb(Word, &self.op(Word, "cvt.u32.u16", &[&value])),
            Long => {
                let (low, high) = (self.temporary(Word), self.temporary(Word));
                emit!(self, "mov.b64 {{{low}, {high}}}, {value};");
                self.absorb(Word, &low);
                self.absorb(Word, &high);
            }
            Float | Double => self.absorb(if of == Float { Word } else { Long }, &self.bits_of(of, value)),
        }
    }

    pub fn special(&self, name: &str) -> String {
        self.op(Word, "mov.u32", &[&name])
    }

    pub fn constant(&self) -> i32 {
        let random = self.random;
        match random.below(8) {
            0..=2 => random.between(1, 40) as i32,
            3 => 1 << random.below(32),
            4 => (1u32 << random.between(1, 9)) as i32 - 1,
            5 => -(1 << random.below(7)),
            6 => near_wrap(random) as i32,
            _ => random.bits() as i32,
        }
    }

    /// One of the thread's indices. All are below 1024.
    pub fn index(&self) -> String {
        match self.random.word("%thread %thread %thread %global %tid.x %tid.x %tid.x %tid.y %tid.z %laneid") {
            name @ ("%thread" | "%global") => name.into(),
            name => self.special(name),
        }
    }

    /// The same for all lanes of the context's mask.
    pub fn uniform(&self, context: &Context, depth: u32) -> String {
        let random = self.random;
        match random.below(10) {
            0..=4 if depth > 0 => self.word_operation(&|| self.uniform(context, depth - 1)),
            0..=5 if !context.counters.is_empty() => random.pick(&context.counters),
            6 => self.special(random.word("%ntid.x %ntid.y %ctaid.x %ctaid.y %nctaid.x")),
            7 => random.word("%word0 %word1 %word2 %word3 %block").into(),
            _ => random.pick(UNIFORM).into(),
        }
    }

    fn uniform_or_constant(&self, context: &Context) -> String {
        if self.random.percent(50) { self.uniform(context, 0) } else { self.constant().to_string() }
    }

    /// Made by steps that keep a value linear in the thread's index, or that do so only for some lanes or block shapes.
    pub fn affine(&self, context: &Context, depth: u32) -> String {
        let random = self.random;
        if depth == 0 || random.percent(15) {
            return if random.percent(55) { self.index() } else { random.pick(AFFINE).into() };
        }
        let x = self.affine(context, depth - 1);
        let word = |opcode, operands: &[&dyn Display]| self.op(Word, opcode, operands);
        match random.below(16) {
            0..=2 => word(random.word("add.s32 add.s32 sub.s32"), &[&x, &self.uniform_or_constant(context)]),
            3 => word(
                "add.s32",
                &[&x, &if random.percent(50) { "%word2".into() } else { near_wrap(random).to_string() }],
            ),
            4 => word(random.word("add.s32 sub.s32 or.b32 xor.b32"), &[&x, &self.affine(context, depth - 1)]),
            5 => word("mad.lo.s32", &[&x, &self.uniform_or_constant(context), &self.affine(context, depth - 1)]),
            6 => word("mul.lo.s32", &[&x, &self.uniform_or_constant(context)]),
            7 => word("shl.b32", &[&x, &random.word("1 2 3 4 5 8 26 27 28 31 32")]),
            8 | 9 => word(random.word("shr.u32 shr.s32"), &[&x, &random.word("1 2 3 4 4 5 5 6 31 33")]),
            10 | 11 => {
                word("and.b32", &[&x, &random.word("1 3 7 15 31 31 63 255 -2 -8 -16 -32 -32 -64 16 24 0x7fffffff")])
            }
            12 => word(random.word("or.b32 xor.b32"), &[&x, &random.word("1 3 16 31 32 64 256 0x80000000 -1")]),
            13 => word(random.word("div.u32 div.s32 rem.u32 rem.s32"), &[&x, &random.word("2 3 7 8 16 20 32 48 64")]),
            14 => word(random.word("min.s32 max.s32 min.u32 max.u32"), &[&x, &self.uniform_or_constant(context)]),
            _ => word(random.word("neg.s32 not.b32 abs.s32 cvt.s32.s16 cvt.u32.u16 cvt.s32.s8 cvt.u32.u8"), &[&x]),
        }
    }

    pub fn varying(&self, context: &Context, depth: u32) -> String {
        let random = self.random;
        match random.below(12) {
            0..=5 if depth > 0 => self.word_operation(&|| self.varying(context, depth - 1)),
            6 if depth > 0 => self.op(
                Word,
                "selp.b32",
                &[&self.varying(context, 0), &self.affine(context, 1), &self.condition(context)],
            ),
            7 if depth > 0 => {
                let shifted = self.op(Long, "shr.u64", &[&self.long(context, 1), &random.word("0 0 2 31 32")]);
                self.op(Word, "cvt.u32.u64", &[&shifted])
            }
            8 => self.affine(context, 1),
            9 => self.uniform(context, 0),
            _ => random.pick(VARYING).into(),
        }
    }

    /// Any instruction on words.
    fn word_operation(&self, operand: &dyn Fn() -> String) -> String {
        let random = self.random;
        let word = |opcode, operands: &[&dyn Display]| self.op(Word, opcode, operands);
        let second = || if random.percent(35) { self.constant().to_string() } else { operand() };
        let amount =
            || if random.percent(50) { random.below(36).to_string() } else { word("and.b32", &[&operand(), &63]) };
        let x = operand();
        match random.below(16) {
            0..=4 => word(random.word("add.s32 sub.s32 xor.b32 xor.b32 mul.lo.s32 and.b32 or.b32"), &[&x, &second()]),
            5 => {
                word(random.word("min.s32 max.s32 min.u32 max.u32 mul.hi.u32 mul.hi.s32 add.sat.s32"), &[&x, &second()])
            }
            6 | 7 => word(random.word("shl.b32 shr.u32 shr.s32"), &[&x, &amount()]),
            8 => word(random.word("popc.b32 clz.b32 brev.b32 bfind.u32 bfind.s32 not.b32 neg.s32 abs.s32"), &[&x]),
            9 => {
                let divisor = match self.plan.portable {
                    true => word("or.b32", &[&word("and.b32", &[&operand(), &0x8000_ff0fu32]), &2]),
                    false => operand(),
                };
                word(random.word("div.u32 div.s32 rem.u32 rem.s32"), &[&x, &divisor])
            }
            10 => {
                word(random.word("mad.lo.s32 mad.hi.u32 sad.u32 dp4a.s32.s32 prmt.b32"), &[&x, &operand(), &operand()])
            }
            11 => word(random.word("shf.l.wrap.b32 shf.r.wrap.b32 shf.r.clamp.b32"), &[&x, &operand(), &amount()]),
            12 => word(random.word("bfe.u32 bfe.s32"), &[&x, &amount(), &random.below(20)]),
            13 => match random.percent(50) {
                true => word("bfi.b32", &[&x, &operand(), &amount(), &random.below(20)]),
                false => word("lop3.b32", &[&x, &operand(), &operand(), &random.below(256)]),
            },
            14 => {
                let (y, z) = (operand(), operand());
                word("addc.u32", &[&word("add.cc.u32", &[&x, &y]), &z])
            }
            _ => {
                let short = |value: String| self.op(Short, "cvt.u16.u32", &[&value]);
                let opcode = random.word("add.s16 sub.s16 mul.lo.s16 min.s16 max.u16 xor.b16");
                word(
                    random.word("cvt.u32.u16 cvt.s32.s16"),
                    &[&self.op(Short, opcode, &[&short(x), &short(operand())])],
                )
            }
        }
    }

    pub fn long(&self, context: &Context, depth: u32) -> String {
        let random = self.random;
        let long = |opcode, operands: &[&dyn Display]| self.op(Long, opcode, operands);
        let word = || match random.below(5) {
            0 => self.varying(context, 0),
            1 => self.uniform(context, 0),
            2 => self.op(Word, "add.s32", &[&self.index(), &"%word2"]),
            _ => self.affine(context, 1),
        };
        let inner = || self.long(context, depth - 1);
        match random.below(if depth == 0 { 4 } else { 12 }) {
            0 => random.pick(LONGS).into(),
            1 | 2 => long(random.word("cvt.u64.u32 cvt.s64.s32"), &[&word()]),
            3 => long(random.word("mul.wide.u32 mul.wide.s32"), &[&word(), &self.uniform_or_constant(context)]),
            4 => long(random.word("mad.wide.u32 mad.wide.s32"), &[&word(), &word(), &inner()]),
            5 | 6 => long(random.word("add.s64 add.s64 sub.s64 mul.lo.s64 xor.b64 or.b64"), &[&inner(), &inner()]),
            7 => {
                let constant = random.word("4 -20 0xffffffe0 0x7ffffff0 0xffffffff 0x100000000 0x7ffffffffffffff0");
                long(random.word("add.s64 add.s64 and.b64 mul.lo.s64"), &[&inner(), &constant])
            }
            8 => long(random.word("shl.b64 shr.u64 shr.s64"), &[&inner(), &random.word("1 2 3 5 31 32 33 59 64")]),
            9 => long(random.word("shl.b64 shr.u64 shr.s64"), &[&inner(), &self.op(Word, "and.b32", &[&word(), &71])]),
            10 => long(random.word("min.s64 max.u64 mul.hi.u64 mul.hi.s64"), &[&inner(), &inner()]),
            _ => {
                let divisor = long("or.b64", &[&long("and.b64", &[&inner(), &-2]), &2]);
                long(random.word("div.u64 div.s64 rem.u64 rem.s64"), &[&inner(), &divisor])
            }
        }
    }

    /// A predicate that is likely to split a warp.
    pub fn condition(&self, context: &Context) -> String {
        let random = self.random;
        let compare =
            |bits, a: String, b: String| self.op(Flag, &format!("setp.{}{bits}", random.word(COMPARISONS)), &[&a, &b]);
        let threshold = || match random.below(4) {
            0 => "%word1".into(),
            1 => random.word("0 1 8 16 31 32 64").into(),
            2 => self.uniform(context, 0),
            _ => random.below(self.plan.threads() + 1).to_string(),
        };
        match random.below(14) {
            0..=2 => compare(32, self.index(), threshold()),
            3 | 4 => compare(32, self.affine(context, 2), threshold()),
            5 => {
                let shifted = self.op(Word, "add.s32", &[&self.index(), &"%word2"]);
                compare(32, shifted, random.word("0 0 %word2 0x7ffffff8 0x80000004 -8 9").into())
            }
            6 => compare(32, self.affine(context, 1), self.affine(context, 1)),
            7 => compare(64, self.long(context, 1), self.long(context, 0)),
            8 => random.pick(FLAGS).into(),
            9 => self.op(
                Flag,
                random.word("and.pred or.pred xor.pred"),
                &[&self.condition(context), &self.condition(context)],
            ),
            10 if self.plan.floats => self.float_condition(context),
            _ => self.some_bits(&self.varying(context, 1)),
        }
    }

    pub fn uniform_condition(&self, context: &Context) -> String {
        self.some_bits(&self.uniform(context, 1))
    }

    pub fn some_bits(&self, value: &str) -> String {
        let bits = self.op(Word, "and.b32", &[&value, &self.random.word("1 1 2 3 4 6")]);
        self.op(Flag, self.random.word("setp.eq.s32 setp.ne.s32"), &[&bits, &0])
    }
}
