//! `softwarp merge`: one report from several of `check --json`.

use std::path::PathBuf;

use clap::Args;
use softwarp_protocol::text;
use softwarp_report::Merged;

use crate::failure::{CANNOT_GO_ON, Result, usage};
use crate::output::Output;
use crate::show;

#[derive(Args)]
pub struct Merge {
    /// Write the merged report as JSON too
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Files that `check --json` wrote
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
}

pub fn main(merge: &Merge) -> Result<u8> {
    let mut merged = Merged::default();
    for path in &merge.reports {
        let unreadable = |error: &dyn std::fmt::Display| usage(format!("cannot read {}: {error}", path.display()));
        let text = text::read(path).map_err(|error| unreadable(&error))?;
        merged.add(&text).map_err(|error| unreadable(&error))?;
    }
    // Only now, since it may be one of the reports.
    if let Some(path) = &merge.json {
        Output::create(path)?.write(&merged.json())?;
    }
    show::print(merged.text())?;
    Ok(match (merged.has_findings(), merged.is_complete()) {
        (true, _) => 1,
        (false, true) => 0,
        (false, false) => CANNOT_GO_ON,
    })
}
