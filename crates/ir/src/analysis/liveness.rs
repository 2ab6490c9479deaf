//! Which registers hold a value that may still be read.

use rustc_hash::FxHashSet;

use crate::{BlockId, Class, Code, Reg};

pub struct Liveness {
    live_in: Vec<Vec<Reg>>,
}

impl Liveness {
    /// Walks back from each use, so the cost is the size of the answer.
    pub fn new(code: &Code) -> Self {
        const NONE: BlockId = BlockId(u32::MAX);
        let mut exposed = Vec::new();
        let mut written = Vec::new();
        let mut last_written = vec![NONE; code.registers.len()];
        for (id, block) in code.block_ids().zip(&code.blocks) {
            for instruction in &block.instructions {
                exposed.extend(instruction.reads().filter(|r| last_written[r.index()] != id).map(|r| (r, id)));
                for &result in &instruction.results {
                    last_written[result.index()] = id;
                    written.push((result, id));
                }
            }
            exposed.extend(block.terminator.reads().filter(|r| last_written[r.index()] != id).map(|r| (r, id)));
        }
        exposed.sort_unstable();
        written.sort_unstable();

        let predecessors = code.predecessors();
        let mut live_in: Vec<Vec<Reg>> = vec![Vec::new(); code.blocks.len()];
        let mut writes = vec![None; code.blocks.len()];
        let mut pending = Vec::new();
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            let register = uses[0].0;
            let first = written.partition_point(|write| write.0 < register);
            for (_, block) in written[first..].iter().take_while(|write| write.0 == register) {
                writes[block.index()] = Some(register);
            }
            pending.extend(uses.iter().map(|found| found.1));
            while let Some(block) = pending.pop() {
                if live_in[block.index()].last() != Some(&register) {
                    live_in[block.index()].push(register);
                    pending.extend(predecessors[block.index()].iter().filter(|p| writes[p.index()] != Some(register)));
                }
            }
        }
        Liveness { live_in }
    }

    /// In ascending order.
    pub fn live_in(&self, block: BlockId) -> &[Reg] {
        &self.live_in[block.index()]
    }

    pub fn is_live_in(&self, block: BlockId, register: Reg) -> bool {
        self.live_in(block).binary_search(&register).is_ok()
    }

    /// What is alive just before the terminator of `block`.
    pub fn live_at_end(&self, code: &Code, block: BlockId) -> FxHashSet<Reg> {
        let terminator = &code.block(block).terminator;
        let successors = terminator.successors();
        successors.iter().flat_map(|&next| self.live_in(next)).copied().chain(terminator.reads()).collect()
    }
}

/// The most 32-bit values that are alive on entry to any block.
pub(crate) fn register_pressure(code: &Code) -> u32 {
    let liveness = Liveness::new(code);
    let words = |register: &Reg| match code.class(*register) {
        Class::Pred => 0,
        Class::B32 => 1,
        Class::B64 => 2,
    };
    code.block_ids().map(|block| liveness.live_in(block).iter().map(words).sum()).max().unwrap_or(0)
}
