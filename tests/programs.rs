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

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use common::Compiler;
use libtest_mimic::{Arguments, Failed, Trial};

const ENGINES: &[&str] = &["interp"];

/// A card prints the same for the core programs with each of these.
const CORE_VARIANTS: &[(&str, &str)] = &[("plain", ""), ("debug", "-G"), ("rdc", "-rdc=true")];

/// Only there so that a hang ends.
const TIME_LIMIT: &str = "600";

static VECTORS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let report = String::from_utf8(softwarp().arg("doctor").output().unwrap().stdout).unwrap();
    let names = report.lines().find_map(|line| line.strip_prefix("vectors")).expect("doctor lists the vector widths");
    names.split_whitespace().map(str::to_owned).collect()
});

#[derive(Clone)]
struct Program {
    source: PathBuf,
    text: String,
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = Vec::new();
    for group in children(&root.join("tests/programs")).into_iter().chain([root.join("examples")]) {
        let variants = if group.ends_with("core") { CORE_VARIANTS } else { &CORE_VARIANTS[..1] };
        for output in children(&group).into_iter().filter(|path| path.extension().is_some_and(|end| end == "out")) {
            let source = output.with_extension("cu");
            let text = fs::read_to_string(&source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
            let name = format!("{}::{}", group.file_name().unwrap().display(), source.file_stem().unwrap().display());
            let program = Program { source, text };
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
    fn directives(&self, name: &str) -> Vec<&str> {
        let start = format!("// {name}:");
        self.text.lines().filter_map(|line| Some(line.strip_prefix(&start)?.trim())).collect()
    }

    fn compilers(&self) -> Vec<(&str, Compiler)> {
        let labels = self.directives("compilers").pop().unwrap_or("nvcc clang");
        let compiler = |label| match label {
            "nvcc" => Compiler::Nvcc13,
            "nvcc12" => Compiler::Nvcc12,
            "clang" => Compiler::Clang,
            _ => panic!("{}: there is no compiler `{label}`", self.source.display()),
        };
        labels.split([' ', ',']).filter(|label| !label.is_empty()).map(|label| (label, compiler(label))).collect()
    }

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

/// The command, with a cache that outlives the run, so that each program is compiled once.
fn softwarp() -> Command {
    let mut command = Command::new(common::executable());
    let cache = env::var_os("SOFTWARP_CACHE").map_or(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), Into::into);
    command.env("SOFTWARP_CACHE", cache).stdin(Stdio::null());
    command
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

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
