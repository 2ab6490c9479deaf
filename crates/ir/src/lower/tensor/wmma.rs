//! `wmma`.
//!
//! PTX leaves the contents of a fragment open. On the H100 they are the squares that `mma` takes, whatever the layout
//! in memory. The shape m8n32k16 is m32n8k16 transposed, with A and B changing places.

use softwarp_ptx::ast;
use softwarp_tensor::{Element, Matrix, Product, Rule};

use super::super::memory;
use super::lines::{self, Place};
use super::{Builder, ELEMENTS, LAYOUTS, Lowered, Modifiers, Rejection, S32, WORD};
use super::{first_architecture, misshapen, rule, shape};
use crate::{Access, Class, IntOp, IntType, Op, Operand, Operation, Space, Special};

/// The registers of a factor of f16, which repeat if it has fewer squares.
const HALF_REGISTERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    A,
    B,
    Sums,
}

pub(super) fn lower(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let shape = shape(&mut modifiers)?;
    if modifiers.flag("mma") {
        return multiply(b, modifiers, shape, operands);
    }
    let stores = modifiers.choice(&[("load", false), ("store", true)]).ok_or_else(|| Rejection::new("no operation"))?;
    let role = modifiers.choice(&[("a", Role::A), ("b", Role::B), (if stores { "d" } else { "c" }, Role::Sums)]);
    let space = modifiers.choice(memory::SPACES).unwrap_or(Space::Generic);
    let (Some(role), Some(by_rows), Some(element)) = (role, modifiers.choice(LAYOUTS), modifiers.choice(ELEMENTS))
    else {
        return Err(Rejection::new("no matrix, layout or type"));
    };
    modifiers.finish()?;
    let fragment = Fragment::new(role, shape, element, by_rows)?;
    let (registers, address, stride) = match (operands, stores) {
        ([registers, address, stride @ ..], false) | ([address, registers, stride @ ..], true) if stride.len() < 2 => {
            (registers, address, stride.first().map(|stride| b.read(stride, WORD)).transpose()?)
        }
        _ => return Err(misshapen()),
    };
    let mut access = Access::plain(space, 4, 0);
    let start = memory::resolve(b, address, &mut access)?;
    if stores && role != Role::Sums || !matches!(access.space, Space::Global | Space::Shared | Space::Generic) {
        return Err(Rejection::new("this matrix and state space"));
    }
    b.require_architecture(if role == Role::Sums { 70 } else { first_architecture_of(element) });
    let stride = stride.unwrap_or(Operand::Immediate(fragment.extents[usize::from(fragment.is_contiguous)] as u64));
    let stride = match element.bits() as u64 {
        bits @ 8.. => b.word(IntOp::Mul, stride, bits / 8),
        bits => b.word(IntOp::ShiftRight, stride, (8 / bits).ilog2().into()),
    };
    let tile = Tile { fragment, access, start, stride };
    if stores {
        let planes = b.read_planes(registers, element, fragment.planes())?;
        return tile.store(b, planes);
    }
    let mut planes = tile.load(b)?;
    if role != Role::Sums && element == Element::F16 {
        planes = planes.repeat(HALF_REGISTERS / planes.len());
    }
    b.write_planes(registers, element, &planes)
}

fn multiply(b: &mut Builder, mut modifiers: Modifiers, shape: [u16; 3], operands: &[ast::Operand]) -> Lowered {
    let layouts = [modifiers.choice(LAYOUTS), modifiers.choice(LAYOUTS)];
    let types: Vec<_> = std::iter::from_fn(|| modifiers.choice(ELEMENTS)).collect();
    let (results, factors, addends) = match types[..] {
        [results @ (Element::F16 | Element::F32), addends @ (Element::F16 | Element::F32)] => {
            (results, [Element::F16; 2], addends)
        }
        [results, left, right, addends] if results == addends && left == right => (results, [left, right], addends),
        _ => return Err(Rejection::new("these types")),
    };
    let sums = if results == addends { results } else { Element::F32 };
    let rule = rule(modifiers, factors, sums)?;
    let ([Some(a_by_rows), Some(b_by_rows)], [result, left, right, addend]) = (layouts, operands) else {
        return Err(Rejection::new("these layouts and operands"));
    };
    let mut read = |role, operand, element, by_rows| {
        let planes = Fragment::new(role, shape, element, by_rows)?.planes();
        let repeats = role != Role::Sums && element == Element::F16;
        let mut values = b.read_planes(operand, element, if repeats { HALF_REGISTERS } else { planes })?;
        values.truncate(planes);
        Ok(values)
    };
    let (mut left, mut right) =
        (read(Role::A, left, factors[0], a_by_rows)?, read(Role::B, right, factors[1], b_by_rows)?);
    let addend = read(Role::Sums, addend, addends, true)?;
    let addend = b.convert_sums(addend, addends, sums);
    let [mut rows, mut columns, depth] = shape;
    if columns == 32 {
        (rows, columns, left, right) = (columns, rows, right, left);
    }
    let product =
        Product { factors, sums, rows: rows.min(16) as u8, columns, depth, selector: None, rule, shared_factors: 0 };
    let on_bits = matches!(rule, Rule::Bits { .. });
    b.require_architecture(if on_bits { first_architecture(product) } else { first_architecture_of(factors[0]) });

    let planes = if factors[0] == Element::TF32 {
        // The card takes two steps, and rounds between them.
        let step = Product { depth: 4, ..product };
        (0..2).fold(addend, |sums, k| b.multiply(step, &[&left[2 * k..][..2], &[right[k], right[2 + k]], &sums]))
    } else {
        let [of_a, _, of_sums] = product.planes();
        let parts = left.chunks(of_a).zip(addend.chunks(of_sums));
        parts.flat_map(|(left, addend)| b.multiply(product, &[left, &right, addend])).collect()
    };
    let planes = b.convert_sums(planes, sums, results);
    b.write_planes(result, results, &planes)
}

fn first_architecture_of(factor: Element) -> u32 {
    match factor {
        Element::F16 => 70,
        Element::Int { bits: 8, .. } => 72,
        Element::Int { .. } => 75,
        _ => 80,
    }
}

/// A matrix as squares. Lane `l` has neighbours along line `l / 4` of each.
#[derive(Clone, Copy)]
struct Fragment {
    role: Role,
    element: Element,
    /// How many lines it has, and how many elements along each.
    extents: [usize; 2],
    /// The elements of a square that one lane has.
    per_lane: usize,
    /// The squares of two groups of 8 lines alternate, as in the A of a product.
    alternates: bool,
    /// Its lines are the runs of memory.
    is_contiguous: bool,
}

impl Fragment {
    fn new(role: Role, shape: [u16; 3], element: Element, by_rows: bool) -> Lowered<Fragment> {
        use Element::*;
        let exists = match shape {
            [16, 16, 16] | [32, 8, 16] | [8, 32, 16] if role == Role::Sums => matches!(element, F16 | F32 | S32),
            [16, 16, 16] | [32, 8, 16] | [8, 32, 16] => matches!(element, F16 | BF16 | Int { bits: 8, .. }),
            [16, 16, 8] => element == if role == Role::Sums { F32 } else { TF32 },
            [8, 8, 4] => element == F64,
            [8, 8, 32 | 128] if role == Role::Sums => element == S32,
            [8, 8, depth @ (32 | 128)] => element.bits() * usize::from(depth) == 128 && by_rows == (role == Role::A),
            _ => false,
        };
        if !exists {
            return Err(Rejection::new("this shape for these layouts and types"));
        }
        let [m, n, k] = shape.map(usize::from);
        let (extents, lines_are_rows) = match role {
            Role::A => ([m, k], true),
            Role::B => ([n, k], false),
            Role::Sums if n == 32 => ([n, m], false),
            Role::Sums => ([m, n], true),
        };
        let per_lane = if role == Role::Sums { 2 } else { (32 / element.bits()).max(1) };
        let alternates = extents[0] > 8 && (role != Role::B || n == 32);
        Ok(Fragment { role, element, extents, per_lane, alternates, is_contiguous: by_rows == lines_are_rows })
    }

    fn planes(self) -> usize {
        self.extents[0] * self.extents[1] * self.element.bits() / 1024
    }

    /// The first line of each square, and where along the lines it starts.
    fn squares(self) -> Vec<[usize; 2]> {
        let (together, length) = (if self.alternates { 16 } else { 8 }, 4 * self.per_lane);
        let mut squares = Vec::new();
        for first in (0..self.extents[0]).step_by(together) {
            for start in (0..self.extents[1]).step_by(length) {
                squares.extend((first..first + together).step_by(8).map(|line| [line, start]));
            }
        }
        squares
    }
}

/// A fragment's place in memory.
struct Tile {
    fragment: Fragment,
    access: Access,
    start: Operand,
    /// In bytes.
    stride: Operand,
}

impl Tile {
    fn load(&self, b: &mut Builder) -> Lowered<Vec<Operand>> {
        let Fragment { role, element, is_contiguous, .. } = self.fragment;
        if role != Role::Sums && element.bits() == 16 && self.access.space == Space::Shared {
            return Ok(self.load_lines(b));
        }
        b.converge();
        let places = self.places(b)?;
        let values: Vec<_> = places.into_iter().flat_map(|(access, address)| b.fetch(access, address)).collect();
        Ok(match element.bits() {
            16 if !is_contiguous => b.matrix(Matrix::Transpose, &values, values.len()),
            8 if !is_contiguous => {
                let pairs = b.join(&values, 0x0040);
                b.join(&pairs, 0x5410)
            }
            _ => values,
        })
    }

    fn store(&self, b: &mut Builder, mut planes: Vec<Operand>) -> Lowered {
        if self.fragment.element.bits() == 16 && !self.fragment.is_contiguous {
            planes = b.matrix(Matrix::Transpose, &planes, planes.len());
        }
        b.converge();
        let places = self.places(b)?;
        for (&(access, address), values) in places.iter().zip(planes.chunks(planes.len() / places.len())) {
            b.emit(Operation::Store(access), &[], &[&[address], values].concat());
        }
        b.converge();
        Ok(())
    }

    /// As `ldmatrix`, which is why a tile in shared memory must be aligned to 16 bytes.
    fn load_lines(&self, b: &mut Builder) -> Vec<Operand> {
        let (squares, transposes) = (self.fragment.squares(), !self.fragment.is_contiguous);
        let lane = b.special(Special::Lane);
        let (square, line) = (b.word(IntOp::ShiftRight, lane, 3), b.word(IntOp::And, lane, 7));
        let load = |squares: &[[usize; 2]]| {
            let table = |axis: bool, scale| {
                std::array::from_fn(|index| scale * squares[index % squares.len()][usize::from(axis)] as u8)
            };
            let (run, within) = (b.look_up(table(transposes, 1), square), b.look_up(table(!transposes, 2), square));
            let run = b.words(IntOp::Add, &[run, line]);
            let distance = b.words(IntOp::MulAdd, &[run, self.stride, within]);
            let address = b.words(IntOp::Add, &[self.start, distance]);
            Place { access: lines::line(self.access.offset), address, squares: squares.len() as u8, transposes }.load(b)
        };
        squares.chunks(4).flat_map(load).collect()
    }

    /// A lane's accesses. Squares of halves are taken as they lie in memory; other elements go one by one if they must.
    fn places(&self, b: &mut Builder) -> Lowered<Vec<(Access, Operand)>> {
        let Fragment { element, per_lane, is_contiguous, .. } = self.fragment;
        let (class, bits) = (self.access.space.address_class(), element.bits());
        let is_whole = is_contiguous || bits == 16;
        let bytes = if is_whole { per_lane * bits / 8 } else { bits / 8 };
        let lane = b.special(Special::Lane);
        let (line, place) = (b.word(IntOp::ShiftRight, lane, 2), b.word(IntOp::And, lane, 3));
        let (run, within) = if is_whole { (line, place) } else { (b.word(IntOp::Mul, place, per_lane as u64), line) };
        let within = b.word(IntOp::Mul, within, bytes as u64);
        let within = b.resize(within, Class::B32, class, false)?;
        let add = Op::Int(IntOp::Add, if class == Class::B64 { IntType::U64 } else { IntType::U32 });
        let (mut places, mut addresses) = (Vec::new(), [None; 40]);
        for [line, start] in self.fragment.squares() {
            let (first_run, first) = if is_contiguous { (line, start) } else { (start, line) };
            let offset = self.access.offset.wrapping_add((first * bits / 8) as i32);
            let access = Access { bytes: bytes.min(4) as u8, elements: bytes.div_ceil(4) as u8, offset, ..self.access };
            for (later, known) in
                addresses.iter_mut().enumerate().skip(first_run).take(if is_whole { 1 } else { per_lane })
            {
                let address = *known.get_or_insert_with(|| {
                    let run = b.word(IntOp::Add, run, later as u64);
                    let op = if class == Class::B64 {
                        Op::MulWide { signed: true }
                    } else {
                        Op::Int(IntOp::Mul, IntType::U32)
                    };
                    let distance = b.compute(op, &[run, self.stride]);
                    let distance = b.compute(add, &[distance, within]);
                    b.compute(add, &[self.start, distance])
                });
                places.push((access, address));
            }
        }
        Ok(places)
    }
}
