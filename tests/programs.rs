//! Every `NAME.cu` in `tests/programs/GROUP/` and `examples/` that has a `NAME.out` is a test of what it prints.
//!
//! Comment lines at the start of a line steer it:
//!
//! | line | meaning |
//! |---|---|
//! | `// flags: FLAGS AND FILES` | more for the compiler, relative to the program's folder |
//! | `// compilers: nvcc clang nvcc12` | which of them build it; `nvcc clang` by default |
//! | `// exit: N` | its exit status; 0 by default |
//! | `// stderr: TEXT` | text that standard error must contain; may be repeated |

mod common;
#[path = "common/program.rs"]
mod program;

use std::fs;
use std::path::Path;
use std::process::{ExitCode, Output};
use std::sync::LazyLock;

use common::Compiler;
use libtest_mimic::{Arguments, Failed, Trial};
use program::{Program, TIME_LIMIT, children, softwarp};

const ENGINES: &[&str] = &["interp"];

/// A card prints the same for the core programs with each of these.
const CORE_VARIANTS: &[(&str, &str)] = &[("plain", ""), ("debug", "-G"), ("rdc", "-rdc=true")];

static VECTORS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let report = String::from_utf8(softwarp().arg("doctor").output().unwrap().stdout).unwrap();
    let names = report.lines().find_map(|line| line.strip_prefix("vectors")).expect("doctor lists the vector widths");
    names.split_whitespace().map(str::to_owned).collect()
});

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = Vec::new();
    for group in children(&root.join("tests/programs")).into_iter().chain([root.join("examples")]) {
        let variants = if group.ends_with("core") { CORE_VARIANTS } else { &CORE_VARIANTS[..1] };
        for program in Program::all(&group, "out") {
            let name = program.name();
            for (label, compiler) in program.compilers() {
                for &(variant, flags) in variants {
                    let program = program.clone();
                    trials.push(Trial::test(format!("{name}::{label}::{variant}"), move || {
                        program.check(compiler, flags)
                    }));
                }
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Program {
    /// The first run compiles; the others find the program in the cache.
    fn check(&self, compiler: Compiler, variant: &str) -> Result<(), Failed> {
        let flags = format!("{} {variant}", self.directives("flags").join(" "));
        for (engine, vectors) in ENGINES.iter().flat_map(|engine| VECTORS.iter().map(move |name| (engine, name))) {
            let output = softwarp()
                .current_dir(self.source.parent().unwrap())
                .env("CUDACXX", compiler.path())
                .env("SOFTWARP_VECTORS", vectors)
                .args(["run", "--engine", engine, "--timeout", TIME_LIMIT, "--flags", &flags])
                .arg(self.source.file_name().unwrap())
                .output()?;
            if let Some(fault) = self.fault(&output) {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let stderr: Vec<&str> = stderr.lines().take(30).collect();
                return Err(format!("{engine}, {vectors}: {fault}\nstandard error:\n{}", stderr.join("\n")).into());
            }
        }
        Ok(())
    }

    fn fault(&self, output: &Output) -> Option<String> {
        let expected = fs::read(self.source.with_extension("out")).unwrap();
        let status = self.directives("exit").pop().map_or(0, |status| status.parse().expect("`exit:` takes a number"));
        let stderr = String::from_utf8_lossy(&output.stderr);
        if output.stdout != expected {
            Some(format!("{}; the output differs\n{}", output.status, difference(&expected, &output.stdout)))
        } else if output.status.code() != Some(status) {
            Some(format!("{}, and {status} was expected", output.status))
        } else {
            let absent = self.directives("stderr").into_iter().find(|text| !stderr.contains(text));
            absent.map(|text| format!("standard error lacks `{text}`"))
        }
    }
}

/// The first lines that differ.
fn difference(expected: &[u8], found: &[u8]) -> String {
    let texts = [expected, found].map(String::from_utf8_lossy);
    let [expected, found] = texts.each_ref().map(|text| text.split('\n').collect::<Vec<_>>());
    let show = |lines: &[&str], index: usize| lines.get(index).map_or("(nothing)", |line| line).to_owned();
    let differing = (0..expected.len().max(found.len())).filter(|&index| expected.get(index) != found.get(index));
    let line = |index| {
        format!("  line {}\n    expected {}\n    found    {}\n", index + 1, show(&expected, index), show(&found, index))
    };
    differing.take(6).map(line).collect()
}
