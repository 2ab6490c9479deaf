//! `softwarp diff`: compare two profiles, and fail on a regression.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use clap::Args;
use softwarp_protocol::text;
use softwarp_report::profile::{self, StoredProfile};

use crate::failure::{Result, usage};
use crate::show::print;

const REGRESSED: u8 = 1;

#[derive(Args)]
pub struct Diff {
    /// Exit with status 1 if a kernel, all kernels together or the timeline take more than so many percent longer
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    threshold: Option<f64>,
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
}

pub fn main(options: &Diff) -> Result<u8> {
    let (old, new) = (read(&options.old)?, read(&options.new)?);
    let diff = profile::Diff::new(&old, &new);
    print(diff.text())?;
    let Some(threshold) = options.threshold else { return Ok(0) };
    let regressions = diff.regressions(threshold).map_err(|reason| usage(format!("cannot judge: {reason}")))?;
    if regressions.is_empty() {
        print(format!("\nNo regression above {threshold}%.\n"))?;
        return Ok(0);
    }
    print(format!("\nRegressions above {threshold}%:\n  {}\n", regressions.join("\n  ")))?;
    Ok(REGRESSED)
}

fn read(path: &Path) -> Result<StoredProfile> {
    let shown = path.display();
    let unreadable = |error| usage(format!("cannot read {shown}: {error}"));
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    // What softwarp wrote may be huge, and is read as it passes.
    let profile = if text::is_utf16(file.fill_buf().map_err(unreadable)?) {
        StoredProfile::read(text::read(path).map_err(unreadable)?.as_bytes())
    } else {
        StoredProfile::read(file)
    };
    profile.map_err(|error| usage(format!("{shown} is no usable profile: {error}")))
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("it must be a percentage of 0 or more")
}
