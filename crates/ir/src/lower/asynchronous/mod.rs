//! Asynchronous copies, mbarriers and clusters.

mod bulk;
mod cluster;
mod copy;
mod mbarrier;
mod pointers;
mod tensor_map;

use softwarp_ptx::ast;

pub(super) use cluster::needs as cluster_needs;
pub(super) use pointers::{Pointers, stores_pointers};

use super::{Builder, Modifiers, Rejection, Type, memory};
use crate::{
    Access, Async, Class, Collective, Compare, IntOp, IntType, LaneMask, Op, Operand, Operation, Party, Queue,
};
use crate::{Space, Terminator, window};

const WORD: Type = Type::B(32);
const ZERO: Operand = Operand::Immediate(0);

type Lowered = Result<(), Rejection>;
type Lower = fn(&mut Builder, &ast::Instruction) -> Lowered;

/// How to lower the instruction, if it belongs here.
pub(super) fn lowering(instruction: &ast::Instruction, pointers: Pointers) -> Option<Lower> {
    choose(instruction, pointers).map(|_| lower as Lower)
}

fn lower(b: &mut Builder, instruction: &ast::Instruction) -> Lowered {
    b.require_architecture(first_architecture(instruction));
    choose(instruction, b.lowering.pointers).ok_or_else(misshapen)?(b, instruction)
}

fn first_architecture(instruction: &ast::Instruction) -> u32 {
    let has_any = |words: &[&str]| words.iter().any(|word| instruction.modifiers.contains(word));
    match instruction.opcode {
        _ if has_any(&["bulk", "cluster", "shared::cluster", "try_wait", "expect_tx", "complete_tx"]) => 90,
        "cvta" | "isspacep" => 0,
        "cp" | "mbarrier" => 80,
        _ => 90,
    }
}

fn choose(instruction: &ast::Instruction, pointers: Pointers) -> Option<Lower> {
    let has = |word| instruction.modifiers.contains(&word);
    let is_shared = instruction.modifiers.iter().any(|word| word.starts_with("shared"));
    Some(match instruction.opcode {
        "cp" if has("commit_group") || has("wait_group") || has("wait_all") => copy::group,
        "cp" if has("prefetch") => memory::cache_hint,
        "cp" if has("bulk") => bulk::copy,
        "cp" if has("mbarrier") => mbarrier::arrive_after_copies,
        "cp" => copy::copy,
        "st" | "red" if has("async") => bulk::send,
        "mbarrier" => mbarrier::lower,
        "tensormap" if has("replace") => tensor_map::replace,
        "tensormap" => tensor_map::publish,
        "barrier" if has("cluster") => cluster::barrier,
        "cvta" if is_shared && pointers == Pointers::Absolute => pointers::convert,
        "cvta" if has("shared::cluster") && !has("to") => cluster::to_generic,
        "mapa" => cluster::map_address,
        "getctarank" => cluster::rank_of_address,
        "isspacep" if has("shared") || has("shared::cta") => cluster::is_own,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn commit(&mut self, queue: Queue) {
        self.emit(Operation::Async(Async::Commit(queue)), &[], &[]);
    }

    /// `wgmma.wait_group`. On the card a product is one operation of four warps, so that any thread which has waited for
    /// it may give its tiles away. Here each warp does its part in its own time, and they must meet.
    pub(super) fn wait_for_warpgroup(&mut self, pending: u32) {
        self.wait(Queue::Matrix, pending);
        self.synchronize_warp();
        self.emit(Operation::Async(Async::Arrive { party: Party::Warpgroup, releases: true }), &[], &[]);
        self.await_party(Party::Warpgroup);
    }

    /// Makes an access to `shared::cluster` generic. Only generic addresses reach other blocks, which keeps the test for
    /// that away from ordinary shared accesses.
    pub(super) fn reach_cluster(
        &mut self,
        instruction: &ast::Instruction,
        at: Operand,
        access: &mut Access,
    ) -> Operand {
        if access.space != Space::Shared || !instruction.modifiers.contains(&"shared::cluster") {
            return at;
        }
        let address = self.generic(at, *access);
        (access.space, access.offset) = (Space::Generic, 0);
        address
    }

    /// Where an access goes, as a generic address.
    fn generic(&mut self, address: Operand, access: Access) -> Operand {
        let class = access.space.address_class();
        let address = self.with_constant(IntOp::Add, class, address, i64::from(access.offset) as u64);
        // Were it a sum, the passes would see through it, and make the access one to the block's own memory again.
        let window = Operand::Immediate(window::base(access.space) >> 32);
        if class == Class::B32 { self.compute(Op::Pack, &[address, window]) } else { address }
    }

    /// The generic address for an operand in `space`.
    fn generic_operand(&mut self, operand: &ast::Operand, space: Space) -> Result<Operand, Rejection> {
        let mut access = Access::plain(space, 1, 0);
        let address = memory::resolve(self, operand, &mut access)?;
        Ok(self.generic(address, access))
    }

    fn wait(&mut self, queue: Queue, pending: u32) {
        self.emit(Operation::Async(Async::Wait { queue, pending }), &[], &[]);
    }

    fn await_party(&mut self, party: Party) {
        self.repeat_until(|b| {
            let have_arrived = b.code.add_register(Class::Pred);
            b.emit(Operation::Async(Async::HaveArrived(party)), &[have_arrived], &[]);
            have_arrived.into()
        });
    }

    fn synchronize_warp(&mut self) {
        self.emit(Operation::Collective(Collective::Sync), &[], &[Operand::Immediate(LaneMask::MAX.into())]);
    }

    fn only_if(&mut self, condition: Operand, emit: impl FnOnce(&mut Self)) {
        self.guarded(Some(condition), emit);
    }

    /// A loop, whose body gives the condition that ends it.
    fn repeat_until(&mut self, body: impl FnOnce(&mut Self) -> Operand) {
        let (again, done) = (self.new_block(), self.new_block());
        self.end_block(Terminator::Jump(again), again);
        let condition = body(self);
        self.end_block(Terminator::Branch { condition, taken: done, otherwise: again }, done);
    }

    fn on_words(&mut self, op: IntOp, left: Operand, right: Operand) -> Operand {
        self.compute(Op::Int(op, IntType::U32), &[left, right])
    }

    fn compare_words(&mut self, compare: Compare, left: Operand, right: Operand) -> Operand {
        self.compute(Op::IntCompare(compare, IntType::U32), &[left, right])
    }
}

/// The modifiers, without the given words and the hints for caches.
fn modifiers_but<'a>(instruction: &ast::Instruction<'a>, words: &[&str]) -> Modifiers<'a> {
    let mut modifiers = Modifiers::new(instruction);
    while modifiers.take(|word| (words.contains(&word) || word.starts_with("L2::")).then_some(())).is_some() {}
    modifiers
}

/// The operands, without the cache policy.
fn operands_but_policy<'i, 'a>(instruction: &'i ast::Instruction<'a>) -> &'i [ast::Operand<'a>] {
    let policies = usize::from(instruction.modifiers.contains(&"L2::cache_hint"));
    &instruction.operands[..instruction.operands.len().saturating_sub(policies)]
}

fn constant(operand: &ast::Operand) -> Result<u32, Rejection> {
    match *operand {
        ast::Operand::Number(ast::Number::Int(value)) => value.try_into().map_err(|_| misshapen()),
        _ => Err(misshapen()),
    }
}

fn misshapen() -> Rejection {
    Rejection::new("operands of this shape")
}
