//! The JIT's surroundings in a program's process: its helper, its cache, and what it tells the user.

use std::error::Error;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use softwarp_engine::demangle;
use softwarp_interp::Interpreter;
use softwarp_jit::{Jit, Notice, Policy};
use softwarp_llvm::{Compiler, HELPER, Vectors};
use softwarp_protocol::Settings;

use crate::console::say_once;

/// Set to anything, it makes each compilation and each fall-back print a line.
const LOG_VARIABLE: &str = "SOFTWARP_JIT_LOG";

pub fn jit(interpreter: Interpreter, policy: Policy, settings: &Settings) -> Result<Jit, Box<dyn Error>> {
    let cache = settings.cache.as_ref().map(|cache| cache.join("kernels"));
    let widest = match settings.vectors.as_deref() {
        Some("plain") => Vectors::Plain,
        Some("avx2") => Vectors::Avx2,
        _ => Vectors::host(),
    };
    let find = move || Ok(Compiler::find(&helper(), cache.as_deref())?.with_vectors(widest));
    let logs = std::env::var_os(LOG_VARIABLE).is_some_and(|value| !value.is_empty());
    let jit = Jit::new(interpreter, policy, find, Box::new(move |notice| tell(notice, policy, logs)));
    if policy == Policy::Always {
        jit.compiler().map_err(|error| format!("--engine jit needs LLVM: {error}"))?;
    }
    Ok(jit)
}

fn tell(notice: Notice, policy: Policy, logs: bool) {
    say_once(&match notice {
        Notice::Compiled { kernel, lanes, from_cache, time } if logs => {
            let (how, milliseconds) = (if from_cache { "loaded" } else { "compiled" }, time.as_secs_f64() * 1e3);
            format!("{how} kernel `{}` for {lanes} lanes in {milliseconds:.2} ms", demangle(kernel))
        }
        Notice::Interpreted { kernel, reason } if logs || policy == Policy::Always => {
            format!("kernel `{}` needs the interpreter: {reason}", demangle(kernel))
        }
        Notice::Failed { kernel, error } => {
            format!("kernel `{}` stays with the interpreter, which is slower: {error}", demangle(kernel))
        }
        Notice::NoLlvm(error) => format!("kernels would run several times as fast with LLVM: {error}"),
        Notice::Compiled { .. } | Notice::Interpreted { .. } => return,
    });
}

/// The helper lies beside this library.
fn helper() -> PathBuf {
    // SAFETY: `Dl_info` is plain data, which `dladdr` fills with strings that last as long as this library is loaded.
    let library = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(helper as *const libc::c_void, &mut info) != 0 && !info.dli_fname.is_null();
        if found { CStr::from_ptr(info.dli_fname) } else { c"" }
    };
    Path::new(OsStr::from_bytes(library.to_bytes())).with_file_name(HELPER)
}
