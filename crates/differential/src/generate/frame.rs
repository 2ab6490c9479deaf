//! What comes before and after the statements: declarations, first values and results.

use softwarp_ir::Dim3;

use super::Plan;
use super::memory::TALLY_BYTES;
use super::values::{AFFINE, FLAGS, LONGS, UNIFORM, VARYING};
use super::writer::Type::{Double, Flag, Float, Long, Word};
use super::writer::{Context, Type, Writer};
use super::{calls, floats};
use crate::tree::{Function, Node};

/// Where in the input `%input` points, so that small negative indices are valid.
pub const INPUT_START: u32 = 4096;

/// The registers of a function that have a first value.
#[derive(Default)]
pub struct Definitions {
    declarations: String,
    values: Vec<(String, String)>,
}

pub fn declarations(plan: &Plan) -> String {
    let numbers: Vec<_> = (0..16).map(|_| (plan.random.bits() as u32).to_string()).collect();
    let mut text = format!(".const .align 4 .u32 numbers[16] = {{{}}};\n", numbers.join(", "));
    text += ".extern .shared .align 16 .b8 dynamic[];\n";
    text + &calls::declarations(plan)
}

impl<'a> Writer<'a> {
    pub fn kernel(plan: &'a Plan) -> Function {
        let random = &plan.random;
        let statements = random.weighted(&[(4, 8), (4, 18), (2, 32)]);
        let mut writer = Writer::new(plan, None, statements);
        let mut definitions = Definitions::default();
        // The hashes come first, so that a word's number in the output is its thread's.
        let all_threads = plan.threads() * plan.grid.count() as u32;
        plan.reserve_output(4 * all_threads);
        let tallies = plan.reserve_output(TALLY_BYTES);
        writer.define_arguments(&mut definitions, tallies);
        writer.define_places(&mut definitions);
        writer.define_variables(&mut definitions);
        writer.add_regions(&mut definitions, random.below(4));

        let mut body = writer.statements(&Context::whole_block());
        body.push(Node::Code("$Results:\n".into()));
        body.extend(writer.final_observations());
        writer.store_hash();
        writer.line("$End:");
        writer.line("ret;");
        let tail = writer.take();
        emit!(writer, ".shared .align 8 .b8 shared_tallies[{TALLY_BYTES}];");
        let words = ".param .u32 word0, .param .u32 word1, .param .u32 word2, .param .u32 word3";
        let head = format!(".visible .entry random(.param .u64 input, .param .u64 output, {words})");
        writer.finish(head, definitions, body, tail)
    }

    pub fn statements(&self, context: &Context) -> Vec<Node> {
        let mut body = Vec::new();
        while self.statements_left.get() > 0 {
            body.push(self.statement(context));
        }
        body
    }

    /// The pending lines are declarations.
    pub fn finish(&self, signature: String, definitions: Definitions, body: Vec<Node>, tail: String) -> Function {
        self.declare_temporaries();
        self.declare_regions();
        let head = format!("{signature}\n{{\n{}    {}\n", self.take(), definitions.declarations.trim_end());
        Function { head, definitions: definitions.values, body, tail }
    }

    /// The pending lines compute `value`.
    pub fn define(&self, definitions: &mut Definitions, of: Type, register: &str, value: &str) {
        emit!(self, "mov.{} {register}, {value};", of.name());
        self.define_by_pending(definitions, of, register);
    }

    /// The pending lines set `register`.
    pub fn define_by_pending(&self, definitions: &mut Definitions, of: Type, register: &str) {
        definitions.declarations += &format!(".reg .{} {register}; ", of.name());
        definitions.values.push((register.into(), self.take()));
    }

    fn define_arguments(&self, definitions: &mut Definitions, tallies: u32) {
        let global = |name| self.op(Long, "cvta.to.global.u64", &[&self.op(Long, "ld.param.u64", &[&name])]);
        self.define(definitions, Long, "%input", &self.op(Long, "add.s64", &[&global("[input]"), &INPUT_START]));
        self.define(definitions, Long, "%output", &global("[output]"));
        self.define(definitions, Long, "%tallies", &self.op(Long, "add.s64", &[&"%output", &tallies]));
        for index in 0..4 {
            let value = self.op(Word, "ld.param.u32", &[&format!("[word{index}]")]);
            self.define(definitions, Word, &format!("%word{index}"), &value);
        }
    }

    /// `%thread` counts within the block, `%block` within the grid, and `%global` is the thread within the grid.
    pub fn define_places(&self, definitions: &mut Definitions) {
        let linear = |index: &str, extent: &str, size: Dim3| {
            let mut sum = None;
            for (axis, length) in [("z", size.z), ("y", size.y), ("x", size.x)] {
                if length == 1 && axis != "x" && self.random.percent(80) {
                    continue;
                }
                let here = self.special(&format!("{index}.{axis}"));
                sum = Some(match sum {
                    None => here,
                    Some(sum) if self.random.percent(30) => self.op(Word, "mad.lo.s32", &[&sum, &length, &here]),
                    Some(sum) => {
                        self.op(Word, "mad.lo.s32", &[&sum, &self.special(&format!("{extent}.{axis}")), &here])
                    }
                });
            }
            sum.expect("x always counts")
        };
        self.define(definitions, Word, "%thread", &linear("%tid", "%ntid", self.plan.block));
        self.define(definitions, Word, "%block", &linear("%ctaid", "%nctaid", self.plan.grid));
        let global = self.op(Word, "mad.lo.s32", &[&"%block", &self.plan.threads(), &"%thread"]);
        self.define(definitions, Word, "%global", &global);
    }

    /// Each has a simple value, made from no other variable.
    pub fn define_variables(&self, definitions: &mut Definitions) {
        let noise = || {
            let seed = if self.function.is_some() { "%argument" } else { "%global" };
            let product = self.op(Word, "mad.lo.u32", &[&seed, &(self.random.bits() as u32 | 1), &"%word3"]);
            self.op(Word, "xor.b32", &[&product, &self.op(Word, "shr.u32", &[&product, &15])])
        };
        self.define(definitions, Word, "%hash", "1");
        for name in UNIFORM {
            let value = self.random.word("%word0 %word1 %word2 %word3 %block 3");
            self.define(definitions, Word, name, value);
        }
        for name in AFFINE {
            let step = self.random.word("0 1 1 1 2 4 -1");
            let start = self.random.word("0 0 5 %word1 %word2");
            self.define(definitions, Word, name, &self.op(Word, "mad.lo.s32", &[&self.index(), &step, &start]));
        }
        for name in VARYING {
            self.define(definitions, Word, name, &noise());
        }
        for name in LONGS {
            let source = if self.random.percent(50) { noise() } else { self.index() };
            self.define(definitions, Long, name, &self.op(Long, "mul.wide.s32", &[&source, &self.constant()]));
        }
        for name in FLAGS {
            self.define(definitions, Flag, name, &self.op(Flag, "setp.lt.s32", &[&noise(), &0]));
        }
        for (of, names) in [(Float, floats::FLOATS), (Double, floats::DOUBLES)] {
            for name in names {
                let small = self.op(Word, "shr.s32", &[&noise(), &24]);
                self.define(definitions, of, name, &self.op(of, &format!("cvt.rn.{}.s32", of.name()), &[&small]));
            }
        }
    }

    /// Most variables reach the hash in the end; the rest are dead after their last use.
    pub fn final_observations(&self) -> Vec<Node> {
        let chance = if self.function.is_some() { 35 } else { 70 };
        let floats = [(Float, floats::FLOATS), (Double, floats::DOUBLES)].into_iter().filter(|_| self.plan.floats);
        let variables = [(Word, UNIFORM), (Word, AFFINE), (Word, VARYING), (Long, LONGS), (Flag, FLAGS)];
        let mut nodes = Vec::new();
        for (of, names) in variables.into_iter().chain(floats) {
            for name in names.iter().filter(|_| self.random.percent(chance)) {
                self.absorb(of, name);
                nodes.push(Node::Code(self.take()));
            }
        }
        for region in &self.regions {
            self.absorb_region(region);
            nodes.push(Node::Code(self.take()));
        }
        nodes
    }

    pub fn store_hash(&self) {
        let address = self.op(Long, "add.s64", &[&"%output", &self.op(Long, "mul.wide.u32", &[&"%global", &4])]);
        emit!(self, "st.global.u32 [{address}], %hash;");
    }
}
