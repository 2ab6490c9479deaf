//! Compiling a source file for `run`, once.
//!
//! An entry of the cache is named after the command that makes it. It holds the program, and a stamp for each file that
//! went into it; it is good while every stamp is.

use std::fmt::Display;
use std::fs::{self, Metadata};
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, thread};

use crate::bundle::{HEADERS, RECIPE};
use crate::cache::{self, Cache};
use crate::cc::{Argument, Arguments, Card, Driver, Language, Phase, depfile, gcc};
use crate::compiler::{Compiler, Kind};
use crate::failure::{Context, Failure, Result, usage};
use crate::scratch::Scratch;

/// The variables that change what a compiler makes of the same command.
const COMPILER_VARIABLES: &[&str] =
    &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "NVCC_CCBIN"];

/// Returns the program. `words` are nvcc's arguments, the source among them.
pub fn compile(name: &str, words: &[String], compiler: &Compiler, cache: &Cache, device: Card) -> Result<PathBuf> {
    let arguments = Arguments::parse(words)?;
    if arguments.phase() != Phase::Link || ["output-file", "shared", "run"].iter().any(|long| arguments.has(long)) {
        return Err(usage("--flags cannot choose what is made, or where; `softwarp cc` can"));
    }
    let headers = if compiler.kind == Kind::Clang { Some(HEADERS.unpack(cache)?) } else { None };
    cached((name, compiler.kind), (compiler, headers, device, &arguments), cache, |scratch, program| {
        let read = build(&Driver::new(compiler, cache, device)?, &arguments, scratch, program)?;
        Ok([read, vec![compiler.path.clone()]].concat())
    })
}

/// The same for GCC. `compiler` is for any CUDA sources among the others.
pub fn compile_with_gcc(
    name: &str,
    build: &gcc::Build,
    compiler: Option<&Compiler>,
    cache: &Cache,
    device: Card,
) -> Result<PathBuf> {
    let key = (build.key(), compiler, HEADERS.unpack(cache)?, device);
    let kind = compiler.map(|compiler| compiler.kind);
    cached((name, "the compiler"), key, cache, |scratch, program| build.run((scratch, program), kind, cache, device))
}

/// Unless the entry is good, `make` gets a scratch folder and the path to write, and returns the files that it read.
fn cached(
    (name, maker): (&str, impl Display),
    key: impl Hash,
    cache: &Cache,
    make: impl FnOnce(&Path, &Path) -> Result<Vec<PathBuf>>,
) -> Result<PathBuf> {
    let variables: Vec<_> = COMPILER_VARIABLES.iter().map(env::var_os).collect();
    let entry = cache.place("programs", (RECIPE, key, env::current_dir().ok(), variables));
    let action = format!("write to {}", entry.display());
    // The program has the source's name, for the sake of `ps` and of its own messages.
    let (program, stamps) = (entry.join("bin").join(name), entry.join("stamps"));

    let _lock = cache::lock(&entry).cannot(&action)?;
    if fs::read_to_string(&stamps).is_ok_and(|text| are_current(&text)) {
        return Ok(program);
    }
    let scratch = Scratch::within(&entry, "draft").cannot(&action)?;
    let started = changed(&fs::metadata(scratch.path()).cannot(&action)?);
    let draft = scratch.path().join("program");
    let inputs = match make(scratch.path(), &draft) {
        Err(Failure::Compiler(_)) => return Err(Failure::Stopped(format!("{maker} could not build {name}"))),
        result => result?,
    };
    fs::create_dir_all(entry.join("bin")).and_then(|()| fs::rename(&draft, &program)).cannot(&action)?;

    // A file that changed meanwhile may have been read before or after. Stale stamps then stay, and never match again.
    if inputs.iter().all(|path| fs::metadata(path).is_ok_and(|found| changed(&found) <= started)) {
        let lines = inputs.iter().chain([&program]).map(|path| format!("{} {}\n", stamp(path), path.display()));
        fs::write(&draft, lines.collect::<String>()).and_then(|()| fs::rename(&draft, &stamps)).cannot(&action)?;
    }
    Ok(program)
}

/// Compiles each source by itself, which is the only way to learn every header. Returns the files that were read.
fn build(driver: &Driver, arguments: &Arguments, scratch: &Path, program: &Path) -> Result<Vec<PathBuf>> {
    let mut options = arguments.clone();
    options.0.retain(|argument| !matches!(argument, Argument::Input(_)));
    if !options.has("debug") {
        options.push("compiler-options", "-g1");
    }
    let mut link = options.clone();
    let mut read = arguments.libraries();
    let mut jobs = Vec::new();
    for (index, input) in arguments.inputs().into_iter().enumerate() {
        if arguments.language(input).is_none() {
            link.0.push(Argument::Input(input.to_owned()));
            read.push(input.into());
            continue;
        }
        let [object, rule] = ["o", "d"].map(|extension| format!("{}/{index}.{extension}", scratch.display()));
        let mut job = options.clone();
        job.0.push(Argument::Input(input.to_owned()));
        if arguments.language(input) == Some(Language::Cuda) {
            // nvcc does not know `.CU`.
            job.push("x", "cu");
        }
        job.compile_with_dependencies(&object, &rule);
        link.0.push(Argument::Input(object));
        jobs.push((job, rule));
    }
    if read.is_empty() && !arguments.is_relocatable() {
        link.push("no-device-link", "");
    }

    for batch in jobs.chunks(thread::available_parallelism().map_or(1, usize::from)) {
        thread::scope(|scope| {
            let threads: Vec<_> = batch.iter().map(|(job, _)| scope.spawn(|| driver.run(job.clone()))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("the driver does not panic"))
        })?;
    }
    for (_, rule) in &jobs {
        let text = fs::read(rule).cannot("read the compiler's list of dependencies")?;
        read.extend(depfile::parse(&String::from_utf8_lossy(&text)).into_iter().map(PathBuf::from));
    }
    link.remove(&["x"]);
    link.push("output-file", program.display().to_string());
    driver.run(link)?;
    read.sort();
    read.dedup();
    Ok(read)
}

fn are_current(stamps: &str) -> bool {
    let is_current = |line: &str| line.split_once(' ').is_some_and(|(old, path)| old == stamp(Path::new(path)));
    !stamps.is_empty() && stamps.lines().all(is_current)
}

/// Every write changes it, even one that keeps the file's size and sets its modification time back.
fn stamp(path: &Path) -> String {
    format!("{:x}", cache::hash(fs::metadata(path).ok().map(|found| (found.ino(), found.len(), changed(&found)))))
}

fn changed(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}
