//! Barriers, and operations across a warp.

use super::values::{AFFINE, FLAGS, UNIFORM, VARYING};
use super::writer::Type::{Flag, Word};
use super::writer::{Context, FULL_MASK, Writer};
use crate::tree::Nest;

impl Writer<'_> {
    pub fn barrier(&self, context: &Context) {
        let result = self.random.pick(UNIFORM);
        match self.random.below(8) {
            0 => emit!(self, "bar.red.popc.u32 {result}, 0, {};", self.condition(context)),
            1 => {
                let opcode = self.random.word("bar.red.and.pred bar.red.or.pred");
                emit!(self, "selp.u32 {result}, 5, 2, {};", self.op(Flag, opcode, &[&0, &self.condition(context)]));
            }
            _ => self.line(self.random.pick(&["bar.sync 0;", "bar.sync 0;", "barrier.sync 0;", "bar.sync 3;"])),
        }
    }

    /// Both sides of a divergent branch reach the same barrier by different instructions.
    pub fn split_barrier(&self, context: &Context, nest: &mut Nest) {
        let inside = context.narrowed(None).sealed();
        let (second, end) = (self.label(), self.label());
        emit!(self, "@{} bra {second};", self.condition(context));
        self.add_body(nest, &inside);
        self.line("barrier.sync 1;");
        emit!(self, "bra {end};");
        emit!(self, "{second}:");
        self.line("barrier.sync 1;");
        self.add_body(nest, &inside);
        emit!(self, "{end}:");
    }

    /// A vote names the lanes on each side.
    pub fn masked_branch(&self, context: &Context, nest: &mut Nest) {
        let mask = context.mask.as_deref().expect("chosen only with a mask");
        if mask == FULL_MASK && self.random.percent(30) {
            let lanes = self.random.pick(&[1, 8, 16, 20]);
            let condition = self.op(Flag, "setp.lt.u32", &[&self.special("%laneid"), &lanes]);
            let side = |mask: u32| context.narrowed(Some(format!("{mask:#x}")));
            return self.branch(nest, &condition, &side(!(!0 << lanes)), &side(!0 << lanes));
        }
        let condition = self.condition(context);
        let taken = self.ballot(&condition, mask);
        let others = self.op(Word, "xor.b32", &[&taken, &mask]);
        self.branch(nest, &condition, &context.narrowed(Some(taken)), &context.narrowed(Some(others)));
    }

    /// The warp splits into tiles that each have their own mask, though all run the same instructions.
    pub fn tiles(&self, context: &Context, nest: &mut Nest) {
        let mask = context.mask.as_deref().expect("chosen only with a mask");
        let width = self.random.pick(&[4i32, 8, 16]);
        let first = self.op(Word, "and.b32", &[&self.special("%laneid"), &-width]);
        let tile = self.op(Word, "shl.b32", &[&((1 << width) - 1), &first]);
        self.add_body(nest, &context.narrowed(Some(self.op(Word, "and.b32", &[&tile, &mask]))));
    }

    /// Lanes leave one by one, and a vote on each trip names those that stay.
    pub fn masked_loop(&self, context: &Context, nest: &mut Nest) {
        let mask = self.op(Word, "mov.b32", &[&context.mask.as_deref().expect("chosen only with a mask")]);
        let (limit, counter) = (self.trips(&self.varying(context, 1)), self.op(Word, "mov.u32", &[&0]));
        let (top, end) = (self.label(), self.label());
        emit!(self, "{top}:");
        let goes_on = self.op(Flag, "setp.lt.u32", &[&counter, &limit]);
        emit!(self, "mov.b32 {mask}, {};", self.ballot(&goes_on, &mask));
        emit!(self, "@!{goes_on} bra {end};");
        let mut inside = context.narrowed(Some(mask));
        inside.counters.push(counter.clone());
        inside.repeats *= 4;
        self.add_body(nest, &inside);
        emit!(self, "add.s32 {counter}, {counter}, 1;");
        emit!(self, "bra {top};");
        emit!(self, "{end}:");
    }

    pub fn warp_operation(&self, context: &Context) {
        let (random, mask) = (self.random, context.mask.as_deref().expect("chosen only with a mask"));
        let value = || match random.below(4) {
            0 => self.affine(context, 1),
            1 => self.uniform(context, 0),
            _ => self.varying(context, 1),
        };
        let result = match random.below(12) {
            0 => return emit!(self, "bar.warp.sync {mask};"),
            // A card may count the votes of other tiles that run at the same time, and only a ballot can be put right.
            1 if mask.starts_with("0x") => {
                let opcode = format!("vote.sync.{}.pred", random.word("all any uni"));
                let vote = self.op(Flag, &opcode, &[&format!("{}{}", self.negation(), self.condition(context)), &mask]);
                return self.set(context, Flag, random.pick(FLAGS), &vote);
            }
            1..=3 => self.ballot(&self.condition(context), mask),
            4 => {
                let opcode = format!("redux.sync.{}", random.word("add.s32 min.s32 max.u32 and.b32 or.b32 xor.b32"));
                self.op(Word, &opcode, &[&value(), &mask])
            }
            5 => {
                let same = self.op(Word, "match.any.sync.b32", &[&self.op(Word, "and.b32", &[&value(), &3]), &mask]);
                self.op(Word, "and.b32", &[&same, &mask])
            }
            _ => self.shuffle(context, &value(), mask),
        };
        match random.below(3) {
            0 => self.absorb(Word, &result),
            1 => self.set(context, Word, random.pick(AFFINE), &result),
            _ => self.set(context, Word, random.pick(VARYING), &result),
        }
    }

    pub fn ballot(&self, condition: &str, mask: &str) -> String {
        let votes = self.op(Word, "vote.sync.ballot.b32", &[&condition, &mask]);
        if mask == FULL_MASK { votes } else { self.op(Word, "and.b32", &[&votes, &mask]) }
    }

    fn shuffle(&self, context: &Context, value: &str, mask: &str) -> String {
        let random = self.random;
        let mode = random.word("up down bfly idx");
        let width = random.pick(&[32, 32, 32, 16, 8, 2]);
        let amount = match random.below(5) {
            0 => self.op(Word, "and.b32", &[&self.uniform(context, 0), &31]),
            1 => self.op(Word, "and.b32", &[&self.varying(context, 0), &31]),
            _ => random.word("0 1 1 2 3 4 8 16 31").into(),
        };
        let segments = (32 - width) << 8 | if mode == "up" { 0 } else { 31 };
        let (result, in_range) = (self.temporary(Word), self.temporary(Flag));
        emit!(self, "shfl.sync.{mode}.b32 {result}|{in_range}, {value}, {amount}, {segments}, {mask};");
        if mask == FULL_MASK && !self.plan.exits && self.plan.threads().is_multiple_of(32) {
            return result;
        }
        // What comes from a lane that is not here is undefined.
        let lane = self.special("%laneid");
        let source = match mode {
            "up" => self.op(Word, "sub.s32", &[&lane, &amount]),
            "down" => self.op(Word, "add.s32", &[&lane, &amount]),
            "bfly" => self.op(Word, "xor.b32", &[&lane, &amount]),
            _ => self.op(Word, "bfi.b32", &[&amount, &lane, &0, &i32::ilog2(width)]),
        };
        let source = self.op(Word, "selp.b32", &[&source, &lane, &in_range]);
        let present = self.ballot(&self.op(Flag, "setp.lt.u32", &[&lane, &32]), mask);
        let is_present = self.op(Flag, "setp.ne.u32", &[&self.op(Word, "bfe.u32", &[&present, &source, &1]), &0]);
        self.op(Word, "selp.b32", &[&result, &77, &is_present])
    }
}
