//! Remembers how registers were computed, for as long as computing them again would give the same.

use smallvec::SmallVec;

use crate::analysis::Liveness;
use crate::{BlockId, Code, Instruction, Operand, Operation, Reg};

/// Fed every instruction in layout order.
pub(super) struct Definitions {
    /// Written in one place, which every read has passed. What such registers make of each other holds everywhere.
    stable: Vec<bool>,
    /// When each register was last written.
    written: Vec<u32>,
    known: Vec<Option<Definition>>,
    now: u32,
    block_start: u32,
}

#[derive(Clone)]
struct Definition {
    operation: Operation,
    arguments: SmallVec<[Operand; 3]>,
}

impl Definitions {
    pub fn new(code: &Code) -> Self {
        let mut stable: Vec<bool> = code.write_counts().iter().map(|&count| count == 1).collect();
        Liveness::new(code).live_in(BlockId(0)).iter().for_each(|register| stable[register.index()] = false);
        let count = stable.len();
        Definitions { stable, written: vec![0; count], known: vec![None; count], now: 0, block_start: 0 }
    }

    pub fn start_block(&mut self) {
        self.block_start = self.now + 1;
    }

    pub fn record(&mut self, instruction: &Instruction) {
        self.now += 1;
        for result in &instruction.results {
            // A register made since `new` has one write, just before its reads.
            let count = self.stable.len().max(result.index() + 1);
            self.stable.resize(count, true);
            self.written.resize(count, 0);
            self.known.resize(count, None);
            self.written[result.index()] = self.now;
            let is_pure = matches!(instruction.operation, Operation::Compute(_));
            let arguments = if is_pure { instruction.arguments.clone() } else { SmallVec::new() };
            self.known[result.index()] = Some(Definition { operation: instruction.operation, arguments });
        }
    }

    pub fn is_stable(&self, register: Reg) -> bool {
        self.stable[register.index()]
    }

    /// The operation that gave `operand` its value, whether or not its arguments still have theirs.
    pub fn operation(&self, operand: Operand) -> Option<Operation> {
        let register = operand.register().filter(|&r| self.is_stable(r) || self.is_in_block(r))?;
        Some(self.known[register.index()].as_ref()?.operation)
    }

    /// How `operand` was computed, if the arguments still have the values that they had then.
    fn get(&self, operand: Operand) -> Option<&Definition> {
        let register = operand.register()?;
        let definition = self.known[register.index()].as_ref()?;
        let mut reads = definition.arguments.iter().filter_map(|argument| argument.register());
        let holds = if self.is_in_block(register) {
            reads.all(|read| self.written[read.index()] < self.written[register.index()])
        } else {
            self.is_stable(register) && reads.all(|read| self.is_stable(read))
        };
        holds.then_some(definition)
    }

    /// The operation and arguments of a pure computation.
    pub fn computed(&self, operand: Operand) -> Option<(crate::Op, &[Operand])> {
        match self.get(operand)? {
            Definition { operation: Operation::Compute(op), arguments } => Some((*op, arguments)),
            _ => None,
        }
    }

    /// Whether the register's value was computed in the current block.
    pub fn is_in_block(&self, register: Reg) -> bool {
        self.written[register.index()] >= self.block_start
    }
}
