//! The `softwarp` command: compiles programs, starts them on our runtime, and gathers what they report.
//!
//! It runs no kernel itself. That is the work of the library that it carries, inside the program's own process.

#![forbid(unsafe_code)]

mod binary;
mod bundle;
mod cache;
mod cards;
mod cc;
mod check;
mod cli;
mod clients;
mod compiler;
mod debug;
mod diff;
mod doctor;
mod failure;
mod hints;
mod make;
mod merge;
mod offload;
mod opencl;
mod output;
mod profile;
mod ranks;
mod run;
mod scratch;
mod show;
mod smi;
mod toolkit;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use softwarp_protocol::{DeviceDescription, Settings};

use crate::cache::Cache;
use crate::cli::{CacheAction, Command};
use crate::failure::{Result, usage};
use crate::run::supervisor;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let result = match words.get(1) {
        Some(word) if word == supervisor::BECOME => Err(supervisor::become_program(&words[2..])),
        Some(word) if word == scratch::SWEEP => Ok(scratch::sweep(&words[2..])),
        _ => match Command::try_parse_from(&words) {
            Ok(command) => execute(command),
            Err(error) => Err(usage(hints::instead_of(&error, &words).unwrap_or_else(|| error.exit()))),
        },
    };
    ExitCode::from(result.unwrap_or_else(|failure| failure.report()))
}

/// Returns the exit status.
fn execute(command: Command) -> Result<u8> {
    let mut settings = Settings::from_environment().map_err(usage)?;
    if let Command::Run(cli::Run { machine, .. })
    | Command::Check(check::Check { run: cli::Run { machine, .. }, .. })
    | Command::Profile(profile::Profile { run: cli::Run { machine, .. }, .. })
    | Command::Verify(cards::verify::Verify { run: cli::Run { machine, .. }, .. })
    | Command::Debug(debug::Debug { run: cli::Run { machine, .. }, .. })
    | Command::Env(machine) = &command
    {
        machine.apply(&mut settings);
    }
    // Under `profile` the program runs on the default device, and the ones that were named are modelled.
    let mut modelled = String::new();
    if matches!(command, Command::Profile(_)) {
        modelled = std::mem::replace(&mut settings.device, Settings::default().device);
    }
    let description = DeviceDescription::named(&settings.device).map_err(usage)?;
    // A HIP program gets the lanes of the first that is modelled, also in a build that `profile` has started.
    let inherited = settings.profile.as_ref().and_then(|profile| profile.devices.first()).map(String::as_str);
    let first = modelled.split(',').next().filter(|name| !name.is_empty()).or(inherited);
    let first = first.and_then(|name| DeviceDescription::named(name.trim()).ok());
    let wavefront_lanes = first.as_ref().unwrap_or(&description).wavefront_lanes;
    let device = cc::Card { capability: description.compute_capability(), wavefront_lanes };
    let cache = Cache::open(settings.cache.as_deref())?;
    match command {
        Command::Run(run) => return run::main(&run, settings, &cache, device),
        Command::Check(check) => return check::main(&check, settings, &cache, device),
        Command::Profile(profile) => return profile::main(&profile, &modelled, settings, &cache, device),
        Command::Verify(verify) => return cards::verify::main(&verify, settings, &cache, device),
        Command::Calibrate(calibrate) => cards::calibrate::main(&calibrate, &cache)?,
        Command::Debug(debug) => return debug::main(&debug, settings),
        Command::Dap => return Ok(debug::dap::main(&settings)),
        Command::Merge(merge) => return merge::main(&merge),
        Command::Diff(diff) => return diff::main(&diff),
        Command::Doctor { binary } => return doctor::main(binary.as_deref(), &cache, device.capability),
        Command::Cc { arguments } => cc::main(&arguments, &cache, device)?,
        Command::Env(machine) => show::environment(&cache, machine.compiler, &settings)?,
        Command::NvidiaSmi(options) => smi::main(&options, &settings, &description)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "softwarp", &mut script);
            show::print(script)?
        }
        Command::Devices { model: None } => show::devices(&settings)?,
        Command::Devices { model: Some(name) } => show::device_file(&name)?,
        Command::Cache { action: None | Some(CacheAction::Show) } => show::cache(&cache)?,
        Command::Cache { action: Some(CacheAction::Clear) } => cache.clear()?,
    }
    Ok(0)
}
