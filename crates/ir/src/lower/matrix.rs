//! `wmma` on f16 tiles of 16×16×16.
//!
//! PTX leaves the contents of a fragment open. Here a tile is four squares of 8×8, and in each of them a lane holds two
//! neighbours: of row `lane / 4`, the columns from `lane % 4 * 2`. Rows are those of the accumulator, and for the
//! factors whatever is contiguous in memory. So the loads and stores are the ones that the card does.

use softwarp_ptx::ast;

use super::{Builder, Modifiers, Rejection, Type, memory};
use crate::{Access, Class, Collective, IntOp, IntType, LaneMask, MatrixForm, Op, Operand, Operation, Space, Special};

const WORD: Type = Type::B(32);
const LAYOUTS: &[(&str, bool)] = &[("row", true), ("col", false)];
const ACCUMULATORS: &[(&str, bool)] = &[("f16", true), ("f32", false)];

pub(super) fn wmma(b: &mut Builder, instruction: &ast::Instruction) -> Result<(), Rejection> {
    let mut modifiers = Modifiers::new(instruction);
    modifiers.flag("sync");
    modifiers.flag("aligned");
    if !modifiers.flag("m16n16k16") {
        return Err(Rejection::new("a shape other than m16n16k16"));
    }
    if modifiers.flag("mma") {
        return multiply(b, modifiers, &instruction.operands);
    }
    let stores = modifiers.choice(&[("load", false), ("store", true)]).ok_or_else(|| Rejection::new("no operation"))?;
    let is_factor = modifiers.choice(&[("a", true), ("b", true), ("c", false), ("d", false)]);
    let space = modifiers.choice(memory::SPACES).unwrap_or(Space::Generic);
    let (by_rows, is_half) = (modifiers.choice(LAYOUTS), modifiers.choice(ACCUMULATORS));
    modifiers.finish()?;
    let (Some(is_factor), Some(by_rows), Some(is_half)) = (is_factor, by_rows, is_half) else {
        return Err(Rejection::new("no matrix, layout or type"));
    };
    if is_factor && (stores || !is_half) || matches!(space, Space::Const | Space::Param) {
        return Err(Rejection::new("this matrix, type and state space"));
    }
    let (fragment, address, stride) = match (instruction.operands.as_slice(), stores) {
        ([fragment, address, stride @ ..], false) | ([address, fragment, stride @ ..], true) if stride.len() < 2 => {
            (fragment, address, stride.first().map_or(Ok(Operand::Immediate(16)), |stride| b.read(stride, WORD))?)
        }
        _ => return Err(Rejection::new("operands of this shape")),
    };
    let mut access = Access::plain(space, if is_half { 2 } else { 4 }, 0);
    let start = memory::resolve(b, address, &mut access)?;
    let places = places(b, start, stride, access, is_factor || by_rows)?;
    if stores {
        let mut values = b.read_elements(fragment, WORD, if is_half { 4 } else { 8 })?;
        if is_half && !by_rows {
            values = split(b, &values);
        }
        for ((address, access), values) in places.iter().zip(values.chunks(values.len() / places.len())) {
            b.emit(Operation::Store(*access), &[], &[&[*address], values].concat());
        }
        return Ok(());
    }
    let mut values = Vec::new();
    for (address, access) in places {
        let results: Vec<_> = (0..access.elements).map(|_| b.code.add_register(Class::B32)).collect();
        b.emit(Operation::Load(access), &results, &[address]);
        values.extend(results.into_iter().map(Operand::from));
    }
    if is_factor {
        // The type has room for two copies.
        values.extend_from_within(..);
    } else if is_half && !by_rows {
        values = join(b, &values);
    }
    b.write_elements(fragment, WORD, &values)
}

/// A lane's accesses to a tile: four of two neighbours, or eight of one element if its rows are not contiguous.
fn places(
    b: &mut Builder,
    start: Operand,
    stride: Operand,
    element: Access,
    contiguous: bool,
) -> Result<Vec<(Operand, Access)>, Rejection> {
    let (class, bytes) = (element.space.address_class(), element.bytes);
    let lane = b.special(Special::Lane);
    let row = b.with_constant(IntOp::ShiftRight, Class::B32, lane, 2);
    let pair = b.with_constant(IntOp::And, Class::B32, lane, 3);
    let column = b.with_constant(IntOp::ShiftLeft, Class::B32, pair, 1);
    let (major, minor) = if contiguous { (row, column) } else { (column, row) };
    let mut address_of = |lines_down: u64| {
        let line = b.with_constant(IntOp::Add, Class::B32, major, lines_down);
        let index = b.compute(Op::Int(IntOp::MulAdd, IntType::U32), &[line, stride, minor]);
        let distance = b.compute(Op::MulWide { signed: true }, &[index, Operand::Immediate(bytes.into())]);
        let distance = b.resize(distance, Class::B64, class, false)?;
        let ty = if class == Class::B64 { IntType::U64 } else { IntType::U32 };
        Ok(b.compute(Op::Int(IntOp::Add, ty), &[start, distance]))
    };
    let at =
        |across: usize| Access { offset: element.offset.wrapping_add(8 * across as i32 * i32::from(bytes)), ..element };
    if contiguous {
        let lines = [address_of(0)?, address_of(8)?];
        let two = |access| Access { bytes: 4, elements: bytes / 2, ..access };
        return Ok((0..4).map(|square| (lines[square % 2], two(at(square / 2)))).collect());
    }
    let lines = [address_of(0)?, address_of(1)?, address_of(8)?, address_of(9)?];
    Ok((0..8).map(|index| (lines[index / 4 * 2 + index % 2], at(index / 2 % 2))).collect())
}

fn multiply(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Result<(), Rejection> {
    let layouts = [modifiers.choice(LAYOUTS), modifiers.choice(LAYOUTS)];
    let types = [modifiers.choice(ACCUMULATORS), modifiers.choice(ACCUMULATORS)];
    modifiers.finish()?;
    let ([Some(a_by_rows), Some(b_by_rows)], [Some(half_result), Some(half_addend)], [result, left, right, addend]) =
        (layouts, types, operands)
    else {
        return Err(Rejection::new("these layouts, types and operands"));
    };
    let mut arguments = vec![Operand::Immediate(LaneMask::MAX.into())];
    for factor in [left, right] {
        arguments.extend(&b.read_elements(factor, WORD, 8)?[..4]);
    }
    let addend = b.read_elements(addend, WORD, if half_addend { 4 } else { 8 })?;
    arguments.extend(if half_addend { split(b, &addend) } else { addend });
    let results = [(); 8].map(|()| b.code.add_register(Class::B32));
    let form = MatrixForm { a_by_rows, b_by_rows, half_addend, half_result };
    b.emit(Operation::Collective(Collective::MatrixMultiply(form)), &results, &arguments);
    let results = results.map(Operand::from);
    let values = if half_result { join(b, &results) } else { results.to_vec() };
    b.write_elements(result, WORD, &values)
}

fn split(b: &mut Builder, pairs: &[Operand]) -> Vec<Operand> {
    pairs.iter().flat_map(|&pair| [pair, b.with_constant(IntOp::ShiftRight, Class::B32, pair, 16)]).collect()
}

fn join(b: &mut Builder, halves: &[Operand]) -> Vec<Operand> {
    halves.chunks(2).map(|pair| b.compute(Op::Permute, &[pair[0], pair[1], Operand::Immediate(0x5410)])).collect()
}
