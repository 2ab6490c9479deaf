//! Small kernels in compiled code: what it looks like, and that it does what the interpreter does.

mod addresses;
mod listing;
mod policy;
mod waiting;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use softwarp_differential::{Device, Outcome};
use softwarp_interp::Interpreter;
use softwarp_jit::{Jit, Notice, Policy};
use softwarp_llvm::Compiler;

/// The body of every kernel starts on this line.
const FIRST_LINE: u32 = 10;

/// One block, as [`Device::run`] takes it. `%in` and `%out` point to the buffers, `%own` to the thread's word of output;
/// `%t` is its index and `%word` the same in every thread.
fn ptx(threads: u32, word: u32, body: &str) -> String {
    let output = 4 * threads;
    format!(
        "// seed=0 grid=1,1,1 block={threads},1,1 shared=0 output={output} words={word},0,0,0
        .version 8.0
        .target sm_90
        .address_size 64
        .visible .entry random(.param .u64 input, .param .u64 output, .param .u32 words[4]) {{
        .reg .pred %p<4>; .reg .b32 %t, %word, %r<6>; .reg .b64 %in, %out, %own, %rd<4>;
        .shared .align 16 .u32 tile[64]; .local .align 16 .u32 frame[8];
        ld.param.u64 %in, [input]; ld.param.u64 %out, [output]; ld.param.u32 %word, [words];
        mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %out;
        {body}
        ret;\n}}\n"
    )
}

/// A JIT, and what it has done so far.
struct Watched {
    jit: Jit,
    has_sought_compiler: Arc<AtomicBool>,
    notices: Arc<Mutex<Vec<String>>>,
}

impl Watched {
    fn new(policy: Policy) -> Watched {
        let (has_sought_compiler, notices) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(Vec::new())));
        let (sought, heard) = (has_sought_compiler.clone(), notices.clone());
        let find = move || {
            sought.store(true, SeqCst);
            // The example can serve as LLVM's process. `cargo test` builds it, unless it is told to build only some targets.
            let helper = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/listing");
            Compiler::find(&helper, None)
        };
        let listener = move |notice: Notice| {
            heard.lock().unwrap().push(match notice {
                Notice::Compiled { .. } => "compiled".to_owned(),
                Notice::Interpreted { reason, .. } => reason.to_owned(),
                failure => format!("{failure:?}"),
            });
        };
        Watched { jit: Jit::new(Interpreter::new(), policy, find, Box::new(listener)), has_sought_compiler, notices }
    }

    fn notices(&self) -> Vec<String> {
        self.notices.lock().unwrap().clone()
    }
}

/// What both engines make of a kernel, and the reasons that the JIT gave for handing it to the interpreter.
fn run_both(ptx: &str) -> (Outcome, Vec<String>) {
    let (device, watched) = (Device::new(1).unwrap(), Watched::new(Policy::Always));
    let outcome = device.run(ptx, &watched.jit);
    assert_eq!(outcome, device.run(ptx, &Interpreter::new()), "{ptx}");
    let mut notices = watched.notices();
    assert_eq!(notices.remove(0), "compiled");
    (outcome, notices)
}

fn output(words: impl IntoIterator<Item = u32>) -> Outcome {
    Outcome::Output(words.into_iter().flat_map(u32::to_le_bytes).collect())
}
