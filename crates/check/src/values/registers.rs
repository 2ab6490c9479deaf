//! The undefined bits in one warp's registers.

use rustc_hash::FxHashMap;
use softwarp_ir::{LaneMask, Operand, Reg, WARP_SIZE};

use super::Tag;

/// Only registers with an undefined bit in some lane have an entry.
#[derive(Default)]
pub(crate) struct Registers(FxHashMap<Reg, Box<Lanes>>);

#[derive(Default)]
struct Lanes {
    undefined: LaneMask,
    shadows: [Shadow; WARP_SIZE],
}

/// The undefined bits of one value, and where they are from. A predicate has bit 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shadow {
    pub bits: u64,
    pub tag: Tag,
}

impl Registers {
    #[inline(always)]
    pub fn are_defined(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The lanes in which any of the operands has an undefined bit.
    #[inline]
    pub fn undefined_lanes(&self, operands: &[Operand]) -> LaneMask {
        if self.are_defined() {
            return 0;
        }
        operands.iter().filter_map(|&operand| self.lanes(operand)).fold(0, |mask, lanes| mask | lanes.undefined)
    }

    pub fn get(&self, operand: Operand, lane: usize) -> Shadow {
        self.lanes(operand)
            .filter(|lanes| lanes.undefined >> lane & 1 != 0)
            .map_or_else(Shadow::default, |lanes| lanes.shadows[lane])
    }

    #[inline]
    pub fn define(&mut self, registers: &[Reg], mask: LaneMask) {
        if self.are_defined() {
            return;
        }
        for register in registers {
            if let Some(lanes) = self.0.get_mut(register) {
                lanes.undefined &= !mask;
                if lanes.undefined == 0 {
                    self.0.remove(register);
                }
            }
        }
    }

    /// For a lane that [`Self::define`] has just cleared.
    pub fn set(&mut self, register: Reg, lane: usize, shadow: Shadow) {
        if shadow.bits != 0 && shadow.tag != Tag::DEFINED {
            let lanes = self.0.entry(register).or_default();
            lanes.undefined |= 1 << lane;
            lanes.shadows[lane] = shadow;
        }
    }

    fn lanes(&self, operand: Operand) -> Option<&Lanes> {
        self.0.get(&operand.register()?).map(|lanes| &**lanes)
    }
}
