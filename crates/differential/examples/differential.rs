//! Long runs of random kernels on both engines. `SOFTWARP_LLVM` chooses the LLVM.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, fs, thread};

use clap::{Args, Parser};
use softwarp_differential::{Case, Device, Engines, Verdict, input, shrink};
use softwarp_llvm::{Compiler, Vectors};

#[derive(Parser)]
enum Action {
    /// Compare the engines on each seed's kernel, and write those on which they differ to SEED.ptx
    Run {
        #[command(flatten)]
        seeds: Seeds,
        #[command(flatten)]
        machine: Machine,
        /// How many kernels to try at once
        #[arg(long, default_value_t = 1)]
        jobs: u32,
        /// Where failing kernels go
        #[arg(long, default_value = "target/differential")]
        failures: PathBuf,
        /// Write failing kernels as they are, without shrinking them
        #[arg(long)]
        whole: bool,
    },
    /// Compare the engines on the kernel on standard input
    Check(Machine),
    /// Write the portable kernels and their input to a folder, for record.py
    Write {
        folder: PathBuf,
        #[command(flatten)]
        seeds: Seeds,
    },
}

#[derive(Args)]
struct Seeds {
    #[arg(long, default_value_t = 0)]
    first: u64,
    #[arg(long, default_value_t = 10_000)]
    count: u64,
}

#[derive(Args)]
struct Machine {
    /// The widest vectors that compiled code may use
    #[arg(long, default_value = "avx512", value_parser = ["plain", "avx2", "avx512"])]
    vectors: String,
}

/// Exit statuses of `check`, besides success.
const DIFFER: i32 = 1;
const INVALID: i32 = 3;

fn main() {
    softwarp_llvm::serve_if_asked();
    let status = match Action::parse() {
        Action::Run { seeds, machine, jobs, failures, whole } => run(&seeds, &machine, jobs, &failures, whole),
        Action::Check(machine) => check(&machine),
        Action::Write { folder, seeds } => write(&folder, &seeds),
    };
    process::exit(status.unwrap_or_else(|error| {
        eprintln!("{error}");
        INVALID
    }))
}

type Status = Result<i32, Box<dyn Error + Send + Sync>>;

fn run(seeds: &Seeds, machine: &Machine, jobs: u32, failures: &Path, whole: bool) -> Status {
    let [taken, interpreted, failed] = [0; 3].map(AtomicU64::new);
    let work = || -> io::Result<()> {
        while let Ok(offset) = taken.fetch_update(Relaxed, Relaxed, |taken| (taken < seeds.count).then_some(taken + 1))
        {
            let seed = seeds.first + offset;
            let mut case = Case::generate(seed);
            match check_apart(&case, machine)? {
                Verdict::Agree => {}
                Verdict::Interpreted(reason) => {
                    interpreted.fetch_add(1, Relaxed);
                    println!("seed {seed}: interpreted: {reason}");
                }
                Verdict::Differ(what) | Verdict::Invalid(what) => {
                    failed.fetch_add(1, Relaxed);
                    println!("seed {seed}: FAILED: {what}");
                    if !whole {
                        case = shrink(case, |case| matches!(check_apart(case, machine), Ok(Verdict::Differ(_))));
                    }
                    fs::create_dir_all(failures)?;
                    fs::write(failures.join(format!("{seed}.ptx")), case.ptx())?;
                }
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.max(1)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let [taken, interpreted, failed] = [taken, interpreted, failed].map(AtomicU64::into_inner);
    println!("{taken} kernels: {failed} failed, {interpreted} needed the interpreter");
    Ok(if failed == 0 { 0 } else { DIFFER })
}

/// In a process of its own, since wrong code may crash or never end.
fn check_apart(case: &Case, machine: &Machine) -> io::Result<Verdict> {
    let mut child = Command::new(env::current_exe()?)
        .args(["check", "--vectors", &machine.vectors])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    child.stdin.take().expect("it is piped").write_all(case.ptx().as_bytes())?;
    let output = child.wait_with_output()?;
    let words = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    Ok(match output.status.code() {
        Some(0) if words.is_empty() => Verdict::Agree,
        Some(0) => Verdict::Interpreted(words),
        Some(DIFFER) => Verdict::Differ(words),
        Some(INVALID) => Verdict::Invalid(words),
        _ => Verdict::Differ(format!("{} {words}", output.status)),
    })
}

fn check(machine: &Machine) -> Status {
    let ptx = io::read_to_string(io::stdin())?;
    let vectors = match machine.vectors.as_str() {
        "plain" => Vectors::Plain,
        "avx2" => Vectors::Avx2,
        _ => Vectors::Avx512,
    };
    let engines = Engines::new(Compiler::find(&env::current_exe()?, None)?.with_vectors(vectors));
    // Dropping it would wait for a kernel that never ends.
    let device = Box::leak(Box::new(Device::new(2)?));
    let (status, words) = match engines.compare(device, &ptx) {
        Verdict::Agree => return Ok(0),
        Verdict::Interpreted(reason) => (0, reason),
        Verdict::Differ(difference) => (DIFFER, difference),
        Verdict::Invalid(why) => (INVALID, why),
    };
    println!("{words}");
    Ok(status)
}

fn write(folder: &Path, seeds: &Seeds) -> Status {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("input"), input())?;
    for seed in (seeds.first..).take(seeds.count as usize) {
        let case = Case::generate(seed);
        if case.portable {
            fs::write(folder.join(format!("{seed}.ptx")), case.ptx())?;
        }
    }
    Ok(0)
}
