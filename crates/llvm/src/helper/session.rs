//! Driving a loaded LLVM: parse, verify, optimise, emit.

use std::collections::HashMap;
use std::ffi::{CStr, CString, OsString, c_int, c_uint};
use std::path::Path;
use std::ptr::null_mut;
use std::{env, slice};

use super::api::{self, Api, Message, Ref};
use crate::wire::{Machine, Reply, Request};
use crate::{Output, Target, Vectors};

pub struct Session {
    api: Api,
    pass_options: Ref,
    /// Kept, because a target machine spends milliseconds on its first function.
    generators: HashMap<Machine, Generator>,
}

struct Generator {
    machine: Ref,
    /// The parser needs the data layout before anything else, to fill in alignments.
    preamble: String,
}

/// One module, in a context that lives as long as it does.
struct Module<'a> {
    api: &'a Api,
    context: Ref,
    module: Ref,
}

impl Session {
    pub fn open(library: &Path, arguments: &[OsString]) -> Result<Session, String> {
        let api = Api::open(library)?;
        // One at a time, so that an unknown one spoils no other.
        for argument in arguments {
            let argument = c_string(&argument.to_string_lossy())?.into_raw().cast_const();
            // SAFETY: two C strings that are never freed.
            unsafe { (api.LLVMParseCommandLineOptions)(2, [c"llvm".as_ptr(), argument].as_ptr(), c"".as_ptr()) };
        }
        // SAFETY: it has no preconditions.
        let pass_options = unsafe { (api.LLVMCreatePassBuilderOptions)() };
        Ok(Session { api, pass_options, generators: HashMap::new() })
    }

    pub fn host_cpu(&self) -> String {
        // SAFETY: the result is a message.
        unsafe { take(&self.api, (self.api.LLVMGetHostCPUName)()) }
    }

    pub fn compile(&mut self, request: &Request) -> Reply {
        if !self.generators.contains_key(&request.machine) {
            self.generators.insert(request.machine.clone(), self.generator(&request.machine)?);
        }
        let generator = &self.generators[&request.machine];
        let module = Module::parse(&self.api, &format!("{}{}", generator.preamble, request.text))?;
        module.add_attributes();
        if !request.pipeline.is_empty() {
            // A pipeline that does not parse runs no pass, and older versions do not parse the relaxed one.
            let run = |pipeline: &str| module.run_passes(pipeline, generator, self.pass_options);
            run(&relaxed(&request.pipeline)).or_else(|_| run(&request.pipeline))?;
        }
        match request.output {
            Output::Object => module.emit(generator, api::OBJECT_FILE),
            Output::Assembly => module.emit(generator, api::ASSEMBLY_FILE),
            Output::Optimised => Ok(module.print().into()),
        }
    }

    fn generator(&self, machine: &Machine) -> Result<Generator, String> {
        let api = &self.api;
        let (Target { triple, cpu }, features) = match &machine.target {
            Some(target) => (target.clone(), String::new()),
            None => (self.host(), self.host_features(machine.vectors)),
        };
        let (c_triple, cpu, features) = (c_string(&triple)?, c_string(&cpu)?, c_string(&features)?);
        let (mut target, mut complaint) = (null_mut(), null_mut());
        // SAFETY: the strings outlive the calls, and each object is used only if it was made.
        unsafe {
            if (api.LLVMGetTargetFromTriple)(c_triple.as_ptr(), &mut target, &mut complaint) != 0 {
                return Err(take(api, complaint));
            }
            let machine = (api.LLVMCreateTargetMachine)(
                target,
                c_triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                machine.level as c_int,
                api::RELOCATION_PIC,
                api::CODE_MODEL_SMALL,
            );
            if machine.is_null() {
                return Err(format!("it has no code generator for {triple}"));
            }
            let data = (api.LLVMCreateTargetDataLayout)(machine);
            let layout = take(api, (api.LLVMCopyStringRepOfTargetData)(data));
            (api.LLVMDisposeTargetData)(data);
            // No line break, so that LLVM's line numbers are the caller's.
            Ok(Generator {
                machine,
                preamble: format!("target datalayout = \"{layout}\" target triple = \"{triple}\" "),
            })
        }
    }

    fn host(&self) -> Target {
        Target { triple: format!("{}-unknown-linux-gnu", env::consts::ARCH), cpu: self.host_cpu() }
    }

    /// The names come from the library that will read them, since other versions spell some differently.
    fn host_features(&self, vectors: Vectors) -> String {
        // SAFETY: the result is a message.
        let features = unsafe { take(&self.api, (self.api.LLVMGetHostCPUFeatures)()) };
        // Taking a feature away takes all that build on it. Of SVE the loader and its callers know nothing.
        let without = match vectors {
            _ if cfg!(target_arch = "aarch64") => "-sve",
            Vectors::Plain => "-avx",
            Vectors::Avx2 => "-avx512f",
            Vectors::Avx512 => return features,
        };
        if features.is_empty() { without.into() } else { format!("{features},{without}") }
    }
}

impl<'a> Module<'a> {
    fn parse(api: &'a Api, text: &str) -> Result<Module<'a>, String> {
        let mut complaint = null_mut();
        // SAFETY: the buffer is a copy, which the parser takes over; the module is used only if it was made.
        unsafe {
            let mut this = Module { api, context: (api.LLVMContextCreate)(), module: null_mut() };
            let name = c"text".as_ptr();
            let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr().cast(), text.len(), name);
            let failed = (api.LLVMParseIRInContext)(this.context, buffer, &mut this.module, &mut complaint) != 0
                || (api.LLVMVerifyModule)(this.module, api::VERIFIER_RETURNS_STATUS, &mut complaint) != 0;
            let complaint = take(api, complaint);
            if failed { Err(complaint) } else { Ok(this) }
        }
    }

    /// Left to itself, LLVM keeps to 256 bits on most CPUs with AVX-512. Nothing ever unwinds through our code.
    fn add_attributes(&self) {
        let api = self.api;
        // SAFETY: each string comes with its length, and the functions are this module's.
        unsafe {
            let wide = ["prefer-vector-width", "min-legal-vector-width"].map(|name| {
                (api.LLVMCreateStringAttribute)(
                    self.context,
                    name.as_ptr().cast(),
                    name.len() as c_uint,
                    c"512".as_ptr(),
                    3,
                )
            });
            let kind = (api.LLVMGetEnumAttributeKindForName)(c"nounwind".as_ptr(), "nounwind".len());
            let no_unwinding = (api.LLVMCreateEnumAttribute)(self.context, kind, 0);
            let mut function = (api.LLVMGetFirstFunction)(self.module);
            while !function.is_null() {
                if (api.LLVMIsDeclaration)(function) == 0 {
                    for attribute in wide.into_iter().chain([no_unwinding]) {
                        (api.LLVMAddAttributeAtIndex)(function, api::FUNCTION_INDEX, attribute);
                    }
                }
                function = (api.LLVMGetNextFunction)(function);
            }
        }
    }

    fn run_passes(&self, pipeline: &str, generator: &Generator, options: Ref) -> Result<(), String> {
        let pipeline = c_string(pipeline)?;
        // SAFETY: the objects are alive. Reading an error's message consumes the error.
        unsafe {
            let error = (self.api.LLVMRunPasses)(self.module, pipeline.as_ptr(), generator.machine, options);
            if error.is_null() {
                return Ok(());
            }
            let message = (self.api.LLVMGetErrorMessage)(error);
            let complaint = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.api.LLVMDisposeErrorMessage)(message);
            Err(complaint)
        }
    }

    fn emit(&self, generator: &Generator, kind: c_int) -> Reply {
        let api = self.api;
        let (mut complaint, mut buffer) = (null_mut(), null_mut());
        // SAFETY: the objects are alive, and the buffer is read before it is freed.
        unsafe {
            if (api.LLVMTargetMachineEmitToMemoryBuffer)(
                generator.machine,
                self.module,
                kind,
                &mut complaint,
                &mut buffer,
            ) != 0
            {
                return Err(take(api, complaint));
            }
            let bytes =
                slice::from_raw_parts((api.LLVMGetBufferStart)(buffer), (api.LLVMGetBufferSize)(buffer)).to_vec();
            (api.LLVMDisposeMemoryBuffer)(buffer);
            Ok(bytes)
        }
    }

    fn print(&self) -> String {
        // SAFETY: the module is alive, and the result is a message.
        unsafe { take(self.api, (self.api.LLVMPrintModuleToString)(self.module)) }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the context, which frees its module too.
        unsafe { (self.api.LLVMContextDispose)(self.context) }
    }
}

/// From LLVM 18 on, a bare `instcombine` aborts if a second round would find more to do: a check for LLVM's tests.
fn relaxed(pipeline: &str) -> String {
    let passes = pipeline.split_inclusive([',', '(', ')']).map(|pass| match pass.strip_prefix("instcombine") {
        Some(end @ ("" | "," | ")")) => format!("instcombine<no-verify-fixpoint>{end}"),
        _ => pass.into(),
    });
    passes.collect()
}

/// Copies and frees a message.
///
/// # Safety
/// It is null, or LLVM made it and nobody has freed it.
unsafe fn take(api: &Api, message: Message) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim_end().to_owned();
        (api.LLVMDisposeMessage)(message);
        text
    }
}

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|_| format!("{text:?} has a zero byte in it"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_bare_instcombine_is_relaxed() {
        assert_eq!(
            super::relaxed("function(instcombine,aggressive-instcombine,instcombine<max-iterations=2>),instcombine"),
            "function(instcombine<no-verify-fixpoint>,aggressive-instcombine,instcombine<max-iterations=2>),\
             instcombine<no-verify-fixpoint>"
        );
    }
}
