//! `softwarp run`: compile the target if it is a source, start it on our runtime, and pick the exit status.

mod program;
pub mod supervisor;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGTERM};
use signal_hook::low_level;
use softwarp_protocol::{Record, Settings};

use self::supervisor::{Ending, supervise};
use crate::binary::Binary;
use crate::cache::Cache;
use crate::cc::{Card, encoding, gcc, split_words};
use crate::cli::Run;
use crate::compiler::{Compiler, find_program};
use crate::doctor;
use crate::failure::{CANNOT_GO_ON, Context, Result, TIMED_OUT, tell, usage};
use crate::hints;
use crate::offload;
use crate::scratch::Scratch;
use crate::toolkit::{self, Runtime, Variables};

pub fn main(run: &Run, settings: Settings, cache: &Cache, device: Card) -> Result<u8> {
    let (ending, records) = execute(run, settings, cache, device)?;
    Ok(status(ending, has_failed(&records), run.timeout))
}

/// Says how the program ended, and what its processes wrote.
pub fn execute(run: &Run, settings: Settings, cache: &Cache, device: Card) -> Result<(Ending, Vec<Record>)> {
    let (ending, folder) = execute_into_folder(run, settings, cache, device)?;
    // The program may have emptied the temporary folder.
    Ok((ending, Record::read_all(folder.path()).unwrap_or_default()))
}

/// The same, for a caller that reads the folder of records itself.
pub fn execute_into_folder(run: &Run, settings: Settings, cache: &Cache, device: Card) -> Result<(Ending, Scratch)> {
    Target::find(run, cache, device)?.start(Variables::new(), run.timeout, settings, cache)
}

/// A program that is ready to start.
pub struct Target {
    pub program: PathBuf,
    /// Its arguments, from `argv[0]` on.
    pub words: Vec<OsString>,
    pub compiler: Option<Compiler>,
    pub binary: Option<Binary>,
}

impl Target {
    /// Compiles a source, and refuses a program that cannot run.
    pub fn find(run: &Run, cache: &Cache, device: Card) -> Result<Target> {
        let mut words = run.command.clone();
        let target = PathBuf::from(&words[0]);
        let (program, compiler) = if gcc::is_source(&target) {
            let (name, flags) = source_and_flags(&target, &run.flags)?;
            let flags = encoding::adapt(&flags, cache)?;
            words[0] = target.with_extension("").into();
            let (program, compiler) = if let Some(build) = gcc::Build::plan(&flags)? {
                let compiler = Compiler::find_if_any(run.machine.compiler)?;
                (program::compile_with_gcc(&name, &build, compiler.as_ref(), cache, device), compiler)
            } else {
                let compiler = Compiler::find(run.machine.compiler)?;
                (program::compile(&name, &flags, &compiler, cache, device), Some(compiler))
            };
            (program.inspect_err(|_| hints::note_late_source(&run.command))?, compiler)
        } else if !run.flags.is_empty() {
            return Err(usage(format!("--flags is for a source file, and {} is none", target.display())));
        } else {
            (find_target(&words[0])?, Compiler::find_if_any(run.machine.compiler)?)
        };

        let binary = Binary::read(&program);
        if let Some(binary) = &binary {
            doctor::advise(binary, device.capability)?;
            if binary.has_narrow_wavefronts && device.wavefront_lanes != 32 {
                tell("this HIP program was built for 32 lanes, and keeps them; build it under the same --device");
            }
        }
        Ok(Target { program, words, compiler, binary })
    }

    /// Runs it on softwarp, with `more` in its environment.
    pub fn start(
        &self,
        more: Variables,
        limit: Option<Duration>,
        settings: Settings,
        cache: &Cache,
    ) -> Result<(Ending, Scratch)> {
        let records = records_folder(cache)?;
        Ok((self.start_into(records.path(), more, limit, settings, cache)?, records))
    }

    /// The same, for a caller that reads the `records` while the program runs.
    pub fn start_into(
        &self,
        records: &Path,
        more: Variables,
        limit: Option<Duration>,
        settings: Settings,
        cache: &Cache,
    ) -> Result<Ending> {
        let Target { program, words, compiler, binary } = self;
        let runtime = Runtime::unpack(cache)?;
        let settings = Settings { records: Some(records.to_owned()), ..settings };
        let mut variables = toolkit::environment(cache, &runtime, compiler.as_ref(), &settings)?;
        variables.extend(runtime.audit_variables(binary.as_ref())?);
        variables.extend(more);
        let ending = supervise(program, words, variables, limit)?;
        if let (Ending::Exited(0), Some(binary)) = (&ending, binary) {
            offload::confirm(binary, records)?;
        }
        Ok(ending)
    }
}

/// In the cache, if the usual place is missing or full.
pub fn records_folder(cache: &Cache) -> Result<Scratch> {
    let ready = |folder: Scratch| Record::prepare(folder.path()).map(|()| folder);
    let folder = Scratch::new("run").and_then(ready);
    folder.or_else(|_| Scratch::within(cache.root(), "run").and_then(ready)).cannot("make a temporary folder")
}

pub fn has_failed(records: &[Record]) -> bool {
    records.iter().any(|record| matches!(record, Record::Failed { .. }))
}

/// The program's name, and the compiler's arguments.
pub fn source_and_flags(source: &Path, flags: &[String]) -> Result<(String, Vec<String>)> {
    let path = source.to_str().ok_or_else(|| usage(format!("the name of {} is not Unicode", source.display())))?;
    if !source.is_file() {
        return Err(usage(format!("there is no file {path}")));
    }
    let mut words = vec![if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }];
    words.extend(split_words(&flags.join(" "), "--flags")?);
    Ok((source.file_stem().unwrap_or_default().display().to_string(), words))
}

fn find_target(name: &OsStr) -> Result<PathBuf> {
    // Ours comes first on the program's PATH, and is not on our own.
    if toolkit::PROGRAMS.iter().any(|program| name == program.0) {
        return Ok(name.into());
    }
    find_program(name).ok_or_else(|| {
        let (shown, path) = (name.display(), Path::new(name));
        let local: OsString = Path::new(".").join(name).into();
        usage(match (find_program(&local), path.exists()) {
            (Some(_), _) => format!("{shown} is not on PATH; the one in this folder is ./{shown}"),
            (None, true) if path.extension().is_some_and(|extension| extension == "py") => {
                format!("{shown} is not executable; name its interpreter, as in `python3 {shown}`")
            }
            (None, true) => {
                format!("{shown} is neither a program nor a source file (.cu, .hip, .cpp, .cc, .cxx, .c, .f90)")
            }
            (None, false) => format!("there is no program {shown}"),
        })
    })
}

pub fn status(ending: Ending, has_failed: bool, limit: Option<Duration>) -> u8 {
    match ending {
        Ending::TimedOut => {
            tell(&format!("timeout: the program was stopped after {} s", limit.unwrap_or_default().as_secs_f64()));
            TIMED_OUT
        }
        Ending::Signalled(signal @ (SIGINT | SIGTERM | SIGHUP)) => {
            // A shell leaves its loop only if its child dies of the signal too.
            let _ = low_level::emulate_default_handler(signal);
            128 + signal as u8
        }
        // Programs that never look at an error code would otherwise pass without having run a kernel.
        _ if has_failed => CANNOT_GO_ON,
        Ending::Exited(status) => status,
        Ending::Signalled(signal) => {
            if signal != SIGPIPE {
                let name = low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned);
                tell(&format!("the program was ended by {name}"));
            }
            128 + signal as u8
        }
    }
}
