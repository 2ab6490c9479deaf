//! `wgmma`.
//!
//! Each of the four warps loads what the descriptors point to as `ldmatrix` would, and makes its 16 rows at once. The
//! loads are marked as staying in flight, as they do on the card.

use softwarp_ptx::ast;
use softwarp_ptx::fatbin::Portability;
use softwarp_tensor::{Matrix, Product, Rule};

use super::{Builder, Lowered, Modifiers, Rejection, Type, WORD, element, lines, misshapen, mma, one_of, rule, shape};
use crate::{Access, Class, Compare, IntOp, Op, Operand, Queue, Special, bank};

pub(super) fn lower(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    if let Some(target) =
        b.target().filter(|target| (target.architecture, target.portability) != (90, Portability::Exact))
    {
        b.refuse_target("sm_90a", target);
    }
    if modifiers.flag("mma_async") {
        return multiply(b, modifiers, operands);
    }
    let action = modifiers.take(Some);
    modifiers.finish()?;
    match (action, operands) {
        (Some("fence"), []) => require_whole_group(b),
        (Some("commit_group"), []) => b.commit(Queue::Matrix),
        (Some("wait_group"), [pending]) => b.wait_for_warpgroup(one_of(pending, |count| count >= 0)? as u32),
        _ => return Err(misshapen()),
    }
    Ok(())
}

fn require_whole_group(b: &mut Builder) {
    let [x, y, z] = [0, 4, 8].map(|axis| Operand::Bank(bank::BLOCK_DIM + axis));
    let plane = b.words(IntOp::Mul, &[x, y]);
    let threads = b.words(IntOp::Mul, &[plane, z]);
    let warp = b.special(Special::Warp);
    let last_warp = b.word(IntOp::Or, warp, 3);
    let first_of_last = b.word(IntOp::Mul, last_warp, 32);
    let is_short = b.test(Compare::Ge, first_of_last, threads);
    b.illegal_if(is_short, "wgmma needs a whole warpgroup of 128 threads");
}

fn multiply(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let is_sparse = modifiers.flag("sp");
    let [rows, columns, depth] = shape(&mut modifiers)?;
    let (sums, factors) = (element(&mut modifiers)?, [element(&mut modifiers)?, element(&mut modifiers)?]);
    let rule = match rule(modifiers, factors, sums)? {
        Rule::Halves => Rule::Fused { kept_bits: 13 },
        rule => rule,
    };
    let (bits, is_float) = (factors[0].bits(), matches!(rule, Rule::Fused { .. }));
    let has_size = rows == 64 && (8..=256).contains(&columns) && columns.is_multiple_of(8);
    let has_depth = usize::from(depth) * bits == if is_sparse { 512 } else { 256 };
    if !(has_size && has_depth && (is_float || bits == 8 || rule == Rule::Bits { both: true } && !is_sparse)) {
        return Err(Rejection::new("this shape for these types"));
    }

    let mut operands = operands.iter();
    let mut next = || operands.next().ok_or_else(misshapen);
    let (accumulator, left, right) = (next()?, next()?, next()?);
    let is_left_shared = !matches!(left, ast::Operand::Vector(_));
    let metadata = if is_sparse { vec![b.read(next()?, WORD)?] } else { Vec::new() };
    let selector = is_sparse.then(|| mma::selector(next()?, factors[0], 32)).transpose()?;
    let adds = b.read(next()?, Type::Pred)?;
    let mut flag = |is_there, [off, on]: [i64; 2]| match is_there {
        true => Ok(one_of(next()?, |value| value == off || value == on)? == on),
        false => Ok::<_, Rejection>(false),
    };
    let negates = flag(is_float, [1, -1])? != flag(is_float, [1, -1])?;
    let transposes = [flag(bits == 16 && is_left_shared, [0, 1])?, flag(bits == 16, [0, 1])?];
    if operands.next().is_some() {
        return Err(misshapen());
    }

    let shared_factors = 1 + u8::from(is_left_shared);
    let product = Product { factors, sums, rows: 16, columns, depth, selector, rule, shared_factors };
    let mut left = if is_left_shared {
        let warp = b.special(Special::Warp);
        let part = b.word(IntOp::And, warp, 3);
        let first = b.word(IntOp::ShiftLeft, part, 1);
        Descriptor::new(b, left, transposes[0])?.load(b, 4, |b, square| {
            let half = b.word(IntOp::And, square, 1);
            [b.words(IntOp::Add, &[first, half]), b.word(IntOp::ShiftRight, square, 1)]
        })
    } else {
        b.read_planes(left, factors[0], 4)?
    };
    if negates {
        let signs = (bits - 1..32).step_by(bits).fold(0, |signs, bit| signs | 1 << bit);
        left.iter_mut().for_each(|plane| *plane = b.word(IntOp::Xor, *plane, signs));
    }
    let chunks = 2 * product.sparsity() as u64;
    let right = Descriptor::new(b, right, transposes[1])?.load(b, product.planes()[1], |b, square| {
        [b.word(IntOp::ShiftRight, square, chunks.ilog2().into()), b.word(IntOp::And, square, chunks - 1)]
    });
    let mut addends = b.read_planes(accumulator, sums, product.result_planes())?;
    for plane in &mut addends {
        *plane = b.compute(Op::Select(Class::B32), &[*plane, Operand::Immediate(0), adds]);
    }
    let results = b.multiply(product, &[&left, &right, &addends, &metadata]);
    b.write_planes(accumulator, sums, &results)
}

/// The layout of a matrix in shared memory.
///
/// Its runs of memory go along K, unless it is transposed. Eight runs lie a pitch apart, and each is cut off after that
/// many bytes. The swizzle then permutes the pieces of 16 bytes by the bits of their address from 7 up.
struct Descriptor {
    start: Operand,
    /// The logarithm of the pitch in pieces: 0 without a swizzle, else 1 to 3.
    swizzle: Operand,
    /// Subtracted from the address bits that steer the swizzle.
    phase: Operand,
    /// From 8 runs to the next 8, and to where they go on.
    across: Operand,
    onwards: Operand,
    transposes: bool,
}

impl Descriptor {
    /// Addresses and distances are kept in pieces, as the descriptor has them.
    fn new(b: &mut Builder, operand: &ast::Operand, transposes: bool) -> Lowered<Descriptor> {
        let bits = b.read(operand, Type::B(64))?;
        let [low, high] = [Op::Low, Op::High].map(|half| b.compute(half, &[bits]));
        let fields = [(low, 0, 0x3fff), (low, 16, 0x3fff), (high, 0, 0x3fff), (high, 17, 7), (high, 30, 3)];
        let [start, leading, stride, phase, mode] = fields.map(|(word, shift, mask)| {
            let field = b.word(IntOp::ShiftRight, word, shift);
            b.word(IntOp::And, field, mask)
        });
        let swizzle = b.look_up([0, 3, 2, 1], mode);
        let [mut across, mut onwards] = [stride, leading];
        if transposes {
            let swaps = b.test(Compare::Eq, mode, Operand::Immediate(0));
            let choose = |[a, c]: [Operand; 2]| b.compute(Op::Select(Class::B32), &[a, c, swaps]);
            [across, onwards] = [[leading, stride], [stride, leading]].map(choose);
        }
        Ok(Descriptor { start, swizzle, phase, across, onwards, transposes })
    }

    /// `place` gives, for the number of a square, which 8 rows or columns it has and which 16 bytes of K.
    fn load(
        &self,
        b: &mut Builder,
        squares: usize,
        place: impl Fn(&mut Builder, Operand) -> [Operand; 2],
    ) -> Vec<Operand> {
        let lane = b.special(Special::Lane);
        let (own, line) = (b.word(IntOp::ShiftRight, lane, 3), b.word(IntOp::And, lane, 7));
        let pitch = b.words(IntOp::ShiftLeft, &[Operand::Immediate(1), self.swizzle]);
        let mask = b.word(IntOp::Sub, pitch, 1);
        let start = b.words(IntOp::MulAdd, &[line, pitch, self.start]);
        let mut words = Vec::new();
        for first in (0..squares as u64).step_by(4) {
            let mut square = b.word(IntOp::Add, own, first);
            if first + 4 > squares as u64 {
                square = b.word(IntOp::Min, square, squares as u64 - 1);
            }
            let place = place(b, square);
            let (runs, piece) = (place[usize::from(self.transposes)], place[usize::from(!self.transposes)]);
            let (cuts, rest) =
                (b.words(IntOp::ShiftRight, &[piece, self.swizzle]), b.words(IntOp::And, &[piece, mask]));
            let mut at = b.words(IntOp::Add, &[start, rest]);
            at = b.words(IntOp::MulAdd, &[cuts, self.onwards, at]);
            at = b.words(IntOp::MulAdd, &[runs, self.across, at]);
            let mut twist = b.word(IntOp::ShiftRight, at, 3);
            twist = b.words(IntOp::Sub, &[twist, self.phase]);
            twist = b.words(IntOp::And, &[twist, mask]);
            at = b.words(IntOp::Xor, &[at, twist]);
            let address = b.word(IntOp::ShiftLeft, at, 4);
            words.extend(b.fetch(Access { queue: Some(Queue::Matrix), ..lines::line(0) }, address));
        }
        b.matrix(Matrix::Distribute { transposes: self.transposes }, &words, squares)
    }
}
