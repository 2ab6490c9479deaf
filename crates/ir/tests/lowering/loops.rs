//! The order of blocks, and which loops may be waiting.

use softwarp_ir::{Kernel, Operand, Operation};

use crate::{listing, lower};

/// `round` sets `%p0` to go on; `%r1` starts at zero.
fn polls(round: &str) -> bool {
    let kernel = lower(&format!("mov.u32 %r1, 0; again: {round} @%p0 bra again; done:"));
    assert_eq!(listing(&kernel).contains("polls"), kernel.polls);
    kernel.polls
}

/// The constants that the kernel stores, in the order of its blocks.
fn stored(kernel: &Kernel) -> Vec<u64> {
    let constants = kernel.code.instructions().filter_map(|found| match (found.operation, &found.arguments[..]) {
        (Operation::Store(_), &[_, Operand::Immediate(value)]) => Some(value),
        _ => None,
    });
    constants.collect()
}

#[test]
fn a_loop_polls_if_its_end_depends_on_what_it_observes() {
    for source in [
        "ld.volatile.global.u32 %r2, [%rd0];",
        "ld.acquire.gpu.u32 %r2, [%rd0];",
        "ld.global.cg.u32 %r2, [%rd0];",
        "atom.global.cas.b32 %r2, [%rd0], 0, 1;",
        "mov.u32 %r2, %clock;",
        "st.global.u32 [%rd0+4], %r0; membar.gl; ld.global.u32 %r2, [%rd0];",
    ] {
        assert!(polls(&format!("{source} setp.eq.u32 %p0, %r2, 0;")), "{source}");
    }
}

#[test]
fn a_loop_polls_if_it_advances_only_under_an_observed_condition() {
    let unless_set = "ld.volatile.global.u32 %r2, [%rd0]; setp.eq.u32 %p1, %r2, 0;";
    assert!(polls(&format!("{unless_set} @%p1 bra skip; add.u32 %r1, %r1, 1; skip: setp.lt.u32 %p0, %r1, 9;")));
    assert!(polls(&format!("{unless_set} @%p1 bra again; setp.lt.u32 %p0, %r0, 9;")));
    assert!(polls(&format!("{unless_set} @%p1 st.global.u32 [%rd0+4], 1; bra again;")));
}

#[test]
fn a_counted_loop_does_not_poll_whatever_it_observes() {
    for work in [
        "ld.volatile.global.u32 %r2, [%rd0]; st.global.u32 [%rd0+4], %r2;",
        "atom.global.add.u32 %r2, [%rd0], 1; setp.eq.u32 %p1, %r2, 0; @%p1 st.global.u32 [%rd0+4], %r1;",
    ] {
        assert!(!polls(&format!("{work} add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 9;")), "{work}");
    }
}

#[test]
fn following_a_list_is_not_polling() {
    assert!(!polls("ld.global.u64 %rd0, [%rd0]; setp.ne.u64 %p0, %rd0, 0;"));
}

#[test]
fn a_cold_block_moves_into_its_loop_which_ends_in_its_only_back_edge() {
    let kernel = lower(
        "again: st.global.u32 [%rd0], 1; add.u32 %r0, %r0, 1;
            setp.eq.u32 %p0, %r0, 7; @%p0 bra cold;
        back: st.global.u32 [%rd0], 3;
            setp.lt.u32 %p1, %r0, 9; @%p1 bra again;
            st.global.u32 [%rd0], 4; ret;
        cold: st.global.u32 [%rd0], 2;
            setp.eq.u64 %p2, %rd0, 0; @%p2 bra again;
            bra back;",
    );
    assert_eq!(stored(&kernel), [1, 2, 3, 4]);
    let code = &kernel.code;
    let latches = code.block_ids().filter(|&id| code.block(id).terminator.successors().iter().any(|&next| next <= id));
    assert_eq!(latches.count(), 1, "{code}");
}

#[test]
fn a_loop_with_two_entries_comes_before_what_follows_it() {
    let kernel = lower(
        "setp.eq.u32 %p0, %r0, 0; @%p0 bra second; bra first;
        after: st.global.u32 [%rd0], 2; ret;
        first: st.global.u32 [%rd0], 1;
        second: st.global.u32 [%rd0], 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 9; @%p1 bra first; bra after;",
    );
    assert_eq!(stored(&kernel), [1, 1, 2]);
}
