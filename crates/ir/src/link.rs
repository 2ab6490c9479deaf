//! Joins routines into one control-flow graph, in which a call is a jump and a return is a switch.
//!
//! Each routine has registers of its own, and values cross in a few shared ones. Only a call that can come back to its
//! caller saves anything on the stack. Callees get lower block numbers than their callers, so lanes that did not make a
//! call wait for those that did.

use rustc_hash::FxHashMap;

use crate::analysis::{Liveness, strongly_connected};
use crate::passes::{isolate_collectives, polling};
use crate::{
    Access, Block, BlockId, Class, Code, Compare, Instruction, IntOp, IntType, Linkage, Op, Operand, Operation,
};
use crate::{Origin, Reg, Space, Terminator};

pub(crate) struct Routine {
    /// Laid out, with its entry first.
    pub code: Code,
    pub address: u64,
    /// None for the kernel.
    pub signature: Option<Signature>,
}

/// Counted in 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub parameters: usize,
    pub results: usize,
}

pub(crate) struct Linked {
    pub code: Code,
    pub entry: BlockId,
    pub recursive: bool,
}

/// The kernel is the first routine.
pub(crate) fn link(mut routines: Vec<Routine>) -> Linked {
    let calls_observe = routines[1..].iter().any(|routine| routine.code.instructions().any(polling::observes));
    routines.iter_mut().for_each(|routine| polling::mark(&mut routine.code, calls_observe));

    let targets = Targets::new(&routines);
    let groups = strongly_connected(vec![0], |caller| {
        routines[caller as usize].code.instructions().flat_map(|call| targets.of(call)).collect()
    });
    let mut linker = Linker { entries: vec![BlockId(0); routines.len()], ..Linker::default() };
    for group in groups.iter().rev() {
        for &index in group {
            linker.append(index, std::mem::take(&mut routines[index as usize].code), &targets, group);
        }
    }
    linker.connect(&targets);
    let entry = isolate_collectives(&mut linker.code)[linker.entries[0].index()];
    Linked { code: linker.code, entry, recursive: linker.recursive }
}

/// Which routines a call may reach.
struct Targets {
    pointers: Vec<(u32, Option<Signature>)>,
    by_pointer: FxHashMap<u32, u32>,
}

impl Targets {
    fn new(routines: &[Routine]) -> Self {
        let pointers: Vec<_> = routines.iter().map(|routine| (routine.address as u32, routine.signature)).collect();
        Targets { by_pointer: pointers.iter().map(|entry| entry.0).zip(0..).skip(1).collect(), pointers }
    }

    fn of(&self, call: &Instruction) -> Vec<u32> {
        if call.operation != Operation::Linkage(Linkage::Call) {
            return Vec::new();
        }
        if let Operand::Immediate(pointer) = call.arguments[0] {
            return self.by_pointer.get(&(pointer as u32)).copied().into_iter().collect();
        }
        let wanted = Some(Signature { parameters: call.arguments.len() - 2, results: call.results.len() });
        (0..).zip(&self.pointers).filter(|(_, entry)| entry.1 == wanted).map(|(index, _)| index).collect()
    }
}

#[derive(Default)]
struct Linker {
    code: Code,
    /// The registers in which values cross: return site, stack pointer, then parameters or results.
    crossing: Vec<Reg>,
    entries: Vec<BlockId>,
    /// The block that ends in each call, and the routines that it may reach. It returns to the next block.
    calls: Vec<(BlockId, Vec<u32>)>,
    /// The block in which each routine returns.
    returns: Vec<(u32, BlockId)>,
    recursive: bool,
}

impl Linker {
    /// `group` has the routines that can lead back to this one.
    fn append(&mut self, index: u32, mut routine: Code, targets: &Targets, group: &[u32]) {
        let first_register = self.code.registers.len() as u32;
        let relocated = |register: Reg| Reg(register.0 + first_register);
        self.code.registers.extend(&routine.registers);
        let is_call = |instruction: &&Instruction| instruction.operation == Operation::Linkage(Linkage::Call);
        let mut starts = Vec::new();
        let mut next = self.code.blocks.len() as u32;
        for block in &routine.blocks {
            starts.push(BlockId(next));
            next += 1 + block.instructions.iter().filter(is_call).count() as u32;
        }
        self.entries[index as usize] = starts[0];

        let reenters = |call: &Instruction| targets.of(call).iter().any(|target| group.contains(target));
        let mut saves = live_across(&routine, reenters).into_iter();
        for mut block in std::mem::take(&mut routine.blocks) {
            block.rename(relocated);
            block.terminator.successors_mut().into_iter().for_each(|next| *next = starts[next.index()]);
            let mut returns = false;
            self.code.add_block(Block { polls: block.polls, ..Block::new(Terminator::Exit, block.origin) });
            for instruction in block.instructions {
                match instruction.operation {
                    Operation::Linkage(Linkage::Enter) => self.receive(0, &instruction.results, instruction.origin),
                    Operation::Linkage(Linkage::Return) => {
                        self.send(0, &instruction.arguments, instruction.origin);
                        returns = true;
                    }
                    Operation::Linkage(Linkage::Call) => {
                        let saved = reenters(&instruction).then(|| saves.next()).flatten();
                        let saved = saved.map(|saved| saved.into_iter().map(relocated).collect());
                        self.call(&instruction, targets.of(&instruction), saved);
                    }
                    _ => self.last_block().instructions.push(instruction),
                }
            }
            (self.last_block().terminator, self.last_block().origin) = (block.terminator, block.origin);
            if returns {
                self.returns.push((index, BlockId(self.code.blocks.len() as u32 - 1)));
            }
        }
    }

    fn call(&mut self, call: &Instruction, targets: Vec<u32>, saved: Option<Vec<Reg>>) {
        let origin = call.origin;
        let mut stack = call.arguments[1];
        let mut slots = Vec::new();
        if let Some(saved) = saved {
            self.recursive = true;
            // Even an empty save takes room, so that endless recursion overflows the stack.
            self.emit(
                Operation::Store(Access::plain(Space::Local, 4, 0)),
                &[],
                &[stack, Operand::Immediate(0)],
                origin,
            );
            let mut end = 4u32;
            for register in saved {
                let bytes = if self.code.class(register) == Class::B64 { 8 } else { 4 };
                let access = Access::plain(Space::Local, bytes as u8, end.next_multiple_of(bytes) as i32);
                end = access.offset as u32 + bytes;
                let mut value = register.into();
                if self.code.class(register) == Class::Pred {
                    value = self.compute(
                        Op::Select(Class::B32),
                        &[Operand::Immediate(1), Operand::Immediate(0), value],
                        origin,
                    );
                }
                self.emit(Operation::Store(access), &[], &[stack, value], origin);
                slots.push((register, access));
            }
            let bytes = end.next_multiple_of(16);
            stack = self.compute(Op::Int(IntOp::Add, IntType::U32), &[stack, Operand::Immediate(bytes.into())], origin);
            slots.iter_mut().for_each(|(_, access)| access.offset -= bytes as i32);
        }
        let site = Operand::Immediate(self.calls.len() as u64);
        self.send(0, &[&[site, stack], &call.arguments[2..]].concat(), origin);
        *self.last_block() = Block {
            terminator: Terminator::Switch { value: call.arguments[0], cases: Vec::new() },
            origin,
            ..std::mem::replace(self.last_block(), Block::new(Terminator::Exit, origin))
        };
        self.calls.push((BlockId(self.code.blocks.len() as u32 - 1), targets));

        self.code.add_block(Block::new(Terminator::Exit, origin));
        let stack = self.crossing(1).into();
        for (register, access) in slots {
            if self.code.class(register) == Class::Pred {
                let word = self.code.add_register(Class::B32);
                self.emit(Operation::Load(access), &[word], &[stack], origin);
                let is_set = Operation::Compute(Op::IntCompare(Compare::Ne, IntType::U32));
                self.emit(is_set, &[register], &[word.into(), Operand::Immediate(0)], origin);
            } else {
                self.emit(Operation::Load(access), &[register], &[stack], origin);
            }
        }
        self.receive(2, &call.results, origin);
    }

    /// Fills in where calls and returns go, now that every routine has its place.
    fn connect(&mut self, targets: &Targets) {
        let mut sites = vec![Vec::new(); self.entries.len()];
        for (site, (block, callees)) in (0..).zip(&self.calls) {
            callees.iter().for_each(|&callee| sites[callee as usize].push((site, BlockId(block.0 + 1))));
            let terminator = &mut self.code.blocks[block.index()].terminator;
            match (&mut *terminator, &callees[..]) {
                (Terminator::Switch { value: Operand::Immediate(_), .. }, &[callee]) => {
                    *terminator = Terminator::Jump(self.entries[callee as usize]);
                }
                (Terminator::Switch { cases, .. }, _) => {
                    cases.extend(
                        callees
                            .iter()
                            .map(|&callee| (targets.pointers[callee as usize].0, self.entries[callee as usize])),
                    );
                }
                _ => {}
            }
        }
        for (routine, block) in std::mem::take(&mut self.returns) {
            let (value, cases) = (self.crossing(0).into(), sites[routine as usize].clone());
            self.code.blocks[block.index()].terminator = Terminator::Switch { value, cases };
        }
    }

    fn send(&mut self, first: usize, values: &[Operand], origin: Origin) {
        for (position, &value) in (first..).zip(values) {
            let register = self.crossing(position);
            self.emit(Operation::Compute(Op::Move(Class::B32)), &[register], &[value], origin);
        }
    }

    fn receive(&mut self, first: usize, registers: &[Reg], origin: Origin) {
        for (position, &register) in (first..).zip(registers) {
            let value = self.crossing(position).into();
            self.emit(Operation::Compute(Op::Move(Class::B32)), &[register], &[value], origin);
        }
    }

    fn crossing(&mut self, position: usize) -> Reg {
        while self.crossing.len() <= position {
            self.crossing.push(self.code.add_register(Class::B32));
        }
        self.crossing[position]
    }

    fn compute(&mut self, op: Op, arguments: &[Operand], origin: Origin) -> Operand {
        let result = self.code.add_register(op.signature().result);
        self.emit(Operation::Compute(op), &[result], arguments, origin);
        result.into()
    }

    fn emit(&mut self, operation: Operation, results: &[Reg], arguments: &[Operand], origin: Origin) {
        self.last_block().instructions.push(Instruction::new(operation, results, arguments, origin));
    }

    fn last_block(&mut self) -> &mut Block {
        self.code.blocks.last_mut().expect("instructions are appended to a block")
    }
}

/// For each instruction that `chosen` accepts, in order, the registers that must survive it.
fn live_across(code: &Code, chosen: impl Fn(&Instruction) -> bool) -> Vec<Vec<Reg>> {
    if !code.instructions().any(&chosen) {
        return Vec::new();
    }
    let liveness = Liveness::new(code);
    let mut found = Vec::new();
    for id in code.block_ids().rev() {
        let mut live = liveness.live_at_end(code, id);
        for instruction in code.block(id).instructions.iter().rev() {
            for result in &instruction.results {
                live.remove(result);
            }
            if chosen(instruction) {
                let mut registers: Vec<Reg> = live.iter().copied().collect();
                registers.sort_unstable();
                found.push(registers);
            }
            live.extend(instruction.reads());
        }
    }
    found.reverse();
    found
}
