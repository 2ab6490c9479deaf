//! What the user has asked for, and what comes of each event.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use softwarp_engine::{Fault, Launch};
use softwarp_ir::{Dim3, Kernel, WARP_SIZE};
use softwarp_protocol::debug::{Message, Reason, Request, Stop};
use softwarp_protocol::finding::{self, Finding};

use crate::history::{BUDGET_BYTES, Change, History, Kind, Record, Run, ThreadId, WarpId};
use crate::info::Unit;
use crate::motion::Goal;
use crate::traps::Traps;
use crate::writers::Writers;

#[derive(Default)]
pub struct Session {
    pub history: History,
    pub writers: Writers,
    pub traps: Traps,
    /// None while stopped.
    pub goal: Option<Goal>,
    pub focus: Option<ThreadId>,
    /// By [`Launch::id`], until they finish.
    pub runs: FxHashMap<u64, Arc<Run>>,
    pub outbox: Vec<Message>,
    units: Vec<Arc<Unit>>,
    launches: u64,
    stops_at_findings: bool,
    /// A bug stops the program once, not in every block and launch.
    seen: FxHashSet<(finding::Kind, Vec<(String, u32)>)>,
}

impl Session {
    pub fn is_running(&self) -> bool {
        self.goal.is_some()
    }

    pub fn serve(&mut self, request: Request) {
        let moved = match request {
            Request::Configure { breakpoints, watches, stops_at_findings } => {
                self.stops_at_findings = stops_at_findings;
                return self.traps.configure(breakpoints, &watches, &self.units, &mut self.outbox);
            }
            Request::Ask(view, question) => {
                let answer = self.answer(view, question);
                return self.outbox.push(Message::Answer(answer));
            }
            Request::Interrupt => return self.goal = self.goal.take().map(|_| Goal::Interrupt),
            Request::Resume { motion, backward, view } => self.resume(motion, backward, view),
            Request::Focus(selector) => self.switch(selector),
        };
        if let Err(reason) = moved {
            self.stop(Reason::Refused(reason));
        }
    }

    pub fn run(&mut self, kernel: &Arc<Kernel>, launch: &Arc<Launch>) -> Arc<Run> {
        if !self.runs.contains_key(&launch.id) {
            let mut units = Vec::new();
            for module in kernel.symbols.iter().flat_map(|symbols| &symbols.modules) {
                let known = self.units.iter().find(|unit| Arc::ptr_eq(&unit.module, module)).cloned();
                units.push(known.unwrap_or_else(|| {
                    let unit = Arc::new(Unit::new(module.clone()));
                    self.traps.place(&unit, &mut self.outbox);
                    self.units.push(unit.clone());
                    unit
                }));
            }
            let (number, forgotten) = (self.launches, Default::default());
            self.runs.insert(
                launch.id,
                Arc::new(Run { number, kernel: kernel.clone(), launch: launch.clone(), units, forgotten }),
            );
            (self.launches, self.history.global.space) = (number + 1, Some(launch.memory.clone()));
        }
        self.runs[&launch.id].clone()
    }

    /// The program has made one more record.
    pub fn advance(&mut self, record: Record) {
        if record.kind == Kind::Store {
            self.writers.note_store(&self.history, &record);
        }
        self.history.push(record);
        if let Some(reason) = self.judge_forward() {
            self.stop(reason);
        }
    }

    /// A copy, a fill or a library is about to write these bytes.
    pub fn overwritten(&mut self, stretches: &[Range<u64>]) {
        self.writers.note_host(self.history.clock, stretches);
        let bytes: u64 = stretches.iter().map(|stretch| stretch.end - stretch.start).sum();
        if self.history.last().is_none() || bytes > BUDGET_BYTES as u64 / 4 {
            self.history.clock += 1;
            return self.history.shrink_to(0);
        }
        let mut record = Record::new(Kind::Store, None, 0);
        for &Range { start: address, end } in stretches {
            let mut old = vec![0; (end - address) as usize];
            if self.history.global.read(address, &mut old) {
                record.changes.push(Change::Memory { block: (0, 0), address, bytes: old.into(), lane: 0 });
            }
        }
        self.history.push(record);
    }

    pub fn found(&mut self, finding: Finding) {
        let devices = finding.sites.iter().filter_map(|site| site.device.as_ref());
        let mut places: Vec<_> = devices
            .map(|site| match site.frames.first() {
                Some(frame) => (frame.file.clone(), frame.line),
                None => (site.kernel.clone(), site.ptx_line),
            })
            .collect();
        places.sort();
        if !self.stops_at_findings || !self.seen.insert((finding.problem.kind(), places)) {
            return;
        }
        let run =
            self.history.last().and_then(|record| self.history.blocks.get(&record.warp?.block)).map(|block| &block.run);
        if let (Some(run), Some(site)) = (run, finding.sites.first().and_then(|site| site.device.as_ref()))
            && let (Some(block), Some(thread), true) = (site.block, site.thread, site.kernel == run.kernel.name)
        {
            self.focus = Some(run.thread(block, thread));
        }
        self.stop(Reason::Finding(Box::new(finding)));
    }

    pub fn faulted(&mut self, kernel: &Arc<Kernel>, launch: &Arc<Launch>, fault: &Fault) {
        let run = self.run(kernel, launch);
        self.focus = Some(match &fault.kind {
            softwarp_engine::FaultKind::Deadlock(waits) if !waits.is_empty() => {
                let warp = WarpId { index: waits[0].warp, ..run.thread(triple(waits[0].block), [0; 3]).warp };
                ThreadId { warp, lane: waits[0].lanes.trailing_zeros() as usize % WARP_SIZE }
            }
            _ => run.thread(triple(fault.block), triple(fault.thread)),
        });
        self.stop(Reason::Fault(fault.message(kernel, launch)));
    }

    pub fn stop(&mut self, reason: Reason) {
        self.goal = None;
        let thread = self.focus.and_then(|focus| self.describe(focus));
        let frames = self.focus.map_or_else(Vec::new, |focus| self.backtrace(focus));
        self.outbox.push(Message::Stopped(Box::new(Stop { reason, thread, frames })));
    }
}

impl Run {
    pub fn thread(&self, block: [u32; 3], thread: [u32; 3]) -> ThreadId {
        let linear = |[x, y, z]: [u32; 3], size: Dim3| {
            u64::from(x) + u64::from(size.x) * (u64::from(y) + u64::from(size.y) * u64::from(z))
        };
        let index = linear(thread, self.launch.block) as usize;
        let warp = WarpId { block: (self.number, linear(block, self.launch.grid)), index: (index / WARP_SIZE) as u32 };
        ThreadId { warp, lane: index % WARP_SIZE }
    }

    /// `blockIdx` and `threadIdx`.
    pub fn coordinates(&self, thread: ThreadId) -> ([u32; 3], [u32; 3]) {
        let index = u64::from(thread.warp.index) * WARP_SIZE as u64 + thread.lane as u64;
        (triple(self.launch.grid.position(thread.warp.block.1)), triple(self.launch.block.position(index)))
    }
}

pub fn triple(Dim3 { x, y, z }: Dim3) -> [u32; 3] {
    [x, y, z]
}
