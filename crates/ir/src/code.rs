//! Instructions and control flow.

mod graph;

pub use graph::Code;
pub(crate) use graph::add_register;
use smallvec::{SmallVec, smallvec};

use crate::{Class, Op, Origin};

/// A virtual register. It may be written in several places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

/// A basic block. In a finished kernel, running the lowest-numbered block first makes diverged lanes meet again as
/// early as they can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Reg),
    /// Only the bits of the class that the instruction expects count; a predicate is 0 or 1.
    Immediate(u64),
    /// The value at this offset of the launch's [`bank`](crate::bank).
    Bank(u32),
}

impl Operand {
    pub fn register(self) -> Option<Reg> {
        match self {
            Operand::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Operand::Register(register)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Where the terminator came from.
    pub origin: Origin,
    /// This block heads a loop that may wait for another thread, for the host or for time to pass.
    pub polls: bool,
}

/// All arguments are read before any result is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub operation: Operation,
    pub results: SmallVec<[Reg; 2]>,
    pub arguments: SmallVec<[Operand; 3]>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Compute(Op),
    Special(Special),
    /// From the address, one result for each element. Narrow elements are zero-extended.
    Load(Access),
    /// The address, then one value for each element.
    Store(Access),
    /// The address, the value, and for a compare-and-swap the replacement. The old value is the result, if there is
    /// one. A 128-bit value takes two places.
    Atomic(Access, AtomicOp),
    Fence {
        scope: Scope,
        sequential: bool,
    },
    /// Waits for the lanes in its first argument. The first instruction of its block, unless both it and the first
    /// are a [`Collective::Matrix`].
    Collective(Collective),
    Service(Service),
    Texture(crate::TextureOp),
    Async(crate::Async),
    /// Gone from a finished kernel.
    Linkage(Linkage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// Along the axis 0, 1 or 2.
    ThreadIndex(u8),
    BlockIndex(u8),
    Lane,
    Warp,
    /// Of the block in its cluster.
    ClusterRank,
    ActiveMask,
    /// How many threads voted true at the barrier that this thread passed last.
    BarrierVotes,
    Multiprocessor,
    MultiprocessorCount,
    GridId,
    Cycles,
    Nanoseconds,
    /// The generic addresses of constant memory start here.
    ConstantStart,
    ConstantEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    /// Addressed like `Global`; never written while a kernel runs.
    Const,
    Shared,
    Local,
    Param,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The size of an element. The whole access must be aligned to its whole size.
    pub bytes: u8,
    pub elements: u8,
    /// Added to the address argument, wrapping at the address's width.
    pub offset: i32,
    pub order: Order,
    pub scope: Scope,
    /// On the card, the access goes on after its instruction, until the thread waits for this queue.
    pub queue: Option<crate::Queue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Weak,
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    Block,
    Cluster,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    /// On as many values of the type as fill the access.
    FloatAdd(crate::FloatType),
    FloatMin(crate::FloatType),
    FloatMax(crate::FloatType),
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    Increment,
    Decrement,
    And,
    Or,
    Xor,
    Exchange,
    CompareSwap,
    /// On an mbarrier.
    Signal(crate::Signal),
}

/// Arguments are listed after the member mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    Sync,
    /// Value, lane or distance, and PTX's packed segment mask and clamp. Gives the value and whether the source lane
    /// was in range.
    Shuffle(ShuffleMode),
    /// Gives the mask of the members whose predicate holds, and the mask of the members that took part.
    Ballot,
    /// Of a 64-bit value. Gives the mask of the members with the same value, and the mask of those that took part.
    Match,
    Reduce(Reduction),
    /// Among the active lanes of two warps that run in step, whatever the mask. Of a value and a lane up to 63, gives that
    /// lane's value and the two halves of the mask of the lanes whose value is not 0.
    Wavefront,
    /// Over the whole warp, on 32-bit values.
    Matrix(crate::Matrix),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShuffleMode {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    Min { signed: bool },
    Max { signed: bool },
    And,
    Or,
    Xor,
}

/// What the runtime does for a thread. Arguments and results are 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// Format and argument buffer.
    Printf,
    /// Message, file, line and function.
    AssertFailed,
    Malloc,
    Free,
    /// A function of the device runtime. It always has its result.
    Runtime(crate::RuntimeCall),
    /// A hint that the thread is waiting for something.
    Sleep,
    /// A local address and a size. Tells observers that those bytes are a fresh variable, or else a gap between
    /// variables. Not in [`Layout::Tight`](crate::Layout), and without effect on the program.
    MarkLocal {
        usable: bool,
    },
    /// Only in [`Layout::Debug`](crate::Layout), and without effect on the program.
    Note(crate::Note),
}

/// Calls between routines that were not inlined. All values are 32-bit words, but for a function pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Gives the return site, the stack pointer and the parameters.
    Enter,
    /// Takes the function pointer, the stack pointer and the arguments.
    Call,
    /// Takes the return site, the stack pointer that `Enter` gave, and the results.
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Operand,
        taken: BlockId,
        otherwise: BlockId,
    },
    /// On a 32-bit value. One that has no case is an invalid program counter.
    Switch {
        value: Operand,
        cases: Vec<(u32, BlockId)>,
    },
    Barrier(Barrier),
    Exit,
    Trap(Trap),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Barrier {
    pub id: Operand,
    /// How many threads to wait for; without it, all that have not exited.
    pub threads: Option<Operand>,
    /// A predicate to count; see [`Special::BarrierVotes`].
    pub vote: Option<Operand>,
    /// False for a mere arrival.
    pub waits: bool,
    /// The program promises that the threads of a warp come to this very instruction, as with `__syncthreads`.
    pub aligned: bool,
    pub next: BlockId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trap {
    /// The program's own `trap`.
    Explicit,
    /// The card refuses the instruction as it is used here, for this reason.
    Illegal(&'static str),
    /// The module's `.target` lacks the instruction. The text says what to build for.
    BeyondTarget(String),
    /// Something that softwarp lacks, or cannot read.
    Unsupported(String),
}

impl Special {
    pub fn class(self) -> Class {
        use Special::*;
        match self {
            GridId | Cycles | Nanoseconds | ConstantStart | ConstantEnd => Class::B64,
            _ => Class::B32,
        }
    }
}

impl Space {
    pub fn address_class(self) -> Class {
        match self {
            Space::Global | Space::Const | Space::Generic => Class::B64,
            Space::Shared | Space::Local | Space::Param => Class::B32,
        }
    }
}

impl Access {
    /// An ordinary access to one element.
    pub fn plain(space: Space, bytes: u8, offset: i32) -> Self {
        Access { space, bytes, elements: 1, offset, order: Order::Weak, scope: Scope::Block, queue: None }
    }

    #[inline]
    pub fn total_bytes(self) -> u32 {
        u32::from(self.bytes) * u32::from(self.elements)
    }

    pub fn value_class(self) -> Class {
        if self.bytes > 4 { Class::B64 } else { Class::B32 }
    }
}

impl Instruction {
    pub fn new(operation: Operation, results: &[Reg], arguments: &[Operand], origin: Origin) -> Self {
        Instruction { operation, results: results.into(), arguments: arguments.into(), origin }
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> + '_ {
        self.arguments.iter().filter_map(|argument| argument.register())
    }

    /// The class in which the argument at `index` is read.
    pub fn argument_class(&self, index: usize) -> Class {
        match (self.operation, index) {
            (Operation::Compute(op), _) => op.signature().arguments[index],
            (Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _), 0) => {
                access.space.address_class()
            }
            (Operation::Store(access) | Operation::Atomic(access, _), _) => access.value_class(),
            (Operation::Async(operation), _) => operation.argument_class(index),
            (Operation::Texture(_), 0) => Class::B64,
            (Operation::Collective(Collective::Ballot), 1) => Class::Pred,
            (Operation::Collective(Collective::Match), 1) | (Operation::Service(_), _) => Class::B64,
            _ => Class::B32,
        }
    }

    /// Whether the instruction must run even if nothing reads its results.
    pub fn has_effect(&self) -> bool {
        match self.operation {
            Operation::Compute(_) | Operation::Special(_) => false,
            Operation::Texture(crate::TextureOp::Sample(_) | crate::TextureOp::Query(_)) => false,
            Operation::Load(access) => access.order != Order::Weak || access.queue.is_some(),
            _ => true,
        }
    }
}

impl Terminator {
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Terminator::Jump(next) | Terminator::Barrier(Barrier { next, .. }) => smallvec![*next],
            Terminator::Branch { taken, otherwise, .. } => smallvec![*taken, *otherwise],
            Terminator::Switch { cases, .. } => cases.iter().map(|case| case.1).collect(),
            Terminator::Exit | Terminator::Trap(_) => SmallVec::new(),
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> + use<> {
        let operands = match self {
            Terminator::Branch { condition: operand, .. } | Terminator::Switch { value: operand, .. } => {
                [Some(*operand), None, None]
            }
            Terminator::Barrier(barrier) => [Some(barrier.id), barrier.threads, barrier.vote],
            Terminator::Jump(_) | Terminator::Exit | Terminator::Trap(_) => [None; 3],
        };
        operands.into_iter().flatten().filter_map(Operand::register)
    }

    pub(crate) fn successors_mut(&mut self) -> SmallVec<[&mut BlockId; 2]> {
        match self {
            Terminator::Jump(next) | Terminator::Barrier(Barrier { next, .. }) => smallvec![next],
            Terminator::Branch { taken, otherwise, .. } => smallvec![taken, otherwise],
            Terminator::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.1).collect(),
            Terminator::Exit | Terminator::Trap(_) => SmallVec::new(),
        }
    }

    pub(crate) fn arguments_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let operands = match self {
            Terminator::Branch { condition: operand, .. } | Terminator::Switch { value: operand, .. } => {
                [Some(operand), None, None]
            }
            Terminator::Barrier(barrier) => [Some(&mut barrier.id), barrier.threads.as_mut(), barrier.vote.as_mut()],
            Terminator::Jump(_) | Terminator::Exit | Terminator::Trap(_) => [None, None, None],
        };
        operands.into_iter().flatten()
    }
}

impl Block {
    pub(crate) fn new(terminator: Terminator, origin: Origin) -> Self {
        Block { instructions: Vec::new(), terminator, origin, polls: false }
    }

    /// Whether a thread that comes here is as good as gone.
    pub fn only_exits(&self) -> bool {
        self.instructions.is_empty() && self.terminator == Terminator::Exit
    }

    /// Where a thread stands that is about to run this block.
    pub fn first_origin(&self) -> Origin {
        self.instructions.first().map_or(self.origin, |instruction| instruction.origin)
    }

    /// Every register read, once for each use.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + '_ {
        self.instructions.iter().flat_map(Instruction::reads).chain(self.terminator.reads())
    }

    pub fn writes(&self) -> impl Iterator<Item = Reg> + '_ {
        self.instructions.iter().flat_map(|instruction| instruction.results.iter().copied())
    }

    pub(crate) fn rename(&mut self, mut name: impl FnMut(Reg) -> Reg) {
        for instruction in &mut self.instructions {
            rename_operands(instruction.arguments.iter_mut(), &mut name);
            instruction.results.iter_mut().for_each(|result| *result = name(*result));
        }
        rename_operands(self.terminator.arguments_mut(), name);
    }
}

pub(crate) fn rename_operands<'a>(operands: impl Iterator<Item = &'a mut Operand>, mut name: impl FnMut(Reg) -> Reg) {
    for operand in operands {
        if let Operand::Register(register) = operand {
            *register = name(*register);
        }
    }
}
