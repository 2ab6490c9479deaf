//! Branches, loops and exits. Every loop counts to a small limit, so every kernel ends.

use super::values::{AFFINE, UNIFORM, VARYING};
use super::writer::Type::{Flag, Word};
use super::writer::{Context, Writer};
use crate::tree::Nest;

impl Writer<'_> {
    pub fn divergent_branch(&self, context: &Context, nest: &mut Nest) {
        let inside = context.narrowed(None);
        self.branch(nest, &self.condition(context), &inside, &inside);
        nest.alone = Some(String::new());
    }

    pub fn uniform_branch(&self, context: &Context, nest: &mut Nest) {
        self.branch(nest, &self.uniform_condition(context), context, context);
        nest.alone = Some(String::new());
    }

    /// Whole warps go one way or the other.
    pub fn warp_branch(&self, context: &Context, nest: &mut Nest) {
        let condition = match &context.mask {
            Some(mask) if self.plan.warp_operations && self.random.percent(50) => {
                self.some_bits(&self.ballot(&self.condition(context), mask))
            }
            _ if self.random.percent(50) => self.op(Flag, "setp.lt.u32", &[&"%thread", &self.random.word("32 64")]),
            _ => self.some_bits(&self.op(Word, "shr.u32", &[&"%thread", &5])),
        };
        let inside = context.narrowed(context.mask.clone());
        self.branch(nest, &condition, &inside, &inside);
        nest.alone = Some(String::new());
    }

    pub fn branch(&self, nest: &mut Nest, condition: &str, then: &Context, otherwise: &Context) {
        let (second, end) = (self.label(), self.label());
        emit!(self, "@!{condition} bra {second};");
        self.add_body(nest, then);
        let has_second = self.random.percent(50);
        if has_second {
            emit!(self, "bra {end};");
        }
        emit!(self, "{second}:");
        if has_second {
            self.add_body(nest, otherwise);
            emit!(self, "{end}:");
        }
    }

    pub fn uniform_loop(&self, context: &Context, nest: &mut Nest) {
        let limit = match self.random.percent(40) {
            true => self.random.between(1, 4).to_string(),
            false => self.trips(&self.uniform(context, 0)),
        };
        // Lanes that nothing holds together may as well part at a `break`.
        let inside = if self.random.percent(20) { context.narrowed(None) } else { context.clone() };
        self.counted_loop(nest, inside, "0", "1", &limit);
    }

    pub fn divergent_loop(&self, context: &Context, nest: &mut Nest) {
        self.counted_loop(nest, context.narrowed(None), "0", "1", &self.trips(&self.varying(context, 1)));
    }

    /// `for (i = thread; i < limit; i += step)`, perhaps across a point where unsigned words wrap.
    pub fn strided_loop(&self, context: &Context, nest: &mut Nest) {
        let threads = self.plan.threads();
        let (start, step) = match self.random.below(3) {
            0 => (self.special("%tid.x"), self.plan.block.x),
            1 => (self.op(Word, "and.b32", &[&"%thread", &31]), 32),
            _ => ("%thread".into(), threads),
        };
        let shift = self.random.pick(&[0, 0, 0, -9, -40]);
        let start = self.op(Word, "add.s32", &[&start, &shift]);
        let limit = self.op(Word, "rem.u32", &[&self.uniform(context, 0), &(2 * step)]);
        let limit = self.op(Word, "add.s32", &[&limit, &(step as i32 + shift)]);
        self.counted_loop(nest, context.narrowed(None), &start, &step.to_string(), &limit);
    }

    /// From 0 to 4.
    pub fn trips(&self, value: &str) -> String {
        self.op(Word, "rem.u32", &[&value, &5])
    }

    fn counted_loop(&self, nest: &mut Nest, mut inside: Context, start: &str, step: &str, limit: &str) {
        let counter = self.op(Word, "mov.u32", &[&start]);
        let setup = self.take();
        let (top, next, end) = (self.label(), self.label(), self.label());
        self.line(setup.trim());
        nest.alone = Some(setup);
        let goes_on = || self.op(Flag, "setp.lt.s32", &[&counter, &limit]);
        // Tested at the top, at the bottom, or at both as compilers arrange it.
        let form = self.random.below(3);
        if form == 2 {
            emit!(self, "@!{} bra {end};", goes_on());
        }
        emit!(self, "{top}:");
        if form == 0 {
            emit!(self, "@!{} bra {end};", goes_on());
        }
        let may_part = inside.mask.is_none();
        inside.leaps.extend([(next.clone(), may_part), (end.clone(), may_part)]);
        inside.counters.push(counter.clone());
        inside.repeats *= 4;
        self.add_body(nest, &inside);
        emit!(self, "{next}:");
        emit!(self, "add.s32 {counter}, {counter}, {step};");
        match form {
            0 => emit!(self, "bra {top};"),
            _ => emit!(self, "@{} bra {top};", goes_on()),
        }
        emit!(self, "{end}:");
        // The same for the lanes inside the loop, but not for those that left at different times.
        if self.random.percent(50) {
            let variables = if inside.whole_block { UNIFORM } else { AFFINE };
            emit!(self, "mov.b32 {}, {counter};", self.random.pick(variables));
        }
    }

    /// A `break`, a `continue` or a `return`, of any enclosing loop.
    pub fn leap(&self, context: &Context) {
        let (label, may_part) = self.random.pick(&context.leaps);
        let condition = if may_part { self.condition(context) } else { self.uniform_condition(context) };
        emit!(self, "@{}{condition} bra {label};", self.negation());
    }

    pub fn exit(&self, context: &Context) {
        let (plan, stay) = (self.plan, self.label());
        let condition = match self.random.percent(40) {
            true => {
                self.op(Flag, "setp.ge.u32", &[&"%thread", &self.random.between(plan.threads() / 2, plan.threads())])
            }
            false => self.op(Flag, "and.pred", &[&self.condition(context), &self.some_bits(self.random.pick(VARYING))]),
        };
        if self.function.is_some() {
            return emit!(self, "@{condition} exit;");
        }
        // Others may wait only for a thread that exits at once.
        if !plan.barriers && !plan.warp_operations && self.random.percent(50) {
            return emit!(self, "@{condition} bra $Results;");
        }
        emit!(self, "@!{condition} bra {stay};");
        if self.random.percent(70) {
            self.store_hash();
        }
        self.line(self.random.pick(&["exit;", "ret;", "bra $End;"]));
        emit!(self, "{stay}:");
    }

    /// A jump table, some of whose cases fall through.
    pub fn switch(&self, context: &Context, nest: &mut Nest) {
        let uniform = self.random.percent(35);
        let inside = if uniform { context.clone() } else { context.narrowed(None) };
        let value = if uniform { self.uniform(context, 1) } else { self.varying(context, 1) };
        let (table, end) = (self.label(), self.label());
        let cases: Vec<_> = (0..self.random.between(2, 4)).map(|_| self.label()).collect();
        let mut entries = cases.clone();
        entries.extend([end.clone(), self.random.pick(&cases)]);
        let index = self.op(Word, "rem.u32", &[&value, &entries.len()]);
        emit!(self, "{table}: .branchtargets {};", entries.join(", "));
        emit!(self, "brx.idx {index}, {table};");
        for case in &cases {
            emit!(self, "{case}:");
            self.add_body(nest, &inside);
            if self.random.percent(75) {
                emit!(self, "bra {end};");
            }
        }
        emit!(self, "{end}:");
        nest.alone = Some(String::new());
    }

    /// Bodies that jump to each other at will, with several ways in: mostly irreducible. Each visit burns fuel.
    pub fn tangle(&self, context: &Context, nest: &mut Nest) {
        let uniform = self.random.percent(30);
        let mut inside = if uniform { context.clone() } else { context.narrowed(None) };
        let fuel = self.op(Word, "mov.u32", &[&self.random.between(3, 6)]);
        nest.alone = Some(self.take());
        self.line(nest.alone.as_deref().unwrap_or_default().trim());
        inside.counters.push(fuel.clone());
        inside.repeats *= 4;
        let condition = || if uniform { self.uniform_condition(&inside) } else { self.condition(&inside) };
        let states: Vec<_> = (0..self.random.between(2, 3)).map(|_| self.label()).collect();
        let end = self.label();
        emit!(self, "@{} bra {};", condition(), self.random.pick(&states[1..]));
        for state in &states {
            emit!(self, "{state}:");
            self.add_body(nest, &inside);
            emit!(self, "sub.s32 {fuel}, {fuel}, 1;");
            emit!(self, "@{} bra {end};", self.op(Flag, "setp.le.s32", &[&fuel, &0]));
            emit!(self, "@{} bra {};", condition(), self.random.pick(&states));
        }
        emit!(self, "bra {};", states[0]);
        emit!(self, "{end}:");
    }
}
