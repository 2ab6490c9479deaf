//! No text makes a parser of this crate panic, and what one takes means the same when it is written out again.

use std::fmt::{Debug, Display};
use std::fs;
use std::path::Path;
use std::str::FromStr;

use softwarp_fuzz as fuzz;
use softwarp_protocol::faults::{Flips, Selection, Size};
use softwarp_protocol::finding::Checks;
use softwarp_protocol::profile::{DeviceModel, KernelFilter, Profile, ProfileOptions};
use softwarp_protocol::{DeviceDescription, text};

#[track_caller]
fn survives_the_environment<T: FromStr + Display + PartialEq + Debug>(samples: &[&str]) {
    fuzz::text(samples, 1000, |text| {
        let Ok(value) = text.parse::<T>() else { return false };
        assert_eq!(value.to_string().parse::<T>().ok(), Some(value));
        true
    });
}

#[test]
fn settings() {
    survives_the_environment::<Selection>(&["2,5-7,10-", "3"]);
    survives_the_environment::<Size>(&["1.5G", "512 MiB", "4096"]);
    survives_the_environment::<Flips>(&["1;2,launch=3,allocation=4,offset=5,bit=6"]);
    survives_the_environment::<Checks>(&[&Checks { volatile_races: true, ..Checks::default() }.to_string()]);
    survives_the_environment::<ProfileOptions>(&[r#"{"devices":["h100"],"launch_skip":2,"clock":"wall"}"#]);
    fuzz::text(&["regex:^(a|b+){2,3}[c-e]$"], 1000, |text| {
        text.parse::<KernelFilter>().map(|found| found.matches("ab")).is_ok()
    });
}

#[test]
fn device_files() {
    let samples =
        [include_str!("fixtures/device-v1.toml"), "version = 1\nname = 'a'\nbased_on = 't4'\n[l2]\nkib = 9\n"];
    fuzz::text(&samples, 300, |text| match DeviceModel::parse("mine.toml", text) {
        Ok(device) => {
            let summary = device.summary();
            assert!(summary.multiprocessors > 0 && summary.fp32_gflops.is_finite() && summary.l1_gb_per_s.is_finite());
            true
        }
        Err(error) => {
            assert!(error.to_string().contains("mine.toml"), "{error}");
            false
        }
    });
}

#[test]
fn descriptions_of_cards() {
    fuzz::text(&[include_str!("../devices/t4.toml")], 100, |text| DeviceDescription::parse(text).is_ok());
}

#[test]
fn records_of_a_profile() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("garbled-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    fuzz::bytes(&[include_str!("fixtures/records-v1.profile")], 500, |bytes| {
        fs::write(folder.join("0.profile"), bytes).unwrap();
        let Ok(profile) = Profile::read(&folder) else { return false };
        for (span, measurement) in profile.launches() {
            assert_eq!([span.times.len(), measurement.estimates.len()], [profile.devices.len(); 2]);
        }
        true
    });
    fs::remove_dir_all(&folder).unwrap();
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let clean = "é = 1\n𝄞\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let [little, big] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|order| windows.encode_utf16().flat_map(order).collect::<Vec<_>>());
    let forms = [clean.as_bytes(), windows.as_bytes(), &little, &big];
    assert_eq!(forms.map(text::decode), [clean; 4]);
    fuzz::bytes(&forms, 1000, |bytes| text::decode(bytes).ends_with('\n'));
    assert_eq!(text::read_at_most(Path::new("/dev/zero"), 1 << 20).unwrap_err().to_string(), "it is larger than 1 MiB");
}
