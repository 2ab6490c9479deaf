//! The views, made from a stored profile.
//!
//! `fixtures/version-1.json` is what `--device h100,k40m --json` wrote for `tests/command/fixtures/profiled.cu`. It
//! stays as it is, so that later versions go on reading what users have stored. So does
//! `fixtures/released.json`, which release 0.1.0 wrote for `squares.cu`.

mod diff;
mod page;

use std::io::{self, Write};

use serde_json::Value;
use softwarp_protocol::profile::{Flaw, Gain, Profile};
use softwarp_report::profile::{MetricChoice, ProfileReport, RunContext};

const STORED: &str = include_str!("fixtures/version-1.json");
const RELEASED: &str = include_str!("fixtures/released.json");
const TIME: &str = "gpu__time_duration.sum";

fn stored() -> Profile {
    serde_json::from_str(STORED).unwrap()
}

fn report(profile: Profile) -> ProfileReport {
    ProfileReport::new(profile, RunContext { is_complete: true, ..RunContext::default() })
}

fn written(profile: Profile, write: fn(&ProfileReport, &mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&report(profile), &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// The first kernel gets this name.
fn renamed(name: &str) -> Profile {
    let mut profile = stored();
    profile.measurements[0].kernel = name.to_owned();
    profile.measurements[0].signature = name.to_owned();
    profile
}

#[track_caller]
fn has_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn the_summary_marks_what_is_estimated() {
    let mut profile = stored();
    profile.measurements[0].counted_blocks = 16;
    profile.measurements[0].registers_estimated = true;
    profile.measurements[0].estimates[1].refusal = Some("too much shared memory".into());
    let text = ProfileReport::new(profile, RunContext::default()).text();
    has_all(&text, &["(h100, validated against hardware)", "data-sheet estimate", "The profile is incomplete"]);
    has_all(&text, &["gather <<<256, 256>>>, sampled: 16 of 256 blocks counted", "registers (estimated)"]);
    has_all(&text, &["would not launch: too much shared memory", "host to device, pageable: 8.39 MB in 1 copy"]);
    has_all(&text, &["8.39 MB of pageable memory cross the bus at ", "columns<32>"]);
}

#[test]
fn advice_has_its_numbers() {
    for (flaw, wording) in [
        (Flaw::UncoalescedLoads, "profiled.cu:14 fetches 32 sectors per request where 4 would do; about 3.0× to gain"),
        (Flaw::UncoalescedStores, "profiled.cu:14 stores 32 sectors per request where 4 would do"),
        (Flaw::BankConflicts, "profiled.cu:14 has bank conflicts: 32 wavefronts per request where 4 would do"),
        (Flaw::Divergence, "profiled.cu:14 diverges: 32 of 4 lanes"),
        (Flaw::LowOccupancy, "holds 32 of 4 warps"),
        (Flaw::SmallGrid, "the grid has 32 warps for each multiprocessor where 4 would fit"),
        (Flaw::DependentInstructions, "waits 32 cycles for each result where 4 would do"),
        (Flaw::ContendedAtomics, "queues 32 atomic updates"),
    ] {
        let mut profile = stored();
        let measurement = &mut profile.measurements[0];
        measurement.lines[0].line = 14;
        measurement.estimates[0].gains = vec![Gain { flaw, line: Some(0), now: 32.0, ideal: 4.0, speedup: 3.0 }];
        has_all(&report(profile).text(), &[wording]);
    }
}

#[test]
fn names_cannot_steer_a_terminal() {
    assert!(!report(renamed("a\x1b[2Jb")).text().contains('\x1b'));
}

#[test]
fn chosen_metrics_are_printed_for_each_device() {
    let metrics = MetricChoice::parse(&["launch__grid_size".into(), "regex:grid".into()]).unwrap();
    let text = ProfileReport::new(stored(), RunContext { metrics, ..RunContext::default() }).text();
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let wanted = ["launch__grid_size", "counted", "block", "256", "256"];
    assert_eq!(rows.iter().filter(|row| **row == wanted).count(), 1, "{text}");
}

#[test]
fn json_keeps_the_fields_of_version_1() {
    fn keeps(old: &Value, new: &Value, path: &str) {
        match old {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, old)| keeps(old, &new[name], &format!("{path}.{name}")))
            }
            Value::Array(items) => items.iter().take(1).for_each(|old| keeps(old, &new[0], path)),
            _ => assert_eq!(std::mem::discriminant(old), std::mem::discriminant(new), "{path}"),
        }
    }
    let new: Value = serde_json::from_str(&written(stored(), ProfileReport::write_json)).unwrap();
    keeps(&serde_json::from_str(STORED).unwrap(), &new, "");
    assert_eq!(new["metrics"][TIME]["source"], "modelled");
    assert_eq!(new["metrics"]["launch__grid_size"]["source"], "counted");
    assert_eq!([&new["devices"][0]["validated"], &new["devices"][1]["validated"]], [true, false]);
    assert_eq!(new["launches"].as_array().unwrap().len(), 4);
}

#[test]
fn a_released_profile_opens_whole() {
    let old: Value = serde_json::from_str(RELEASED).unwrap();
    let profile: Profile = serde_json::from_str(RELEASED).unwrap();
    let new: Value = serde_json::from_str(&written(profile, ProfileReport::write_json)).unwrap();
    let mut pending: Vec<_> = ["devices", "spans", "launches"].map(|field| (field, &old[field], &new[field])).into();
    while let Some((field, old, new)) = pending.pop() {
        match old {
            Value::Object(fields) => pending.extend(fields.iter().map(|(name, old)| (name.as_str(), old, &new[name]))),
            Value::Array(items) => pending.extend((0..).zip(items).map(|(index, old)| (field, old, &new[index]))),
            Value::Number(old) => {
                let [old, new] = [old.as_f64(), new.as_f64()].map(|number| number.expect(field));
                assert!((old - new).abs() <= 1e-9 * old, "{field}");
            }
            _ => assert_eq!(old, new, "{field}"),
        }
    }
    assert_eq!(old["launches"][0]["kernel"], "square");
}

#[test]
fn csv_keeps_names_as_text() {
    let text = written(renamed("=SUM(1,\"2\")"), ProfileReport::write_csv);
    let rows: Vec<_> = text.lines().collect();
    has_all(rows[1], &[r#","h100","validated against hardware","'=SUM(1,""2"")","#, ",256x1x1,256x1x1,"]);
    has_all(rows[2], &[r#","k40m","data-sheet estimate","#]);
    let commas = |row: &str| row.split('"').step_by(2).map(|unquoted| unquoted.matches(',').count()).sum::<usize>();
    assert!(rows.len() == 9 && rows.iter().all(|row| commas(row) == commas(rows[0])));
}

#[test]
fn the_trace_has_streams_and_the_bus_in_microseconds() {
    let trace: Value = serde_json::from_str(&written(stored(), ProfileReport::write_trace)).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let names: String = events.iter().filter_map(|event| event["args"]["name"].as_str()).collect();
    has_all(&names, &["k40m (data-sheet estimate)", "stream 1", "PCIe to device", "PCIe to host"]);
    let gather = events.iter().find(|event| event["name"] == "gather").unwrap();
    let time = stored().launches().next().unwrap().0.times[0];
    assert_eq!([&gather["ts"], &gather["dur"]], [time.start as f64 / 1e3, time.duration as f64 / 1e3]);
}
