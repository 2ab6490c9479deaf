//! Stored reports of `check`, whole and garbled.
//!
//! The fixtures are what release 0.1.0 wrote for `tests/command/fixtures/faults.cu`. The two reports stay as they are, so
//! that later versions go on reading what users have stored.

use serde_json::Value;
use softwarp_fuzz as fuzz;
use softwarp_protocol::Record;
use softwarp_report::{Merged, Report, Selection, Suppressions, merge_sarif, names};

const JSON: &str = include_str!("fixtures/version-1.json");
const SARIF: &str = include_str!("fixtures/version-1.sarif");
const RECORDS: &str = include_str!("fixtures/records.jsonl");

fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Each of the list at `path`, whatever their order.
fn sorted(report: &mut Value, path: &str) -> Vec<String> {
    let items = report.pointer_mut(path).unwrap().take();
    let mut items: Vec<_> = items.as_array().unwrap().iter().map(Value::to_string).collect();
    items.sort();
    items
}

fn records(text: &str) -> Vec<Record> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn a_released_report_opens_whole() {
    let mut merged = Merged::default();
    merged.add(JSON).unwrap();
    let [mut old, mut new] = [JSON, &merged.json()].map(value);
    assert_eq!(sorted(&mut new, "/findings"), sorted(&mut old, "/findings"));
    old.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&new[field], value, "{field}"));
    assert!(merged.text().ends_with("3 findings in 2 launches, over 1 process\n"), "{}", merged.text());

    merged.add(&JSON.replace("faults.cu", "\\u001b[2J")).unwrap();
    assert!(merged.text().contains("[2J") && !merged.text().contains('\x1b'));

    let [mut old, mut new] = [SARIF, &merge_sarif(&[Some(SARIF.into())])].map(value);
    assert_eq!(sorted(&mut new, "/runs/0/results"), sorted(&mut old, "/runs/0/results"));
}

#[test]
fn garbled_reports_merge_into_a_report_or_not_at_all() {
    fuzz::text(&[JSON], 300, |text| {
        let mut merged = Merged::default();
        let is_taken = [JSON, text, text].into_iter().all(|report| merged.add(report).is_ok());
        Merged::default().add(&merged.json()).unwrap();
        assert!(merged.text().contains("error[race]"));
        is_taken
    });
    fuzz::text(&[SARIF], 200, |text| {
        let log = value(&merge_sarif(&[Some(text.into()), Some(text.into())]));
        log["runs"][0]["results"].as_array().unwrap().len() == 3
    });
}

#[test]
fn garbled_records_make_a_report() {
    fuzz::text(&[RECORDS], 200, |text| {
        // The lines of a library that is really there take long to look up.
        let report = Report::new(records(&text.replace("\"/", "\"/absent/")), &Selection::default(), false);
        assert!(value(&report.sarif()).is_object() && report.text(false).contains("softwarp: "));
        value(&report.json())["findings"].as_array().unwrap().len() == 3
    });
}

#[test]
fn garbled_suppressions_name_their_line() {
    let found = records(&RECORDS.replace("\"/", "\"/absent/"));
    fuzz::text(&["# why\nrace:last_* # too\n*:*a*s.cu:1*\nleak:ns::f\n"], 300, |text| {
        let mut suppressions = Suppressions::default();
        if let Err(error) = suppressions.read(text) {
            assert!((1..=text.lines().count()).contains(&error.line));
            return false;
        }
        Report::new(found.clone(), &Selection { suppressions, ..Selection::default() }, false).has_findings()
    });
}

#[test]
fn garbled_names_are_cut_down() {
    let samples = ["_ZN2ns4sortIfLi3EEEvPT_", "void (anonymous namespace)::a<b<(1>2)>>::operator()(int (*)[3]) const"];
    fuzz::text(&samples, 1000, |text| {
        let name = names::demangle(text);
        assert!(names::identifier(&name).len() <= name.len() && names::readable(&name).len() <= name.len() + 3);
        name != text
    });
}
