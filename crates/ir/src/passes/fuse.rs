//! Fuses multiplies into the additions that use them, as the card's assembler does when PTX names no rounding.
//!
//! The rules were found by experiment on an H100. A product is fused into all of its uses or into none. Every use must
//! be an addition or subtraction in the product's own basic block, directly or through negations. Where two such
//! products meet, the one with fewer uses is fused, and on a tie the first.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{BlockId, Code, FloatMode, FloatOp, FloatType, Instruction, IntOp, IntType, Op, Operand};
use crate::{Operation, Origin, Reg, Terminator};

pub(super) fn run(code: &mut Code) {
    let (reads, writes) = (code.read_counts(), code.write_counts());
    for blocks in straight_runs(code) {
        let instructions = blocks.iter().flat_map(|&block| &code.block(block).instructions);
        let mut plan = Plan::new(instructions, &reads, &writes);
        plan.settle_rivals();
        if plan.products.iter().any(|product| product.fused) {
            plan.rewrite(code, &blocks);
        }
    }
}

/// The assembler's basic blocks, each as a list of ours. Neither a barrier nor a guarded instruction ends one.
fn straight_runs(code: &Code) -> Vec<SmallVec<[BlockId; 2]>> {
    let predecessors = code.predecessors();
    let entered_once = |block: BlockId| predecessors[block.index()].len() == 1;
    let following = |id: BlockId| -> Option<SmallVec<[BlockId; 2]>> {
        let block = code.block(id);
        match block.terminator {
            Terminator::Barrier(ref barrier) => {
                entered_once(barrier.next).then(|| [barrier.next].into_iter().collect())
            }
            Terminator::Branch { taken, otherwise, .. } => {
                [[taken, otherwise], [otherwise, taken]].into_iter().find_map(|pair| {
                    let guarded = code.block(pair[0]);
                    let is_guarded = guarded.terminator == Terminator::Jump(pair[1])
                        && guarded
                            .instructions
                            .iter()
                            .all(|instruction| instruction.origin == block.origin && as_float(instruction).is_none());
                    (is_guarded && entered_once(pair[0]) && predecessors[pair[1].index()].len() == 2)
                        .then(|| pair.into())
                })
            }
            _ => None,
        }
    };
    let mut placed = vec![false; code.blocks.len()];
    let mut runs = Vec::new();
    for first in code.block_ids() {
        let mut run = SmallVec::<[BlockId; 2]>::new();
        let mut next = Some([first].into_iter().collect::<SmallVec<[BlockId; 2]>>());
        while let Some(blocks) = next.filter(|blocks| blocks.iter().all(|block| !placed[block.index()])) {
            blocks.iter().for_each(|block| placed[block.index()] = true);
            run.extend(blocks);
            next = run.last().and_then(|&last| following(last));
        }
        runs.push(run);
    }
    runs
}

/// What an instruction computes on.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    ty: FloatType,
    packed: bool,
    ftz: bool,
}

fn as_float(instruction: &Instruction) -> Option<(FloatOp, Shape, FloatMode)> {
    let (op, ty, mode, packed) = match instruction.operation {
        Operation::Compute(Op::Float(op, ty, mode)) => (op, ty, mode, false),
        Operation::Compute(Op::FloatPair(op, ty, mode)) => (op, ty, mode, true),
        _ => return None,
    };
    Some((op, Shape { ty, packed, ftz: mode.ftz }, mode))
}

struct Product {
    shape: Shape,
    position: usize,
    factors: [Operand; 2],
    /// The sums that use it, and the position of the last.
    uses: u32,
    last_use: usize,
    /// Reads of it, or of a negation or copy of it, that are not known to allow fusing.
    other_reads: u32,
    fused: bool,
}

/// A product, perhaps negated.
#[derive(Clone, Copy)]
struct Term {
    product: usize,
    negated: bool,
}

/// Positions count the instructions of one run of blocks.
#[derive(Default)]
struct Plan {
    products: Vec<Product>,
    /// The position of each sum that uses a product, and its two sides.
    sums: Vec<(usize, [Option<Term>; 2])>,
    /// The first position that overwrites a factor, by product and side.
    overwritten: FxHashMap<(usize, usize), usize>,
}

impl Plan {
    fn new<'a>(instructions: impl Iterator<Item = &'a Instruction>, reads: &[u32], writes: &[u32]) -> Plan {
        let mut plan = Plan::default();
        let mut terms = FxHashMap::<Reg, Term>::default();
        let mut factors = FxHashMap::<Reg, Vec<(usize, usize)>>::default();
        for (position, instruction) in instructions.enumerate() {
            let term = |side: usize| terms.get(&instruction.arguments[side].register()?).copied();
            let result = instruction.results.first().filter(|result| writes[result.index()] == 1);
            let made = match as_float(instruction) {
                Some((FloatOp::Add | FloatOp::Sub, shape, mode)) if mode.fusable => {
                    plan.add_sum(position, shape, [term(0), term(1)]);
                    None
                }
                Some((FloatOp::Mul, shape, mode)) if mode.fusable && !mode.saturate && result.is_some() => {
                    let (product, both) = (plan.products.len(), [instruction.arguments[0], instruction.arguments[1]]);
                    for (side, register) in (0..2).filter_map(|side| Some((side, both[side].register()?))) {
                        factors.entry(register).or_default().push((product, side));
                    }
                    plan.products.push(Product {
                        shape,
                        position,
                        factors: both,
                        uses: 0,
                        last_use: 0,
                        other_reads: 1,
                        fused: false,
                    });
                    Some(Term { product, negated: false })
                }
                Some((FloatOp::Neg, shape, _)) => term(0)
                    .filter(|term| sees_through(shape, plan.products[term.product].shape))
                    .map(|term| Term { negated: !term.negated, ..term }),
                _ if matches!(instruction.operation, Operation::Compute(Op::Move(_))) => term(0),
                _ => None,
            };
            if let (Some(term), Some(&result)) = (made, result) {
                // This instruction stands for one read, and those of its result take its place.
                let product = &mut plan.products[term.product];
                product.other_reads = product.other_reads - 1 + reads[result.index()];
                terms.insert(result, term);
            }
            for factor in instruction.results.iter().filter_map(|result| factors.remove(result)).flatten() {
                plan.overwritten.insert(factor, position);
            }
        }
        plan.products.iter_mut().for_each(|product| product.fused = product.other_reads == 0);
        plan
    }

    fn add_sum(&mut self, position: usize, shape: Shape, sides: [Option<Term>; 2]) {
        let sides = sides.map(|side| side.filter(|term| self.products[term.product].shape == shape));
        // A product that is added to itself is needed as a value.
        if sides[0].map(|term| term.product) == sides[1].map(|term| term.product) {
            return;
        }
        for term in sides.into_iter().flatten() {
            let product = &mut self.products[term.product];
            (product.uses, product.last_use, product.other_reads) =
                (product.uses + 1, position, product.other_reads - 1);
        }
        self.sums.push((position, sides));
    }

    /// Leaves at most one fused product in each sum.
    fn settle_rivals(&mut self) {
        for &(_, sides) in &self.sums {
            if let [Some(first), Some(second)] = sides.map(|side| side.map(|term| term.product))
                && self.products[first].fused
                && self.products[second].fused
            {
                let loser = if self.products[second].uses < self.products[first].uses { first } else { second };
                self.products[loser].fused = false;
            }
        }
    }

    /// Turns the sums into fmas. The products are left to die.
    fn rewrite(mut self, code: &mut Code, blocks: &[BlockId]) {
        let mut sums = std::mem::take(&mut self.sums).into_iter().peekable();
        let (mut position, mut next_product) = (0, 0);
        for &block in blocks {
            for mut instruction in std::mem::take(&mut code.blocks[block.index()].instructions) {
                let mut before = Before { code, block, origin: instruction.origin };
                if let Some(product) =
                    self.products.get_mut(next_product).filter(|product| product.position == position)
                {
                    for side in 0..2 {
                        if product.fused
                            && self.overwritten.get(&(next_product, side)).is_some_and(|&at| at < product.last_use)
                        {
                            product.factors[side] =
                                before.compute(Op::Move(product.shape.ty.class()), &[product.factors[side]]);
                        }
                    }
                    next_product += 1;
                } else if let Some((_, sides)) = sums.next_if(|sum| sum.0 == position)
                    && let Some((side, term)) = (0..2)
                        .find_map(|side| Some((side, sides[side].filter(|term| self.products[term.product].fused)?)))
                {
                    fuse(&mut before, &mut instruction, side, term.negated, self.products[term.product].factors);
                }
                code.blocks[block.index()].instructions.push(instruction);
                position += 1;
            }
        }
    }
}

/// Whether the assembler finds a product behind a negation.
fn sees_through(negation: Shape, product: Shape) -> bool {
    let flushes_alike = !negation.ftz || (product.ftz && product.ty == FloatType::F32);
    (negation.ty, negation.packed) == (product.ty, product.packed)
        && flushes_alike
        && !(product.packed && product.ty == FloatType::BF16)
}

/// Makes an fma of a sum that has a product on `side`.
fn fuse(before: &mut Before, sum: &mut Instruction, side: usize, negated: bool, [a, mut b]: [Operand; 2]) {
    let Some((op, shape, mode)) = as_float(sum) else { return };
    let mut c = sum.arguments[1 - side];
    if negated != (op == FloatOp::Sub && side == 1) {
        b = before.negate(shape, b);
    }
    if op == FloatOp::Sub && side == 0 {
        c = before.negate(shape, c);
    }
    let form = if shape.packed { Op::FloatPair } else { Op::Float };
    sum.operation = Operation::Compute(form(FloatOp::Fma, shape.ty, FloatMode { fusable: false, ..mode }));
    sum.arguments = [a, b, c].into();
}

/// Adds instructions to a block that is being rebuilt.
struct Before<'a> {
    code: &'a mut Code,
    block: BlockId,
    origin: Origin,
}

impl Before<'_> {
    fn compute(&mut self, op: Op, arguments: &[Operand]) -> Operand {
        let result = self.code.add_register(op.signature().result);
        let instruction = Instruction::new(Operation::Compute(op), &[result], arguments, self.origin);
        self.code.blocks[self.block.index()].instructions.push(instruction);
        result.into()
    }

    fn negate(&mut self, shape: Shape, value: Operand) -> Operand {
        match (shape.ty, value) {
            (FloatType::F32, Operand::Immediate(bits)) => Operand::Immediate(bits ^ 1 << 31),
            (FloatType::F64, Operand::Immediate(bits)) if !f64::from_bits(bits).is_nan() => {
                Operand::Immediate(bits ^ 1 << 63)
            }
            (FloatType::F32 | FloatType::F64, _) => {
                self.compute(Op::Float(FloatOp::Neg, shape.ty, FloatMode::PLAIN), &[value])
            }
            _ => self.compute(Op::Int(IntOp::Xor, IntType::U32), &[value, Operand::Immediate(0x8000_8000)]),
        }
    }
}
