//! The state of one function in the making, and the choice of its statements.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use super::Plan;
use super::memory::Region;
use crate::random::Random;
use crate::tree::{Nest, Node};

/// Its methods take `&self`, so that operands can be written where they are used.
pub struct Writer<'a> {
    pub plan: &'a Plan,
    pub random: &'a Random,
    /// The number of the function; none for the kernel.
    pub function: Option<usize>,
    pub regions: Vec<Region>,
    /// How many more statements, and how many more calls, it may have.
    pub statements_left: Cell<u32>,
    pub calls_left: Cell<u32>,
    text: RefCell<String>,
    temporaries: [Cell<u32>; Type::ALL.len()],
    labels: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Flag,
    Short,
    Word,
    Long,
    Float,
    Double,
}

/// What is known at one place in the code.
#[derive(Clone, Default)]
pub struct Context {
    /// Every thread of the block that has not exited comes here, the same number of times.
    pub whole_block: bool,
    /// If the lanes that come here together are known, an operand that names them, and perhaps some that have exited.
    pub mask: Option<String>,
    /// Labels for leaving the enclosing loops, and whether some lanes may go there without the others.
    pub leaps: Vec<(String, bool)>,
    /// Loop counters. Where there is a mask, they are the same for all of its lanes.
    pub counters: Vec<String>,
    /// Regions that nobody writes here, and whether that is known only of this warp.
    pub frozen: Vec<(usize, bool)>,
    /// The counters in shared memory take atomic operations.
    pub tallying: bool,
    pub depth: u32,
    /// At most how often a thread comes here.
    pub repeats: u32,
}

pub const FULL_MASK: &str = "0xffffffff";

impl Type {
    pub const ALL: [Type; 6] = [Type::Flag, Type::Short, Type::Word, Type::Long, Type::Float, Type::Double];

    pub fn name(self) -> &'static str {
        ["pred", "b16", "b32", "b64", "f32", "f64"][self as usize]
    }

    fn prefix(self) -> &'static str {
        ["%p", "%rs", "%r", "%rd", "%f", "%fd"][self as usize]
    }
}

impl Context {
    pub fn whole_block() -> Context {
        Context { whole_block: true, mask: Some(FULL_MASK.into()), repeats: 1, ..Context::default() }
    }

    /// Inside a branch that only the lanes of `mask` take, or unknown ones.
    pub fn narrowed(&self, mask: Option<String>) -> Context {
        let leaps = self.leaps.iter().filter(|leap| leap.1).cloned().collect();
        Context { whole_block: false, mask, leaps, ..self.clone() }
    }

    /// Inside a nest that must be left at its end.
    pub fn sealed(&self) -> Context {
        Context { leaps: Vec::new(), ..self.clone() }
    }
}

type Simple<'a> = fn(&Writer<'a>, &Context);
type Nested<'a> = fn(&Writer<'a>, &Context, &mut Nest);

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, function: Option<usize>, statements: u32) -> Self {
        Writer {
            plan,
            random: &plan.random,
            function,
            regions: Vec::new(),
            statements_left: Cell::new(statements),
            calls_left: Cell::new(if function.is_some() { 2 } else { 4 }),
            text: RefCell::default(),
            temporaries: Default::default(),
            labels: Cell::new(0),
        }
    }

    pub fn line(&self, line: &str) {
        let indent = if line.ends_with(':') { "" } else { "    " };
        *self.text.borrow_mut() += &format!("{indent}{line}\n");
    }

    /// The lines since the last call.
    pub fn take(&self) -> String {
        self.text.take()
    }

    pub fn temporary(&self, of: Type) -> String {
        let count = &self.temporaries[of as usize];
        format!("{}{}", of.prefix(), count.replace(count.get() + 1))
    }

    pub fn declare_temporaries(&self) {
        for (of, count) in Type::ALL.iter().zip(&self.temporaries) {
            emit!(self, ".reg .{} {}<{}>;", of.name(), of.prefix(), count.get() + 1);
        }
    }

    pub fn label(&self) -> String {
        format!("$L{}", self.labels.replace(self.labels.get() + 1))
    }

    /// Writes an instruction, and returns the new register that holds its result.
    pub fn op(&self, result: Type, opcode: &str, operands: &[&dyn Display]) -> String {
        let result = self.temporary(result);
        let operands: Vec<_> = operands.iter().map(ToString::to_string).collect();
        emit!(self, "{opcode} {result}, {};", operands.join(", "));
        result
    }

    /// Adds the lines so far to `nest`, and a body after them.
    pub fn add_body(&self, nest: &mut Nest, context: &Context) {
        let before = self.take();
        let context = Context { depth: context.depth + 1, ..context.clone() };
        let body = (0..self.random.between(1, 4)).map(|_| self.statement(&context)).collect();
        nest.bodies.push((before, body));
    }

    pub fn statement(&self, context: &Context) -> Node {
        let left = self.statements_left.get().saturating_sub(1);
        self.statements_left.set(left);
        if left > 0 && context.depth < 5 && self.random.percent(if context.depth == 0 { 40 } else { 30 }) {
            let mut nest = Nest::default();
            self.choose_nested(context)(self, context, &mut nest);
            nest.tail = self.take();
            return Node::Nest(nest);
        }
        self.choose_simple(context)(self, context);
        Node::Code(self.take())
    }

    fn choose_simple(&self, context: &Context) -> Simple<'a> {
        let plan = self.plan;
        let when = |allowed: bool, weight: u32| if allowed { weight } else { 0 };
        self.random.weighted::<Simple>(&[
            (22, Self::assign),
            (12, Self::observe),
            (when(context.whole_block, 5), Self::assign_uniform),
            (when(plan.floats, 12), Self::assign_float),
            (9, Self::load_input),
            (when(!self.regions.is_empty(), 14), Self::access_own),
            (when(!self.regions.is_empty() || self.function.is_some(), 4), Self::access_by_pointer),
            (when(!context.frozen.is_empty(), 70), Self::load_foreign),
            (when(plan.atomics && self.function.is_none(), if context.tallying { 60 } else { 6 }), Self::tally),
            (when(!context.leaps.is_empty(), 16), Self::leap),
            (when(plan.exits, 4), Self::exit),
            (when(plan.barriers && context.whole_block, 16), Self::barrier),
            (when(plan.warp_operations && context.mask.is_some(), 45), Self::warp_operation),
            (when(!self.callees(context).is_empty(), 12), Self::call),
            (when(plan.stray.get() && self.function.is_none(), 6), Self::stray),
        ])
    }

    fn choose_nested(&self, context: &Context) -> Nested<'a> {
        let plan = self.plan;
        let when = |allowed: bool, weight: u32| if allowed { weight } else { 0 };
        let may_loop = context.repeats <= 40;
        let members = plan.warp_operations && context.mask.is_some();
        let barriers = plan.barriers && context.whole_block;
        let full_warp = members && context.mask.as_deref() == Some(FULL_MASK);
        self.random.weighted::<Nested>(&[
            (20, Self::divergent_branch),
            (8, Self::uniform_branch),
            (4, Self::warp_branch),
            (when(may_loop, 12), Self::uniform_loop),
            (when(may_loop, 12), Self::divergent_loop),
            (when(may_loop, 6), Self::strided_loop),
            (when(plan.jumps, 8), Self::switch),
            (when(plan.jumps && may_loop, 8), Self::tangle),
            (when(members, 10), Self::masked_branch),
            (when(members, 3), Self::tiles),
            (when(members && may_loop, 5), Self::masked_loop),
            (when(barriers && !self.shareable(context, false).is_empty(), 30), Self::block_exchange),
            (when(full_warp && !self.shareable(context, true).is_empty(), 5), Self::warp_exchange),
            (when(barriers && plan.atomics && self.function.is_none() && !context.tallying, 14), Self::shared_tally),
            (when(barriers && plan.split_barriers, 10), Self::split_barrier),
        ])
    }
}
