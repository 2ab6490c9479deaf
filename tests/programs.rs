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

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{ExitCode, Output};
use std::sync::{Arc, LazyLock, OnceLock};
use std::{env, fs};

use common::Compiler;
use libtest_mimic::{Arguments, Failed, Trial};
use program::{Program, TIME_LIMIT, children, softwarp};

/// A card prints the same for the core programs with each of these.
const CORE_VARIANTS: &[(&str, &str)] = &[("plain", ""), ("debug", "-G"), ("rdc", "-rdc=true")];

/// Set to anything, it runs every build on every engine and vector width, which takes several times as long.
const EVERYTHING: &str = "SOFTWARP_TEST_EVERYTHING";

/// Set to anything, it says that the command runs under an emulator.
const EMULATED: &str = "SOFTWARP_TEST_EMULATED";

/// The widest first.
static VECTORS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let report = String::from_utf8(softwarp().arg("doctor").output().unwrap().stdout).unwrap();
    let names = report.lines().find_map(|line| line.strip_prefix("vectors")).expect("doctor lists the vector widths");
    names.split_whitespace().map(str::to_owned).collect()
});

/// One build of one program.
struct Case {
    program: Program,
    compiler: Compiler,
    flags: &'static str,
    /// Kept so that the count of interpreted kernels runs nothing twice.
    outcome: OnceLock<Result<Kernels, Failed>>,
}

/// The names of the kernels that the JIT was given, and of those that it left to the interpreter.
#[derive(Default)]
struct Kernels {
    all: BTreeSet<String>,
    interpreted: BTreeSet<String>,
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut trials, mut plain) = (Vec::new(), Vec::new());
    for group in children(&root.join("tests/programs")).into_iter().chain([root.join("examples")]) {
        let variants = if group.ends_with("core") { CORE_VARIANTS } else { &CORE_VARIANTS[..1] };
        for program in Program::all(&group, "out") {
            for (label, compiler) in program.compilers() {
                for &(variant, flags) in variants {
                    let case = Arc::new(Case { program: program.clone(), compiler, flags, outcome: OnceLock::new() });
                    plain.extend(flags.is_empty().then(|| case.clone()));
                    let name = format!("{}::{label}::{variant}", program.name());
                    trials.push(Trial::test(name, move || case.outcome().map(drop)));
                }
            }
        }
    }
    trials.push(Trial::test("few_kernels_need_the_interpreter", move || few_kernels_need_the_interpreter(&plain)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn few_kernels_need_the_interpreter(cases: &[Arc<Case>]) -> Result<(), Failed> {
    // A case that fails says so under its own name.
    let kernels: Vec<&Kernels> = cases.iter().filter_map(|case| case.outcome().ok()).collect();
    let total: usize = kernels.iter().map(|kernels| kernels.all.len()).sum();
    let interpreted: Vec<&String> = kernels.iter().flat_map(|kernels| &kernels.interpreted).collect();
    if interpreted.len() * 100 < total * 5 {
        return Ok(());
    }
    Err(format!("{} of {total} kernels, 5% or more, need the interpreter: {interpreted:?}", interpreted.len()).into())
}

impl Case {
    fn outcome(&self) -> Result<&Kernels, Failed> {
        self.outcome.get_or_init(|| self.check()).as_ref().map_err(Failed::clone)
    }

    /// Every build runs on both engines, and the plain one on each of the interpreter's widths too.
    fn machines(&self) -> Vec<(&'static str, &'static str)> {
        let everything = env::var_os(EVERYTHING).is_some();
        let on = |engine, each_width: bool| {
            VECTORS.iter().take(if each_width { usize::MAX } else { 1 }).map(move |name| (engine, name.as_str()))
        };
        // Unoptimised or emulated, a library's kernels take minutes to compile, so only the hot ones are.
        let is_slow = self.flags == "-G" || env::var_os(EMULATED).is_some();
        let is_huge = is_slow && ["<thrust/", "<cub/"].iter().any(|name| self.program.text.contains(name));
        let compiling = if is_huge && !everything { "auto" } else { "jit" };
        on("interp", everything || self.flags.is_empty()).chain(on(compiling, everything)).collect()
    }

    /// The first run compiles; the others find the program in the cache.
    fn check(&self) -> Result<Kernels, Failed> {
        let source = &self.program.source;
        let flags = format!("{} {}", self.program.directives("flags").join(" "), self.flags);
        let mut kernels = Kernels::default();
        for (engine, vectors) in self.machines() {
            let output = softwarp()
                .current_dir(source.parent().unwrap())
                .env("CUDACXX", self.compiler.path())
                .envs([("SOFTWARP_VECTORS", vectors), ("SOFTWARP_JIT_LOG", "1")])
                .args(["run", "--engine", engine, "--timeout", TIME_LIMIT, "--flags", &flags])
                .arg(source.file_name().unwrap())
                .output()?;
            let stderr = String::from_utf8_lossy(&output.stderr);
            let messages: Vec<&str> = stderr.lines().filter(|line| !kernels.note(line)).collect();
            if let Some(fault) = self.program.fault(&output) {
                let shown = messages[..messages.len().min(30)].join("\n");
                return Err(format!("{engine}, {vectors}: {fault}\nstandard error:\n{shown}").into());
            }
        }
        Ok(kernels)
    }
}

impl Kernels {
    /// Returns whether the line was one of the JIT's log.
    fn note(&mut self, line: &str) -> bool {
        let [before, name, after] = line.splitn(3, '`').collect::<Vec<_>>()[..] else { return false };
        if after.starts_with(" needs the interpreter") {
            self.interpreted.insert(name.to_owned());
        } else if !matches!(before, "softwarp: compiled kernel " | "softwarp: loaded kernel ") {
            return false;
        }
        self.all.insert(name.to_owned());
        true
    }
}

impl Program {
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
