//! Starting the program and waiting for it: signals, the time limit, and leaving nothing that spins.
//!
//! The program stays in our process group, so that it keeps the terminal and job control works as without us.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::cache::children;
use crate::failure::{Context, Failure, Result, usage};
use crate::toolkit::Variables;

/// The first argument with which softwarp starts itself, to become the program.
pub const BECOME: &str = "--become";

/// `si_code` of a signal from the terminal, which sends it to the program too.
const FROM_KERNEL: i32 = 0x80;

pub enum Ending {
    Exited(u8),
    Signalled(i32),
    TimedOut,
}

/// Runs `program`. `words` are its arguments, from `argv[0]` on.
pub fn supervise(program: &Path, words: &[OsString], variables: Variables, limit: Option<Duration>) -> Result<Ending> {
    let mut watched = vec![SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    // A handler would undo `nohup` for the program.
    watched.extend(Some(SIGHUP).filter(|&signal| !is_ignored(signal)));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(watched).cannot("watch for signals")?;
    // Orphans then become our children, where the time limit can find them. Without it they only escape the limit.
    let _ = process::set_child_subreaper(Some(process::getpid()));

    // This name holds even if softwarp was upgraded while it compiled.
    let mut command = Command::new("/proc/self/exe");
    command.args([BECOME, &std::process::id().to_string()]).arg(program).args(words).envs(variables);
    let child = Pid::from_child(&command.spawn().cannot(format!("start {}", program.display()))?);
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || signals.forever().try_for_each(|signal| sender.send((signal.si_signo, signal.si_code))));
    loop {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        match receiver.recv_timeout(left) {
            Ok((SIGCHLD, _)) => {
                if let Some(ending) = reap(child) {
                    return Ok(ending);
                }
            }
            Ok((_, FROM_KERNEL)) => {}
            Ok((number, _)) => {
                // A request to end goes to all, as the terminal's would: a shell does not pass it on.
                let receivers = if matches!(number, SIGUSR1 | SIGUSR2) { vec![child] } else { descendants() };
                Signal::from_named_raw(number).into_iter().for_each(|signal| send(signal, &receivers));
            }
            Err(RecvTimeoutError::Timeout) => {
                kill_all(child);
                return Ok(Ending::TimedOut);
            }
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::Stopped("lost track of signals".into())),
        }
    }
}

/// Replaces this process with the program, which is to die if the supervisor is killed outright. Between `fork` and
/// `exec` that could only be asked for in unsafe code.
pub fn become_program(words: &[OsString]) -> Failure {
    let [parent, program, name, arguments @ ..] = words else {
        return usage(format!("{BECOME} is for softwarp's own use"));
    };
    let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
    if *parent != *std::os::unix::process::parent_id().to_string() {
        return Failure::Stopped("the command ended before its program started".into());
    }
    let error = Command::new(program).arg0(name).args(arguments).exec();
    Failure::Stopped(format!("cannot start {}: {error}", program.display()))
}

/// Collects every child that has ended, and says how `child` did if it is among them.
fn reap(child: Pid) -> Option<Ending> {
    while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG) {
        if pid == child {
            let exited = || Ending::Exited(status.exit_status().unwrap_or_default() as u8);
            return Some(status.terminating_signal().map_or_else(exited, Ending::Signalled));
        }
    }
    None
}

/// Some may fork while they are being killed, so this goes on until none is left, or a second has shown that one will not go.
fn kill_all(child: Pid) {
    send(Signal::KILL, &[child]);
    for _ in 0..100 {
        send(Signal::KILL, &descendants());
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn send(signal: Signal, receivers: &[Pid]) {
    for &pid in receivers {
        // It may have ended by itself.
        let _ = process::kill_process(pid, signal);
    }
}

fn descendants() -> Vec<Pid> {
    let parse = |text: &str| Pid::from_raw(text.parse().ok()?);
    let with_parent = |folder: &Path| {
        let pid = parse(folder.file_name().and_then(OsStr::to_str)?)?;
        let stat = fs::read(folder.join("stat")).ok()?;
        // The name in parentheses may hold anything. After it come the state and the parent.
        Some((pid, parse(String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?)?))
    };
    let mut others: Vec<(Pid, Pid)> =
        children(Path::new("/proc")).iter().filter_map(|path| with_parent(path)).collect();
    let mut family = vec![process::getpid()];
    while let Some(index) = others.iter().position(|(_, parent)| family.contains(parent)) {
        family.push(others.swap_remove(index).0);
    }
    family.split_off(1)
}

fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
