//! Joins the program's threads to the command.
//!
//! A thread of its own serves the command's requests. The program's threads add to the session, and wait while it is
//! stopped, so no kernel moves and no copy starts during a stop.

use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;
use softwarp_device::{HostObserver, Operation, Role, Task};
use softwarp_engine::{BlockObserver, Fault, Launch, Observer};
use softwarp_ir::{Kernel, Layout};
use softwarp_protocol::debug::{Request, receive, send};
use softwarp_protocol::finding::Finding;

use crate::recorder::Recorder;
use crate::session::Session;

/// Expressions and types are walked by recursion.
const STACK_BYTES: usize = 8 << 20;

pub struct Debugger {
    checker: Arc<dyn Observer>,
    socket: UnixStream,
    session: Mutex<Session>,
    resumed: Condvar,
    /// They are raised under the checker's locks, where nothing may wait.
    findings: Mutex<Vec<Finding>>,
    has_findings: AtomicBool,
    /// The launches that are sure to end, and have not.
    unfinished: Mutex<FxHashSet<u64>>,
    finished: Condvar,
}

impl Debugger {
    /// None if the command is busy with another process. `abandoned` is called if it goes away later.
    pub fn connect(path: &Path, checker: Arc<dyn Observer>, abandoned: fn()) -> io::Result<Option<Arc<Debugger>>> {
        let socket = UnixStream::connect(path)?;
        let mut requests = BufReader::new(socket.try_clone()?);
        let Some(first) = receive::<Request>(&mut requests) else { return Ok(None) };
        let (session, resumed, findings, has_findings, unfinished, finished) = Default::default();
        let debugger =
            Arc::new(Debugger { checker, socket, session, resumed, findings, has_findings, unfinished, finished });
        let server = debugger.clone();
        std::thread::Builder::new().name("softwarp-debug".to_owned()).stack_size(STACK_BYTES).spawn(move || {
            let serve = || {
                for request in std::iter::once(first).chain(std::iter::from_fn(|| receive(&mut requests))) {
                    let mut session = server.session.lock();
                    session.serve(request);
                    server.deliver(&mut session);
                    server.resumed.notify_all();
                }
            };
            // After a panic, which its hook has reported, nobody could let the program go on.
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(serve)).ok();
            abandoned();
        })?;
        Ok(Some(debugger))
    }

    /// For the checker to call.
    pub fn alarm(&self, finding: Finding) {
        self.findings.lock().push(finding);
        self.has_findings.store(true, Ordering::Release);
    }

    /// A program may end without waiting for its kernels, and must not take them away from under the user.
    pub fn wait_for_kernels(&self) {
        self.finished.wait_while(&mut self.unfinished.lock(), |unfinished| !unfinished.is_empty());
        self.act(|_| {});
    }

    /// Does something in the present, and waits if the user is to see it.
    pub(crate) fn act<T>(&self, action: impl FnOnce(&mut Session) -> T) -> T {
        let mut session = self.session.lock();
        self.resumed.wait_while(&mut session, |session| !session.is_running());
        let result = action(&mut session);
        self.deliver(&mut session);
        self.resumed.wait_while(&mut session, |session| !session.is_running());
        result
    }

    #[inline]
    pub(crate) fn attend_to_findings(&self) {
        if self.has_findings.load(Ordering::Acquire) {
            self.has_findings.store(false, Ordering::Release);
            let findings = std::mem::take(&mut *self.findings.lock());
            findings.into_iter().for_each(|finding| self.act(|session| session.found(finding)));
        }
    }

    fn deliver(&self, session: &mut Session) {
        // If the command has gone, the serving thread is about to notice.
        session.outbox.drain(..).for_each(|message| _ = send(&self.socket, &message));
    }
}

impl Observer for Debugger {
    fn layout(&self) -> Layout {
        Layout::Debug
    }

    fn block_observer(self: Arc<Self>, kernel: &Arc<Kernel>, launch: &Arc<Launch>) -> Box<dyn BlockObserver> {
        let (checker, run) =
            (self.checker.clone().block_observer(kernel, launch), self.act(|session| session.run(kernel, launch)));
        Box::new(Recorder::new(self, checker, run))
    }
}

impl HostObserver for Debugger {
    fn queued(&self, operation: &Arc<Operation>) {
        if matches!(&operation.task, Task::Launch { kernel, .. } if !kernel.polls) {
            self.unfinished.lock().insert(operation.id);
        }
    }

    fn started(&self, operation: &Arc<Operation>) {
        self.attend_to_findings();
        if let Task::Copy { destination: Some(rows), .. } | Task::Fill { destination: rows } = &operation.task {
            let stretches: Vec<_> = rows.starts().map(|start| start..start + rows.extent.width).collect();
            self.act(|session| session.overwritten(&stretches));
        }
    }

    fn routine_runs(&self, operation: &Arc<Operation>, members: &[Vec<u64>]) {
        let Task::Routine(routine) = &operation.task else { return };
        let mut stretches = Vec::new();
        for (operand, members) in routine.operands.iter().zip(members).filter(|pair| pair.0.role != Role::Read) {
            for member in members {
                (operand.runs)(&mut |offset, bytes| stretches.push(member + offset..member + offset + bytes));
            }
        }
        self.act(|session| session.overwritten(&stretches));
    }

    fn faulted(&self, operation: &Arc<Operation>, fault: &Fault) {
        if let Task::Launch { kernel, launch, .. } = &operation.task {
            self.act(|session| session.faulted(kernel, launch, fault));
        }
    }

    fn finished(&self, operation: &Arc<Operation>) {
        if let Task::Launch { launch, .. } = &operation.task {
            self.act(|session| session.runs.remove(&launch.id));
            self.unfinished.lock().remove(&operation.id);
            self.finished.notify_all();
        }
    }
}
