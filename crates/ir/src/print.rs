//! The text form of core code, for tests and for reading what lowering did.

use std::fmt::{Display, Formatter, Result};

use crate::{BlockId, Code, Instruction, Operand, Operation, Reg, Terminator};

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (id, block) in self.block_ids().zip(&self.blocks) {
            writeln!(f, "{id}:{}", if block.polls { " polls" } else { "" })?;
            block.instructions.iter().try_for_each(|instruction| writeln!(f, "  {instruction}"))?;
            writeln!(f, "  {}", block.terminator)?;
        }
        Ok(())
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.results.iter().try_for_each(|result| write!(f, "{result} "))?;
        if !self.results.is_empty() {
            write!(f, "= ")?;
        }
        match self.operation {
            Operation::Compute(op) => write!(f, "{op}")?,
            Operation::Special(special) => write!(f, "{special:?}")?,
            Operation::Load(access) => write!(f, "load {access}")?,
            Operation::Store(access) => write!(f, "store {access}")?,
            Operation::Atomic(access, op) => write!(f, "atomic {op:?} {access}")?,
            Operation::Collective(collective) => write!(f, "{collective:?}")?,
            other => write!(f, "{other:?}")?,
        }
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))
    }
}

impl Display for crate::Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{:?}.{}x{}{:+}", self.space, self.elements, self.bytes, self.offset)?;
        if self.order == crate::Order::Weak { Ok(()) } else { write!(f, " {:?}.{:?}", self.order, self.scope) }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Terminator::Jump(next) => write!(f, "jump {next}"),
            Terminator::Branch { condition, taken, otherwise } => write!(f, "if {condition} {taken} else {otherwise}"),
            Terminator::Switch { value, cases } => {
                write!(f, "switch {value}")?;
                cases.iter().try_for_each(|(case, target)| write!(f, " {case}:{target}"))
            }
            Terminator::Barrier(barrier) => {
                write!(f, "{} {}", if barrier.waits { "barrier" } else { "arrive" }, barrier.id)?;
                barrier.threads.iter().try_for_each(|threads| write!(f, " of {threads}"))?;
                barrier.vote.iter().try_for_each(|vote| write!(f, " voting {vote}"))?;
                write!(f, " then {}", barrier.next)
            }
            Terminator::Exit => write!(f, "exit"),
            Terminator::Trap(trap) => write!(f, "trap {trap:?}"),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Operand::Register(register) => write!(f, "{register}"),
            Operand::Immediate(value) => write!(f, "{value:#x}"),
            Operand::Bank(offset) => write!(f, "bank[{offset}]"),
        }
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "r{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "b{}", self.0)
    }
}
