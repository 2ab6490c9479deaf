//! The instructions of the tensor cores.
//!
//! Each becomes ordinary loads and stores, the ones that the card does, around the [`Matrix`] operations on registers.
//! So engines and tools need to know nothing of fragments in memory.

mod lines;
mod mma;
mod wgmma;
mod wmma;

use softwarp_ptx::ast;
use softwarp_ptx::fatbin::Target;
use softwarp_tensor::{Element, Matrix, Product, Rounding, Rule};

use super::{Builder, Modifiers, Rejection, Type};
use crate::{Access, Class, Collective, Compare, Conversion, FloatMode, FloatType, IntOp, IntType, LaneMask, Numeric};
use crate::{Op, Operand, Operation, Terminator, Trap};

const WORD: Type = Type::B(32);
const S32: Element = Element::Int { bits: 32, signed: true };
const BIT: Element = Element::Int { bits: 1, signed: false };

const LAYOUTS: &[(&str, bool)] = &[("row", true), ("col", false)];
const ELEMENTS: &[(&str, Element)] = &[
    ("f16", Element::F16),
    ("bf16", Element::BF16),
    ("tf32", Element::TF32),
    ("f32", Element::F32),
    ("f64", Element::F64),
    ("e4m3", Element::E4M3),
    ("e5m2", Element::E5M2),
    ("s32", S32),
    ("s8", Element::Int { bits: 8, signed: true }),
    ("u8", Element::Int { bits: 8, signed: false }),
    ("s4", Element::Int { bits: 4, signed: true }),
    ("u4", Element::Int { bits: 4, signed: false }),
    ("b1", BIT),
];

type Lowered<T = ()> = Result<T, Rejection>;

pub(super) fn lower(b: &mut Builder, instruction: &ast::Instruction) -> Lowered {
    let mut modifiers = Modifiers::new(instruction);
    modifiers.flag("sync");
    modifiers.flag("aligned");
    let lower = match instruction.opcode {
        "mma" => mma::lower,
        "wmma" => wmma::lower,
        "wgmma" => wgmma::lower,
        "ldmatrix" => lines::load,
        "stmatrix" => lines::store,
        _ => lines::transpose,
    };
    lower(b, modifiers, &instruction.operands)
}

/// Takes `mMnNkK`.
fn shape(modifiers: &mut Modifiers) -> Lowered<[u16; 3]> {
    let read = |word: &str| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    };
    modifiers.take(read).ok_or_else(|| Rejection::new("no shape"))
}

fn element(modifiers: &mut Modifiers) -> Lowered<Element> {
    modifiers.choice(ELEMENTS).ok_or_else(|| Rejection::new("these types"))
}

/// How a warp multiplies these types, if it does. Takes the last modifiers.
fn rule(mut modifiers: Modifiers, factors: [Element; 2], sums: Element) -> Lowered<Rule> {
    use Element::*;
    let rule = match (factors, sums) {
        ([F16, F16], F16 | F32) | ([BF16, BF16] | [TF32, TF32], F32) => Rule::Fused { kept_bits: 25 },
        ([E4M3 | E5M2, E4M3 | E5M2], F16 | F32) => Rule::Halves,
        ([F64, F64], F64) => {
            use Rounding::*;
            let rounding = modifiers.choice(&[("rn", NearestEven), ("rz", Zero), ("rm", Down), ("rp", Up)]);
            Rule::Chain(rounding.unwrap_or(NearestEven))
        }
        ([BIT, BIT], S32) => {
            let both = modifiers.choice(&[("and", true), ("xor", false)]).filter(|_| modifiers.flag("popc"));
            Rule::Bits { both: both.ok_or_else(|| Rejection::new("no operation on its bits"))? }
        }
        ([Int { bits: bits @ (4 | 8), .. }, Int { bits: same, .. }], S32) if bits == same => {
            Rule::Integer { saturates: modifiers.flag("satfinite") }
        }
        _ => return Err(Rejection::new("these types")),
    };
    modifiers.finish().map(|()| rule)
}

/// The first architecture whose warps can do the product.
fn first_architecture(product: Product) -> u32 {
    match (product.rule, product.factors[0], product.rows, product.depth) {
        (Rule::Halves, ..) => 89,
        (Rule::Chain(_), _, 16, _) => 90,
        (Rule::Quads { .. }, ..) => 70,
        (_, Element::F16, _, 8) | (Rule::Integer { .. } | Rule::Bits { both: false }, _, 8, _) => 75,
        _ => 80,
    }
}

fn misshapen() -> Rejection {
    Rejection::new("operands of this shape")
}

/// An immediate that must be one of a few.
fn one_of(operand: &ast::Operand, allowed: impl Fn(i64) -> bool) -> Lowered<i64> {
    match *operand {
        ast::Operand::Number(ast::Number::Int(value)) if allowed(value) => Ok(value),
        _ => Err(Rejection::new("this value of an immediate operand")),
    }
}

impl Builder<'_, '_> {
    /// That of the function being lowered.
    pub(super) fn target(&mut self) -> Option<Target> {
        let module = self.activation().function.module;
        self.lowering.program.modules[module as usize].architecture()
    }

    /// NVIDIA's assembler refuses an instruction that is newer than the target, and a device refuses a newer target.
    pub(super) fn require_architecture(&mut self, first: u32) {
        if let Some(target) = self.target().filter(|target| target.architecture < first) {
            self.refuse_target(&format!("sm_{first}"), target);
        }
    }

    /// Stops a thread that gets here. What follows is lowered into a block that nothing leads to.
    fn refuse_target(&mut self, needed: &str, found: Target) {
        let why = format!("it needs {needed}, and this is {found}; build with -arch={needed}");
        self.leave(Terminator::Trap(Trap::BeyondTarget(why)));
    }

    fn matrix(&mut self, operation: Matrix, arguments: &[Operand], results: usize) -> Vec<Operand> {
        let results: Vec<_> = (0..results).map(|_| self.code.add_register(Class::B32)).collect();
        let arguments = [&[Operand::Immediate(LaneMask::MAX.into())], arguments].concat();
        self.emit(Operation::Collective(Collective::Matrix(operation)), &results, &arguments);
        results.into_iter().map(Operand::from).collect()
    }

    fn multiply(&mut self, product: Product, arguments: &[&[Operand]]) -> Vec<Operand> {
        self.matrix(Matrix::Multiply(product), &arguments.concat(), product.result_planes())
    }

    /// The warp accesses a tile as one, so what any lane has done before is done.
    fn converge(&mut self) {
        self.matrix(Matrix::Converge, &[], 0);
    }

    fn fetch(&mut self, access: Access, address: Operand) -> Vec<Operand> {
        let results: Vec<_> = (0..access.elements).map(|_| self.code.add_register(access.value_class())).collect();
        self.emit(Operation::Load(access), &results, &[address]);
        results.into_iter().map(Operand::from).collect()
    }

    fn read_planes(&mut self, operand: &ast::Operand, element: Element, planes: usize) -> Lowered<Vec<Operand>> {
        if element != Element::F64 {
            return self.read_elements(operand, if element == Element::F32 { Type::F32 } else { WORD }, planes as u8);
        }
        let doubles = self.read_elements(operand, Type::F64, planes as u8 / 2)?;
        Ok(doubles.into_iter().flat_map(|double| [Op::Low, Op::High].map(|op| self.compute(op, &[double]))).collect())
    }

    fn write_planes(&mut self, operand: &ast::Operand, element: Element, planes: &[Operand]) -> Lowered {
        if element != Element::F64 {
            return self.write_elements(operand, WORD, planes);
        }
        let doubles: Vec<_> = planes.chunks(2).map(|halves| self.compute(Op::Pack, halves)).collect();
        self.write_elements(operand, Type::F64, &doubles)
    }

    /// Between f16 and f32. Where only one of C and D is f16, the card adds in f32.
    fn convert_sums(&mut self, planes: Vec<Operand>, from: Element, to: Element) -> Vec<Operand> {
        let convert = |b: &mut Self, from, to, value| {
            let (to, from) = (Numeric::Float(to), Numeric::Float(from));
            b.compute(Op::Convert(Conversion { to, from, mode: FloatMode::PLAIN, integral: false }), &[value])
        };
        match (from, to) {
            (Element::F16, Element::F32) => {
                let halves = self.split(&planes, 2);
                halves.into_iter().map(|half| convert(self, FloatType::F16, FloatType::F32, half)).collect()
            }
            (Element::F32, Element::F16) => {
                let narrow = |value| convert(self, FloatType::F32, FloatType::F16, value);
                let halves: Vec<_> = planes.into_iter().map(narrow).collect();
                self.join(&halves, 0x5410)
            }
            _ => planes,
        }
    }

    /// Each word as `parts` words, with the bits above each part unspecified.
    fn split(&mut self, words: &[Operand], parts: u64) -> Vec<Operand> {
        let places = words.iter().flat_map(|&word| (0..parts).map(move |part| (word, 32 / parts * part)));
        places.map(|(word, shift)| self.word(IntOp::ShiftRight, word, shift)).collect()
    }

    /// Makes one word of each two, as `prmt` does with `selector`.
    fn join(&mut self, parts: &[Operand], selector: u64) -> Vec<Operand> {
        parts.chunks(2).map(|two| self.compute(Op::Permute, &[two[0], two[1], Operand::Immediate(selector)])).collect()
    }

    fn word(&mut self, op: IntOp, value: Operand, constant: u64) -> Operand {
        self.with_constant(op, Class::B32, value, constant)
    }

    fn words(&mut self, op: IntOp, arguments: &[Operand]) -> Operand {
        self.compute(Op::Int(op, IntType::U32), arguments)
    }

    fn test(&mut self, compare: Compare, left: Operand, right: Operand) -> Operand {
        self.compute(Op::IntCompare(compare, IntType::U32), &[left, right])
    }

    /// Byte `index` of a constant.
    fn look_up(&mut self, table: [u8; 4], index: Operand) -> Operand {
        let shift = self.word(IntOp::ShiftLeft, index, 3);
        let entry = self.words(IntOp::ShiftRight, &[Operand::Immediate(u32::from_le_bytes(table).into()), shift]);
        self.word(IntOp::And, entry, 0xff)
    }

    fn illegal_if(&mut self, condition: Operand, why: &'static str) {
        self.guarded(Some(condition), |b| b.leave(Terminator::Trap(Trap::Illegal(why))));
    }
}
