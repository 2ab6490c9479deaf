//! The profile against what an H100 measured. All times here are the model's, and the same on every machine.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::common::Compiler;
use crate::folder::Folder;

const TIME: &str = "gpu__time_duration.sum";

#[test]
fn counters_and_times_are_close_to_the_cards() {
    let folder = Folder::new(Compiler::Nvcc13);
    folder.write("effects.cu", include_str!("../../bench/model/effects.cu"));
    folder.sh("softwarp profile --json p.json effects.cu").exits(0).shows("matmul_wmma a6e83359");
    let profile: Value = serde_json::from_str(&folder.read("p.json")).unwrap();
    let launches = profile["launches"].as_array().unwrap();

    // By metric, the relative error on each kernel.
    let mut errors: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for row in include_str!("../../bench/model/h100/effects.csv").lines().skip(1) {
        let [kernel, metric, card] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let launch = launches.iter().find(|launch| launch["kernel"] == kernel).unwrap();
        let (ours, card) = (launch["metrics"][metric].as_f64().unwrap(), card.parse::<f64>().unwrap());
        errors.entry(metric).or_default().push((ours - card).abs() / card.max(1.0));
    }
    for (metric, errors) in &mut errors {
        errors.sort_by(f64::total_cmp);
        let (median, ninth_decile) = (errors[errors.len() / 2], errors[errors.len() * 9 / 10]);
        let is_close = match *metric {
            TIME => median <= 0.15 && ninth_decile <= 0.4,
            "dram__bytes_read.sum" => median <= 0.1,
            "launch__registers_per_thread" => median <= 0.25,
            _ if metric.contains("mem_global") || metric.contains("pred_on") => ninth_decile <= 0.02,
            _ if metric.contains("wavefronts") => ninth_decile <= 0.08,
            _ => true,
        };
        assert!(is_close, "{metric}: {errors:?}");
    }
}
