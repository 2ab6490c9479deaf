//! Programs under Open MPI: the example's answer, and the reports of ranks.

use serde_json::{Value, json};

use crate::common::Compiler;
use crate::folder::Folder;

/// Works as root, on fewer cores than ranks, and without a network.
const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --timeout 300 --mca plm_rsh_agent false \
                      --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none";

fn built(compiler: Compiler, source: &str) -> Folder {
    let folder = Folder::new(compiler);
    folder.sh(&format!("softwarp cc -g $(mpicc --showme:compile) -DOMPI_SKIP_MPICXX '{source}' -lmpi -o app")).exits(0);
    folder
}

fn read(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

/// The kind, the ranks and the count of each finding.
fn findings(report: &Value) -> Value {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|found| json!([found["kind"], found["ranks"], found["count"]])).collect()
}

#[test]
fn the_halo_exchange_gives_one_answer_on_any_number_of_ranks() {
    let folder = built(Compiler::Nvcc13, concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mpi/halo_exchange.cu"));
    let alone = folder.sh(&format!("{MPIRUN} -n 1 $SOFTWARP run ./app"));
    alone.exits(0).shows("after 40 steps the plate holds 2");
    folder.sh(&format!("softwarp run --gpus 2 {MPIRUN} -n 2 ./app")).prints(&alone.stdout);
    folder.sh(&format!("{MPIRUN} -n 2 $SOFTWARP profile --json p.json ./app")).prints(&alone.stdout);
    for name in ["p.rank0.json", "p.rank1.json"] {
        assert_eq!(read(&folder, name)["launches"].as_array().unwrap().len(), 40);
    }
    let checked = folder.sh(&format!("{MPIRUN} -n 4 $SOFTWARP check --json all.json ./app"));
    checked.prints(&alone.stdout).says("softwarp: rank 3: no findings in 40 launches\n");
    let all = read(&folder, "all.json");
    assert_eq!([&all["complete"], &all["launches"], &all["ranks"]], [&json!(true), &json!(160), &json!([0, 1, 2, 3])]);
}

#[test]
fn the_reports_of_ranks_merge_and_outlive_a_kill() {
    let folder = built(Compiler::Clang, "ranks.cu");
    let expected = json!([["out-of-bounds", [1, 3], 2], ["leak", [0, 1, 2, 3], 4]]);
    folder.sh(&format!("{MPIRUN} -n 4 $SOFTWARP check --json a.json --sarif a.sarif --log-file a.log ./app")).exits(1);
    let all = read(&folder, "a.json");
    assert_eq!((findings(&all), &all["version"], &all["complete"]), (expected.clone(), &json!(1), &json!(true)));
    assert_eq!(all["findings"][1]["message"], "512 bytes in 4 allocations were never freed");
    assert_eq!(findings(&read(&folder, "a.rank2.json")), json!([["leak", [2], 1]]));
    assert_eq!(read(&folder, "a.sarif")["runs"][0]["results"].as_array().unwrap().len(), 2);
    assert!(folder.read("a.rank1.log").contains("softwarp: rank 1: 2 findings"));

    folder.sh("softwarp merge --json b.json a.rank*.json").exits(1).shows("ranks.cu:6\n").shows("on ranks 1, 3\n");
    assert_eq!(read(&folder, "b.json"), all);
    folder.write("new.json", r#"{"version": 2}"#);
    folder.sh("softwarp merge new.json").exits(2).says("it has version 2");
    folder.sh("softwarp merge a.json ranks.cu").exits(2).says("cannot read ranks.cu: it is no report");

    folder.sh(&format!("softwarp check --json c.json {MPIRUN} -n 4 ./app")).exits(1).says("on ranks 1, 3\n");
    assert_eq!(findings(&read(&folder, "c.json")), expected);
    folder.sh(&format!("softwarp check --json c.json {MPIRUN} -n 4 ./app program")).exits(1);
    assert_eq!(read(&folder, "c.json")["complete"], false);

    for victim in ["program", "softwarp"] {
        assert_ne!(folder.sh(&format!("{MPIRUN} -n 4 $SOFTWARP check --json a.json ./app {victim}")).status, Some(0));
        let all = read(&folder, "a.json");
        assert_eq!((findings(&all), &all["complete"]), (json!([expected[0]]), &json!(false)), "{victim}");
        assert_eq!(findings(&read(&folder, "a.rank3.json")), json!([["out-of-bounds", [3], 1]]), "{victim}");
    }
}
