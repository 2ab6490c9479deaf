//! When [`Policy::WhenHot`] turns to the compiler.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use softwarp_differential::Device;
use softwarp_engine::{Engine, Executable};
use softwarp_ir::Kernel;
use softwarp_jit::{Jit, Policy};

use crate::{Watched, output, ptx};

/// Far more than a kernel needs to get hot and be compiled.
const MAX_LAUNCHES: usize = 20_000;

/// Loads the first kernel only, as a program does that launches it again and again.
struct Relaunching(Jit, OnceLock<Arc<dyn Executable>>);

impl Engine for Relaunching {
    fn load(&self, kernel: Arc<Kernel>) -> Arc<dyn Executable> {
        self.1.get_or_init(|| self.0.load(kernel)).clone()
    }
}

#[test]
fn a_short_kernel_never_needs_a_compiler() {
    // Heat is time, which a busy machine adds to. The bar rises with the code's size, so much code is there and not run.
    let unused = "st.global.u32 [%out], %t;\n".repeat(30_000);
    let body = format!("st.global.u32 [%own], %t; setp.eq.u32 %p0, %word, 0; @%p0 ret; {unused}");
    let watched = Watched::new(Policy::WhenHot);
    assert_eq!(Device::new(1).unwrap().run(&ptx(32, 0, &body), &watched.jit), output(0..32));
    assert!(!watched.has_sought_compiler.load(SeqCst) && watched.notices().is_empty());
}

#[test]
fn a_hot_kernel_is_compiled_and_gives_the_same() {
    let body = "mov.u32 %r0, 0; mov.u32 %r1, 0;
        again: add.u32 %r1, %r1, %t; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %word; @%p0 bra again;
        st.global.u32 [%own], %r1;";
    let (text, expected) = (ptx(64, 100_000, body), output((0..64).map(|t| t * 100_000)));
    let (device, watched) = (Device::new(1).unwrap(), Watched::new(Policy::WhenHot));
    let engine = Relaunching(watched.jit.clone(), OnceLock::new());
    for _ in (0..MAX_LAUNCHES).take_while(|_| watched.notices().is_empty()).chain(0..3) {
        assert_eq!(device.run(&text, &engine), expected);
    }
    assert_eq!(watched.notices(), ["compiled"]);
}
