//! Functions. All have one signature, so that any pointer fits any call.
//!
//! Without recursion a function calls only those before it. With it, each call takes one from `%depth` and none is made
//! at zero.

use super::Plan;
use super::frame::Definitions;
use super::values::{AFFINE, LONGS, VARYING};
use super::writer::Type::{Flag, Long, Word};
use super::writer::{Context, Writer};
use crate::tree::Function;

/// Calls are made no more often than this, and functions are written as if they were: that keeps their work small.
const FUNCTION_REPEATS: u32 = 16;

const PROTOTYPE: &str = "(.param .align 8 .b8 _[16]) _ \
    (.param .b32 _, .param .b32 _, .param .b64 _, .param .b64 _, .param .align 16 .b8 _[16])";

/// The words are the kernel's; the pointer leads to a word that the calling thread may write.
fn signature(name: &str) -> String {
    format!(
        "(.param .align 8 .b8 results[16]) {name}(.param .b32 argument, .param .b32 depth, .param .b64 input, \
         .param .b64 pointer, .param .align 16 .b8 words[16])"
    )
}

pub fn declarations(plan: &Plan) -> String {
    let mut text: String =
        (0..plan.functions.len()).map(|index| format!(".func {};\n", signature(&name(index)))).collect();
    let any_thread_may_call: Vec<_> =
        (0..plan.functions.len()).filter(|&index| !plan.functions[index]).map(name).collect();
    if plan.pointers && !any_thread_may_call.is_empty() {
        text += &format!(
            ".global .align 8 .u64 functions[{}] = {{{}}};\n",
            any_thread_may_call.len(),
            any_thread_may_call.join(", ")
        );
    }
    text
}

fn name(index: usize) -> String {
    format!("function{index}")
}

impl<'a> Writer<'a> {
    pub fn function(plan: &'a Plan, index: usize) -> Function {
        let mut writer = Writer::new(plan, Some(index), plan.random.between(3, 8));
        let mut definitions = Definitions::default();
        for (of, parameter) in [(Word, "argument"), (Word, "depth"), (Long, "input"), (Long, "pointer")] {
            let value = writer.op(of, &format!("ld.param.{}", of.name()), &[&format!("[{parameter}]")]);
            writer.define(&mut definitions, of, &format!("%{parameter}"), &value);
        }
        for word in 0..4 {
            let value = writer.op(Word, "ld.param.b32", &[&format!("[words+{}]", 4 * word)]);
            writer.define(&mut definitions, Word, &format!("%word{word}"), &value);
        }
        writer.define_places(&mut definitions);
        writer.define_variables(&mut definitions);
        writer.add_regions(&mut definitions, plan.random.below(2));

        let whole_block = plan.functions[index];
        let mut context = if whole_block { Context::whole_block() } else { Context::whole_block().narrowed(None) };
        context.leaps.push(("$Return".into(), !whole_block));
        context.repeats = FUNCTION_REPEATS;
        let mut body = writer.statements(&context);
        body.extend(writer.final_observations());
        writer.line("$Return:");
        writer.line("st.param.b32 [results], %hash;");
        emit!(writer, "st.param.b32 [results+4], {};", AFFINE[0]);
        emit!(writer, "st.param.b64 [results+8], {};", LONGS[0]);
        writer.line("ret;");
        let tail = writer.take();
        writer.finish(format!(".func {}", signature(&name(index))), definitions, body, tail)
    }

    /// The functions that may be called from here.
    pub fn callees(&self, context: &Context) -> Vec<usize> {
        let plan = self.plan;
        if self.calls_left.get() == 0 || context.repeats > FUNCTION_REPEATS {
            return Vec::new();
        }
        let allowed = |&index: &usize| match self.function {
            None => !plan.functions[index] || context.whole_block,
            Some(caller) => !plan.functions[index] && (plan.recursion || index < caller),
        };
        (0..plan.functions.len()).filter(allowed).collect()
    }

    pub fn call(&self, context: &Context) {
        let (plan, random) = (self.plan, self.random);
        let callees = self.callees(context);
        self.calls_left.set(self.calls_left.get() - 1);
        let skip = self.label();
        let depth = match self.function {
            None => self.op(Word, "and.b32", &[&self.varying(context, 0), &3]),
            Some(_) if !plan.recursion => "%depth".into(),
            Some(_) => {
                emit!(self, "@{} bra {skip};", self.op(Flag, "setp.eq.u32", &[&"%depth", &0]));
                self.op(Word, "sub.s32", &[&"%depth", &1])
            }
        };
        let argument = if random.percent(50) { self.varying(context, 1) } else { self.affine(context, 1) };
        let pointer = self.writable_pointer(context);
        let callee = random.pick(&callees);
        let by_pointer = plan.pointers && !plan.functions[callee] && (plan.recursion || self.function.is_none());
        let target = if by_pointer { self.function_pointer(context, &callees) } else { name(callee) };

        self.line("{");
        self.line(".param .b32 a; .param .b32 d; .param .b64 i; .param .b64 p;");
        self.line(".param .align 16 .b8 w[16]; .param .align 8 .b8 r[16];");
        emit!(self, "st.param.b32 [a], {argument}; st.param.b32 [d], {depth};");
        emit!(self, "st.param.b64 [i], %input; st.param.b64 [p], {pointer};");
        self.line("st.param.v4.b32 [w], {%word0, %word1, %word2, %word3};");
        if by_pointer {
            let prototype = self.label();
            emit!(self, "{prototype}: .callprototype {PROTOTYPE};");
            emit!(self, "call (r), {target}, (a, d, i, p, w), {prototype};");
        } else {
            emit!(self, "call (r), {target}, (a, d, i, p, w);");
        }
        let hash = self.op(Word, "ld.param.b32", &[&"[r]"]);
        emit!(self, "ld.param.b32 {}, [r+4];", random.pick(&[AFFINE, VARYING].concat()));
        emit!(self, "ld.param.b64 {}, [r+8];", random.pick(LONGS));
        self.line("}");
        self.absorb(Word, &hash);
        emit!(self, "{skip}:");
    }

    fn function_pointer(&self, context: &Context, callees: &[usize]) -> String {
        let callees: Vec<_> = callees.iter().copied().filter(|&index| !self.plan.functions[index]).collect();
        if self.random.percent(50) {
            let address = || self.op(Long, "mov.u64", &[&name(self.random.pick(&callees))]);
            return self.op(Long, "selp.b64", &[&address(), &address(), &self.condition(context)]);
        }
        let index = self.op(Word, "rem.u32", &[&self.varying(context, 0), &callees.len()]);
        let entry = self.op(Long, "mad.wide.u32", &[&index, &8, &self.op(Long, "mov.u64", &[&"functions"])]);
        self.op(Long, "ld.global.u64", &[&format!("[{entry}]")])
    }
}
