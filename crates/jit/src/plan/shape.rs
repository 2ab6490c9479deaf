//! How a value differs between the lanes of a gang.
//!
//! Most integers in a kernel are one scalar plus an offset for each lane that is known at compile time. They are
//! computed as scalars, and an address of that kind needs no gather.

use std::sync::Arc;

use softwarp_ir::Class;

use super::bounds::Bounds;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Affine(Affine),
    /// A 64-bit scalar, plus `scale` times a vector of 32-bit indexes.
    Indexed {
        signed: bool,
        scale: i64,
    },
    Varying,
}

/// A scalar base plus constant offsets, in the wrapping arithmetic of the value's width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affine {
    /// None if all lanes are equal.
    pub offsets: Option<Offsets>,
    pub base: LowBits,
    /// Of the base and of every lane.
    pub bounds: Option<Bounds>,
    pub wrap: Option<Wrap>,
}

/// One for each lane of the gang.
pub type Offsets = Arc<[i64]>;

/// The trace of a 32-bit value that was extended, and may have overflowed between two lanes.
///
/// A second scalar, the room, goes with the base: lanes whose threshold is above it are `jump` further on. `i - 1` in
/// an unsigned type does this in the first warp of many a correct program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrap {
    pub thresholds: Offsets,
    pub jump: i64,
}

/// What is known of a scalar: its lowest `count` bits. With 64 it is a constant, whatever its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LowBits {
    pub count: u32,
    pub value: u64,
}

impl Shape {
    pub const UNIFORM: Shape =
        Shape::Affine(Affine { offsets: None, base: LowBits::UNKNOWN, bounds: None, wrap: None });

    pub fn constant(value: u64) -> Shape {
        Shape::Affine(Affine { offsets: None, base: LowBits::exactly(value), bounds: None, wrap: None })
    }

    pub fn affine(&self) -> Option<&Affine> {
        match self {
            Shape::Affine(affine) => Some(affine),
            _ => None,
        }
    }

    pub fn is_uniform(&self) -> bool {
        self.affine().is_some_and(Affine::is_uniform)
    }

    /// The value of every lane, if that is one known number.
    pub fn as_constant(&self) -> Option<u64> {
        self.affine().filter(|affine| affine.is_uniform())?.base.constant()
    }

    /// A shape that can hold the values of both.
    pub fn join(&self, other: &Shape) -> Shape {
        match (self, other) {
            (Shape::Affine(a), Shape::Affine(b))
                if a.offsets == b.offsets && (a.wrap == b.wrap || a.wrap.is_none() || b.wrap.is_none()) =>
            {
                Shape::Affine(Affine {
                    offsets: a.offsets.clone(),
                    base: a.base.join(b.base),
                    // Widening an interval step by step would follow a loop through all its rounds.
                    bounds: a.bounds.filter(|_| a.bounds == b.bounds),
                    wrap: a.wrap.clone().or(b.wrap.clone()),
                })
            }
            _ if self == other => self.clone(),
            _ => Shape::Varying,
        }
    }
}

impl Affine {
    /// Offsets are kept as signed numbers of the class's width.
    pub fn new(offsets: impl Iterator<Item = i64>, base: LowBits, class: Class) -> Affine {
        let offsets: Offsets =
            offsets.map(|offset| if class == Class::B64 { offset } else { (offset as i32).into() }).collect();
        Affine { offsets: offsets.iter().any(|&offset| offset != 0).then_some(offsets), base, bounds: None, wrap: None }
    }

    pub fn is_uniform(&self) -> bool {
        self.offsets.is_none() && self.wrap.is_none()
    }

    pub fn offset(&self, lane: usize) -> i64 {
        self.offsets.as_ref().map_or(0, |offsets| offsets[lane])
    }

    /// The lowest and the highest offset.
    pub fn range(&self) -> (i64, i64) {
        let offsets = self.offsets.as_deref().unwrap_or(&[0]);
        offsets.iter().fold((i64::MAX, i64::MIN), |(low, high), &offset| (low.min(offset), high.max(offset)))
    }

    /// The interval in which the base and all lanes lie, if one is known.
    pub fn bounds(&self, class: Class) -> Option<Bounds> {
        let Some(base) = self.base.constant().filter(|_| self.wrap.is_none()) else { return self.bounds };
        let (base, (low, high)) = (i128::from(Bounds::exactly(base, class).low), self.range());
        Bounds::new(base + i128::from(low.min(0)), base + i128::from(high.max(0)), class)
    }

    /// Whether adding any offset leaves all of the base's unknown bits alone.
    pub fn never_carries(&self) -> bool {
        let (low, high) = self.range();
        let sum = |offset: i64| i128::from(self.base.value) + i128::from(offset);
        self.wrap.is_none() && (self.base.count == 64 || sum(low) >= 0 && sum(high) < 1 << self.base.count)
    }

    /// One lane's value, before it is cut to its class.
    pub fn lane(&self, lane: usize, base: u64, room: u32) -> u64 {
        let jump = self.wrap.as_ref().filter(|wrap| wrap.thresholds[lane] > room.into()).map_or(0, |wrap| wrap.jump);
        base.wrapping_add_signed(self.offset(lane)).wrapping_add_signed(jump)
    }
}

impl LowBits {
    pub const UNKNOWN: LowBits = LowBits { count: 0, value: 0 };

    pub fn exactly(value: u64) -> LowBits {
        LowBits { count: 64, value }
    }

    pub fn new(count: u32, value: u64, class: Class) -> LowBits {
        if count >= bits(class) {
            LowBits::exactly(value & mask(bits(class)))
        } else {
            LowBits { count, value: value & mask(count) }
        }
    }

    pub fn constant(self) -> Option<u64> {
        (self.count == 64).then_some(self.value)
    }

    /// How many of the lowest bits are known to be zero.
    pub fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.count)
    }

    pub fn join(self, other: LowBits) -> LowBits {
        let count = self.count.min(other.count).min((self.value ^ other.value).trailing_zeros());
        LowBits { count, value: self.value & mask(count) }
    }
}

pub fn bits(class: Class) -> u32 {
    match class {
        Class::Pred => 1,
        Class::B32 => 32,
        Class::B64 => 64,
    }
}

pub fn mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}
