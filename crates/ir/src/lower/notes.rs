//! [`Layout::Debug`]: the notes that tell a debugger of steps, calls and values.

use softwarp_ptx::ast;

use super::names::Symbol;
use super::{Builder, guards};
use crate::{Class, IntOp, Layout, Note, Op, Operand, Operation, Service, window};

impl Builder<'_, '_> {
    pub(super) fn note_entry(&mut self) {
        let id = self.activation().function;
        let function = self.lowering.program.function(id);
        self.note(Note::Enters { module: id.module as u16, line: function.line }, &[]);
        function.parameters.iter().for_each(|parameter| self.note_place(parameter));
    }

    pub(super) fn note_step(&mut self, line: u32) {
        let module = self.activation().function.module as u16;
        self.note(Note::Step { module, line }, &[]);
    }

    pub(super) fn note_return(&mut self, words: &[Operand]) {
        if self.lowering.layout == Layout::Debug {
            let halves = [0, 1].map(|index| words.get(index).copied().unwrap_or(Operand::Immediate(0)));
            let result = self.compute(Op::Pack, &halves);
            self.note(Note::Leaves, &[result]);
        }
    }

    /// Tells where a local variable or a parameter lies, if it is in memory.
    pub(super) fn note_place(&mut self, variable: &ast::Variable) {
        if self.notes_values()
            && matches!(self.lookup(&variable.name), Some(Symbol::Local { .. } | Symbol::KernelParameter(_)))
            && let Some(address) = self.address_of(&variable.name)
        {
            let wide = self.compute(Op::Widen { signed: false }, &[address.value]);
            let generic = self.with_constant(IntOp::Add, Class::B64, wide, window::base(address.space));
            self.note_value(&variable.name, generic);
            let function = self.activation().function;
            if let Some(extents) = self.lowering.depots.get(&function).filter(|_| guards::is_depot(variable)) {
                self.lowering.symbols.spread.insert((function.module as u16, variable.name.clone()), extents.clone());
            }
        }
    }

    /// Tells of the registers in an instruction's first operand, which is where results go.
    pub(super) fn note_results(&mut self, operand: &ast::Operand) {
        match operand {
            _ if !self.notes_values() => {}
            ast::Operand::Vector(parts) | ast::Operand::List(parts) => {
                parts.iter().for_each(|part| self.note_results(part))
            }
            ast::Operand::Pair(first, second) => [first, second].into_iter().for_each(|part| self.note_results(part)),
            ast::Operand::Name(name) => {
                let Ok(register) = self.register(name) else { return };
                let mut value = register.id.into();
                if matches!(register.bits, 8 | 16) {
                    value = self.compute(Op::Extend { bits: register.bits, signed: false }, &[value]);
                }
                let value = match self.code.class(register.id) {
                    Class::Pred => {
                        self.compute(Op::Select(Class::B64), &[Operand::Immediate(1), Operand::Immediate(0), value])
                    }
                    Class::B32 => self.compute(Op::Widen { signed: false }, &[value]),
                    Class::B64 => value,
                };
                self.note_value(name, value);
            }
            _ => {}
        }
    }

    /// In optimised code, one more use of a product could keep it from being fused, and so change results.
    fn notes_values(&mut self) -> bool {
        let module = self.activation().function.module as usize;
        self.lowering.layout == Layout::Debug && self.lowering.program.modules[module].is_debug()
    }

    fn note_value(&mut self, name: &str, value: Operand) {
        let names = &mut self.lowering.symbols.names;
        let next = names.len() as u32;
        let number = *names.entry(name.to_owned()).or_insert(next);
        self.note(Note::Value(number), &[value]);
    }

    fn note(&mut self, note: Note, arguments: &[Operand]) {
        if self.lowering.layout == Layout::Debug {
            self.emit(Operation::Service(Service::Note(note)), &[], arguments);
        }
    }
}
