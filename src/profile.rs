//! `softwarp profile`: run the program with the profiler in its library, and report on all its processes.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};
use softwarp_protocol::profile::{self, ClockChoice, DeviceModel, DeviceSummary, KernelFilter, ProfileOptions};
use softwarp_protocol::{Rank, Record, Settings};
use softwarp_report::profile::{MetricChoice, ProfileReport, RunContext};

use crate::cache::Cache;
use crate::cc::Card;
use crate::cli::Run;
use crate::compiler::{Compiler, Kind, find_program};
use crate::failure::{Context, Result, tell, usage};
use crate::hints;
use crate::output::Output;
use crate::ranks;
use crate::run::{self, supervisor::Ending};
use crate::show;

pub const DEVICE_HELP: &str = "The cards to model: names from `softwarp devices`, or device files. The program runs as \
    on an H100, and sees the first one's time [default: h100]";

#[derive(Args)]
pub struct Profile {
    /// Write every launch's metrics as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write them as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a web page that needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the timeline as a trace for Perfetto
    #[arg(long, value_name = "FILE", visible_alias = "trace")]
    perfetto: Option<PathBuf>,
    /// What the program's events and device clocks tell it
    #[arg(long, default_value = "model")]
    clock: Clock,
    /// Profile only the kernels of this name, without parameters
    #[arg(long, short, value_name = "NAME|regex:PATTERN", value_parser = kernel_name)]
    kernel_name: Option<String>,
    /// Leave out the first N launches that match
    #[arg(long, short = 's', value_name = "N", default_value_t = 0)]
    launch_skip: u64,
    /// Profile at most N launches
    #[arg(long, short = 'c', value_name = "N", value_parser = value_parser!(u64).range(1..))]
    launch_count: Option<u64>,
    /// Report these metrics alone, and print them
    #[arg(long, value_name = "NAME|regex:PATTERN,…", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Print the names of the metrics
    #[arg(long, alias = "query-metrics", exclusive = true)]
    list_metrics: bool,
    /// Count about so many blocks of each launch [default: by their work]
    #[arg(long, value_name = "N|all", value_parser = sample_blocks)]
    sample_blocks: Option<u64>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Clone, Copy, ValueEnum)]
enum Clock {
    /// The modelled card's time
    Model,
    /// The time that passes here
    Wall,
}

type Writer = fn(&ProfileReport, &mut dyn Write) -> io::Result<()>;

/// `modelled` is the value of `--device`.
pub fn main(options: &Profile, modelled: &str, settings: Settings, cache: &Cache, device: Card) -> Result<u8> {
    let metrics = MetricChoice::parse(&options.metrics).map_err(usage)?;
    if options.list_metrics {
        return show::print(metrics.listing()).map(|()| 0);
    }
    let (names, devices) = load_devices(modelled)?;
    let outputs = options.create_outputs()?;
    let settings = Settings { profile: Some(options.for_library(names)?), ..settings };
    let (ending, folder) = run::execute_into_folder(&options.run, settings, cache, device)?;

    let records = Record::read_all(folder.path()).unwrap_or_default();
    let mut profile = profile::Profile::read(folder.path()).cannot("make the profile")?;
    // A signal may yet end this process, and the sweeper comes a moment later.
    drop(folder);
    if profile.devices.is_empty() {
        profile.devices = devices;
    }
    let has_gap = records.iter().any(|record| matches!(record, Record::Failed { .. } | Record::Lacking { .. }));
    let command: Vec<_> = options.run.command.iter().map(|word| word.to_string_lossy()).collect();
    let is_complete = matches!(ending, Ending::Exited(_)) && !has_gap;
    let report = ProfileReport::new(profile, RunContext { command: command.join(" "), metrics, is_complete });

    // With standard error closed there is nobody to tell.
    _ = io::stderr().write_all(report.text().as_bytes());
    if records.is_empty() {
        tell("no process used softwarp's runtime; `softwarp doctor PROGRAM` says whether one can");
    }
    let Profile { json, csv, html, perfetto, .. } = options;
    hints::note_late_option(
        &options.run.command,
        &[("--json", json), ("--csv", csv), ("--html", html), ("--perfetto", perfetto)],
    );
    let written: Vec<_> = outputs.into_iter().map(|(output, write)| output.stream(|out| write(&report, out))).collect();
    written.into_iter().collect::<Result<()>>()?;
    Ok(run::status(ending, run::has_failed(&records), options.run.timeout))
}

impl Profile {
    fn create_outputs(&self) -> Result<Vec<(Output, Writer)>> {
        let wanted: [(_, Writer); 4] = [
            (&self.json, ProfileReport::write_json),
            (&self.csv, ProfileReport::write_csv),
            (&self.html, ProfileReport::write_html),
            (&self.perfetto, ProfileReport::write_trace),
        ];
        let wanted = wanted.into_iter().filter_map(|(path, write)| Some((path.as_deref()?, write)));
        // All ranks of an MPI job are given the same names.
        let rank = Rank::from_environment().filter(|rank| rank.size > 1);
        let own = |path: &Path| match rank {
            Some(rank) if ranks::is_plain_file(path) => ranks::of_rank(path, rank.number),
            _ => path.to_owned(),
        };
        wanted.map(|(path, write)| Ok((Output::create(&own(path))?, write))).collect()
    }

    fn for_library(&self, devices: Vec<String>) -> Result<ProfileOptions> {
        let compiler = Compiler::find_if_any(self.run.machine.compiler)?;
        let nvcc = compiler.filter(|compiler| compiler.kind == Kind::Nvcc);
        Ok(ProfileOptions {
            devices,
            clock: match self.clock {
                Clock::Model => ClockChoice::Model,
                Clock::Wall => ClockChoice::Wall,
            },
            kernel_name: self.kernel_name.clone(),
            launch_skip: self.launch_skip,
            launch_count: self.launch_count,
            sample_blocks: self.sample_blocks,
            ptxas: nvcc.and_then(|nvcc| find_program(nvcc.path.with_file_name("ptxas").as_os_str())),
        })
    }
}

/// The names as the library needs them, wherever the program goes, and what they stand for.
fn load_devices(list: &str) -> Result<(Vec<String>, Vec<DeviceSummary>)> {
    let (mut names, mut devices) = (Vec::new(), Vec::<DeviceSummary>::new());
    for name in list.split(',').map(str::trim) {
        let device = DeviceModel::load(name).map_err(usage)?.summary();
        if devices.iter().any(|other| other.id == device.id) {
            return Err(usage(format!("--device has two devices called {}; a file is called by its name", device.id)));
        }
        devices.push(device);
        if DeviceModel::is_path(name) {
            let path = path::absolute(name).cannot(format!("find {name}"))?.into_os_string().into_string();
            names.push(path.map_err(|_| usage(format!("the name of the folder of {name} is not Unicode")))?);
        } else {
            names.push(name.to_owned());
        }
    }
    Ok((names, devices))
}

fn kernel_name(text: &str) -> Result<String, String> {
    text.parse::<KernelFilter>().map(|_| text.to_owned())
}

fn sample_blocks(text: &str) -> Result<u64, &'static str> {
    let count = if text == "all" { Some(u64::MAX) } else { text.parse().ok() };
    count.filter(|&count| count > 0).ok_or("it must be `all`, or a number above 0")
}
