//! Indexes that wrap between the lanes of a gang, and accesses that stray.

use softwarp_differential::Outcome;

use crate::{FIRST_LINE, output, ptx, run_both};

/// Asserts that the access, in a line of its own after `setup`, is the one to fault.
fn assert_strays(word: u32, setup: &str, access: &str, misaligned: bool) {
    let text = ptx(64, word, &format!("{setup}\n{access}\nst.global.u32 [%own], %r1;"));
    assert_eq!(run_both(&text), (Outcome::Stray { misaligned, ptx_line: Some(FIRST_LINE + 1) }, vec![]), "{text}");
}

#[test]
fn a_widened_index_wraps_in_the_lanes_that_overflow() {
    let high_words = |ty: &str, word| {
        let body = format!(
            "add.u32 %r0, %t, %word; mul.wide.{ty} %rd0, %r0, 4; mov.b64 {{_, %r1}}, %rd0; st.global.u32 [%own], %r1;"
        );
        run_both(&ptx(64, word, &body)).0
    };
    assert_eq!(high_words("u32", u32::MAX - 4), output((0..64).map(|t| if t < 5 { 3 } else { 0 })));
    assert_eq!(high_words("s32", i32::MAX as u32 - 4), output((0..64).map(|t| if t < 5 { 1 } else { -2i32 as u32 })));
}

#[test]
fn an_index_that_wraps_only_in_idle_lanes_is_harmless() {
    let body = "add.u32 %r0, %t, %word; mad.wide.u32 %rd0, %r0, 4, %out;
        setp.ge.u32 %p0, %t, 3; @%p0 st.global.u32 [%rd0], %t;";
    assert_eq!(run_both(&ptx(64, -3i32 as u32, body)), (output((3..64).chain([0; 3])), vec![]));
}

#[test]
fn stray_global_accesses_fault_at_their_line() {
    let wrapping = "add.u32 %r0, %t, %word; mad.wide.u32 %rd0, %r0, 4, %out;";
    assert_strays(u32::MAX, wrapping, "st.global.u32 [%rd0], %t;", false);
    let scattered = "mul.lo.u32 %r0, %t, %word; mad.wide.s32 %rd0, %r0, 4, %in;";
    assert_strays(1 << 25, scattered, "ld.global.u32 %r1, [%rd0];", false);
    assert_strays(-1i32 as u32 >> 7, scattered, "st.u32 [%rd0], %t;", false);
    assert_strays(0, "cvt.u64.u32 %rd0, %word;", "ld.global.u32 %r1, [%rd0];", false);
    assert_strays(0, "", "ld.global.u32 %r1, [%own+2];", true);
}

#[test]
fn stray_shared_accesses_fault_at_their_line() {
    let own = "mov.u32 %r0, tile; mad.lo.u32 %r0, %t, 4, %r0; add.u32 %r0, %r0, %word;";
    // Only the last thread is past the end.
    assert_strays(4, own, "st.shared.u32 [%r0], %t;", false);
    assert_strays(-1028i32 as u32, own, "ld.shared.u32 %r1, [%r0];", false);
    assert_strays(1 << 31, own, "atom.shared.add.u32 %r1, [%r0], 1;", false);
    assert_strays(-2i32 as u32, own, "ld.shared.u32 %r1, [%r0];", true);
    let scattered = "mov.u32 %r0, tile; mad.lo.u32 %r0, %t, %word, %r0;";
    assert_strays(8, scattered, "st.shared.u32 [%r0], %t;", false);
}

#[test]
fn stray_local_accesses_fault_at_their_line() {
    let uniform = "mov.u32 %r0, frame; add.u32 %r0, %r0, %word;";
    assert_strays(32, uniform, "st.local.u32 [%r0], %t;", false);
    assert_strays(-4i32 as u32, uniform, "ld.local.u32 %r1, [%r0];", false);
    assert_strays(2, uniform, "ld.local.u32 %r1, [%r0];", true);
    assert_strays(4, "mov.u32 %r0, frame; mad.lo.u32 %r0, %t, %word, %r0;", "st.local.u32 [%r0], %t;", false);
}
