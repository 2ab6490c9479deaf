//! `softwarp calibrate`: builds our microbenchmarks for the card at hand, runs them, and writes its device file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;
use softwarp_protocol::profile::DeviceModel;
use softwarp_protocol::text;

use super::figures::Measurements;
use super::{RealCard, device_file};
use crate::cache::Cache;
use crate::compiler::{Compiler, Kind};
use crate::failure::{Context, Failure, Result, tell, usage};
use crate::output::Output;
use crate::scratch::Scratch;
use crate::show;
use crate::toolkit::Runtime;

const SOURCES: [(&str, &str); 2] = [
    ("micro.cu", include_str!("../../cards/micro.cu")),
    ("tensor_forms.h", include_str!("../../bench/model/tensor_forms.h")),
];

#[derive(Args)]
pub struct Calibrate {
    /// Write the device file here [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The device's name in the file [default: the card's own]
    #[arg(long)]
    name: Option<String>,
    /// The built-in model that gives what cannot be measured [default: the nearest in architecture]
    #[arg(long, value_name = "NAME")]
    based_on: Option<String>,
    /// Keep the measurements in this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Measure nothing, and take the measurements that --save kept
    #[arg(long, value_name = "FILE", conflicts_with = "save")]
    from: Option<PathBuf>,
}

pub fn main(calibrate: &Calibrate, cache: &Cache) -> Result<()> {
    if let Some(name) = calibrate.based_on.as_ref().filter(|name| DeviceModel::text(name).is_none()) {
        let known = DeviceModel::names().collect::<Vec<_>>().join(", ");
        return Err(usage(format!("--based-on is one of {known}, not {name}")));
    }
    let measurements = match &calibrate.from {
        Some(path) => {
            let text = text::read(path).map_err(|error| error.to_string());
            let measurements = text.and_then(|text| Measurements::parse(&text));
            measurements.map_err(|error| usage(format!("cannot read {}: {error}", path.display())))?
        }
        None => Measurements::parse(&measure(calibrate.save.as_deref(), cache)?).cannot("read the measurements")?,
    };
    let base = calibrate.based_on.as_deref().unwrap_or(match measurements.capability {
        ..75 => "v100",
        75..80 => "t4",
        80..86 => "a100",
        90..120 => "h100",
        _ => "rtx4090",
    });
    let name = calibrate.name.as_ref().unwrap_or(&measurements.card);
    let text = device_file::make(name, base, &measurements).cannot("make a device file of these measurements")?;
    tell(&measurements.summary().cannot("make a device file of these measurements")?);
    // Only now, so that a failure does not cost the user an earlier file.
    match &calibrate.output {
        Some(path) => Output::create(path)?.write(&text),
        None => show::print(text),
    }
}

/// Returns what the microbenchmarks print.
fn measure(save: Option<&Path>, cache: &Cache) -> Result<String> {
    let card = RealCard::find("calibrate", &Runtime::unpack(cache)?, None, &[])?;
    if card.is_softwarp {
        return Err(Failure::Stopped("calibrate needs an NVIDIA GPU, and the driver here is softwarp's own".into()));
    }
    let compiler = Compiler::find(Some(Kind::Nvcc))?;
    let save = save.map(Output::create).transpose()?;
    let folder = Scratch::within(cache.root(), "calibrate").cannot("make a temporary folder")?;
    for (name, text) in SOURCES {
        fs::write(folder.path().join(name), text).cannot("write to a temporary folder")?;
    }

    tell(&format!("measuring {}, which should be doing nothing else", card.name));
    // Only this form of Hopper's has `wgmma`.
    let architecture = if card.capability == 90 { "90a".to_owned() } else { card.capability.to_string() };
    let mut build = compiler.command();
    build.current_dir(folder.path()).args(["-std=c++17", "micro.cu", "-o", "micro"]);
    build.arg(format!("-gencode=arch=compute_{architecture},code=sm_{architecture}"));
    if let Some(toolkit) = compiler.nvidia_folder() {
        build.arg("-L").arg(toolkit.join("lib"));
    }
    output_of(&mut build).cannot("build the microbenchmarks")?;
    let text = output_of(&mut Command::new(folder.path().join("micro"))).cannot("run the microbenchmarks")?;
    save.map(|file| file.write(&text)).transpose()?;
    Ok(text)
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().map_err(|error| error.to_string())?;
    if !output.status.success() {
        return Err(output.status.to_string());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
