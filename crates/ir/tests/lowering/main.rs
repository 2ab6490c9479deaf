//! Small PTX texts, and what linking and lowering make of them.

mod code;
mod garbled;
mod limits;
mod linking;
mod loops;

use std::sync::Arc;

use softwarp_ir::{Kernel, Program};
use softwarp_ptx::Module;

const HEADER: &str = ".version 8.5\n.target sm_90\n.address_size 64\n";

fn link(modules: &[&str]) -> Program {
    let parse = |text| Arc::new(Module::parse(format!("{HEADER}{text}")).unwrap());
    Program::link(modules.iter().map(parse).collect())
}

/// The kernel `k`, with the pointer that is its parameter in `%rd0` and the thread's index in `%r0`.
fn entry(body: &str) -> String {
    format!(
        ".visible .entry k(.param .u64 out) {{
        .reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %rd<4>;
        ld.param.u64 %rd0, [out]; mov.u32 %r0, %tid.x;
        {body}
        ret;\n}}\n"
    )
}

fn lower(body: &str) -> Kernel {
    lower_beside("", body)
}

fn lower_beside(declarations: &str, body: &str) -> Kernel {
    link(&[&format!("{declarations}\n{}", entry(body))]).lower("k").unwrap()
}

/// The printed code of a kernel that lacks nothing.
fn listing(kernel: &Kernel) -> String {
    assert_eq!(kernel.missing(), []);
    kernel.code.to_string()
}
