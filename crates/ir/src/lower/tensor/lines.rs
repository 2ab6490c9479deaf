//! `ldmatrix`, `stmatrix` and `movmatrix`. Each lane moves one line of 16 bytes to or from shared memory.

use softwarp_ptx::ast;
use softwarp_tensor::Matrix;

use super::super::memory;
use super::{Builder, Lowered, Modifiers, Rejection, WORD, misshapen};
use crate::{Access, Class, Compare, IntOp, Op, Operand, Operation, Space, Special, window};

/// The access of one lane.
pub(super) fn line(offset: i32) -> Access {
    Access { elements: 4, ..Access::plain(Space::Shared, 4, offset) }
}

pub(super) fn load(b: &mut Builder, modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let [result, address] = operands else { return Err(misshapen()) };
    b.require_architecture(75);
    let place = Place::new(b, modifiers, address)?;
    let squares = place.load(b);
    b.write_elements(result, WORD, &squares)
}

pub(super) fn store(b: &mut Builder, modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let [address, squares] = operands else { return Err(misshapen()) };
    b.require_architecture(90);
    let place = Place::new(b, modifiers, address)?;
    let squares = b.read_elements(squares, WORD, place.squares)?;
    let words = b.matrix(Matrix::Collect { transposes: place.transposes }, &squares, 4);
    place.in_its_lanes(b, |b, access, address| {
        b.emit(Operation::Store(access), &[], &[&[address], &words[..]].concat())
    });
    b.converge();
    Ok(())
}

pub(super) fn transpose(b: &mut Builder, mut modifiers: Modifiers, operands: &[ast::Operand]) -> Lowered {
    let [result, square] = operands else { return Err(misshapen()) };
    b.require_architecture(75);
    require(&mut modifiers, &["m8n8", "trans", "b16"])?;
    modifiers.finish()?;
    let square = b.read(square, WORD)?;
    let turned = b.matrix(Matrix::Transpose, &[square], 1);
    b.write(result, WORD, turned[0])
}

/// Up to four squares in memory.
pub(super) struct Place {
    pub access: Access,
    /// In each of the first `8 * squares` lanes, that of a line. The other lanes may hold anything.
    pub address: Operand,
    pub squares: u8,
    pub transposes: bool,
}

impl Place {
    fn new(b: &mut Builder, mut modifiers: Modifiers, address: &ast::Operand) -> Lowered<Place> {
        require(&mut modifiers, &["m8n8", "b16"])?;
        let space = modifiers.choice(&[("shared", Space::Shared), ("shared::cta", Space::Shared)]);
        let squares = modifiers.choice(&[("x1", 1), ("x2", 2), ("x4", 4)]).ok_or_else(|| Rejection::new("no count"))?;
        let transposes = modifiers.flag("trans");
        modifiers.finish()?;
        let mut access = Access { space: space.unwrap_or(Space::Generic), ..line(0) };
        let address = memory::resolve(b, address, &mut access)?;
        if !matches!(access.space, Space::Shared | Space::Generic) {
            return Err(Rejection::new("this state space"));
        }
        Ok(Place { access, address, squares, transposes })
    }

    pub fn load(&self, b: &mut Builder) -> Vec<Operand> {
        let words = [(); 4].map(|()| b.code.add_register(Class::B32));
        if self.squares < 4 {
            words.iter().for_each(|&word| b.assign(word, Operand::Immediate(0)));
        }
        b.converge();
        self.in_its_lanes(b, |b, access, address| b.emit(Operation::Load(access), &words, &[address]));
        b.matrix(Matrix::Distribute { transposes: self.transposes }, &words.map(Operand::from), self.squares.into())
    }

    fn in_its_lanes(&self, b: &mut Builder, emit: impl FnOnce(&mut Builder, Access, Operand)) {
        let has_line = (self.squares < 4).then(|| {
            let lane = b.special(Special::Lane);
            b.test(Compare::Lt, lane, Operand::Immediate(8 * u64::from(self.squares)))
        });
        b.guarded(has_line, |b| {
            if self.access.space == Space::Shared {
                return emit(b, self.access, self.address);
            }
            let address = b.with_constant(IntOp::Add, Class::B64, self.address, i64::from(self.access.offset) as u64);
            let [low, high] = [Op::Low, Op::High].map(|half| b.compute(half, &[address]));
            let is_elsewhere = b.test(Compare::Ne, high, Operand::Immediate(window::SHARED >> 32));
            b.illegal_if(is_elsewhere, "ldmatrix and stmatrix need an address in shared memory");
            let low = b.shared_part(low);
            emit(b, line(0), low)
        });
    }
}

fn require(modifiers: &mut Modifiers, words: &[&str]) -> Lowered {
    let missing = words.iter().find(|word| !modifiers.flag(word));
    missing.map_or(Ok(()), |word| Err(Rejection(format!("no .{word}"))))
}
