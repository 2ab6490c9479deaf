//! The values that steer conditional nodes. Each is a word of device memory, whose address kernels get as its handle.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use softwarp_memory::Kind;
use softwarp_routine::{Cost, Members, Operand, Role, Routine};

use super::{Action, GraphId, Graphs};
use crate::allocation::{Owner, Request};
use crate::context::ContextState;
use crate::error::require;
use crate::{Context, Error, Purpose, Result, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionalKind {
    /// The first body unless the value is 0; otherwise the second, if there is one.
    If,
    While,
    /// The body with the value's number, if there is one.
    Switch,
}

pub struct Condition {
    context: Arc<ContextState>,
    address: u64,
    /// What each launch sets it to.
    initial: Option<u32>,
    has_node: AtomicBool,
}

/// So that a wild count cannot take all memory.
const MOST_BODIES: u32 = 1 << 20;

impl Graphs {
    /// Returns the handle. It serves one node, in this graph or within it.
    pub fn create_condition(&mut self, graph: GraphId, context: &Context, initial: Option<u32>) -> Result<u64> {
        let graph = self.graph_mut(graph)?;
        let purpose = Purpose::Variable { name: "a conditional node's value", constant: false };
        let request = Request::new(Kind::Device, size_of::<u32>() as u64);
        let address = context.platform().allocate(context.device(), request, Owner::Holder, purpose)?;
        let condition = Condition { context: context.state.clone(), address, initial, has_node: false.into() };
        condition.write(0);
        graph.conditions.push(Arc::new(condition));
        Ok(address)
    }

    /// The action for a conditional node in `graph`, with new and empty bodies.
    pub fn conditional(&mut self, graph: GraphId, handle: u64, kind: ConditionalKind, bodies: u32) -> Result<Action> {
        let most = match kind {
            ConditionalKind::If => 2,
            ConditionalKind::While => 1,
            ConditionalKind::Switch => MOST_BODIES,
        };
        require((1..=most).contains(&bodies), "this kind of node cannot have that many bodies")?;
        let condition = self.conditions_for(graph).find(|condition| condition.address == handle).cloned();
        let condition = condition.ok_or(Error::InvalidValue("the graph has no such conditional handle"))?;
        Ok(Action::Conditional { condition, kind, bodies: (0..bodies).map(|_| self.create()).collect() })
    }

    pub(super) fn claim_condition(&self, graph: GraphId, condition: &Arc<Condition>) -> Result {
        require(self.conditions_for(graph).any(|own| Arc::ptr_eq(own, condition)), "the handle is another graph's")?;
        require(!condition.has_node.swap(true, Ordering::Relaxed), "the handle has a node already")
    }

    fn conditions_for(&self, graph: GraphId) -> impl Iterator<Item = &Arc<Condition>> {
        self.lineage(graph).flat_map(|graph| self.graph(graph)).flat_map(|graph| &graph.conditions)
    }
}

impl Condition {
    pub fn handle(&self) -> u64 {
        self.address
    }

    pub(super) fn has_node(&self) -> bool {
        self.has_node.load(Ordering::Relaxed)
    }

    pub(super) fn reset(&self) {
        self.initial.into_iter().for_each(|value| self.write(value));
    }

    /// Shows an observer that the node reads the value, and so races with a kernel that sets it in no order with the node.
    pub(super) fn reading(&self) -> Routine {
        let (members, runs) = (Members::one(self.address), Box::new(|visit: &mut dyn FnMut(u64, u64)| visit(0, 4)));
        let operands = vec![Operand { members, reach: 4, alignment: 4, runs, role: Role::Read }];
        Routine { name: Task::DECISION, operands, cost: Cost::default(), mixes: false, body: Box::new(|_| {}) }
    }

    /// Which of `bodies` runs now. None does after a kernel's fault, which ends every loop.
    pub(super) fn choice(&self, kind: ConditionalKind, bodies: usize) -> Option<usize> {
        self.context.check().ok()?;
        let mut bytes = [0; 4];
        self.context.platform.memory.span(self.address, 4).ok()?.read(0, &mut bytes);
        let value = u32::from_le_bytes(bytes) as usize;
        Some(if kind == ConditionalKind::Switch { value } else { usize::from(value == 0) })
            .filter(|&body| body < bodies)
    }

    fn write(&self, value: u32) {
        let written = self.context.platform.memory.write(self.address, &value.to_le_bytes());
        debug_assert!(written.is_ok(), "a condition holds its memory");
    }
}

impl Drop for Condition {
    fn drop(&mut self) {
        self.context.platform.release(self.address);
    }
}
