//! An instruction's dotted words, taken by rule in any order.

use smallvec::SmallVec;
use softwarp_ptx::ast;

use super::Rejection;
use crate::Class;

/// The modifiers that nothing has taken yet. Lowering ends with [`Modifiers::finish`], so that one which we do not
/// understand is never ignored.
pub(crate) struct Modifiers<'a>(SmallVec<[&'a str; 8]>);

/// The type that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Pred,
    /// Untyped, by width in bits.
    B(u8),
    U(u8),
    S(u8),
    U16x2,
    S16x2,
    F16,
    F16x2,
    BF16,
    BF16x2,
    TF32,
    F32,
    F64,
    E4M3x2,
    E5M2x2,
}

impl<'a> Modifiers<'a> {
    pub fn new(instruction: &ast::Instruction<'a>) -> Self {
        Modifiers(instruction.modifiers.iter().copied().collect())
    }

    /// Adds a word that the instruction has without saying so.
    pub fn imply(&mut self, word: &'a str) {
        if !self.0.contains(&word) {
            self.0.push(word);
        }
    }

    /// Takes `word`, and says whether it was there.
    pub fn flag(&mut self, word: &str) -> bool {
        self.take(|modifier| (modifier == word).then_some(())).is_some()
    }

    /// Takes the first modifier that the table has.
    pub fn choice<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        self.take(|modifier| table.iter().find(|entry| entry.0 == modifier).map(|entry| entry.1))
    }

    /// Takes the first modifier that `read` understands.
    pub fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.0.iter().enumerate().find_map(|(index, word)| Some((index, read(word)?)))?;
        self.0.remove(index);
        Some(value)
    }

    /// Takes the first type that is left.
    pub fn ty(&mut self) -> Result<Type, Rejection> {
        self.take(Type::parse).ok_or_else(|| match self.0.last() {
            Some(word) => Rejection::new(format!("the type .{word}")),
            None => Rejection::new("no type"),
        })
    }

    pub fn finish(self) -> Result<(), Rejection> {
        self.0.first().map_or(Ok(()), |word| Err(Rejection::new(format!("the modifier .{word}"))))
    }
}

impl Type {
    pub fn parse(word: &str) -> Option<Type> {
        Some(match word {
            "pred" => Type::Pred,
            "u16x2" => Type::U16x2,
            "s16x2" => Type::S16x2,
            "f16" => Type::F16,
            "f16x2" => Type::F16x2,
            "bf16" => Type::BF16,
            "bf16x2" => Type::BF16x2,
            "tf32" => Type::TF32,
            "f32" => Type::F32,
            "f64" => Type::F64,
            "e4m3x2" => Type::E4M3x2,
            "e5m2x2" => Type::E5M2x2,
            "b128" => Type::B(128),
            _ => {
                let (kind, width) = word.split_at_checked(1)?;
                let bits = width.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
                match kind {
                    "b" => Type::B(bits),
                    "u" => Type::U(bits),
                    "s" => Type::S(bits),
                    _ => return None,
                }
            }
        })
    }

    pub fn bits(self) -> u8 {
        match self {
            Type::Pred => 1,
            Type::B(bits) | Type::U(bits) | Type::S(bits) => bits,
            Type::F16 | Type::BF16 | Type::E4M3x2 | Type::E5M2x2 => 16,
            Type::U16x2 | Type::S16x2 | Type::F16x2 | Type::BF16x2 | Type::TF32 | Type::F32 => 32,
            Type::F64 => 64,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::S(_))
    }

    pub fn class(self) -> Class {
        match self.bits() {
            1 => Class::Pred,
            ..=32 => Class::B32,
            _ => Class::B64,
        }
    }
}

impl From<ast::Type> for Type {
    fn from(ty: ast::Type) -> Type {
        match ty {
            ast::Type::Pred => Type::Pred,
            ast::Type::Bits(bits) => Type::B(bits),
            ast::Type::F16 => Type::F16,
            ast::Type::F32 => Type::F32,
            ast::Type::F64 => Type::F64,
            ast::Type::Opaque => Type::B(64),
        }
    }
}

/// The bits of a literal where a value of type `ty` is expected.
pub(crate) fn number_bits(number: ast::Number, ty: Type) -> u64 {
    use ast::Number::{F32, F64, Int};
    match (number, ty) {
        (Int(value), Type::Pred) => u64::from(value != 0),
        (Int(value), Type::F32) => (value as f32).to_bits().into(),
        (Int(value), Type::F64) => (value as f64).to_bits(),
        (Int(value), _) if ty.bits() > 32 => value as u64,
        (Int(value), _) => u64::from(value as u32),
        (F32(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
        (F32(bits), Type::F16) => half::f16::from_f32(f32::from_bits(bits)).to_bits().into(),
        (F32(bits), _) => bits.into(),
        (F64(bits), Type::F16) => half::f16::from_f64(f64::from_bits(bits)).to_bits().into(),
        (F64(bits), _) if ty.bits() > 32 => bits,
        (F64(bits), _) => (f64::from_bits(bits) as f32).to_bits().into(),
    }
}
