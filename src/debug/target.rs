//! The program that is being debugged: its processes, and the socket to one of them.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use softwarp_protocol::debug::{Message, SOCKET, receive};

use super::session::Event;
use crate::cc::Language;
use crate::run::supervisor::BECOME;
use crate::scratch::Scratch;

/// How long a process waits for the one before it to be gone, before it runs without the debugger.
const HANDOVER: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Program {
    /// The target, and its arguments.
    pub words: Vec<OsString>,
    pub flags: Vec<String>,
    pub compiler: Option<String>,
    pub timeout: Option<Duration>,
    pub variables: Vec<(OsString, OsString)>,
    pub input: Option<PathBuf>,
    /// Whether its output becomes [`Report::Output`], and does not go where ours does.
    pub is_captured: bool,
}

pub enum Report {
    Connected(UnixStream),
    Message(Message),
    Disconnected,
    /// With the name of the stream.
    Output(&'static str, String),
    Ended(i32),
}

/// Dropping it kills the program.
pub struct Target {
    group: Pid,
    folder: Scratch,
    has_ended: Arc<AtomicBool>,
}

impl Target {
    /// Its reports carry `number`.
    pub fn start(program: &Program, number: u32, events: Sender<Event>) -> io::Result<Target> {
        // A socket's path must be short, which one in a user's temporary folder need not be.
        let bind = |folder: io::Result<Scratch>| {
            folder.and_then(|folder| Ok((UnixListener::bind(socket_in(&folder))?, folder)))
        };
        let (listener, folder) =
            bind(Scratch::new("debug")).or_else(|_| bind(Scratch::within(Path::new("/tmp"), "debug")))?;
        let mut child = program.command()?.env(SOCKET, socket_in(&folder)).spawn()?;
        let target = Target { group: Pid::from_child(&child), folder, has_ended: Arc::default() };
        let report = move |report| _ = events.send(Event::Target(number, report));

        let readers = [
            forward("stdout", child.stdout.take(), report.clone()),
            forward("stderr", child.stderr.take(), report.clone()),
        ];
        let (group, has_ended, end) = (target.group, target.has_ended.clone(), report.clone());
        thread::spawn(move || {
            let status = child.wait().map_or(-1, |status| status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
            // What it has left behind would keep the pipes open.
            let _ = kill_process_group(group, Signal::KILL);
            has_ended.store(true, SeqCst);
            readers.into_iter().flatten().for_each(|reader| _ = reader.join());
            end(Report::Ended(status));
        });
        let has_ended = target.has_ended.clone();
        thread::spawn(move || {
            let mut current: Option<JoinHandle<()>> = None;
            for socket in listener.incoming().map_while(Result::ok).take_while(|_| !has_ended.load(SeqCst)) {
                let is_busy = || current.as_ref().is_some_and(|reader| !reader.is_finished());
                if is_busy() {
                    thread::sleep(HANDOVER);
                }
                if let (false, Ok(copy), report) = (is_busy(), socket.try_clone(), report.clone()) {
                    current = Some(thread::spawn(move || {
                        report(Report::Connected(copy));
                        let mut messages = BufReader::new(socket);
                        std::iter::from_fn(|| receive(&mut messages))
                            .for_each(|message| report(Report::Message(message)));
                        report(Report::Disconnected);
                    }));
                }
            }
        });
        Ok(target)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if !self.has_ended.swap(true, SeqCst) {
            let _ = kill_process_group(self.group, Signal::KILL);
        }
        // Wakes the listener, which then ends.
        let _ = UnixStream::connect(socket_in(&self.folder));
    }
}

impl Program {
    pub fn source(&self) -> Option<&Path> {
        self.words.first().map(Path::new).filter(|path| Language::of(path).is_some())
    }

    fn command(&self) -> io::Result<Command> {
        // In this way it does not outlive us, however we end.
        let (mut command, own) = (Command::new("/proc/self/exe"), std::process::id().to_string());
        command.args([BECOME, &own, "/proc/self/exe", "softwarp"]).args([
            "check",
            "--error-exitcode=0",
            "--leak-check=no",
        ]);
        command
            .args(self.source().map(|_| "--flags=-G"))
            .args(self.flags.iter().map(|flags| format!("--flags={flags}")));
        command.args(self.compiler.iter().map(|compiler| format!("--compiler={compiler}")));
        command.args(self.timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
        command.arg("--").args(&self.words).envs(self.variables.clone());
        // In a group of its own, it does not hear the terminal's interrupt.
        command
            .process_group(0)
            .stdin(self.input.as_ref().map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
        if self.is_captured {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        Ok(command)
    }
}

fn socket_in(folder: &Scratch) -> PathBuf {
    folder.path().join("debug")
}

fn forward(
    name: &'static str,
    pipe: Option<impl Read + Send + 'static>,
    report: impl Fn(Report) + Send + 'static,
) -> Option<JoinHandle<()>> {
    let mut pipe = BufReader::new(pipe?);
    Some(thread::spawn(move || {
        let mut line = Vec::new();
        while pipe.read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
            report(Report::Output(name, String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned()));
        }
    }))
}
