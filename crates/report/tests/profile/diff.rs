//! Reading stored profiles, and judging the change between two.

use serde_json::{Value, json};
use softwarp_report::profile::{Diff, StoredProfile};

use crate::{RELEASED, STORED, TIME, has_all};

fn read(text: &str) -> Result<StoredProfile, String> {
    StoredProfile::read(text.as_bytes()).map_err(|error| error.to_string())
}

/// Only the fields of the contract, with a launch for each signature and time.
fn minimal(launches: &[(&str, u32)]) -> Value {
    let launch = |&(signature, time): &(&str, u32)| json!({"kernel": signature.split('(').next(), "signature": signature, "metrics": {TIME: time}});
    json!({"version": 1, "device": "h100", "launches": launches.iter().map(launch).collect::<Value>()})
}

fn verdict(old: &Value, new: &Value) -> String {
    let [old, new] = [old, new].map(|profile| read(&profile.to_string()).unwrap());
    Diff::new(&old, &new).regressions(10.0).map_or_else(|reason| reason.to_string(), |found| found.join("; "))
}

#[test]
fn this_versions_profile_equals_itself() {
    let [old, new] = [STORED, &format!("\u{feff}{}", STORED.replace('\n', "\r\n"))].map(|text| read(text).unwrap());
    let diff = Diff::new(&old, &new);
    has_all(&diff.text(), &["On h100 (validated against hardware)", "gather", "the timeline", "same"]);
    assert!(diff.regressions(0.0).unwrap().is_empty());
}

#[test]
fn regressions_are_found_wherever_they_hide() {
    let old = minimal(&[("a(int)", 100), ("b()", 900)]);
    let check = |launches: &[(&str, u32)]| verdict(&old, &minimal(launches));
    assert_eq!(check(&[("a(int)", 110), ("b()", 900)]), "");
    assert_eq!(check(&[("a(long)", 111), ("b()", 500)]), "a: 100 ns to 111 ns, +11.0%");
    assert_eq!(check(&[("a(int)", 60), ("a(int)", 60)]), "a: 100 ns to 120 ns, +20.0%");
    assert_eq!(check(&[("a(int)", 150), ("a(long)", 1)]), "a(int): 100 ns to 150 ns, +50.0%");
    assert_eq!(check(&[("renamed()", 2000)]), "all kernels: 1 µs to 2 µs, +100.0%");

    let [mut quick, mut slow] = [old.clone(), old];
    (quick["elapsed"], slow["elapsed"]) = (2000.into(), 3000.into());
    assert_eq!(verdict(&quick, &slow), "the timeline: 2 µs to 3 µs, +50.0%");
}

#[test]
fn a_profile_that_proves_nothing_does_not_pass() {
    let old = minimal(&[("a()", 100)]);
    for (field, value, complaint) in [
        ("device", json!("t4"), "`device` is h100 in the old profile and t4 in the new one"),
        ("launches", json!([]), "`launches` is empty in the new profile"),
        ("launches", json!([{"kernel": "a", "metrics": {}}]), "lacks `gpu__time_duration.sum`"),
        ("complete", json!(false), "`complete` is false"),
    ] {
        let mut new = old.clone();
        new[field] = value;
        has_all(&verdict(&old, &new), &[complaint]);
    }
}

#[test]
fn a_bad_profile_is_refused_by_its_field() {
    let good = minimal(&[("a()", 100)]).to_string();
    for (from, to, complaint) in [
        ("\"version\":1", "\"version\":2", "`version`: this softwarp reads version 1, not 2"),
        ("\"version\"", "\"edition\"", "missing field `version`"),
        ("\"h100\"", "7", "`device`: invalid type"),
        ("\"launches\"", "\"findings\"", "missing field `launches`"),
        ("\"kernel\"", "\"name\"", "`launches[0]`: missing field `kernel`"),
        (":100", ":\"fast\"", "`launches[0].metrics.gpu__time_duration.sum`: invalid type"),
        (":100", ":-1", "`launches[0].metrics.gpu__time_duration.sum`: it must be a number from 0"),
        ("1}", "1}}", "trailing characters"),
    ] {
        has_all(&read(&good.replace(from, to)).err().expect(complaint), &[complaint]);
    }
    assert!((0..good.len()).all(|length| read(&good[..length]).is_err()));
    assert!(read(&"[".repeat(100_000)).is_err());
}

#[test]
fn a_garbled_profile_is_compared_or_refused() {
    let old = read(RELEASED).unwrap();
    softwarp_fuzz::bytes(&[RELEASED], 300, |bytes| {
        let Ok(new) = StoredProfile::read(bytes) else { return false };
        let diff = Diff::new(&old, &new);
        assert!(!diff.text().contains(|letter: char| letter.is_control() && letter != '\n'));
        diff.regressions(0.0).is_ok()
    });
}
