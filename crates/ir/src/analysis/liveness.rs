//! Which registers hold a value that may still be read.

use rustc_hash::FxHashSet;

use crate::{BlockId, Class, Code, Reg};

pub struct Liveness {
    live_in: Vec<Vec<Reg>>,
}

impl Liveness {
    pub fn new(code: &Code) -> Self {
        let mut live_in: Vec<Vec<Reg>> = vec![Vec::new(); code.blocks.len()];
        Liveness::walk(code, |block, register| {
            live_in[block.index()].push(register);
            true
        });
        Liveness { live_in }
    }

    /// Whether [`Liveness::new`] would list more registers than this. It takes no memory for them.
    pub(crate) fn exceeds(code: &Code, limit: u64) -> bool {
        let mut count = 0;
        if code.blocks.len() as u64 * code.registers.len() as u64 > limit {
            Liveness::walk(code, |_, _| {
                count += 1;
                count <= limit
            });
        }
        count > limit
    }

    /// Tells of each register that is alive on entry to a block, until `goes_on` has had enough. It walks back from each
    /// use, so the cost is the size of the answer.
    fn walk(code: &Code, mut goes_on: impl FnMut(BlockId, Reg) -> bool) {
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
        let mut last_alive = vec![None; code.blocks.len()];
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
                if last_alive[block.index()].replace(register) != Some(register) {
                    if !goes_on(block, register) {
                        return;
                    }
                    pending.extend(predecessors[block.index()].iter().filter(|p| writes[p.index()] != Some(register)));
                }
            }
        }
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use softwarp_ptx::Module;

    use super::*;
    use crate::Program;

    #[test]
    fn the_count_is_that_of_the_lists() {
        let module = Module::parse(include_str!("../../tests/lowering/seed.ptx").to_owned()).unwrap();
        let code = Program::link(vec![Arc::new(module)]).lower("k").unwrap().code;
        let liveness = Liveness::new(&code);
        let count: u64 = code.block_ids().map(|block| liveness.live_in(block).len() as u64).sum();
        assert!(Liveness::exceeds(&code, count - 1) && !Liveness::exceeds(&code, count));
    }
}
