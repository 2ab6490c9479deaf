//! Gathers forms into kernels.

use crate::forms::{self, Form};
use crate::judge::Judge;
use crate::operands::{self, Case, Operands};

/// Forms that take the same operands and share one kernel, `sweep(operands, results)`, with a thread for each case.
pub struct Batch {
    pub operands: Operands,
    pub forms: Vec<Form>,
}

pub const BLOCK_THREADS: u32 = 256;
const FORMS_IN_A_KERNEL: usize = 16;

/// The whole sweep.
pub fn batches() -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for form in forms::all() {
        // Forms in one kernel would share their products, which changes what is fused.
        let fits = |batch: &&mut Batch| {
            batch.operands == form.operands
                && batch.forms.len() < FORMS_IN_A_KERNEL
                && !form.alone
                && !batch.forms[0].alone
        };
        match batches.iter_mut().rfind(fits) {
            Some(batch) => batch.forms.push(form),
            None => batches.push(Batch { operands: form.operands, forms: vec![form] }),
        }
    }
    batches
}

impl Batch {
    /// A kernel of one form, which is held to exact bits.
    pub fn of(text: &str, operands: Operands) -> Batch {
        Batch { operands, forms: vec![Form { text: text.into(), operands, judge: Judge::Exact, alone: true }] }
    }

    pub fn operand_bytes(cases: &[Case]) -> Vec<u8> {
        operands::to_bytes(cases)
    }

    /// Each form leaves a 64-bit result for each case: `d16`, `d32` or `d64`, and above that `e32`, or `q` and `r`.
    pub fn ptx(&self) -> String {
        let stride = 8 * self.operands.count();
        let mut text = format!(
            ".version 8.6\n.target sm_90\n.address_size 64\n\
             .visible .entry sweep(.param .u64 operands, .param .u64 results)\n{{\n\
             .reg .b16 a16, b16, c16, d16, t16, u16;\n.reg .b32 a32, b32, c32, d32, e32, t32, u32;\n\
             .reg .b64 a64, b64, c64, d64, t64, u64, in, out;\n.reg .pred p, q, r;\n\
             mov.u32 t32, %ctaid.x;\nmov.u32 u32, %tid.x;\nmad.lo.u32 t32, t32, {BLOCK_THREADS}, u32;\n\
             mul.wide.u32 t64, t32, 8;\n\
             ld.param.u64 in, [operands];\ncvta.to.global.u64 in, in;\nadd.u64 in, in, t64;\n\
             ld.param.u64 out, [results];\ncvta.to.global.u64 out, out;\nadd.u64 out, out, t64;\n"
        );
        for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
            text += &format!("ld.global.b64 {name}64, [in+{}];\n", index * stride);
            text += &format!("cvt.u32.u64 {name}32, {name}64;\ncvt.u16.u64 {name}16, {name}64;\n");
        }
        text += "and.b32 t32, c32, 1;\nsetp.ne.u32 p, t32, 0;\n";
        for (index, form) in self.forms.iter().enumerate() {
            let (statements, gather) = (&form.text, gather(&form.text));
            text += &format!("{{ {statements}; }}\n{gather}st.global.b64 [out+{}], d64;\n", index * stride);
        }
        text + "ret;\n}\n"
    }
}

/// The statements that bring whichever results `form` names into `d64`.
fn gather(form: &str) -> String {
    let names = |register| form.split([' ', ',', '|', ';']).any(|word| word.split('.').next() == Some(register));
    if names("d64") {
        return String::new();
    }
    let mut text = String::from(match (names("d32"), names("d16")) {
        (true, _) => "",
        (_, true) => "cvt.u32.u16 d32, d16;\n",
        _ => "mov.b32 d32, 0;\n",
    });
    if !names("e32") {
        text += if names("q") { "selp.b32 e32, 1, 0, q;\n" } else { "mov.b32 e32, 0;\n" };
        text += if names("r") { "selp.b32 t32, 2, 0, r;\nor.b32 e32, e32, t32;\n" } else { "" };
    }
    text + "mov.b64 d64, {d32, e32};\n"
}
