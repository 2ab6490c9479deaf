//! `softwarp verify`: one program on the card and on softwarp, each time under the recorder, and what differs.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use clap::Args;
use rustix::fs::SeekFrom;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use softwarp_protocol::faults::Size;
use softwarp_protocol::{Record, Settings};

use super::comparison::{Comparison, Rules, Tally};
use super::recording::Recording;
use super::{RealCard, counted, has_stand_in};
use crate::cache::Cache;
use crate::cc::{Arguments, Card, Language};
use crate::cli::{Run, seconds};
use crate::compiler::{Kind, folders_in};
use crate::failure::{CANNOT_GO_ON, Context, Failure, Result, tell};
use crate::run::supervisor::{Ending, supervise};
use crate::run::{self, Target};
use crate::scratch::Scratch;
use crate::show;
use crate::toolkit::{Runtime, Variables};

const DIFFERENT: u8 = 1;
const RECORDER: &str = "libsoftwarp_recorder.so";
const DRIVER: &str = "libcuda.so.1";
/// Where [`redirected`] puts the program.
const PROGRAM_WORD: usize = 3;
const SIDES: [&str; 2] = ["card", "softwarp"];

#[derive(Args)]
pub struct Verify {
    /// How far floats may differ, as a part of their size; 0 asks for the same bits
    #[arg(long, value_name = "PART", default_value = "1e-4", value_parser = part)]
    tolerance: f64,
    /// What floats and doubles of any size may differ by as well
    #[arg(long, value_name = "NUMBER", default_value = "0", value_parser = part)]
    absolute: f64,
    /// The type of what libraries write [default: guessed from the bits]
    #[arg(long, value_name = "TYPE", value_parser = ["half", "float", "double"])]
    assume: Option<String>,
    /// Leave out what this kernel writes, or what this buffer holds
    #[arg(long, value_name = "NAME")]
    ignore: Vec<String>,
    /// Let device memory differ, as scratch space may, unless that shows on the host
    #[arg(long)]
    results_only: bool,
    /// Compare at most this many launches of a process, and as many copies
    #[arg(long, value_name = "N", default_value_t = 1000)]
    launches: u64,
    /// Leave out buffers above this size
    #[arg(long, value_name = "SIZE", default_value = "256M")]
    largest: Size,
    /// How long to wait for the card, before taking it that a launch waits for the host
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    patience: Duration,
    #[command(flatten)]
    pub run: Run,
}

pub fn main(verify: &Verify, settings: Settings, cache: &Cache, device: Card) -> Result<u8> {
    let runtime = Runtime::unpack(cache)?;
    // Before compiling, which may take long.
    RealCard::find("verify", &runtime, None, &[])?;
    let target = redirected(Target::find(&verify.run, cache, device)?);
    let mut sonames = target.binary.as_ref().map(|binary| binary.libraries.clone()).unwrap_or_default();
    sonames.push(DRIVER.to_owned());
    let card = RealCard::find("verify", &runtime, target.compiler.as_ref(), &sonames)?;
    if card.is_softwarp {
        tell("the card here is another softwarp, so this says nothing about real hardware");
    }
    let temporary = Scratch::new("verify").cannot("make a temporary folder")?;
    let folder = temporary.path();

    let input = rustix::fs::tell(io::stdin());
    let mut variables = verify.variables(folder, 0);
    variables.push(("LD_LIBRARY_PATH", nvidias_libraries(&card, &sonames, &runtime, folder)?));
    let mut words = target.words.clone();
    if let Some(program) = relink(&verify.run, &target, &card, folder)? {
        words[PROGRAM_WORD] = program.into();
    }
    let on_card = supervise(&target.program, &words, variables, verify.run.timeout)?;
    let mut outputs = vec![fs::read(folder.join(SIDES[0])).unwrap_or_default()];
    show::print(&outputs[0])?;
    if is_cut_short(&on_card) {
        tell("the run on the card did not finish");
        drop(temporary);
        return Ok(run::status(on_card, false, verify.run.timeout));
    }

    // A file can be read again. A pipe or a terminal goes on where it is.
    let _ = input.and_then(|position| rustix::fs::seek(io::stdin(), SeekFrom::Start(position)));
    let (on_ours, records) = target.start(verify.variables(folder, 1), verify.run.timeout, settings, cache)?;
    outputs.push(fs::read(folder.join(SIDES[1])).unwrap_or_default());
    if is_cut_short(&on_ours) || run::has_failed(&Record::read_all(records.path()).unwrap_or_default()) {
        tell("the run on softwarp did not finish");
        drop((temporary, records));
        return Ok(run::status(on_ours, true, verify.run.timeout));
    }

    let mut tally = Tally::default();
    let (difference, mut notes) = verify.compare(folder, &card, &mut tally)?;
    let endings = [on_card, on_ours].map(|ending| describe(&ending));
    let ending = || format!("the program ends differently\n  card:     {}\n  softwarp: {}", endings[0], endings[1]);
    // Data has ways to the host that are not recorded, such as printf.
    let doubt = match tally.first_postponed {
        Some(_) if outputs[0] != outputs[1] => Some("standard output differs".to_owned()),
        Some(_) if tally.is_partial => Some("--launches or --largest may hide results".to_owned()),
        _ => None,
    };
    if let Some(difference) = difference.or_else(|| (endings[0] != endings[1]).then(ending)).or(doubt) {
        tell(&difference);
        tally.first_postponed.iter().for_each(|first| tell(&format!("before that, {first}")));
        tell("`softwarp check` finds races and uninitialised values");
        tell("--tolerance, --results-only and --ignore allow for differences that are meant");
        return Ok(DIFFERENT);
    }
    notes.extend(verify.notes(&tally, &outputs));
    let notes = notes.concat();
    if tally.launches + tally.copies + tally.waits == 0 {
        let same = if outputs[0] == outputs[1] { "\n  standard output and the exit status are the same" } else { "" };
        let cause = "the program finished no launch or copy through a linked libcudart or libcuda";
        tell(&format!("nothing was compared: {cause}{notes}{same}"));
        return Ok(CANNOT_GO_ON);
    }
    let (launches, copies) = (counted(tally.launches, "launch", "launches"), counted(tally.copies, "copy", "copies"));
    let waits = match tally.waits {
        0 => String::new(),
        waits => format!(", and on managed memory after {}", counted(waits, "wait", "waits")),
    };
    tell(&format!("{} and softwarp agree on {launches} and {copies} to the host{waits}{notes}", card.name));
    Ok(0)
}

impl Verify {
    /// What the recorder reads.
    fn variables(&self, folder: &Path, side: usize) -> Variables {
        let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(format!(" {RECORDER}"));
        let patience = if side == 0 { self.patience.as_micros().clamp(1, 1 << 50) } else { 0 };
        vec![
            ("LD_PRELOAD", preload),
            ("SOFTWARP_VERIFY_FOLDER", folder.into()),
            ("SOFTWARP_VERIFY_SIDE", SIDES[side].into()),
            ("SOFTWARP_VERIFY_PATIENCE", patience.to_string().into()),
            ("SOFTWARP_VERIFY_LAUNCHES", self.launches.to_string().into()),
            ("SOFTWARP_VERIFY_LARGEST", self.largest.0.to_string().into()),
        ]
    }

    /// The first difference of any process, and notes on what the recordings lack.
    fn compare(&self, folder: &Path, card: &RealCard, tally: &mut Tally) -> Result<(Option<String>, Vec<String>)> {
        let assumed = self.assume.as_ref().map(|name| format!("{name}*")).unwrap_or_default();
        let rules = Rules {
            tolerance: self.tolerance,
            absolute: self.absolute,
            assumed,
            ignored: &self.ignore,
            results_only: self.results_only,
        };
        let paths = (0..).map(|process: u32| SIDES.map(|side| folder.join(format!("{process}.{side}"))));
        let processes: Vec<[PathBuf; 2]> = paths.take_while(|paths| paths.iter().any(|path| path.exists())).collect();
        let mut notes = Vec::new();
        for (index, paths) in processes.iter().enumerate() {
            let mut comparison = Comparison::new(paths.each_ref().map(|path| Recording::open(path)), &rules, tally);
            let difference = comparison.first_difference().cannot("read a recording")?;
            let recording = &comparison.sides[0];
            if recording.is_on_softwarp && !card.is_softwarp {
                let cause = "the program ran on softwarp both times, as it names softwarp's libraries by their path";
                return Err(Failure::Stopped(format!("{cause}; put NVIDIA's on LD_LIBRARY_PATH")));
            }
            let process = if processes.len() > 1 { format!("in process {}, ", index + 1) } else { String::new() };
            if let Some(difference) = difference {
                return Ok((Some(process + &difference), notes));
            }
            notes.extend(recording.too_large.iter().map(|label| format!("\n  {process}`{label}` is above --largest")));
            if recording.has_reached_limit {
                notes.push(format!("\n  {process}only the first {} were compared: see --launches", self.launches));
            }
            tally.is_partial = !notes.is_empty();
        }
        Ok((None, notes))
    }

    fn notes(&self, tally: &Tally, outputs: &[Vec<u8>]) -> Vec<String> {
        let or = if self.absolute > 0.0 { format!(", or {:e} apart", self.absolute) } else { String::new() };
        let within = format!("within the tolerance of {:e}{or}", self.tolerance);
        let counts = [
            (tally.near_values, "value", "values", within.as_str()),
            (tally.other_addresses, "address", "addresses", "outside all buffers, taken to be the same"),
            (
                tally.unfinished,
                "launch",
                "launches",
                "not waited for, and so judged only by what is copied to the host",
            ),
            (tally.ignored, "launch", "launches", "ignored"),
            (tally.postponed, "launch", "launches", "with differences in device memory that never reached the host"),
        ];
        let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
        let mut notes: Vec<String> =
            counts.map(|(count, one, several, what)| format!("\n  {} {what}", counted(count, one, several))).collect();
        if outputs[0] != outputs[1] {
            let same = outputs[0].iter().zip(&outputs[1]).take_while(|(card, ours)| card == ours);
            let line = same.filter(|&(&byte, _)| byte == b'\n').count() + 1;
            notes.push(format!("\n  standard output differs from line {line}, as times and the order of printf may"));
        }
        notes
    }
}

/// A search path on which the program finds NVIDIA's libraries before those of its own `RUNPATH`, and the recorder.
fn nvidias_libraries(card: &RealCard, sonames: &[String], runtime: &Runtime, folder: &Path) -> Result<OsString> {
    let is_found = |soname: &&String| card.libraries.iter().any(|(found, _)| found == *soname);
    if let Some(soname) = sonames.iter().find(|soname| has_stand_in(soname) && !is_found(soname)) {
        return Err(Failure::Stopped(format!("verify needs NVIDIA's {soname}: put its folder on LD_LIBRARY_PATH")));
    }
    symlink(runtime.libraries().join(RECORDER), folder.join(RECORDER)).cannot("write to a temporary folder")?;
    let homes = card.libraries.iter().filter_map(|(_, path)| path.parent().map(Path::to_owned));
    let folders = folders_in("LD_LIBRARY_PATH").into_iter().filter(|folder| !folder.as_os_str().is_empty());
    env::join_paths(folders.chain(homes).chain([folder.to_owned()])).cannot("extend LD_LIBRARY_PATH")
}

/// Builds a source again if it has relocatable code. Kernels that launch kernels need NVIDIA's `libcudadevrt.a` on a card,
/// and softwarp links an empty one.
fn relink(run: &Run, target: &Target, card: &RealCard, folder: &Path) -> Result<Option<PathBuf>> {
    let source = Path::new(&run.command[0]);
    let nvcc = target.compiler.as_ref().filter(|compiler| compiler.kind == Kind::Nvcc && !card.is_softwarp);
    let Some(nvcc) = nvcc.filter(|_| Language::of(source).is_some()) else { return Ok(None) };
    let (_, words) = run::source_and_flags(source, &run.flags)?;
    let arguments = Arguments::parse(&words)?;
    if !arguments.is_relocatable() {
        return Ok(None);
    }
    let (mut build, program) = (nvcc.command(), folder.join("program"));
    build.args(words).args(["-w", "-cudart=shared", "-o"]).arg(&program).stdout(io::stderr());
    if !arguments.has("gpu-architecture") && !arguments.has("generate-code") {
        build.arg(format!("-arch=sm_{}", card.capability));
    }
    if !build.status().cannot("start nvcc")?.success() {
        return Err(Failure::Stopped(format!("nvcc could not build {} for the card", source.display())));
    }
    Ok(Some(program))
}

/// The target with its standard output going to a file of the side's name.
fn redirected(target: Target) -> Target {
    let script = r#"exec "$0" "$@" >"$SOFTWARP_VERIFY_FOLDER/$SOFTWARP_VERIFY_SIDE""#;
    let mut words: Vec<OsString> = vec!["sh".into(), "-c".into(), script.into(), target.program.into()];
    words.extend_from_slice(&target.words[1..]);
    Target { program: "/bin/sh".into(), words, ..target }
}

fn is_cut_short(ending: &Ending) -> bool {
    matches!(ending, Ending::TimedOut | Ending::Signalled(SIGINT | SIGTERM | SIGHUP))
}

fn describe(ending: &Ending) -> String {
    match ending {
        Ending::Exited(status) => format!("status {status}"),
        Ending::Signalled(signal) => format!("signal {signal}"),
        Ending::TimedOut => "out of time".into(),
    }
}

fn part(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|part| (0.0..1.0).contains(part)).ok_or("it must be a number from 0 to below 1")
}
