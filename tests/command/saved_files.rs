//! Files as Windows and editors save them mean what clean ones do.

use crate::common::Compiler;
use crate::folder::{Folder, with_both_compilers};

/// A folder with spaces and accents in its name.
const PLACE: &str = "Mes données";

with_both_compilers!(sources_in_utf_16);

/// With a byte order mark, spaces and a carriage return at the ends of lines, and nothing at the end of the last.
fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.trim_end().replace('\n', "  \r\n"))
}

fn in_utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    as_on_windows(text).encode_utf16().flat_map(order).collect()
}

/// `line` gives the same for each form of `clean`, which it finds as `$FILE`.
#[track_caller]
fn reads_alike(folder: &Folder, name: &str, clean: &str, line: &str, status: i32) {
    let with = |content: &[u8]| {
        folder.write(&format!("{PLACE}/{name}"), content);
        let outcome = folder.sh(&format!("FILE='{PLACE}/{name}'; {line}"));
        outcome.exits(status);
        (outcome.stdout, outcome.stderr)
    };
    let expected = with(clean.as_bytes());
    for form in
        [as_on_windows(clean).into_bytes(), in_utf16(clean, u16::to_le_bytes), in_utf16(clean, u16::to_be_bytes)]
    {
        assert_eq!(with(&form), expected, "{name}, starting with {:x?}", &form[..3]);
    }
}

#[test]
fn what_the_command_reads_itself() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc faults.cu").exits(0);
    let rules = "# voilà\nrace:last_wins\nleak:*\nout-of-bounds:*.cu\n";
    reads_alike(&folder, "known", rules, r#"softwarp check --suppressions "$FILE" ./a.out"#, 0);
    let device = "version = 1\nname = 'Ma carte à moi'\nbased_on = 't4'\n[dram]\ngb_per_s = 123\n";
    reads_alike(&folder, "mine.toml", device, r#"softwarp profile --device "$FILE" ./a.out 2>&1 | head -1"#, 0);
    folder.write("name.c", "NAME\n");
    reads_alike(&folder, "options", "-E\n-DNAME=é\nname.c\n", r#"softwarp cc -optf "$FILE" | tail -1"#, 0);
    reads_alike(&folder, "commands", "help up\nhelp down\n", r#"softwarp debug -x "$FILE" ./a.out"#, 0);
    let report = include_str!("../../crates/report/tests/check/fixtures/version-1.json");
    reads_alike(&folder, "found.json", report, r#"softwarp merge "$FILE""#, 1);
    let profile = include_str!("../../crates/report/tests/profile/fixtures/released.json");
    reads_alike(&folder, "profile.json", profile, r#"softwarp diff "$FILE" "$FILE""#, 0);
    let measurements = include_str!("../../bench/model/h100/calibration.csv");
    reads_alike(&folder, "times.csv", measurements, r#"softwarp calibrate --from "$FILE""#, 0);
}

fn sources_in_utf_16(folder: Folder) {
    let source = r#"#include <cstdio>
        #include "beside.h"
        __global__ void greet(int *to) { printf("é %d\n", VALUE); *to = 1; }
        int main() { greet<<<1, 1>>>(nullptr); cudaDeviceSynchronize(); }"#;
    folder.write(&format!("{PLACE}/beside.h"), as_on_windows("#pragma once\n#define VALUE 7"));
    folder.write(&format!("{PLACE}/été.cu"), in_utf16(source, u16::to_le_bytes));
    let outcome = folder.sh(&format!("softwarp check '{PLACE}/été.cu'"));
    outcome.exits(1).shows("é 7\n").says(&format!("--> {PLACE}/été.cu:3")).says(r#"printf("é %d\n", VALUE); *to = 1;"#);

    folder.write("status.c", in_utf16("int main(void) { return 3; }", u16::to_be_bytes));
    folder.sh("softwarp cc -c status.c && cc status.o && ./a.out").exits(3);
    folder.sh("softwarp run hipcc --emit-static-lib status.c -o status.a && cc status.a -o other && ./other").exits(3);
}

#[test]
fn a_name_is_never_run_as_a_command() {
    for (compiler, status) in [(Compiler::Nvcc13, 2), (Compiler::Clang, 3)] {
        let folder = Folder::new(compiler);
        for name in ["a$(touch ran).c", "`touch ran`/b.c"] {
            folder.write(name, "int main(void) { return 3; }");
            folder.sh(&format!("softwarp run '{name}'")).exits(status);
        }
        assert!(!folder.path("ran").exists());
    }
}
