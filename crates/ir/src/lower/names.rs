//! Scopes, and what the names in them stand for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use softwarp_ptx::ast;

use super::{Builder, Rejection, Type, alignment, guards};
use crate::program::{Definition, FunctionId};
use crate::source::FrameId;
use crate::{BlockId, Class, IntOp, Operand, Reg, SharedVariable, Space, bank};

/// One function in the course of being lowered.
pub(super) struct Activation {
    pub function: FunctionId,
    pub scopes: Vec<Scope>,
    /// Where `ret` goes.
    pub exit: BlockId,
    /// The source position of the call that this function is inlined into.
    pub caller: Option<FrameId>,
    /// The source position of the current statement.
    pub frame: Option<FrameId>,
}

#[derive(Default)]
pub(super) struct Scope {
    pub symbols: FxHashMap<String, Symbol>,
    /// `name<N>`. Its members become symbols when they are first used.
    ranges: FxHashMap<String, ast::Variable>,
}

#[derive(Clone, Debug)]
pub(super) enum Symbol {
    /// One register, the elements of a vector, or the halves of 128 bits.
    Registers(SmallVec<[Register; 1]>),
    /// A call parameter, kept in 32-bit registers.
    Words(Vec<Reg>),
    /// At this offset in the bank.
    KernelParameter(u32),
    /// At this offset in the routine's frame.
    Local {
        offset: u32,
        element_bytes: u8,
    },
    /// Given an address when it is first used, so that an unused one takes no room.
    Shared {
        module: u32,
        variable: Box<ast::Variable>,
    },
    Label(BlockId),
    /// Defined twice in one scope, as by inline assembly without braces.
    RepeatedLabel,
    BranchTargets(Vec<String>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Register {
    pub id: Reg,
    pub bits: u8,
}

/// The address of a variable in its own space.
pub(super) struct Address {
    pub space: Space,
    pub value: Operand,
}

impl Builder<'_, '_> {
    pub(super) fn activate(&mut self, function: FunctionId, caller: Option<FrameId>) {
        let exit = self.new_block();
        self.activations.push(Activation { function, scopes: vec![Scope::default()], exit, caller, frame: caller });
    }

    pub(super) fn activation(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("statements are lowered inside a function")
    }

    pub(super) fn scope(&mut self) -> &mut Scope {
        self.activation().scopes.last_mut().expect("a function has a scope")
    }

    pub(super) fn define(&mut self, variable: &ast::Variable, symbol: Symbol) {
        self.scope().symbols.insert(variable.name.clone(), symbol);
    }

    pub(super) fn declare(&mut self, variable: &ast::Variable) -> Result<(), Rejection> {
        if variable.range.is_some() {
            self.scope().ranges.insert(variable.name.clone(), variable.clone());
        } else {
            let symbol = self.allocate(variable)?;
            self.define(variable, symbol);
        }
        Ok(())
    }

    pub(super) fn allocate(&mut self, variable: &ast::Variable) -> Result<Symbol, Rejection> {
        Ok(match variable.space {
            ast::Space::Reg if variable.elements == 1 => {
                let ty = Type::from(variable.ty);
                let count = usize::from(variable.vector) * if ty.bits() > 64 { 2 } else { 1 };
                let register = |_| Register { id: self.code.add_register(ty.class()), bits: ty.bits().min(64) };
                Symbol::Registers((0..count).map(register).collect())
            }
            ast::Space::Param => {
                let count = self.lowering.admit_parameter(super::calls::words(variable));
                let words: Vec<_> = (0..count).map(|_| self.code.add_register(Class::B32)).collect();
                // A narrow store keeps the rest of its word, which must not seem to be alive before this point.
                words.iter().for_each(|&word| self.assign(word, Operand::Immediate(0)));
                Symbol::Words(words)
            }
            ast::Space::Local => self.allocate_local(variable),
            ast::Space::Shared => {
                Symbol::Shared { module: self.activation().function.module, variable: Box::new(variable.clone()) }
            }
            _ => return Err(Rejection::new(format!("the declaration of {} inside a function", variable.name))),
        })
    }

    pub(super) fn allocate_local(&mut self, variable: &ast::Variable) -> Symbol {
        let frame = &mut self.frame;
        let align = alignment(variable).max(4);
        let (start, gap) =
            (frame.used.min(u32::MAX.into()), guards::local_gap(self.lowering.layout, variable.bytes(), align));
        let offset = start.next_multiple_of(align.into()) + gap;
        frame.used = offset.saturating_add(variable.bytes()).saturating_add(gap);
        frame.bytes = frame.bytes.max(frame.used);
        frame.align = frame.align.max(align);
        let room = start..frame.used;
        self.guard_local(variable, offset, room);
        Symbol::Local { offset: offset as u32, element_bytes: variable.ty.bytes() as u8 }
    }

    /// The innermost declaration of `name` in the current function.
    pub(super) fn lookup(&mut self, name: &str) -> Option<&Symbol> {
        for depth in (0..self.activation().scopes.len()).rev() {
            let scope = &self.activation().scopes[depth];
            if !scope.symbols.contains_key(name) {
                let Some(range) = scope.range_of(name).cloned() else { continue };
                let symbol = self.allocate(&range).ok()?;
                self.activation().scopes[depth].symbols.insert(name.to_owned(), symbol);
            }
            return self.activation().scopes[depth].symbols.get(name);
        }
        None
    }

    /// The registers behind a name such as `%r1`, `v` or `v.x`.
    pub(super) fn registers(&mut self, name: &str) -> Option<SmallVec<[Register; 1]>> {
        let (name, element) = name.split_once('.').map_or((name, None), |(name, element)| (name, Some(element)));
        let Some(Symbol::Registers(registers)) = self.lookup(name) else { return None };
        let Some(element) = element else { return Some(registers.clone()) };
        let index = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&letter| letter == element)?;
        Some(SmallVec::from_buf([*registers.get(index % 4)?]))
    }

    pub(super) fn register(&mut self, name: &str) -> Result<Register, Rejection> {
        match self.registers(name).as_deref() {
            Some(&[register]) => Ok(register),
            _ => Err(Rejection::new(format!("{name}, which is not a declared register"))),
        }
    }

    pub(super) fn label(&mut self, name: &str) -> Result<BlockId, Rejection> {
        match self.lookup(name) {
            Some(Symbol::Label(block)) => Ok(*block),
            Some(Symbol::RepeatedLabel) => Err(Rejection::new(format!("the label {name}, which is defined twice"))),
            _ => Err(Rejection::new(format!("the label {name}, which is not defined"))),
        }
    }

    /// What `name + offset` means as a source operand: a register's contents or a symbol's address.
    pub(super) fn value_of(&mut self, name: &str, offset: i64) -> Result<(Operand, Class), Rejection> {
        let (value, class) = if let Some(&[register]) = self.registers(name).as_deref() {
            (register.id.into(), self.code.class(register.id))
        } else if let Some(address) = self.address_of(name) {
            (address.value, address.space.address_class())
        } else if let Some(Definition::Function(function)) = self.resolve(name) {
            (Operand::Immediate(self.lowering.program.function_address(function)), Class::B64)
        } else {
            self.special_register(name).ok_or_else(|| Rejection::new(self.undefined(name)))?
        };
        match (offset, class) {
            (0, _) => Ok((value, class)),
            (_, Class::Pred) => Err(Rejection::new("an offset from a predicate")),
            _ => Ok((self.with_constant(IntOp::Add, class, value, offset as u64), class)),
        }
    }

    pub(super) fn address_of(&mut self, name: &str) -> Option<Address> {
        let program = self.lowering.program;
        let (space, value) = match self.lookup(name) {
            Some(&Symbol::KernelParameter(offset)) => (Space::Param, Operand::Immediate(offset.into())),
            Some(&Symbol::Local { offset, .. }) => (Space::Local, self.frame_address(offset)),
            Some(Symbol::Shared { module, variable }) => {
                let (module, variable) = (*module, variable.clone());
                (Space::Shared, self.shared_address(module, &variable))
            }
            Some(_) => return None,
            None => match self.resolve(name)? {
                Definition::Device(id) => {
                    let used = &mut self.lowering.variables;
                    let index = used.iter().position(|&other| other == id).unwrap_or_else(|| {
                        used.push(id);
                        used.len() - 1
                    });
                    let space = if program.variables()[id.0 as usize].constant { Space::Const } else { Space::Global };
                    (space, Operand::Bank(bank::variable(self.lowering.parameter_bytes, index)))
                }
                Definition::Private(declaration) if program.declared(declaration).space == ast::Space::Shared => {
                    (Space::Shared, self.shared_address(declaration.module, program.declared(declaration)))
                }
                Definition::Private(_) | Definition::Function(_) => return None,
            },
        };
        Some(Address { space, value })
    }

    pub(super) fn frame_address(&mut self, offset: u32) -> Operand {
        self.with_constant(IntOp::Add, Class::B32, self.frame.base.into(), offset.into())
    }

    pub(super) fn element_bytes(&mut self, name: &str) -> Result<i64, Rejection> {
        let program = self.lowering.program;
        let bytes = match self.lookup(name) {
            Some(Symbol::Local { element_bytes, .. }) => Some(i64::from(*element_bytes)),
            Some(Symbol::Shared { variable, .. }) => Some(variable.ty.bytes() as i64),
            Some(_) => None,
            None => {
                let module = &program.modules[self.activation().function.module as usize];
                module.variables.iter().find(|variable| variable.name == name).map(|array| array.ty.bytes() as i64)
            }
        };
        bytes.ok_or_else(|| Rejection::new(format!("an element of {name}")))
    }

    /// Says why a name cannot be used.
    pub(super) fn undefined(&self, name: &str) -> String {
        match self.lowering.program.modules.iter().find_map(|module| module.find_unreadable(name)) {
            Some(item) => {
                format!("{name}, whose declaration on PTX line {} cannot be read ({})", item.line, item.reason)
            }
            None if name.starts_with('%') => format!("the register {name}"),
            None => format!("{name}, which no linked module defines"),
        }
    }

    pub(super) fn resolve(&mut self, name: &str) -> Option<Definition> {
        let module = self.activation().function.module;
        self.lowering.program.resolve(module, name)
    }

    fn shared_address(&mut self, module: u32, variable: &ast::Variable) -> Operand {
        let lowering = &mut *self.lowering;
        if variable.linkage == ast::Linkage::Extern {
            lowering.dynamic_shared_align = lowering.dynamic_shared_align.max(alignment(variable));
            return self.frame.dynamic_shared.into();
        }
        let gap = lowering.shared_gap_before(variable.bytes(), alignment(variable));
        let address = lowering.shared.entry((module, variable.line, variable.name.clone())).or_insert_with(|| {
            let start = lowering.shared_end.next_multiple_of(alignment(variable).into());
            lowering.shared_end = start.saturating_add(variable.bytes()).min(u32::MAX.into());
            lowering.shared_gaps += gap;
            let (address, bytes) = ((start + lowering.shared_gaps) as u32, variable.bytes() as u32);
            lowering.shared_variables.push(SharedVariable { name: variable.name.clone(), address, bytes });
            address
        });
        Operand::Immediate((*address).into())
    }
}

impl Scope {
    /// The `name<N>` declaration that covers `name`. The prefix may itself end in digits.
    fn range_of(&self, name: &str) -> Option<&ast::Variable> {
        let letters = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        (letters..name.len()).find_map(|split| {
            let range = self.ranges.get(&name[..split])?;
            (name[split..].parse::<u32>().ok()? < range.range?).then_some(range)
        })
    }
}
