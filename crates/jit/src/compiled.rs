//! A kernel on its way to machine code.

use std::sync::Arc;
use std::time::Duration;

use softwarp_interp::{Interpreter, Outcall};
use softwarp_ir::Kernel;
use softwarp_llvm::{Code, Compiler, Level, Options};

use crate::emit::{self, ENTRY, Site};
use crate::frame::{Callee, Entry};
use crate::plan::suspension::Suspensions;
use crate::plan::{Plan, Variant};

/// The emitter's output is already tidy; more passes than these cost time and gain nothing.
const PIPELINE: &str = "function(sroa,early-cse,instsimplify,simplifycfg,loop-mssa(licm),early-cse,adce)";

/// Planes that scalar loops over lanes use: the addresses, and the elements of the widest store.
const LOOP_PLANES: usize = 9;

/// A kernel as LLVM text.
pub struct Source {
    plan: Plan,
    suspensions: Suspensions,
    sites: Vec<Site>,
    pub text: String,
}

pub struct Compiled {
    pub plan: Plan,
    pub suspensions: Suspensions,
    pub callees: Vec<Callee>,
    pub planes: usize,
    pub entry: Entry,
    /// Keeps `entry` mapped.
    _code: Code,
}

impl Source {
    pub fn new(kernel: &Arc<Kernel>, variant: Variant, compiler: &Compiler) -> Result<Source, &'static str> {
        let native = compiler.vectors().bits() as usize / 32;
        let plan = Plan::new(kernel, variant, native)?;
        let suspensions = Suspensions::new(&plan);
        let emit::Emitted { text, sites } = emit::emit(&plan, &suspensions, native);
        Ok(Source { plan, suspensions, sites, text })
    }

    /// The text is its own key: whatever shapes the code is in it.
    pub fn cached(&self, compiler: &Compiler) -> Option<Code> {
        compiler.cached(self.text.as_bytes())
    }

    pub fn compile(&self, compiler: &Compiler) -> Result<Code, String> {
        compiler.compile(self.text.as_bytes(), &self.text, &options()).map_err(|error| error.to_string())
    }

    /// About how long [`Source::compile`] takes.
    pub fn compile_time(&self) -> Duration {
        Duration::from_millis(15) + Duration::from_micros(40) * self.text.lines().count() as u32
    }

    pub fn link(self, code: Code, interpreter: Interpreter) -> Result<Compiled, String> {
        let Source { plan, suspensions, sites, .. } = self;
        let entry = code.symbol(ENTRY).ok_or("the compiled object has no entry point")?;
        let planes = sites.iter().map(|site| Outcall::planes(&site.instruction)).fold(LOOP_PLANES, usize::max);
        let callee = |site: Site| Callee {
            outcall: interpreter.outcall(&plan.kernel.code, &site.instruction),
            address: site.address.map(|affine| (affine, site.instruction.argument_class(0))),
            checks_only: site.checks_only,
            width: plan.width,
        };
        let callees = sites.into_iter().map(callee).collect();
        // SAFETY: the emitter gave the function this type.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(entry) };
        Ok(Compiled { plan, suspensions, callees, planes, entry, _code: code })
    }
}

pub fn options() -> Options {
    Options { pipeline: PIPELINE.into(), level: Level::Default, ..Options::default() }
}
