//! The JIT beside the interpreter.

use std::sync::{Arc, Mutex};

use softwarp_interp::Interpreter;
use softwarp_jit::{Jit, Notice, Policy};
use softwarp_llvm::Compiler;

use crate::{Device, Outcome};

pub struct Engines {
    interpreter: Interpreter,
    jit: Jit,
    /// Why the JIT has handed the latest kernel to the interpreter.
    reason: Arc<Mutex<Option<String>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agree,
    /// They agree, but for this reason the JIT left some of the work to the interpreter.
    Interpreted(String),
    Differ(String),
    /// Not even the interpreter runs the text.
    Invalid(String),
}

impl Engines {
    pub fn new(compiler: Compiler) -> Engines {
        let (interpreter, reason) = (Interpreter::new(), Arc::new(Mutex::new(None)));
        let noted = reason.clone();
        let listener = move |notice: Notice| {
            if let Notice::Interpreted { reason, .. } = notice {
                *noted.lock().expect("no holder panics") = Some(reason.to_owned());
            }
        };
        let jit = Jit::new(interpreter, Policy::Always, move || Ok(compiler), Box::new(listener));
        Engines { interpreter, jit, reason }
    }

    pub fn compare(&self, device: &Device, ptx: &str) -> Verdict {
        let expected = device.run(ptx, &self.interpreter);
        if let Outcome::Broken(why) = expected {
            return Verdict::Invalid(why);
        }
        let difference = device.run(ptx, &self.jit).difference(&expected);
        let reason = self.reason.lock().expect("no holder panics").take();
        difference.map(Verdict::Differ).or(reason.map(Verdict::Interpreted)).unwrap_or(Verdict::Agree)
    }
}
