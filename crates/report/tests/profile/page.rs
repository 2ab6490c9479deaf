//! The web page, in headless Chromium.

use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use softwarp_protocol::profile::{Activity, Interval, Profile, Span};
use softwarp_report::profile::ProfileReport;

use crate::{has_all, renamed, stored, written};

const MARKUP: &str = "</script><img src=x><!--<script>/*DATA*/&amp;\"'";

/// Opens the page, lets `visit.js` use it, and returns what that saw.
fn visit(page: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let listener =
        "<script>const errors = []; addEventListener('error', (event) => errors.push(event.message))</script>";
    let page = page.replacen("<body>", &format!("<body>{listener}"), 1);
    fs::write(folder.path().join("p.html"), format!("{page}<script>{}</script>", include_str!("visit.js"))).unwrap();
    let output = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        // Its sandbox cannot start as root or in most containers, and the page is our own.
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--timeout=120000"])
        .args(["--disable-background-networking", "--user-data-dir=state", "--dump-dom"])
        .arg(folder.path().join("p.html"))
        .current_dir(folder.path())
        .output()
        .expect("Chromium is missing: run scripts/test, or set CHROMIUM to your own");
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let (seen, _) =
        seen.unwrap_or_else(|| panic!("the page did not load: {}", String::from_utf8_lossy(&output.stderr)));
    let seen: Value = serde_json::from_str(seen).unwrap();
    assert_eq!(seen["errors"].as_array().unwrap()[..], [] as [Value; 0]);
    seen
}

#[test]
fn the_page_draws_every_part_and_keeps_text_as_text() {
    let source = tempfile::Builder::new().prefix("<b> é").tempfile().unwrap();
    fs::write(&source, format!("\u{feff}{}", format!("source {MARKUP}\r\n").repeat(50))).unwrap();
    let mut profile = renamed(&format!("kernel {MARKUP}"));
    for line in profile.measurements.iter_mut().flat_map(|measurement| &mut measurement.lines) {
        line.file = source.path().display().to_string();
    }
    let seen = visit(&written(profile, ProfileReport::write_html));
    assert_eq!((&seen["strangers"], &seen["requests"]), (&0.into(), &0.into()));
    assert!(seen["painted"].as_u64().unwrap() > 1000);
    for (section, parts) in [
        ("heading", &["4 launches", "validated against hardware", "data-sheet estimate"][..]),
        ("kernels", &[&format!("kernel {MARKUP}"), "columns<32>"]),
        ("roofline", &["FP32", "FP64", "DRAM 288 GB/s", "columns<32>"]),
        ("timeline", &["cudaMallocHost", "copy host to device, pageable"]),
        ("launch", &["fetches 32 sectors per request where 4 would do"]),
        ("limits", &["Occupancy", "by registers"]),
        ("memory", &["L1 cache", "Shared memory", "L2 cache", "50 MiB", "DRAM"]),
        ("source", &[&format!("source {MARKUP}"), "<b> é"]),
        ("sectors", &["32 sectors where 4 would do"]),
        ("banks", &["32 wavefronts where 1 would do"]),
        ("lanes", &["8 active lanes", "32 active lanes"]),
        ("metrics", &["gpu__time_duration.sum", "modelled", "counted"]),
    ] {
        has_all(seen["text"][section].as_str().unwrap(), parts);
    }
}

#[test]
fn a_hundred_thousand_launches_make_a_small_page() {
    let mut profile = stored();
    profile.measurements = vec![profile.measurements[0].clone(); 2000];
    let times = |launch: usize| vec![Interval { start: 3000 * launch as u64, duration: 2000 }; 2];
    let span = |launch: usize| Span {
        process: 0,
        gpu: 0,
        stream: 0,
        activity: Activity::Launch(launch % 2000),
        times: times(launch),
    };
    profile.spans = (0..100_000).map(span).collect();
    let page = written(profile, ProfileReport::write_html);
    assert!(page.len() < 4 << 20, "{} bytes", page.len());
    let seen = visit(&page);
    has_all(seen["text"]["heading"].as_str().unwrap(), &["100,000 launches"]);
    has_all(seen["text"]["launch"].as_str().unwrap(), &["97,500 more launches"]);
    assert!(seen["elements"].as_u64().unwrap() < 3000 && seen["painted"].as_u64().unwrap() > 1000);
}

#[test]
fn a_profile_without_launches_says_so() {
    let seen = visit(&written(Profile { devices: stored().devices, ..Profile::default() }, ProfileReport::write_html));
    has_all(seen["text"]["heading"].as_str().unwrap(), &["No launch was profiled"]);
}
