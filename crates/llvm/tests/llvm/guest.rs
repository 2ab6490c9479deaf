//! The helper and the program must not disturb each other. Each test runs in a process of its own.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, io, ptr, thread};

use softwarp_llvm::{Compiler, Library, NoLlvm, Options};

use crate::{ADD, FATAL, assert_adds, compiler, endless_text, helper};

/// Set in the process that a test starts.
const INSIDE: &str = "SOFTWARP_TEST_INSIDE";

/// Runs the calling test again in a new process, where this returns `None` after `body`. In the first process it checks
/// that the second passed and printed no errors, and returns its number.
fn in_own_process(environment: &[(&str, &str)], body: impl FnOnce()) -> Option<u32> {
    if env::var_os(INSIDE).is_some() {
        body();
        return None;
    }
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(INSIDE, "1")
        .envs(environment.iter().copied())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let number = child.id();
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success(), "{}", output.status);
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"));
    Some(number)
}

/// The running helpers that a process has started.
fn helpers_of(program: u32) -> Vec<i32> {
    let numbers = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let is_helper = |number: &i32| {
        let line = fs::read_to_string(format!("/proc/{number}/cmdline")).unwrap_or_default();
        let words: Vec<_> = line.split('\0').collect();
        helper().as_os_str() == words[0] && words.get(3) == Some(&program.to_string().as_str())
    };
    numbers.filter(is_helper).collect()
}

fn own_helper() -> i32 {
    let [helper] = helpers_of(process::id())[..] else { panic!("there is not exactly one helper") };
    helper
}

fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

#[test]
fn one_helper_serves_every_request_and_llvm_stays_out_of_the_program() {
    in_own_process(&[], || {
        let compiler = compiler(None);
        assert_eq!(helpers_of(process::id()), []);
        assert_adds(&compiler);
        let first = own_helper();
        compiler.compile(b"", "nonsense", &Options::default()).unwrap_err();
        assert_adds(&compiler);
        assert_eq!(own_helper(), first);
        assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("libLLVM"));
        drop(compiler);
        wait_until(|| helpers_of(process::id()).is_empty());
    });
}

#[test]
fn a_busy_helper_dies_with_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let program = in_own_process(&[("TMPDIR", folder.path().to_str().unwrap())], || {
        // The pipe is read twice, so the helper still waits when our end of it closes.
        let text = endless_text(&env::temp_dir()).repeat(2);
        thread::spawn(move || compiler(None).compile(b"", &text, &Options::default()));
        // This returns when the helper has opened the other end.
        fs::File::options().write(true).open(env::temp_dir().join("pipe")).unwrap();
    });
    if let Some(program) = program {
        wait_until(|| helpers_of(program).is_empty());
    }
}

#[test]
fn a_helper_that_timed_out_is_gone() {
    in_own_process(&[], || {
        let folder = tempfile::tempdir().unwrap();
        let compiler = compiler(None);
        let options = Options { timeout: Duration::from_millis(100), ..Options::default() };
        compiler.compile(b"", &endless_text(folder.path()), &options).unwrap_err();
        wait_until(|| helpers_of(process::id()).is_empty());
    });
}

#[test]
fn the_program_sees_no_child_no_signal_and_no_output() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: i32) {
        SIGNALLED.store(true, Ordering::SeqCst);
    }
    in_own_process(&[], || {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(libc::SIGCHLD, note as *const () as usize) };
        let compiler = compiler(None);
        compiler.compile(b"", FATAL, &Options::default()).unwrap_err();
        assert_adds(&compiler);
        // SAFETY: a null status is allowed.
        assert_eq!(unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG | libc::__WALL) }, -1);
        assert!(!SIGNALLED.load(Ordering::SeqCst));

        // SAFETY: no handler is involved.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        assert_adds(&crate::compiler(None));
    });
}

#[test]
fn a_killed_helper_is_replaced_without_sigpipe() {
    in_own_process(&[], || {
        let compiler = compiler(None);
        assert_adds(&compiler);
        let helper = own_helper();
        // SAFETY: no handler is involved, and the process is the one that this test started.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::kill(helper, libc::SIGKILL);
        }
        wait_until(|| helpers_of(process::id()).is_empty());
        assert_adds(&compiler);
    });
}

#[test]
fn the_programs_environment_and_its_own_llvm_do_no_harm() {
    let library = Library::installed().remove(0).path;
    in_own_process(&[("LD_PRELOAD", library.to_str().unwrap())], || {
        // SAFETY: no other thread of this process is running a test.
        unsafe { env::set_var("LD_AUDIT", "/no/such/auditor.so") };
        let compiler = compiler(None);
        assert_adds(&compiler);
        assert_eq!(fs::read(format!("/proc/{}/environ", own_helper())).unwrap(), b"");
    });
}

#[test]
fn the_helper_holds_none_of_the_programs_files() {
    in_own_process(&[], || {
        let (mut reader, writer) = io::pipe().unwrap();
        // SAFETY: both descriptors are open. A C program's pipes are inherited, unlike Rust's.
        unsafe {
            libc::fcntl(writer.as_raw_fd(), libc::F_SETFD, 0);
            libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
        }
        let compiler = compiler(None);
        assert_adds(&compiler);
        drop(writer);
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    });
}

#[test]
fn a_closed_standard_stream_stays_closed() {
    in_own_process(&[], || {
        // SAFETY: nothing in this process reads standard input.
        unsafe { libc::close(0) };
        let compiler = compiler(None);
        assert_adds(&compiler);
        // SAFETY: asking about a descriptor changes nothing.
        assert_eq!(unsafe { libc::fcntl(0, libc::F_GETFD) }, -1);
    });
}

#[test]
fn a_forked_child_leaves_its_parents_helper_alone() {
    in_own_process(&[], || {
        let compiler = compiler(None);
        assert_adds(&compiler);
        let helper = own_helper();
        let mut status = -1;
        // SAFETY: the only other thread is asleep, and holds no lock.
        unsafe {
            match libc::fork() {
                0 => {
                    let compiled = compiler.compile(b"", ADD, &Options::default()).is_ok();
                    libc::_exit(if compiled && helpers_of(process::id()).len() == 1 { 0 } else { 1 })
                }
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        assert_eq!(status, 0);
        assert_adds(&compiler);
        assert_eq!(own_helper(), helper);
    });
}

#[test]
fn the_setting_turns_llvm_off() {
    in_own_process(&[("SOFTWARP_LLVM", "none")], || {
        assert_eq!(Compiler::find(&helper(), None).err(), Some(NoLlvm::TurnedOff));
    });
}

#[test]
fn perf_is_told_the_names_on_request() {
    in_own_process(&[("SOFTWARP_PERF_MAP", "1")], || {
        let code = compiler(None).compile(b"", ADD, &Options::default()).unwrap();
        let path = format!("/tmp/perf-{}.map", process::id());
        let map = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        let line = map.lines().last().unwrap();
        assert!(line.starts_with(&format!("{:x} ", code.symbol("f").unwrap().addr())) && line.ends_with(" f"), "{map}");
    });
}
