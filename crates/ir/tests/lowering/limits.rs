//! Kernels that are refused for their size, and large ones that are not.

use crate::{entry, link, lower, lower_beside};

fn refusal(text: &str) -> String {
    link(&[text]).lower("k").unwrap_err().to_string()
}

#[test]
fn oversized_spaces_are_refused_by_name() {
    let cases = [
        (".entry k(.param .b8 p[5000000000]) { ret; }".to_owned(), "parameters"),
        (entry(".shared .b8 s[5000000000]; st.shared.u8 [s], 0;"), "shared memory"),
        (entry(".local .b8 l[5000000000];"), "local memory"),
    ];
    for (text, space) in cases {
        assert_eq!(refusal(&text), format!("kernel k needs more than 16777216 bytes of {space}"));
    }
}

#[test]
fn huge_arguments_are_refused_before_they_fill_memory() {
    let text = entry(&"{ .param .b8 p[500000]; }\n".repeat(10_000));
    assert_eq!(refusal(&text), "kernel k needs more than 4194304 bytes of arguments in its calls");
}

#[test]
fn inlining_stops_short_of_exponential_growth() {
    let level = |n: u32| format!(".func f{n}() {{ call f{0}; call f{0}; ret; }}\n", n - 1);
    let functions: String = (1..40).map(level).collect();
    let kernel = lower_beside(&format!(".func f0() {{ ret; }}\n{functions}"), "call f39;");
    assert!(kernel.code.instructions().count() < 100_000 && !kernel.grows_stack);
}

#[test]
fn a_long_chain_of_branches_takes_no_deep_stack() {
    let links = "@%p0 st.global.u32 [%rd0], %r0;\n".repeat(5000);
    assert_eq!(lower(&format!("setp.eq.u32 %p0, %r0, 0;\n{links}")).code.blocks.len(), 10_001);
}

#[test]
fn loops_nest_only_so_deep() {
    let heads = (0..1100).map(|level| format!("L{level}: add.u32 %r0, %r0, 1;\n"));
    let latches = (0..1100).rev().map(|level| format!("@%p0 bra L{level};\n"));
    let text = entry(&heads.chain(latches).collect::<String>());
    assert_eq!(refusal(&text), "kernel k needs more than 1024 loops within one another");
}
