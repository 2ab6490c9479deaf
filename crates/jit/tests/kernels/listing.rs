//! The LLVM text of simple kernels.

use std::sync::Arc;

use softwarp_ir::{Dim3, Program};
use softwarp_jit::Policy;
use softwarp_ptx::Module;

use crate::{Watched, ptx};

/// A `__syncwarp` keeps the gang a whole warp, whatever the estimates of cost say.
fn listing(body: &str) -> String {
    let module = Module::parse(ptx(64, 0, &format!("bar.warp.sync -1; {body}"))).unwrap();
    let kernel = Arc::new(Program::link(vec![Arc::new(module)]).lower("random").unwrap());
    assert_eq!(kernel.missing(), []);
    Watched::new(Policy::Always).jit.listing(&kernel, Dim3::new(64, 1, 1), None).unwrap()
}

#[test]
fn contiguous_accesses_are_plain_vector_moves() {
    let text = listing(
        "mad.lo.u32 %r0, %word, 64, %t; mad.wide.s32 %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0];
        mov.u32 %r2, tile; mad.lo.u32 %r2, %t, 4, %r2; st.shared.u32 [%r2], %r1; bar.sync 0;
        ld.shared.u32 %r1, [%r2]; st.global.u32 [%own], %r1;",
    );
    assert!(text.contains("load <32 x i32>") && text.contains("store <32 x i32>"), "{text}");
    assert!(!text.contains("gather") && !text.contains("scatter"), "{text}");
}

#[test]
fn loaded_indexes_are_gathered() {
    let text = listing(
        "ld.global.u32 %r0, [%own]; mad.wide.u32 %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0];
        st.global.u32 [%own], %r1;",
    );
    assert!(text.contains("masked.gather"), "{text}");
}

#[test]
fn uniform_and_affine_values_stay_scalar() {
    let multiplies_vectors = |source: &str| {
        let text = listing(&format!("{source} mul.lo.u32 %r1, %r0, 12345; st.global.u32 [%own], %r1;"));
        text.lines().find(|line| line.contains("= mul") && line.contains("12345")).expect(&text).contains('<')
    };
    assert!(!multiplies_vectors("mov.u32 %r0, %word;"));
    assert!(!multiplies_vectors("ld.global.u32 %r0, [%in];"));
    assert!(!multiplies_vectors("add.u32 %r0, %t, %word;"));
    assert!(multiplies_vectors("ld.global.u32 %r0, [%own];"));
}
