//! Every `NAME.cu` in `tests/bugs/GROUP/` is a test of `softwarp check`, and so is every program in `tests/programs/`,
//! which must give no finding but leaks.
//!
//! | comment | meaning |
//! |---|---|
//! | `// expect: KINDS` or `clean` | on line 1: exactly these kinds are found; a clean program prints `ok` |
//! | `// fault` | ends a guilty line; every finding must name one |
//! | `// fault: KIND` | the same, and a finding of this kind must name this very line |
//! | `// twin: ARGUMENTS` | with these, the program is corrected, and so clean |
//! | `// removal: KIND` or `harmless` | in a clean program: what is found when it is given this line's number |
//! | `// options: OPTIONS` | more for `check` |
//! | `// flags:`, `// compilers:` | as in `tests/programs.rs` |
//! | `// findings: KINDS` | in `tests/programs/`: what the program does wrong on purpose |
//! | `// unchecked: REASON` | in `tests/programs/`: why it is no test of `check` |
//!
//! `NAME.stderr`, if there is one, is the whole report with nvcc. `UPDATE_SNAPSHOTS=1` writes those anew.

mod common;
#[path = "common/program.rs"]
mod program;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{ExitCode, Output};
use std::{env, fs};

use common::Compiler;
use libtest_mimic::{Arguments, Failed, Trial};
use program::{Program, TIME_LIMIT, children, softwarp};
use serde_json::Value;

type Test = fn(&Program, Compiler) -> Result<(), Failed>;

struct Checked {
    output: Output,
    /// The kind of each finding, and its lines in the program's own file.
    findings: Vec<(String, Vec<u64>)>,
}

fn main() -> ExitCode {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let programs =
        |folder, marker| children(&tests.join(folder)).into_iter().flat_map(move |g| Program::all(&g, marker));
    let mut trials = Vec::new();
    let mut add = |name: String, program: &Program, test: Test| {
        for (label, compiler) in program.compilers() {
            let program = program.clone();
            trials.push(Trial::test(format!("{name}::{label}"), move || test(&program, compiler)));
        }
    };
    for program in programs("bugs", "cu") {
        add(program.name(), &program, is_judged_rightly);
    }
    for program in programs("programs", "out").filter(|program| program.directives("unchecked").is_empty()) {
        add(format!("quiet::{}", program.name()), &program, is_quiet);
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn is_judged_rightly(program: &Program, compiler: Compiler) -> Result<(), Failed> {
    let first = program.text.lines().next().and_then(|line| line.strip_prefix("// expect:"));
    let expected: BTreeSet<_> = first.ok_or("line 1 must be `// expect: KIND`")?.split_whitespace().collect();
    let checked = check(program, compiler, "")?;
    if expected.contains("clean") {
        return checked.is_clean().and_then(|()| finds_removals(program, compiler));
    }
    let kinds: BTreeSet<_> = checked.findings.iter().map(|(kind, _)| kind.as_str()).collect();
    checked.require(kinds == expected, &format!("the kinds are {kinds:?}, and not {expected:?}"))?;
    checked.require(checked.output.status.code() == Some(1), "the exit status is not 1")?;

    let marked =
        (1..).zip(program.text.lines()).filter_map(|(number, line)| Some((number, line.rsplit_once("// fault")?.1)));
    let faults: Vec<(u64, &str)> = marked.filter(|(_, rest)| rest.is_empty() || rest.starts_with(':')).collect();
    for (kind, lines) in &checked.findings {
        let is_marked = faults.iter().any(|(number, _)| lines.contains(number));
        checked.require(is_marked, &format!("a finding of {kind} is on the lines {lines:?}, which are not marked"))?;
    }
    for (number, wanted) in faults.iter().filter_map(|(number, rest)| Some((number, rest.strip_prefix(':')?.trim()))) {
        let is_found = checked.findings.iter().any(|(kind, lines)| kind == wanted && lines.contains(number));
        checked.require(is_found, &format!("there is no finding of {wanted} on line {number}"))?;
    }
    if compiler == Compiler::Nvcc13 {
        checked.matches_snapshot(&program.source.with_extension("stderr"))?;
    }
    program.directives("twin").into_iter().try_for_each(|arguments| check(program, compiler, arguments)?.is_clean())
}

/// The mutation test: given a line's number, the program leaves out the barrier, the fence or the guard on that line.
fn finds_removals(program: &Program, compiler: Compiler) -> Result<(), Failed> {
    for (number, line) in (1..).zip(program.text.lines()) {
        let Some((_, wanted)) = line.split_once("// removal: ") else { continue };
        let checked = check(program, compiler, &format!("{number}"))?;
        let is_right = match wanted {
            "harmless" => checked.findings.is_empty(),
            _ => checked.findings.iter().any(|(kind, _)| kind == wanted),
        };
        checked.require(is_right, &format!("the removal on line {number} is not judged `{wanted}`"))?;
    }
    Ok(())
}

fn is_quiet(program: &Program, compiler: Compiler) -> Result<(), Failed> {
    let checked = check(program, compiler, "")?;
    let allowed: Vec<_> = program.directives("findings").iter().flat_map(|kinds| kinds.split_whitespace()).collect();
    let is_allowed = |(kind, _): &(String, _)| kind == "leak" || allowed.contains(&kind.as_str());
    checked.require(checked.findings.iter().all(is_allowed), "a correct program has findings")?;
    // The checker skips a kernel's bad accesses, so only a correct program must print the same.
    let expected = fs::read(program.source.with_extension("out"))?;
    checked.require(!allowed.is_empty() || checked.output.stdout == expected, "the output differs under check")
}

fn check(program: &Program, compiler: Compiler, arguments: &str) -> Result<Checked, Failed> {
    let (json, name) = (tempfile::NamedTempFile::new()?, program.source.file_name().unwrap());
    let output = softwarp()
        .current_dir(program.source.parent().unwrap())
        .env("CUDACXX", compiler.path())
        .args(["check", "--timeout", TIME_LIMIT, "--flags", &program.directives("flags").join(" "), "--json"])
        .arg(json.path())
        .args(program.directives("options").iter().flat_map(|options| options.split_whitespace()))
        .arg(name)
        .args(arguments.split_whitespace())
        .output()?;
    let no_report = |_| format!("there is no report\n{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&fs::read(json.path())?).map_err(no_report)?;
    let finding = |finding: &Value| {
        let locations = finding["locations"].as_array().unwrap().iter();
        let own = locations.filter(|location| Path::new(location["file"].as_str().unwrap()).ends_with(name));
        (finding["kind"].as_str().unwrap().to_owned(), own.map(|location| location["line"].as_u64().unwrap()).collect())
    };
    Ok(Checked { output, findings: report["findings"].as_array().unwrap().iter().map(finding).collect() })
}

impl Checked {
    fn require(&self, condition: bool, complaint: &str) -> Result<(), Failed> {
        let [stdout, stderr] = [&self.output.stdout, &self.output.stderr].map(|text| {
            String::from_utf8_lossy(text).lines().take(60).map(|line| format!("{line}\n")).collect::<String>()
        });
        if condition { Ok(()) } else { Err(format!("{complaint} ({})\n{stderr}{stdout}", self.output.status).into()) }
    }

    fn is_clean(&self) -> Result<(), Failed> {
        self.require(self.findings.is_empty(), "a correct program has findings")?;
        self.require(self.output.status.success() && self.output.stdout == b"ok\n", "the program did not end with `ok`")
    }

    fn matches_snapshot(&self, path: &Path) -> Result<(), Failed> {
        let Ok(expected) = fs::read_to_string(path) else { return Ok(()) };
        // The compiler's warnings and the library's own messages come before the report.
        let stderr = String::from_utf8_lossy(&self.output.stderr);
        let report = &stderr[stderr.find("error[").unwrap_or(0)..];
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            return Ok(fs::write(path, report)?);
        }
        self.require(report == expected, &format!("the report differs from {}", path.display()))
    }
}
