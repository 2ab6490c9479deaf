//! All that the library prints, and the records that go with it.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use softwarp_device::{FaultCounts, FaultKind, KernelFailure, Listener, RunningKernel};
use softwarp_protocol::{Record, Settings};

/// How long a launch runs before its progress is shown.
const PROGRESS_DELAY: Duration = Duration::from_secs(3);

/// The progress line must not wrap, or it cannot be erased.
const PROGRESS_NAME_CHARACTERS: usize = 28;

const ERASE_LINE: &str = "\r\x1b[K";

static PROGRESS_SHOWN: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub struct Console {
    progress: bool,
}

impl Console {
    pub fn new(settings: &Settings) -> Console {
        let capable = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Console { progress: settings.progress && capable }
    }
}

impl Listener for Console {
    fn output(&self, text: &[u8]) {
        print(text);
    }

    fn error_output(&self, text: &[u8]) {
        erase_progress();
        write_error(text);
    }

    fn fault_injected(&self, message: &str) {
        say(&format!("as asked, {message}"));
    }

    fn kernel_failed(&self, failure: &KernelFailure) {
        match failure.kind {
            FaultKind::Unsupported(_) => lacking(&failure.message),
            FaultKind::Internal(_) => failed(&failure.message),
            // The card's own lines have said it all.
            FaultKind::Assert => {}
            _ => say(&failure.message),
        }
    }

    fn kernel_spins(&self, kernel: &str) {
        say_once(&format!("kernel `{kernel}` is spinning, on something that only the host can still change"));
    }

    fn progress(&self, kernels: &[RunningKernel]) {
        crate::checking::flush();
        match kernels.first().filter(|kernel| self.progress && kernel.elapsed >= PROGRESS_DELAY) {
            Some(kernel) => {
                PROGRESS_SHOWN.store(true, Ordering::Relaxed);
                write_error(format!("{ERASE_LINE}{}", progress_line(kernel)).as_bytes());
            }
            None => erase_progress(),
        }
    }
}

/// Goes through the program's own buffer, to keep its place among the host's output.
pub fn print(text: &[u8]) {
    erase_progress();
    // SAFETY: the C library keeps `stdout` valid and locks it, and `text` is readable.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

/// Says, once, that the program needs what softwarp lacks.
pub fn lacking(message: &str) {
    if say_once(message) {
        record(&Record::Lacking { message: message.to_owned() });
    }
}

/// Says, once, why softwarp cannot go on.
pub fn failed(message: &str) {
    if say_once(message) {
        record(&Record::Failed { message: message.to_owned() });
    }
}

/// For the end of the process. The totals also tell which numbers are worth trying next.
pub fn sum_up_faults(counts: FaultCounts) {
    let FaultCounts { allocations, launches, failed_allocations, corrected_errors, uncorrectable_errors, silent_flips } =
        counts;
    say(&format!(
        "faults on demand: {failed_allocations} of {allocations} allocations failed; in {launches} launches, \
         ECC errors: {corrected_errors} corrected, {uncorrectable_errors} uncorrectable; flips without ECC: {silent_flips}"
    ));
}

pub fn record(record: &Record) {
    let Some(folder) = Settings::records_folder() else { return };
    let Err(error) = record.append(&folder) else { return };
    // A plain run can do without these. And the command may have ended and removed its folder, which must not disturb
    // the program.
    let is_needed = !matches!(record, Record::Started { .. } | Record::Rank { .. });
    if is_needed && Record::note_loss(&folder).is_ok() {
        say(&format!(
            "cannot write to {}, so the report is incomplete (TMPDIR chooses the place): {error}",
            folder.display()
        ));
    }
}

/// Writes without locks or allocation, as a signal handler must.
pub fn write_error_raw(text: &[u8]) {
    const STANDARD_ERROR: c_int = 2;
    // SAFETY: `text` is readable.
    unsafe { libc::write(STANDARD_ERROR, text.as_ptr().cast(), text.len()) };
}

fn say(message: &str) {
    erase_progress();
    write_error(format!("softwarp: {message}\n").as_bytes());
}

/// Says whether this was the first time.
pub fn say_once(message: &str) -> bool {
    /// Past this many, messages are no longer remembered: they differ in thread or address, and could fill memory.
    const REMEMBERED: usize = 4096;
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut said = SAID.lock();
    let first = !said.contains(message);
    if first {
        say(message);
        if said.len() < REMEMBERED {
            said.insert(message.to_owned());
        }
    }
    first
}

fn erase_progress() {
    if PROGRESS_SHOWN.swap(false, Ordering::Relaxed) {
        write_error(ERASE_LINE.as_bytes());
    }
}

fn write_error(text: &[u8]) {
    // There is nowhere to report that standard error is closed.
    std::io::stderr().write_all(text).ok();
}

fn progress_line(kernel: &RunningKernel) -> String {
    let name = kernel.name.strip_prefix("void ").unwrap_or(&kernel.name).replace("(anonymous namespace)::", "");
    let name: String = name.chars().take_while(|&letter| letter != '(').take(PROGRESS_NAME_CHARACTERS).collect();
    let (done, blocks, seconds) = (kernel.blocks_done, kernel.blocks, kernel.elapsed.as_secs());
    format!("softwarp: {name}: {}% of {blocks} blocks, {seconds} s", u128::from(done) * 100 / u128::from(blocks.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_progress_line_fits_a_terminal() {
        let line = |name: &str, blocks| {
            progress_line(&RunningKernel {
                name: name.into(),
                blocks,
                blocks_done: 50,
                elapsed: Duration::from_secs(7),
            })
        };
        assert_eq!(line("void scale<float>(float*)", 200), "softwarp: scale<float>: 25% of 200 blocks, 7 s");
        assert!(line(&"long".repeat(100), u64::MAX).len() < 80);
    }
}
