//! Writes findings out: a new one at once, since the process may crash, and its repeats ever more seldom.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use softwarp_protocol::Record;
use softwarp_protocol::finding::{Checks, Finding, Kind, Problem};

use super::Process;

pub struct Findings {
    checks: Checks,
    process: Arc<dyn Process>,
    seen: Mutex<FxHashMap<u64, Tally>>,
}

struct Tally {
    /// Its count is what has not been written.
    finding: Finding,
    written: u64,
}

impl Findings {
    pub fn new(checks: Checks, process: Arc<dyn Process>) -> Findings {
        Findings { checks, process, seen: Mutex::default() }
    }

    pub fn wants(&self, kind: Kind) -> bool {
        self.checks.wants(kind)
    }

    pub fn report(&self, finding: Finding) {
        if !self.wants(finding.problem.kind()) {
            return;
        }
        let (mut seen, count) = (self.seen.lock(), finding.count);
        let tally = seen.entry(key(&finding)).or_insert(Tally { finding: Finding { count: 0, ..finding }, written: 0 });
        tally.finding.count += count;
        if tally.finding.count >= tally.written {
            self.write(tally);
        }
    }

    pub fn flush(&self) {
        self.seen.lock().values_mut().filter(|tally| tally.finding.count > 0).for_each(|tally| self.write(tally));
    }

    fn write(&self, tally: &mut Tally) {
        let mut finding = tally.finding.clone();
        if let Problem::Leak { bytes } = &mut finding.problem {
            *bytes *= finding.count;
        }
        self.process.record(&Record::Finding(Box::new(finding)));
        tally.written += std::mem::take(&mut tally.finding.count);
    }
}

fn key(finding: &Finding) -> u64 {
    let mut hasher = DefaultHasher::new();
    finding.problem.hash(&mut hasher);
    for site in &finding.sites {
        match &site.device {
            Some(device) => {
                (&device.kernel, device.ptx_line).hash(&mut hasher);
                device.frames.iter().for_each(|frame| (&frame.file, frame.line).hash(&mut hasher));
            }
            None => site.host.hash(&mut hasher),
        }
    }
    hasher.finish()
}
