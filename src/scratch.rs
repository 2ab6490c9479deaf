//! Temporary folders that go away however the command ends.
//!
//! SIGKILL lets a process do nothing more, and Ctrl-C ends us at once unless a program is running. So each folder has a
//! sweeper: a process that only waits on a pipe, and cleans up if that closes without a word from us.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use softwarp_protocol::Settings;
use tempfile::TempDir;

use crate::cache::children;

/// The first argument with which softwarp starts itself, to be a sweeper.
pub const SWEEP: &str = "--sweep";

pub struct Scratch {
    folder: TempDir,
    /// Without one, the folder is only left behind by a signal.
    sweeper: Option<Child>,
}

impl Scratch {
    /// In `TMPDIR`. `purpose` goes into its name.
    pub fn new(purpose: &str) -> io::Result<Scratch> {
        Scratch::within(&env::temp_dir(), purpose)
    }

    pub fn within(parent: &Path, purpose: &str) -> io::Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(&format!("softwarp-{purpose}-")).tempdir_in(parent)?;
        let mut sweeper = Command::new("/proc/self/exe");
        // In a group of its own it outlives a signal to ours, and without our variables an outer softwarp's sweeper.
        sweeper.arg(SWEEP).arg(folder.path()).process_group(0).env_clear();
        sweeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Scratch { sweeper: sweeper.spawn().ok(), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(Child { stdin: Some(pipe), .. }) = &mut self.sweeper {
            // The time limit may have killed it, along with all else that we started.
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.sweeper.as_mut().map(Child::wait);
    }
}

/// The life of a sweeper. The programs that report to the folder end with it, as nobody is left to stop their kernels.
pub fn sweep(words: &[OsString]) -> u8 {
    // The supervisor passes these on to all its descendants.
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    let [folder] = words else { return 0 };
    let folder = Path::new(folder);
    let is_ours = folder.file_name().is_some_and(|name| name.as_bytes().starts_with(b"softwarp-"));
    if is_ours && io::stdin().read_exact(&mut [0]).is_err() {
        // They may fork, and write, while they are being killed.
        for _ in 0..100 {
            let left = reporters(folder);
            left.iter().for_each(|&pid| _ = kill_process(pid, Signal::KILL));
            if left.is_empty() && (fs::remove_dir_all(folder).is_ok() || !folder.exists()) {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
    0
}

/// The processes that were started with this folder for their records.
fn reporters(folder: &Path) -> Vec<Pid> {
    let settings = Settings { records: Some(folder.to_owned()), ..Settings::default() }.to_environment();
    let Some((variable, value)) = settings.into_iter().find(|(_, value)| value == folder) else { return Vec::new() };
    let wanted = [variable.as_bytes(), b"=", value.as_bytes()].concat();
    let reporter = |process: &Path| {
        let pid = Pid::from_raw(process.file_name()?.to_str()?.parse().ok()?)?;
        fs::read(process.join("environ")).ok()?.split(|&byte| byte == 0).any(|entry| entry == wanted).then_some(pid)
    };
    children(Path::new("/proc")).iter().filter_map(|process| reporter(process)).collect()
}
