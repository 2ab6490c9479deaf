//! Calls that fail: bad copies and frees, and errors that the program does not ask for.
//!
//! An error is suspected at once, and cleared when its thread asks for the last error and gets that code. The command
//! also drops it if the caller reads the call's result, which only the caller's machine code can tell.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use softwarp_device::Refusal;
use softwarp_protocol::Record;
use softwarp_protocol::finding::{Finding, Kind, Object, Problem};

use super::{Host, host_access, host_call};

/// An address this close to an allocation, or as close as that is long, was meant for it.
const NEAR: u64 = 64 << 10;

thread_local! {
    /// The suspicions that this thread can still clear, with their error codes.
    static UNREAD: RefCell<Vec<(i32, u64)>> = const { RefCell::new(Vec::new()) };
    /// The failure that is on its way has a finding of its own.
    static IS_EXPLAINED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Calls {
    /// Differs between processes, whose suspicions all meet in one report.
    hasher: RandomState,
    suspected: Mutex<FxHashSet<u64>>,
    cleared: Mutex<FxHashSet<u64>>,
}

impl Host {
    /// A call of this thread returns `code`, which CUDA names `error`.
    pub fn call_failed(&self, code: i32, error: &str, reason: Option<String>) {
        if IS_EXPLAINED.replace(false) || !self.findings.wants(Kind::Api) {
            return;
        }
        let site = self.process.site();
        let id = self.calls.hasher.hash_one((&site, code));
        if self.calls.suspected.lock().insert(id) {
            let problem = Problem::IgnoredError { error: error.to_owned(), reason };
            let finding = Box::new(Finding { problem, sites: vec![host_call(site)], memory: None, count: 1 });
            self.process.record(&Record::Suspected { id, finding });
        }
        let note = |unread: &mut Vec<_>| unread.extend(Some((code, id)).filter(|entry| !unread.contains(entry)));
        // A thread that is ending has lost its list.
        UNREAD.try_with(|unread| note(&mut unread.borrow_mut())).ok();
    }

    /// This thread has asked for its last error, and got `code`. Earlier errors with other codes are lost to it.
    pub fn error_read(&self, code: i32) {
        for (_, id) in UNREAD.try_with(RefCell::take).into_iter().flatten().filter(|&(unread, _)| unread == code) {
            if self.calls.cleared.lock().insert(id) {
                self.process.record(&Record::Cleared { id });
            }
        }
    }

    pub(super) fn explain_refusal(&self, refusal: Refusal) {
        let (Refusal::Range { address, .. } | Refusal::Free { address }) = refusal;
        let mut memory = self.checker.describe(address).filter(|memory| memory.object.as_ref().is_some_and(is_near));
        let object = memory.as_mut().and_then(|memory| memory.object.as_mut());
        let (problem, site) = match (refusal, object) {
            // Not a device pointer at all: the call's own error says as much as we could.
            (Refusal::Range { .. }, None) => return,
            (Refusal::Range { bytes, write, .. }, Some(object)) => {
                let is_stale = object.freed.is_some() && (0..object.bytes as i64).contains(&object.offset);
                let problem = if is_stale { Problem::UseAfterFree } else { Problem::OutOfBounds };
                (problem, host_access(self.process.site(), write, bytes))
            }
            (Refusal::Free { .. }, object) => {
                let is_freed = object.is_some_and(|object| {
                    object.freed = object.freed.take().or_else(|| self.ledger.queued_free(address).map(host_call));
                    object.freed.is_some() && object.offset == 0
                });
                (if is_freed { Problem::DoubleFree } else { Problem::BadFree }, host_call(self.process.site()))
            }
        };
        IS_EXPLAINED.set(self.findings.wants(problem.kind()));
        self.findings.report(Finding { problem, sites: vec![site], memory, count: 1 });
    }
}

fn is_near(object: &Object) -> bool {
    let reach = object.bytes.max(NEAR) as i64;
    (-reach..object.bytes as i64 + reach).contains(&object.offset)
}
