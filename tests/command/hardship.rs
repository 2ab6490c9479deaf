//! A full disk, and a huge module.

use crate::common::Compiler;
use crate::folder::{Folder, SQUARES};

/// The start of a line after which no file grows past so many blocks of 512 bytes. A write then fails, as on a full disk.
fn with_room_for(blocks: u32) -> String {
    format!("trap '' XFSZ; ulimit -f {blocks};")
}

#[test]
fn a_full_cache_is_named_and_holds_no_half_entry() {
    let folder = Folder::new(Compiler::Clang);
    let run = |start: &str| folder.sh(&format!("{start} softwarp run squares.cu"));
    run(&with_room_for(1)).exits(125).says("cannot write").says("File too large");
    folder.sh("find cache -mindepth 2 ! -name lock").prints("");
    run("").prints(SQUARES);

    // Compiled kernels need no cache, and a plain run needs no records.
    let line = format!("softwarp cc squares.cu && softwarp run --engine jit sh -c \"{} ./a.out\"", with_room_for(0));
    folder.sh(&line).prints(SQUARES).is_quiet();
    folder.sh("find cache -path '*/kernels/*' -type f").prints("");
}

#[test]
fn a_report_that_a_full_disk_has_cut_is_no_pass() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc racing.cu").exits(0);
    // In one block there is room for the records that start a process, and for no finding.
    for (command, blocks) in [("check", 0), ("check", 1), ("profile", 0)] {
        let line = format!("softwarp {command} --json out.json sh -c \"{} ./a.out\"", with_room_for(blocks));
        folder.sh(&line).exits(125).says("so the report is incomplete");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&folder.read("out.json")).unwrap()["complete"], false);
    }
    for output in ["check --json", "check --log-file", "profile --html"] {
        folder.sh(&format!("softwarp {output} /dev/full ./a.out")).exits(125).says("cannot write /dev/full: No space");
    }
    folder.sh("softwarp cc -dryrun racing.cu 2> /dev/full").exits(0);
}

#[test]
fn a_module_of_50_megabytes_loads_and_runs() {
    const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";
    let folder = Folder::new(Compiler::Clang);
    let sums = "\tadd.s32 \t%sum, %sum, %step;  // one more\n".repeat(125);
    let kernel = |number: u32| {
        format!(
            ".visible .entry k{number}(.param .u64 out) {{
            .reg .b32 %sum, %step; .reg .b64 %to;
            mov.u32 %sum, 0; mov.u32 %step, {number};
            {sums}ld.param.u64 %to, [out]; st.global.u32 [%to], %sum; ret;\n}}\n"
        )
    };
    let text = HEADER.to_owned() + &(1..=10_000).map(kernel).collect::<String>();
    assert!(text.len() > 50_000_000);
    folder.write("huge.ptx", text);
    folder.write("empty.ptx", HEADER);
    folder.sh("softwarp run --flags -lcuda loader.c k10000 1 huge.ptx empty.ptx").prints("1250000 0 0 0\n");
}
