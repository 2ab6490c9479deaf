//! `softwarp profile` and `softwarp diff`. The wording of the views is tested in `crates/report`.

use serde_json::Value;

use crate::common::Compiler;
use crate::folder::{Folder, with_both_compilers};

const TIME: &str = "gpu__time_duration.sum";
const SECTORS: &str = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";

with_both_compilers!(one_run_gives_every_view);

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

fn one_run_gives_every_view(folder: Folder) {
    folder.write("my cärd.toml", "version = 1\nname = \"Mine\"\nbased_on = \"k40m\"\n");
    let files = "--json p.json --csv p.csv --html p.html --perfetto trace.json";
    folder
        .sh(&format!("softwarp profile {files} --device 'h100,my cärd.toml' profiled.cu"))
        .exits(0)
        .says("4 launches on ")
        .says("profiled.cu:8 fetches 32 sectors per request where 4 would do")
        .says("8 | out[i] = 2 * in[i * stride];")
        .says("validated against hardware")
        .says("data-sheet estimate");

    let profile = json(&folder, "p.json");
    assert_eq!((&profile["version"], &profile["device"]), (&1.into(), &"h100".into()));
    let launch = &profile["launches"][0];
    assert_eq!((&launch["kernel"], &launch["metrics"][SECTORS]), (&"gather".into(), &65536.into()));
    assert!(launch["other_devices"]["my cärd"]["metrics"][TIME].as_f64() > launch["metrics"][TIME].as_f64());
    assert_eq!(folder.read("p.csv").lines().count(), 1 + 4 * 2);
    assert!(folder.read("p.html").contains("out[i] = 2 * in[i * stride];"));
    assert!(
        json(&folder, "trace.json")["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "gather")
    );
}

#[test]
fn options_choose_launches_metrics_and_the_clock() {
    let folder = Folder::new(Compiler::Clang);
    let kernels = |options: &str| {
        folder.sh(&format!("softwarp profile --json p.json {options} profiled.cu")).exits(0);
        let launches = json(&folder, "p.json")["launches"].take();
        launches.as_array().unwrap().iter().map(|launch| &launch["kernel"].as_str().unwrap()[..1]).collect::<String>()
    };
    assert_eq!(kernels("--kernel-name gather"), "g");
    assert_eq!(kernels("--kernel-name regex:^col --launch-skip 1"), "cc");
    assert_eq!(kernels("--launch-count 2 --metrics dram__bytes_read,regex:duration"), "gc");
    let metrics = json(&folder, "p.json")["launches"][0]["metrics"].take();
    assert_eq!(metrics.as_object().unwrap().keys().collect::<Vec<_>>(), ["dram__bytes_read.sum", TIME]);
    folder.sh("softwarp profile -k scatter profiled.cu").says("No launch was profiled").says("gather");
    folder.sh("softwarp profile --sample-blocks 8 profiled.cu").says(" of 256 blocks counted");
    folder.sh("softwarp profile --list-metrics").exits(0).shows(SECTORS).shows("counted").shows("modelled");

    let event_time =
        |options: &str| folder.sh(&format!("softwarp profile {options} profiled.cu")).exits(0).stdout.clone();
    let modelled = event_time("");
    assert_eq!(event_time("--clock model --threads 1"), modelled);
    assert_ne!(event_time("--clock wall"), modelled);
    assert_ne!(event_time("--device t4,h100"), modelled);
}

#[test]
fn diff_fails_on_a_regression_only() {
    let folder = Folder::new(Compiler::Clang);
    for (name, stride) in [("good", 1), ("again", 1), ("bad", 32)] {
        folder.sh(&format!("softwarp profile --json {name}.json profiled.cu {stride}")).exits(0);
    }
    folder.sh("softwarp diff --threshold 0 good.json again.json").exits(0).shows("No regression");
    folder.sh("softwarp diff --threshold 5 bad.json good.json").exits(0);
    folder.sh("softwarp diff good.json bad.json").exits(0).shows(SECTORS).shows("+700.0%");
    folder.sh("softwarp diff good.json bad.json --threshold 5%").exits(1).shows("Regressions above 5%:\n  gather: ");
}

#[test]
fn mistakes_are_named_before_the_program_runs() {
    let folder = Folder::new(Compiler::Clang);
    folder.write("bad.toml", "version = 1\nname = \"Bad\"\nbased_on = \"t4\"\n[dram]\ngb_per_s = -1\n");
    folder.write("bad.json", r#"{"version": 1, "device": "h100", "launches": [{"kernel": 3}]}"#);
    for (line, complaint) in [
        ("profile --device h100,x1 echo", "k40m"),
        ("profile --device t4,T4 echo", "two devices called t4"),
        ("profile --device bad.toml echo", "dram.gb_per_s"),
        ("profile --metrics speed echo", "no metric `speed`"),
        ("profile --kernel-name 'regex:(' echo", "is no pattern"),
        ("profile --html none/p.html echo", "cannot write none/p.html"),
        ("profile --sample-blocks 0 echo", "above 0"),
        ("profile", "TARGET"),
        ("devices bad.toml", "dram.gb_per_s"),
        ("diff bad.json bad.json", "launches[0].kernel"),
        ("diff none.json bad.json", "cannot read none.json"),
        ("diff --threshold nan bad.json bad.json", "percentage"),
    ] {
        assert_eq!(folder.sh(&format!("softwarp {line}")).exits(2).says(complaint).stdout, "");
    }
}

#[test]
fn a_program_without_cuda_keeps_its_status() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp profile --json p.json sh -c 'exit 7'").exits(7).says("no process used softwarp's runtime");
    folder.sh("softwarp diff --threshold 5 p.json p.json").exits(2).says("`launches` is empty");
}

#[test]
fn a_printed_device_file_can_be_used_as_ones_own() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp devices").shows("phi7120p").shows("data-sheet estimate").shows("validated against hardware");
    folder.sh("softwarp devices k40m >mine.toml && softwarp devices mine.toml").exits(0).shows("mine").shows("288");
}
