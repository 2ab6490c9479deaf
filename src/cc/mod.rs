//! `softwarp cc`: either compiler behind nvcc's flags, with what softwarp needs added.
//!
//! What it needs is PTX for an architecture that the device runs, line information, and our runtime in place of NVIDIA's.

mod architecture;
mod arguments;
mod clang;
pub mod depfile;
pub mod encoding;
#[cfg(test)]
mod garbled;
pub mod gcc;
mod hip;
mod host;
mod modules;
mod nvcc;
mod nvrtc;
mod options;
mod standard;
mod survey;
mod verbose;

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{env, io};

pub use arguments::{Argument, Arguments, Language, Phase, split_words};
use clap::ValueEnum;
use signal_hook::consts::SIGPIPE;

use crate::cache::Cache;
use crate::compiler::{Compiler, INSIDE_COMPILER, Kind, Version};
use crate::failure::{Context, Failure, Result, usage};
use crate::toolkit::Runtime;

/// What a build must know of the device.
#[derive(Clone, Copy, Hash)]
pub struct Card {
    pub capability: u32,
    pub wavefront_lanes: u32,
}

/// A compiler, ready to build for one device.
pub struct Driver<'a> {
    compiler: &'a Compiler,
    version: Version,
    cache: &'a Cache,
    device: Card,
    /// Whether standard output is reserved for a program that is to follow.
    spare_stdout: bool,
}

pub fn main(words: &[String], cache: &Cache, device: Card) -> Result<()> {
    if let Some(compiler) = env::var_os(INSIDE_COMPILER) {
        return Err(Failure::Stopped(format!("{compiler:?} leads back to softwarp; set CUDACXX to a real compiler")));
    }
    let mut arguments = hip::parse(&encoding::adapt(words, cache)?)?;
    if arguments.0.is_empty() {
        return Err(usage("cc takes nvcc's arguments, as in `softwarp cc -O2 app.cu -o app`"));
    }
    let kind =
        |name| Kind::from_str(name, false).map_err(|_| usage(format!("--compiler is nvcc or clang, not {name}")));
    let compiler = Compiler::find(arguments.last("compiler").map(kind).transpose()?)?;
    arguments.remove(&["compiler"]);
    Driver { spare_stdout: false, ..Driver::new(&compiler, cache, device)? }.run(arguments)
}

impl<'a> Driver<'a> {
    pub fn new(compiler: &'a Compiler, cache: &'a Cache, device: Card) -> Result<Driver<'a>> {
        Ok(Driver { compiler, version: compiler.version()?, cache, device, spare_stdout: true })
    }

    pub fn run(&self, mut arguments: Arguments) -> Result<()> {
        // Link-time optimisation would put NVIDIA's own intermediate form in the place of PTX.
        arguments.remove(&["dlink-time-opt", "lto", "gen-opt-lto"]);
        let _objects = hip::adapt(self, &mut arguments)?;
        let is_embedded = matches!(arguments.phase(), Phase::Object | Phase::Archive | Phase::Link);
        if is_embedded && !arguments.has("device-debug") && !arguments.has("generate-line-info") {
            arguments.push("generate-line-info", "");
        }
        if self.compiler.kind == Kind::Clang || self.version.major >= 13 {
            standard::raise_for_cccl(&mut arguments, self.compiler.kind);
        }
        // nvcc would start the program with NVIDIA's runtime first on its search path.
        let mut program = Command::new(Path::new(".").join(arguments.output("a.out")));
        program.args(arguments.list("run-args"));
        let is_started = arguments.has("run") && arguments.phase() == Phase::Link && !arguments.has("dryrun");
        arguments.remove(&["run", "run-args"]);
        let libraries = self.compiler.nvidia_folder().map(|folder| folder.join("lib"));
        nvrtc::link(&mut arguments, libraries.as_deref(), self.version.major);
        match self.compiler.kind {
            Kind::Nvcc => nvcc::run(self, arguments)?,
            Kind::Clang => clang::run(self, arguments)?,
        }
        if is_started { self.execute(&mut program) } else { Ok(()) }
    }

    /// The folder of our libraries for this compiler. The cache's path is always Unicode.
    fn link_folder(&self) -> Result<String> {
        Ok(Runtime::unpack(self.cache)?.link_folder(self.compiler.runtime()?).display().to_string())
    }

    fn execute(&self, command: &mut Command) -> Result<()> {
        self.execute_by(command, Command::status)
    }

    fn execute_by(&self, command: &mut Command, run: fn(&mut Command) -> io::Result<ExitStatus>) -> Result<()> {
        if self.spare_stdout {
            command.stdout(io::stderr());
        }
        wait_for(command, run)
    }
}

/// Runs a compiler, which says by itself why it fails.
fn wait_for(command: &mut Command, run: fn(&mut Command) -> io::Result<ExitStatus>) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = run(command).cannot(format!("start {program}"))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Compiler(code as u8)),
        None if status.signal() == Some(SIGPIPE) => Err(Failure::Compiler(128 + SIGPIPE as u8)),
        None => Err(Failure::Stopped(format!("{program} ended with {status}"))),
    }
}

/// The libraries that come with a link. The runtime is the shared one unless the user wants none.
fn runtime_libraries(arguments: &Arguments) -> &'static [&'static str] {
    // nvcc adds the last three for its static runtime, and programs have come to rely on them.
    if arguments.last("cudart") == Some("none") { &[] } else { &["cudart", "rt", "pthread", "dl"] }
}
