//! Gives each web of writes and the reads that they reach a register of its own, so that what is true of a register is
//! true wherever it appears. Most registers then have one write.

use crate::analysis::Liveness;
use crate::code::{add_register, rename_operands};
use crate::{Code, Reg};

pub(super) fn split(code: &mut Code) {
    let liveness = Liveness::new(code);
    // One provisional register for each value that enters a block, then one for each write.
    let mut classes = Vec::new();
    let mut first_entering = Vec::new();
    for id in code.block_ids() {
        first_entering.push(classes.len() as u32);
        classes.extend(liveness.live_in(id).iter().map(|&register| code.class(register)));
    }
    let mut sets = DisjointSets((0..classes.len() as u32).collect());
    let mut current = vec![Reg(0); code.registers.len()];
    for (id, block) in code.block_ids().zip(&mut code.blocks) {
        let entering = |block: crate::BlockId| liveness.live_in(block).iter().zip(first_entering[block.index()]..);
        entering(id).for_each(|(register, value)| current[register.index()] = Reg(value));
        for instruction in &mut block.instructions {
            rename_operands(instruction.arguments.iter_mut(), |register| current[register.index()]);
            for result in &mut instruction.results {
                let value = add_register(&mut classes, code.registers[result.index()]);
                sets.0.push(value.0);
                current[result.index()] = value;
                *result = value;
            }
        }
        rename_operands(block.terminator.arguments_mut(), |register| current[register.index()]);
        for next in block.terminator.successors() {
            entering(next).for_each(|(register, value)| sets.join(current[register.index()].0, value));
        }
    }

    let mut names = vec![None; classes.len()];
    code.registers.clear();
    for block in &mut code.blocks {
        block.rename(|value| {
            let web = sets.find(value.0) as usize;
            *names[web].get_or_insert_with(|| add_register(&mut code.registers, classes[web]))
        });
    }
}

/// Union-find: each element's parent.
struct DisjointSets(Vec<u32>);

impl DisjointSets {
    fn find(&mut self, mut element: u32) -> u32 {
        while self.0[element as usize] != element {
            let grandparent = self.0[self.0[element as usize] as usize];
            self.0[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
