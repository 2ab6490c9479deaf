//! Makes one report of several stored ones, such as those of the ranks of an MPI job.
//!
//! It works on the JSON, since the programs whose lines were looked up may be on other machines. Fields that it does
//! not know stay as they are in the first example of a finding.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use softwarp_protocol::finding::Kind;

use crate::wording;

#[derive(Default)]
pub struct Merged {
    findings: BTreeMap<(Kind, String), Finding>,
    gaps: Vec<String>,
    launches: u64,
    processes: u64,
    suppressed: u64,
    ranks: BTreeSet<u32>,
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("it is no report of `softwarp check --json`: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it has version {0}, and this softwarp reads version 1")]
    Version(u64),
}

#[derive(Deserialize)]
struct Stored {
    findings: Vec<Finding>,
    gaps: Vec<String>,
    launches: u64,
    processes: u64,
    suppressed: u64,
    #[serde(default)]
    ranks: BTreeSet<u32>,
}

#[derive(Serialize, Deserialize)]
struct Finding {
    kind: Kind,
    message: String,
    count: u64,
    locations: Vec<Value>,
    sites: Vec<Value>,
    leaked_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    ranks: BTreeSet<u32>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Merged {
    /// Adds what [`crate::Report::json`] or [`Merged::json`] gave.
    pub fn add(&mut self, text: &str) -> Result<(), MergeError> {
        let report: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        if let Some(version) = report["version"].as_u64().filter(|&version| version != 1) {
            return Err(MergeError::Version(version));
        }
        let stored = Stored::deserialize(report)?;
        for finding in stored.findings {
            match self.findings.entry((finding.kind, finding.key())) {
                Entry::Vacant(place) => _ = place.insert(finding),
                Entry::Occupied(first) => first.into_mut().absorb(finding),
            }
        }
        let whose = wording::whose(&stored.ranks);
        for gap in stored.gaps {
            self.add_gap(if gap.starts_with("rank ") { gap } else { format!("{whose}{gap}") });
        }
        self.launches = self.launches.saturating_add(stored.launches);
        self.processes = self.processes.saturating_add(stored.processes);
        // Ranks run one program, so mostly these are the same findings.
        self.suppressed = self.suppressed.max(stored.suppressed);
        self.ranks.extend(stored.ranks);
        Ok(())
    }

    /// A rank has left no report that can be read.
    pub fn add_missing(&mut self, rank: u32) {
        self.add_gap(format!("rank {rank}: there is no report"));
    }

    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn json(&self) -> String {
        let mut report = json!({
            "version": 1,
            "findings": self.findings.values().collect::<Vec<_>>(),
            "complete": self.is_complete(),
            "gaps": self.gaps,
            "launches": self.launches,
            "processes": self.processes,
            "suppressed": self.suppressed,
        });
        crate::json::add_ranks(&mut report, &self.ranks);
        format!("{report:#}\n")
    }

    /// Ends with a line that sums up.
    pub fn text(&self) -> String {
        let mut text: String = self.findings.values().map(Finding::text).collect();
        self.gaps.iter().for_each(|gap| text += &format!("softwarp: {gap}\n"));
        let found = match self.findings.len() {
            0 if self.is_complete() => "no findings".to_owned(),
            0 => "the check is incomplete, and found nothing".to_owned(),
            count => wording::counted(count as u64, "finding"),
        };
        let [launches, processes] =
            [(self.launches, "launch"), (self.processes, "process")].map(|(count, noun)| wording::counted(count, noun));
        // A report may come from anywhere, and must not steer the terminal.
        let text = text.replace(|letter: char| letter.is_control() && letter != '\n', " ");
        text + &format!("softwarp: {found} in {launches}, over {processes}\n")
    }

    fn add_gap(&mut self, gap: String) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }
}

impl Finding {
    /// As within one report: the same problem on the same lines.
    fn key(&self) -> String {
        let line = |frame: &Value| format!("{}:{:09}", frame["file"], frame["line"].as_u64().unwrap_or(0));
        let mut places: Vec<String> = self.locations.iter().map(line).collect();
        for site in &self.sites {
            if self.locations.len() < self.sites.len() {
                places.push(format!("{} {} {}", site["kernel"], site["ptx"]["line"], site["call"]));
            }
            // A helper that allocates for everybody must not make all leaks one.
            if self.kind == Kind::Leak || self.locations.is_empty() && site["ptx"].is_null() {
                places.push(site["host_stack"].to_string());
            }
        }
        places.sort();
        let is_worded_alike = !matches!(self.kind, Kind::Leak | Kind::Race);
        let problem: String = self.message.chars().filter(|letter| is_worded_alike && letter.is_alphabetic()).collect();
        format!("{places:?} {problem}")
    }

    fn absorb(&mut self, other: Finding) {
        self.count = self.count.saturating_add(other.count);
        self.ranks.extend(other.ranks);
        if let (Some(bytes), Some(more)) = (&mut self.leaked_bytes, other.leaked_bytes) {
            *bytes = bytes.saturating_add(more);
            self.message = wording::leak(*bytes, self.count);
        }
    }

    fn text(&self) -> String {
        let place = |at: &Value| Some(format!("  --> {}:{}\n", at["file"].as_str()?, at["line"]));
        let places: String = self.locations.iter().filter_map(place).collect();
        let field = |name: &str| self.rest.get(name).and_then(Value::as_str);
        let notes = [
            field("kernel").map(|kernel| format!("note: in the kernel `{kernel}`")),
            wording::on_ranks(&self.ranks).map(|ranks| format!("note: {ranks}")),
            field("help").map(|help| format!("help: {help}")),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!("   = {note}\n")).collect();
        format!("error[{}]: {}\n{places}{notes}\n", self.kind, self.message)
    }
}

/// One log of several that [`crate::Report::sarif`] gave. `None` stands for a log that is missing.
pub fn merge_sarif(logs: &[Option<String>]) -> String {
    let logs: Vec<Value> = logs
        .iter()
        .map(|log| log.as_ref().and_then(|log| serde_json::from_str(log).ok()).unwrap_or_default())
        .collect();
    let all = |path: &'static str| logs.iter().filter_map(move |log| log.pointer(path)?.as_array()).flatten();
    let mut results = BTreeMap::<String, Value>::new();
    for result in all("/runs/0/results").filter(|result| result.is_object()) {
        let places = ["locations", "relatedLocations"].into_iter().filter_map(|name| result[name].as_array()).flatten();
        let mut places: Vec<String> = places.map(|place| place["physicalLocation"].to_string()).collect();
        places.extend(places.is_empty().then(|| result["message"].to_string()));
        places.sort();
        let count = |result: &Value| result["occurrenceCount"].as_u64().unwrap_or(1);
        results
            .entry(format!("{} {places:?}", result["ruleId"]))
            .and_modify(|first| first["occurrenceCount"] = count(first).saturating_add(count(result)).into())
            .or_insert_with(|| result.clone());
    }
    let gaps =
        all("/runs/0/invocations/0/toolExecutionNotifications").filter_map(|gap| gap["message"]["text"].as_str());
    let missing = logs.iter().any(Value::is_null).then_some("a rank has left no report");
    let gaps: BTreeSet<&str> = gaps.chain(missing).collect();
    crate::sarif::log(results.into_values().collect(), gaps.into_iter().map(str::to_owned))
}
