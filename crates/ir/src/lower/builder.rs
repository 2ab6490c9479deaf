//! Emits the core instructions of one routine.

use softwarp_ptx::ast;

use super::names::{Activation, Register};
use super::{Lowering, Rejection, Type, number_bits};
use crate::{Block, BlockId, Class, Code, Instruction, IntOp, IntType, Logic, Op, Operand, Operation, Origin, Reg};
use crate::{Special, Terminator};

pub(crate) struct Builder<'a, 'p> {
    pub(super) lowering: &'a mut Lowering<'p>,
    pub(super) code: Code,
    pub(super) current: BlockId,
    pub(super) origin: Origin,
    /// The function being lowered, after those that it is inlined into.
    pub(super) activations: Vec<Activation>,
    pub(super) frame: Frame,
    /// While set, only the lanes in which this holds have their registers written.
    pub(super) guard: Option<Operand>,
    carry: Reg,
}

/// A routine's local memory.
pub(super) struct Frame {
    pub base: Reg,
    /// Where the next frame, or the next `alloca`, starts.
    pub top: Reg,
    /// Stands for the start of dynamic shared memory, which is known only once every routine is lowered.
    pub dynamic_shared: Reg,
    /// Bytes taken by the functions that are being lowered now.
    pub used: u64,
    pub bytes: u64,
    pub align: u32,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub(super) fn new(lowering: &'a mut Lowering<'p>, origin: Origin) -> Self {
        let mut code = Code::default();
        let [base, top, dynamic_shared] = [(); 3].map(|()| code.add_register(Class::B32));
        let frame = Frame { base, top, dynamic_shared, used: 0, bytes: 0, align: 16 };
        let carry = code.add_register(Class::B32);
        let current = code.add_block(Block::new(Terminator::Exit, origin));
        Builder { lowering, code, current, origin, activations: Vec::new(), frame, guard: None, carry }
    }

    /// The value of a source operand, in the class of `ty`. Bits above the type's width are unspecified.
    pub fn read(&mut self, operand: &ast::Operand, ty: Type) -> Result<Operand, Rejection> {
        let (value, class) = match *operand {
            ast::Operand::Number(number) => return Ok(Operand::Immediate(number_bits(number, ty))),
            ast::Operand::Name(name) => self.value_of(name, 0)?,
            ast::Operand::Offset(name, offset) => self.value_of(name, offset)?,
            ast::Operand::Element(name, index) => {
                let bytes = self.element_bytes(name)?;
                self.value_of(name, index.wrapping_mul(bytes))?
            }
            ast::Operand::Not(name) => {
                let value = self.read(&ast::Operand::Name(name), Type::Pred)?;
                (self.compute(Op::Logic(Logic::Not), &[value]), Class::Pred)
            }
            ast::Operand::Vector(ref parts) if parts.len() == 1 => return self.read(&parts[0], ty),
            _ => return Err(Rejection::new("an operand of this shape")),
        };
        self.resize(value, class, ty.class(), false)
    }

    /// Writes a result of type `ty`, extended as that type asks if the register is wider.
    pub fn write(&mut self, operand: &ast::Operand, ty: Type, mut value: Operand) -> Result<(), Rejection> {
        let Some(register) = self.destination(operand)? else { return Ok(()) };
        if ty.bits() < register.bits && matches!(ty.bits(), 8 | 16) {
            value = self.compute(Op::Extend { bits: ty.bits(), signed: ty.is_signed() }, &[value]);
        }
        let value = self.resize(value, ty.class(), self.code.class(register.id), ty.is_signed())?;
        self.assign(register.id, value);
        Ok(())
    }

    /// The result of `op`, in a register of its own.
    pub fn compute(&mut self, op: Op, arguments: &[Operand]) -> Operand {
        debug_assert_eq!(op.signature().arguments.len(), arguments.len(), "{op:?}");
        let result = self.code.add_register(op.signature().result);
        self.emit(Operation::Compute(op), &[result], arguments);
        result.into()
    }

    /// The carry flag, as a 32-bit 0 or 1.
    pub fn carry(&mut self) -> Operand {
        self.compute(Op::Move(Class::B32), &[self.carry.into()])
    }

    pub fn set_carry(&mut self, value: Operand) {
        self.assign(self.carry, value);
    }

    pub(super) fn emit(&mut self, operation: Operation, results: &[Reg], arguments: &[Operand]) {
        let instruction = Instruction::new(operation, results, arguments, self.origin);
        self.code.blocks[self.current.index()].instructions.push(instruction);
    }

    pub(super) fn assign(&mut self, register: Reg, value: Operand) {
        let class = self.code.class(register);
        match self.guard {
            Some(guard) => {
                self.emit(Operation::Compute(Op::Select(class)), &[register], &[value, register.into(), guard])
            }
            None => self.emit(Operation::Compute(Op::Move(class)), &[register], &[value]),
        }
    }

    pub(super) fn special(&mut self, special: Special) -> Operand {
        let result = self.code.add_register(special.class());
        self.emit(Operation::Special(special), &[result], &[]);
        result.into()
    }

    /// An unsigned integer operation with a constant on the right.
    pub(super) fn with_constant(&mut self, op: IntOp, class: Class, value: Operand, constant: u64) -> Operand {
        let ty = if class == Class::B64 { IntType::U64 } else { IntType::U32 };
        self.compute(Op::Int(op, ty), &[value, Operand::Immediate(constant)])
    }

    pub(super) fn resize(
        &mut self,
        value: Operand,
        from: Class,
        to: Class,
        signed: bool,
    ) -> Result<Operand, Rejection> {
        match (from, to) {
            _ if from == to => Ok(value),
            (Class::B64, Class::B32) => Ok(self.compute(Op::Low, &[value])),
            (Class::B32, Class::B64) => Ok(self.compute(Op::Widen { signed }, &[value])),
            _ => Err(Rejection::new("a predicate and a number mixed up")),
        }
    }

    pub(super) fn new_block(&mut self) -> BlockId {
        self.code.add_block(Block::new(Terminator::Exit, self.origin))
    }

    /// Ends the current block, and goes on in `next`.
    pub(super) fn end_block(&mut self, terminator: Terminator, next: BlockId) {
        let block = &mut self.code.blocks[self.current.index()];
        (block.terminator, block.origin) = (terminator, self.origin);
        self.current = next;
    }

    /// Ends the current block. What follows is unreachable until the next label.
    pub(super) fn leave(&mut self, terminator: Terminator) {
        let next = self.new_block();
        self.end_block(terminator, next);
    }

    /// The register that a result goes to; none for the sink `_`.
    pub(super) fn destination(&mut self, operand: &ast::Operand) -> Result<Option<Register>, Rejection> {
        match operand {
            ast::Operand::Name("_") => Ok(None),
            ast::Operand::Name(name) => self.register(name).map(Some),
            ast::Operand::Vector(parts) if parts.len() == 1 => self.destination(&parts[0]),
            _ => Err(Rejection::new("a result that is not a register")),
        }
    }
}
