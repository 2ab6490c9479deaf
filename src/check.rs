//! `softwarp check`: run the program with the checker in its library, and report what all its processes found.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use softwarp_protocol::finding::{Checks, Kind};
use softwarp_protocol::{EngineChoice, Rank, Record, Settings, text};
use softwarp_report::{Gap, Report, Selection, Suppressions};

use crate::cache::Cache;
use crate::cc::Card;
use crate::cli::Run;
use crate::failure::{CANNOT_GO_ON, Result, usage};
use crate::hints;
use crate::output::Output;
use crate::ranks::{self, Format, Member};
use crate::run::{self, supervisor::Ending};

#[derive(Args)]
pub struct Check {
    /// Write the findings as JSON too
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the findings as SARIF too
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the report here and not to standard error; %p stands for softwarp's process id
    #[arg(long, value_name = "FILE")]
    log_file: Option<String>,
    /// Report only these kinds: out-of-bounds, use-after-free, misaligned, uninitialized, race, barrier, host-access,
    /// api, leak
    #[arg(long, value_name = "KIND,…", value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Report all but these kinds
    #[arg(long, value_name = "KIND,…", value_delimiter = ',')]
    skip_kind: Vec<Kind>,
    /// Report only the kinds that this tool of compute-sanitizer is for
    #[arg(long, value_delimiter = ',')]
    tool: Vec<Tool>,
    /// Report only findings in kernels of this name, in which * stands for anything
    #[arg(long, value_name = "PATTERN")]
    kernel: Vec<String>,
    /// Leave out the findings that this file lists, as lines of KIND:PATTERN
    #[arg(long, value_name = "FILE")]
    suppressions: Vec<PathBuf>,
    /// Whether memory that is never freed is a finding
    #[arg(long, default_value = "full")]
    leak_check: LeakCheck,
    /// Report threads that store the same value as a race too
    #[arg(long)]
    same_value_races: bool,
    /// Take volatile for plain in global memory too, unless the read polls
    #[arg(long)]
    volatile_races: bool,
    /// The exit status if there are findings; 0 keeps the program's own
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tool {
    Memcheck,
    Racecheck,
    Initcheck,
    Synccheck,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LeakCheck {
    Full,
    No,
}

pub fn main(check: &Check, settings: Settings, cache: &Cache, device: Card) -> Result<u8> {
    let selection =
        Selection { kinds: check.kinds()?, kernels: check.kernel.clone(), suppressions: check.read_rules()? };
    let rank = Rank::from_environment().filter(|rank| rank.size > 1);
    let log = check.log_file.as_deref().map(|pattern| log_path(pattern, rank));
    let (mut json, mut sarif) = (check.json.clone(), check.sarif.clone());
    let member =
        rank.map(|rank| Member::join(rank, [(Format::Json, &mut json), (Format::Sarif, &mut sarif)])).transpose()?;
    let [log, json, sarif] = [log, json, sarif].map(|path| path.as_deref().map(Output::create).transpose());
    let (log, json, sarif) = (log?, json?, sarif?);

    // Only the interpreter can be observed.
    let (same_value_races, volatile_races) = (check.same_value_races, check.volatile_races);
    let checks = Checks { kinds: selection.kinds.clone(), same_value_races, volatile_races };
    let settings = Settings { check: Some(checks), engine: EngineChoice::Interp, ..settings };
    let folder = run::records_folder(cache)?;
    // The program may have emptied the temporary folder.
    let records = || Record::read_all(folder.path()).unwrap_or_default();
    let report_on = |mut records: Vec<Record>, cut_short| {
        records.extend(rank.map(|rank| Record::Rank { number: rank.number, has_ended: true }));
        Report::new(records, &selection, cut_short)
    };
    let execute = || {
        let target = run::Target::find(&check.run, cache, device)?;
        target.start_into(folder.path(), Default::default(), check.run.timeout, settings, cache)
    };
    let ending = match &member {
        Some(member) => member.follow(folder.path(), || report_on(records(), true), execute)?,
        None => execute()?,
    };
    let (records, has_finished) = (records(), matches!(ending, Ending::Exited(0)));
    let has_failed = run::has_failed(&records);
    let report = report_on(records, !matches!(ending, Ending::Exited(_)));
    drop(folder);

    let written = [
        member.as_ref().map_or(Ok(()), |member| member.publish(&report)),
        json.map_or(Ok(()), |output| output.write(&report.json())),
        sarif.map_or(Ok(()), |output| output.write(&report.sarif())),
    ];
    match log {
        Some(output) => output.write(&report.text(false))?,
        // With standard error closed there is nobody to tell.
        None => _ = io::stderr().write_all(report.text(wants_colour()).as_bytes()),
    }
    hints::note_late_option(&check.run.command, &[("--json", &check.json), ("--sarif", &check.sarif)]);
    written.into_iter().collect::<Result<()>>()?;

    let own = run::status(ending, has_failed, check.run.timeout);
    // A program may end with kernels in flight; it cannot choose that softwarp misses its work.
    let is_blind = report.gaps().iter().any(|gap| !matches!(gap, Gap::UnfinishedLaunches(_) | Gap::CutShort));
    let status = match own {
        _ if report.has_findings() && check.error_exitcode != 0 => check.error_exitcode,
        0 if is_blind => CANNOT_GO_ON,
        own => own,
    };
    member.into_iter().for_each(|member| member.leave(status != 0, has_finished));
    Ok(status)
}

impl Check {
    fn kinds(&self) -> Result<Vec<Kind>> {
        let is_chosen = |kind: Kind| self.kind.contains(&kind) || self.tool.iter().any(|tool| tool.covers(kind));
        let is_skipped =
            |kind| self.skip_kind.contains(&kind) || kind == Kind::Leak && self.leak_check == LeakCheck::No;
        let wants_all = self.kind.is_empty() && self.tool.is_empty();
        let kinds: Vec<_> =
            Kind::ALL.into_iter().filter(|&kind| (wants_all || is_chosen(kind)) && !is_skipped(kind)).collect();
        if kinds.is_empty() { Err(usage("these options leave nothing to check")) } else { Ok(kinds) }
    }

    fn read_rules(&self) -> Result<Suppressions> {
        let mut suppressions = Suppressions::default();
        for path in &self.suppressions {
            let shown = path.display();
            let text = text::read(path).map_err(|error| usage(format!("cannot read {shown}: {error}")))?;
            suppressions.read(&text).map_err(|error| usage(format!("{shown}:{}: {}", error.line, error.complaint)))?;
        }
        Ok(suppressions)
    }
}

impl Tool {
    fn covers(self, kind: Kind) -> bool {
        match self {
            Tool::Racecheck => kind == Kind::Race,
            Tool::Initcheck => kind == Kind::Uninitialized,
            Tool::Synccheck => kind == Kind::Barrier,
            Tool::Memcheck => !matches!(kind, Kind::Race | Kind::Uninitialized | Kind::Barrier),
        }
    }
}

fn log_path(pattern: &str, rank: Option<Rank>) -> PathBuf {
    let id = std::process::id().to_string();
    let parts = pattern.split("%%");
    let path = PathBuf::from(parts.clone().map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%"));
    let is_shared = ranks::is_plain_file(&path) && parts.into_iter().all(|part| !part.contains("%p"));
    match rank {
        Some(rank) if is_shared => ranks::of_rank(&path, rank.number),
        _ => path,
    }
}

fn wants_colour() -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    io::stderr().is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}
