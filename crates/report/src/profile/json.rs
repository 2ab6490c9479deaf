//! `--json`. The fields are described in docs/profile.md.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};
use softwarp_protocol::profile::{Activity, Estimate, Measurement, VERSION};

use super::advice::{self, Advice};
use super::{ProfileReport, metrics};

impl ProfileReport {
    /// One line for each launch, measurement and span, so that line-based tools can work on it too.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (profile, device) = (&self.profile, &self.profile.devices[0]);
        let metrics = self.context.metrics.iter().map(|metric| {
            let source = metrics::source(metric);
            (metric.name.to_owned(), json!({"source": source, "unit": metric.unit, "description": metric.description}))
        });
        write!(out, "{{\"version\":{VERSION}")?;
        for (name, value) in [
            ("device", json!(device.id)),
            ("validated", json!(device.validated)),
            ("complete", json!(self.context.is_complete)),
            ("command", json!(self.context.command)),
            ("notes", json!(self.notes())),
            ("elapsed", json!(self.elapsed_nanoseconds(0))),
            ("advice", advice::for_timeline(self).iter().map(Advice::text).collect()),
            ("metrics", Value::Object(metrics.collect())),
        ] {
            write!(out, ",\n\"{name}\":{value}")?;
        }
        write_list(out, "devices", &profile.devices)?;

        let mut described = vec![None; profile.measurements.len()];
        let mut separator = "";
        write!(out, ",\n\"launches\":[")?;
        for span in &profile.spans {
            let Activity::Launch(index) = span.activity else { continue };
            let shared = described[index].take().unwrap_or_else(|| self.describe(index).to_string());
            let fields = shared.strip_suffix('}').expect("a launch is an object");
            let (process, gpu, stream, start) = (span.process, span.gpu, span.stream, span.times[0].start);
            write!(
                out,
                "{separator}\n{fields},\"process\":{process},\"gpu\":{gpu},\"stream\":{stream},\"start\":{start}}}"
            )?;
            described[index] = (self.counts[index] > 1).then_some(shared);
            separator = ",";
        }
        write!(out, "]")?;
        write_list(out, "measurements", &profile.measurements)?;
        write_list(out, "spans", &profile.spans)?;
        writeln!(out, "}}")
    }

    /// What all launches with this measurement have in common.
    fn describe(&self, index: usize) -> Value {
        let measurement = &self.profile.measurements[index];
        let others = self.profile.devices.iter().zip(&measurement.estimates).skip(1).map(|(device, estimate)| {
            let figures = json!({
                "validated": device.validated,
                "bottleneck": estimate.bottleneck,
                "refusal": estimate.refusal,
                "metrics": self.values(measurement, estimate),
            });
            (device.id.clone(), figures)
        });
        let estimate = &measurement.estimates[0];
        json!({
            "kernel": measurement.kernel,
            "signature": measurement.signature,
            "grid": measurement.grid,
            "block": measurement.block,
            "sampled": measurement.is_sampled(),
            "registers_estimated": measurement.registers_estimated,
            "bottleneck": estimate.bottleneck,
            "refusal": estimate.refusal,
            "advice": advice::for_launch(measurement).iter().map(Advice::text).collect::<Value>(),
            "metrics": self.values(measurement, estimate),
            "other_devices": others.collect::<Map<_, _>>(),
            "measurement": index,
        })
    }

    fn values(&self, measurement: &Measurement, estimate: &Estimate) -> Map<String, Value> {
        let values = self.context.metrics.iter().map(|metric| (metric.name, (metric.value)(measurement, estimate)));
        // Counts read as whole numbers.
        let number = |value: f64| if value == value as u64 as f64 { json!(value as u64) } else { json!(value) };
        values.map(|(name, value)| (name.to_owned(), number(value))).collect()
    }
}

fn write_list(out: &mut dyn Write, name: &str, items: &[impl Serialize]) -> io::Result<()> {
    write!(out, ",\n\"{name}\":[")?;
    for (index, item) in items.iter().enumerate() {
        write!(out, "{}\n{}", if index == 0 { "" } else { "," }, serde_json::to_string(item)?)?;
    }
    write!(out, "]")
}
