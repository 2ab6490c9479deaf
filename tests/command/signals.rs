//! A kernel that never ends can be watched and stopped. The waits here are bounds against a hang, not measures.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use rustix::pty::{self, OpenptFlags};

use crate::common::Compiler;
use crate::folder::Folder;

const RUN: &str = r#""$SOFTWARP" run --timeout 120"#;
const IN_TMP: &str = "mkdir -p tmp; export TMPDIR=$PWD/tmp;";

/// Starts `line` and waits for its kernel. Returns the process of the line, and the number of the program's.
fn spin(folder: &Folder, line: &str, terminal: Option<File>) -> (Child, String) {
    let mut command = folder.command(line);
    if let Some(terminal) = terminal {
        command.stdin(terminal.try_clone().unwrap()).stderr(terminal).env("TERM", "xterm");
    }
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut said).unwrap();
    (child, said.strip_prefix("spinning ").expect("the kernel started").trim().to_owned())
}

fn comes_true(condition: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        condition()
    })
}

fn assert_ends(process: &str) {
    if !comes_true(|| fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |stat| stat.contains(") Z "))) {
        let _ = kill_process(Pid::from_raw(process.parse().unwrap()).unwrap(), Signal::KILL);
        panic!("the program was left spinning");
    }
}

/// Neither in `tmp` nor in the cache.
fn assert_no_folder_stays(folder: &Folder) {
    let left = || folder.sh("find tmp cache -type d -name 'softwarp-*'").stdout;
    assert!(comes_true(|| left().is_empty()), "{}", left());
}

/// The user's end and the program's end.
fn terminal() -> (File, File) {
    let user = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&user).unwrap();
    let name = pty::ptsname(&user, Vec::new()).unwrap();
    let program = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    (user.into(), program.into())
}

#[test]
fn a_terminal_shows_progress_and_ctrl_c_stops_the_kernel() {
    let folder = Folder::new(Compiler::Clang);
    let (mut user, program) = terminal();
    let (mut child, process) = spin(&folder, &format!("exec setsid --ctty {RUN} spin.cu"), Some(program));
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains("blocks") {
        let mut byte = [0];
        let read = user.read_exact(&mut byte);
        assert!(read.is_ok(), "no progress was shown: {}", String::from_utf8_lossy(&shown));
        shown.extend(byte);
    }
    assert!(String::from_utf8_lossy(&shown).contains("spin"), "{}", String::from_utf8_lossy(&shown));
    user.write_all(b"\x03").unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_ends(&process);
}

#[test]
fn a_signal_to_the_command_reaches_the_program() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc spin.cu").exits(0);
    let family = "sh -c './a.out; true'";
    for (signal, target) in [(Signal::INT, "./a.out"), (Signal::TERM, family), (Signal::KILL, family)] {
        let (mut child, process) = spin(&folder, &format!("{IN_TMP} exec {RUN} {target}"), None);
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_ends(&process);
        assert_no_folder_stays(&folder);
    }
}

#[test]
fn a_build_that_is_killed_leaves_no_folder_and_no_lock() {
    let folder = Folder::new(Compiler::Clang);
    let real = folder.sh("echo \"$CUDACXX\"").stdout.trim().to_owned();
    let stall = "case \"$*\" in *status.c*) [ -e go ] || { echo spinning $$ >&3; exec sleep 120; } esac";
    folder.write_script("slow/clang++", &format!("{stall}; exec '{real}' \"$@\""));
    folder.write("status.c", "int main(void) { return 3; }");
    let start = format!("{IN_TMP} export CUDACXX=slow/clang++;");
    // To the whole group, as a terminal and `timeout` send them. Tests that run in the background inherit an ignored SIGINT.
    for signal in [Signal::INT, Signal::KILL] {
        let (mut child, compiler) =
            spin(&folder, &format!("{start} exec env --default-signal setsid \"$SOFTWARP\" check status.c 3>&1"), None);
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_ends(&compiler);
        assert_no_folder_stays(&folder);
    }
    folder.sh(&format!("{start} touch go; softwarp run status.c")).exits(3);
}

#[test]
fn the_time_limit_stops_everything_that_was_started() {
    let folder = Folder::new(Compiler::Clang);
    folder.sh("softwarp cc spin.cu").exits(0);
    let outcome = folder.sh("softwarp run --timeout 4 sh -c '(./a.out &); ./a.out'");
    // A pipe is no terminal, so there was no progress either.
    assert_eq!(outcome.exits(124).stderr, "softwarp: timeout: the program was stopped after 4 s\n");
    assert_eq!(outcome.stdout.lines().count(), 2);
    outcome.stdout.lines().for_each(|line| assert_ends(line.trim_start_matches("spinning ")));
}
