//! Writes a planned kernel as one LLVM function, which runs a block's gangs in rounds from barrier to barrier.

mod collective;
mod compute;
mod control;
mod float;
mod global;
mod integer;
mod matrix;
mod outcall;
mod private;
mod reach;
mod rounds;
mod rows;
mod text;
mod transfer;
mod values;

use std::cell::RefCell;
use std::mem::offset_of;

use rustc_hash::{FxHashMap, FxHashSet};
use softwarp_ir::{BlockId, Class, Instruction, Op, Operation, Reg, Scope, Service, Space, Special};

pub use outcall::Site;
use text::{I32, Label, POINTER, Text, Type, Value, Variable};
use values::Held;

use crate::frame::Frame;
use crate::plan::Plan;
use crate::plan::outputs::pure_outputs;
use crate::plan::shape::Shape;
use crate::plan::suspension::Suspensions;

/// The name of the compiled function. [`crate::frame::Entry`] is its type.
pub const ENTRY: &str = "block";

const FRAME: Value = POINTER.parameter("frame");
const BANK: Value = POINTER.parameter("bank");
const CONTEXTS: Value = POINTER.parameter("contexts");
const SHARED: Value = POINTER.parameter("shared");
const PLANES: Value = POINTER.parameter("planes");

pub struct Emitted {
    pub text: String,
    pub sites: Vec<Site>,
}

/// `native` is the number of 32-bit lanes in one of the processor's vectors.
pub fn emit(plan: &Plan, suspensions: &Suspensions, native: usize) -> Emitted {
    let t = Text::default();
    let code = &plan.kernel.code;
    let mut pending = FxHashMap::default();
    for id in code.block_ids().filter(|&id| plan.is_divergent(id) || !plan.frontiers[id.index()].is_empty()) {
        for block in plan.followers(id) {
            pending.entry(block).or_insert_with(|| (t.variable(I32), t.label()));
        }
    }
    let is_float = |instruction: &&Instruction| matches!(instruction.operation, Operation::Compute(Op::Float(..)));
    let fixed = rounds::Fixed::load(&t);
    let mut emitter = Emitter {
        plan,
        suspensions,
        native,
        gang: rounds::Gang::open(&t, &fixed, plan, suspensions),
        fixed,
        starts: code.blocks.iter().map(|_| t.label()).collect(),
        pending,
        arriving: t.variable(I32),
        block: BlockId(0),
        mask: I32.constant(0),
        held: FxHashMap::default(),
        variables: FxHashMap::default(),
        verified: FxHashMap::default(),
        checked: FxHashMap::default(),
        early: FxHashMap::default(),
        outputs: pure_outputs(plan),
        floats: code.instructions().filter(is_float).map(|instruction| instruction.results[0]).collect(),
        sites: RefCell::default(),
        t: &t,
    };
    emitter.rounds();
    let sites = emitter.sites.into_inner();
    let bank_bytes = softwarp_ir::bank::PARAMETERS + plan.kernel.parameter_bytes;
    let heading = format!(
        "define i32 @{ENTRY}({FRAME}, ptr noalias readonly dereferenceable({bank_bytes}) {BANK:#}, ptr noalias {CONTEXTS:#}, {SHARED}, {PLANES}) {}",
        tuning(native)
    );
    Emitted { text: t.finish(&heading, &outcall::thunk(native)), sites }
}

/// LLVM expands gathers lane by lane for many processors that have them. That is no faster, and slow to compile.
fn tuning(native: usize) -> &'static str {
    if cfg!(target_arch = "x86_64") && native == 8 { "\"tune-cpu\"=\"skylake\"" } else { "" }
}

struct Emitter<'a> {
    t: &'a Text,
    plan: &'a Plan,
    suspensions: &'a Suspensions,
    native: usize,
    fixed: rounds::Fixed,
    gang: rounds::Gang,
    /// By block: where it starts, for the lanes in `arriving`.
    starts: Vec<Label>,
    /// For a block at which lanes may wait: their mask, and the code that looks at it.
    pending: FxHashMap<BlockId, (Variable, Label)>,
    arriving: Variable,
    /// The block being written, and its active lanes.
    block: BlockId,
    mask: Value,
    /// The registers that this block has read or written so far.
    held: FxHashMap<Reg, Held>,
    /// The parts of the registers that pass between blocks.
    variables: FxHashMap<Reg, Vec<Variable>>,
    /// For a register with a shared address: the accesses that have been checked.
    verified: FxHashMap<Reg, reach::Reach>,
    /// The same for a register with a global address.
    checked: FxHashMap<Reg, global::Checked>,
    /// What loads have given that were done before their time, by the number of instructions that follow them.
    early: FxHashMap<usize, Held>,
    outputs: FxHashSet<(BlockId, Reg)>,
    /// The registers that float arithmetic writes.
    floats: FxHashSet<Reg>,
    sites: RefCell<Vec<Site>>,
}

impl Emitter<'_> {
    /// `rest` is what follows in the block.
    fn instruction(&mut self, instruction: &Instruction, rest: &[Instruction]) {
        if let Some(loaded) = self.early.remove(&rest.len()) {
            return self.write(instruction.results[0], loaded);
        }
        let arguments: Vec<Held> = (0..instruction.arguments.len())
            .map(|index| self.read(instruction.arguments[index], instruction.argument_class(index)))
            .collect();
        let results = match instruction.operation {
            Operation::Compute(op) => self.compute(op, &arguments).map(|result| vec![result]),
            Operation::Special(special) => {
                self.special(special, &self.plan.result_shape(instruction)).map(|result| vec![result])
            }
            Operation::Load(access) | Operation::Store(access) => match access.space {
                Space::Global | Space::Const | Space::Generic => {
                    self.global_access(instruction, access, &arguments, rest)
                }
                Space::Shared => self.shared_access(instruction, access, &arguments, rest),
                Space::Local => self.local_access(instruction, access, &arguments),
                Space::Param => None,
            },
            Operation::Atomic(access, op) if access.space == Space::Shared => {
                self.shared_atomic(instruction, access, op, &arguments)
            }
            Operation::Collective(kind) => self.collective(instruction, kind, &arguments),
            // A block's threads all run on one host thread, in the order in which they are written here.
            Operation::Fence { scope: Scope::Block, .. } | Operation::Service(Service::Sleep) => Some(Vec::new()),
            Operation::Async(operation) if operation.is_note() => Some(Vec::new()),
            Operation::Fence { sequential, .. } => {
                self.t.line(format_args!("fence {}", if sequential { "seq_cst" } else { "acq_rel" }));
                Some(Vec::new())
            }
            _ => None,
        };
        let results = results.unwrap_or_else(|| self.outcall(instruction, &arguments));
        for (&register, result) in instruction.results.iter().zip(results) {
            self.write(register, result);
        }
    }

    fn special(&self, special: Special, shape: &Shape) -> Option<Held> {
        let t = self.t;
        if let Some(part) = self.plan.index_part(special) {
            let thread = match shape {
                Shape::Affine(_) => self.gang.first_thread,
                _ => t.binary("add", self.splat(self.gang.first_thread), self.lane_numbers(I32, 1)),
            };
            let quotient = t.with("udiv", thread, part.divisor.into());
            return Some(Held::new(
                shape.clone(),
                part.modulus.map_or(quotient, |modulus| t.with("urem", quotient, modulus.into())),
                None,
            ));
        }
        let value = match special {
            Special::BlockIndex(0) => self.gang.block_x,
            Special::BlockIndex(axis) => self.fixed.block_index[usize::from(axis)],
            Special::ActiveMask => self.mask,
            Special::BarrierVotes => t.load(I32, field(t, offset_of!(Frame, votes))),
            _ => return None,
        };
        Some(Held::new(shape.clone(), value, None))
    }

    fn width(&self) -> usize {
        self.plan.width
    }

    fn splat(&self, scalar: Value) -> Value {
        self.t.splat(scalar, self.width())
    }

    /// `0, step, 2 * step, …`
    fn lane_numbers(&self, element: Type, step: i64) -> Value {
        self.t.table(element, (0..self.width() as i64).map(|lane| lane * step))
    }

    fn all_lanes(&self) -> Value {
        I32.constant((1 << self.width()) - 1)
    }

    /// Whether the block is known to run with every lane active.
    fn is_whole(&self) -> bool {
        self.mask == self.all_lanes()
    }
}

fn field(t: &Text, offset: usize) -> Value {
    t.offset(FRAME, offset as i64)
}

fn scalar_type(class: Class) -> Type {
    Type::int(crate::plan::shape::bits(class))
}
