//! Device files and the records of a profile, with files of version 1 that must stay readable.

use std::fs;
use std::path::Path;

use softwarp_protocol::profile::{DeviceModel, KernelFilter, METRICS, Profile};

const DEVICE: &str = include_str!("fixtures/device-v1.toml");
const RECORDS: &str = include_str!("fixtures/records-v1.profile");

#[test]
fn every_built_in_figure_has_a_source_and_only_the_h100_is_validated() {
    let figures = DEVICE.lines().filter(|line| line.contains(" = [")).count();
    for name in DeviceModel::names() {
        let device = DeviceModel::load(name).unwrap();
        assert!(device.sources.len() >= figures, "{name}");
        assert_eq!(device.validated, name == "h100");
    }
}

#[test]
fn peak_rates_are_those_of_the_data_sheets() {
    for (name, fp64_gflops, gb_per_s, watts) in [("K40m", 1430.0, 288.0, 235.0), ("phi7120p", 1208.0, 352.0, 300.0)] {
        let summary = DeviceModel::load(name).unwrap().summary();
        assert_eq!((summary.fp64_gflops, summary.dram_gb_per_s, summary.rated_watts), (fp64_gflops, gb_per_s, watts));
    }
}

#[test]
fn a_file_may_change_a_built_in_device() {
    let text = "\u{feff}version = 1\r\nname = 'Mine'\r\nbased_on = 'h100'\r\n[dram]\r\ngb_per_s = 100\r\n";
    let device = DeviceModel::parse("a b/é.toml", text).unwrap();
    assert_eq!((device.id.as_str(), device.validated), ("é", false));
    assert_eq!((device.figures.dram_gb_per_s, device.figures.multiprocessors), (100.0, 132.0));
    assert!(!device.sources.contains_key("dram.gb_per_s"));
}

#[test]
fn what_release_0_1_0_calibrated_opens_whole() {
    let text = include_str!("fixtures/calibrated-v1.toml");
    let device = DeviceModel::parse("card.toml", text).unwrap();
    assert_eq!(device.sources.len(), text.lines().filter(|line| line.contains(" = [")).count());
    assert_eq!((device.name.as_str(), device.figures.multiprocessors), ("NVIDIA H100 80GB HBM3", 132.0));
    assert_eq!((device.figures.clock_mhz, device.figures.fp64_lanes), (1980.0, 64.0));
}

#[test]
fn a_bad_device_file_names_the_field() {
    assert_eq!(DeviceModel::parse("old.toml", DEVICE).unwrap().shared_carveouts_kib, [16, 32, 48]);
    let cases = [
        ("version = 1", "version = 2", "`version` must be 1"),
        ("validated = false", "validated = 0", "`validated` must be true or false"),
        ("validated = false", "based_on = 'x'", "`based_on` must be one of"),
        ("validated = false", "wings = 2", "`wings` is not a known field"),
        ("[chip]", "[chip]\nwings = 2", "`chip.wings` is not a known field"),
        ("multiprocessors = [15", "multiprocessors = [0", "`chip.multiprocessors` must be a number from 1 to 4096"),
        ("clock_mhz = [745", "clock_mhz = [nan", "`chip.clock_mhz` must be a number"),
        ("watts = [235, \"sheet\"]", "", "`chip.watts` is missing"),
        ("[235, \"sheet\"]", "[235, \"rumour\"]", "`chip.watts` names the source `rumour`"),
        ("[16, 32, 48]", "[16, 65]", "`shared.carveouts_kib` must list"),
    ];
    for (from, to, expected) in cases {
        let error = DeviceModel::parse("bad.toml", &DEVICE.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with("in the device file bad.toml, ") && error.contains(expected), "{error}");
    }
}

fn read(name: &str, files: &[&str]) -> Result<Profile, String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    for (index, text) in files.iter().enumerate() {
        fs::write(folder.join(format!("{index}.profile")), text).unwrap();
    }
    let profile = Profile::read(&folder);
    fs::remove_dir_all(&folder).unwrap();
    profile.map_err(|error| error.to_string())
}

#[test]
fn processes_are_joined_and_a_torn_line_is_skipped() {
    let one = read("one", &[RECORDS]).unwrap();
    let two = read("two", &[&format!("{RECORDS}{{\"span\":{{\"pro"), RECORDS]).unwrap();
    assert_eq!(two.launches().count(), 2 * one.launches().count());
    let (span, measurement) = two.launches().last().unwrap();
    assert_eq!((span.process, measurement), (1, one.launches().last().unwrap().1));
    assert!(METRICS.iter().all(|metric| (metric.value)(measurement, &measurement.estimates[0]).is_finite()));
}

#[test]
fn bad_records_name_the_field() {
    let cases = [
        ("\"version\":1", "\"version\":9", "`version`"),
        ("\"grid\"", "\"grit\"", "`grid`"),
        ("\"launch\":0", "\"launch\":77", "`launch`"),
    ];
    for (from, to, field) in cases {
        let error = read("bad", &[&RECORDS.replace(from, to)]).unwrap_err();
        assert!(error.contains(field), "{error}");
    }
}

#[test]
fn kernels_are_chosen_by_name_or_pattern() {
    let matches = |filter: &str| filter.parse::<KernelFilter>().map(|filter| filter.matches("copy_rows"));
    assert_eq!(["copy", "copy_rows", "regex:rows$"].map(matches), [Ok(false), Ok(true), Ok(true)]);
    assert!(matches("regex:(").is_err());
}
