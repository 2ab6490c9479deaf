//! `--csv`: a row for each launch on each device, and a column for each metric.

use std::io::{self, Write};

use softwarp_protocol::profile::Activity;

use super::{ProfileReport, standing};

const COLUMNS: &str = "launch,process,gpu,stream,start,device,model,kernel,signature,grid,block,sampled,\
    registers_estimated,bottleneck,refusal";

impl ProfileReport {
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let names: Vec<_> = self.context.metrics.iter().map(|metric| metric.name).collect();
        writeln!(out, "{COLUMNS},{}", names.join(","))?;
        let launches = self.profile.spans.iter().filter_map(|span| match span.activity {
            Activity::Launch(index) => Some((span, index)),
            _ => None,
        });
        let mut described = vec![None; self.profile.measurements.len()];
        for (launch, (span, index)) in launches.enumerate() {
            let rows: Vec<_> = described[index].take().unwrap_or_else(|| self.cells(index).collect());
            for (cells, time) in rows.iter().zip(&span.times) {
                writeln!(out, "{launch},{},{},{},{},{cells}", span.process, span.gpu, span.stream, time.start)?;
            }
            described[index] = (self.counts[index] > 1).then_some(rows);
        }
        Ok(())
    }

    /// For each device, what all launches with this measurement have in common.
    fn cells(&self, index: usize) -> impl Iterator<Item = String> {
        let measurement = &self.profile.measurements[index];
        self.profile.devices.iter().zip(&measurement.estimates).map(move |(device, estimate)| {
            let extents = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
            let about = [
                text(&device.id),
                text(standing(device)),
                text(&measurement.kernel),
                text(&measurement.signature),
                extents(measurement.grid),
                extents(measurement.block),
                measurement.is_sampled().to_string(),
                measurement.registers_estimated.to_string(),
                text(estimate.bottleneck.phrase()),
                text(estimate.refusal.as_deref().unwrap_or_default()),
            ];
            let values = self.context.metrics.iter().map(|metric| (metric.value)(measurement, estimate).to_string());
            about.into_iter().chain(values).collect::<Vec<_>>().join(",")
        })
    }
}

/// A spreadsheet would run a cell that starts like a formula, quoted or not; an apostrophe makes it text.
fn text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
