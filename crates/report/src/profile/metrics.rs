//! `--metrics`: which figures the user wants.

use softwarp_protocol::profile::{KernelFilter, METRICS, Metric, Provenance};

use super::units;

/// All metrics, unless some were asked for.
#[derive(Default)]
pub struct MetricChoice(Vec<&'static Metric>);

impl MetricChoice {
    /// As in Nsight Compute, a word is a full name, a name without its suffixes, or `regex:` and a pattern.
    pub fn parse(words: &[String]) -> Result<MetricChoice, String> {
        let mut chosen: Vec<&'static Metric> = Vec::new();
        for word in words.iter().map(|word| word.trim()) {
            let filter: KernelFilter = word.parse()?;
            let is_meant = |name: &str| filter.matches(name) || name.split('.').next() == Some(word);
            let mut meant = METRICS.iter().filter(|metric| is_meant(metric.name)).peekable();
            if meant.peek().is_none() {
                return Err(format!("there is no metric `{word}`; `softwarp profile --list-metrics` names them"));
            }
            for metric in meant {
                if !chosen.iter().any(|other| other.name == metric.name) {
                    chosen.push(metric);
                }
            }
        }
        Ok(MetricChoice(chosen))
    }

    /// A table of these metrics and what they mean.
    pub fn listing(&self) -> String {
        let row = |metric: &Metric| [metric.name, source(metric), metric.unit, metric.description].map(String::from);
        units::table("<<<<", &self.iter().map(|metric| row(metric).into()).collect::<Vec<_>>())
    }

    pub(super) fn is_explicit(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &'static Metric> {
        let unasked = if self.is_explicit() { &[] } else { METRICS };
        self.0.iter().copied().chain(unasked)
    }
}

pub fn source(metric: &Metric) -> &'static str {
    match metric.provenance {
        Provenance::Counted => "counted",
        Provenance::Modelled => "modelled",
    }
}
