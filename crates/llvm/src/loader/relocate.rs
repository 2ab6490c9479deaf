//! The relocations of small, position-independent code, as the ELF supplements for x86-64 and AArch64 define them.

#![forbid(unsafe_code)]

use object::Architecture;
use object::elf::{self, RelocationType};

use super::LoadError;

pub const STUB_BYTES: usize = 16;

/// The addresses that a relocation may draw on.
pub struct Reference {
    pub place: u64,
    pub target: u64,
    /// The target, or its stub if the target may be far away.
    pub callee: u64,
    /// Where the target's address is stored.
    pub slot: u64,
    pub addend: i64,
}

/// Code that jumps to the address stored `distance` bytes after its own start.
pub fn stub(architecture: Architecture, distance: u32) -> Result<[u8; STUB_BYTES], LoadError> {
    let code = match architecture {
        // jmp [rip + distance], counted from the instruction's end
        Architecture::X86_64 => [&[0xff, 0x25][..], &(distance - 6).to_le_bytes(), &[0xcc; 10]].concat(),
        // adr x16, .; add x16, x16, high << 12; ldr x16, [x16, low]; br x16
        Architecture::Aarch64 if distance < 1 << 24 => [
            0x1000_0010,
            0x9140_0210 | (distance >> 12) << 10,
            0xf940_0210 | (distance & 0xfff) >> 3 << 10,
            0xd61f_0200,
        ]
        .map(u32::to_le_bytes)
        .concat(),
        _ => Vec::new(),
    };
    code.try_into().map_err(|_| LoadError::Unsupported(format!("a jump across {distance} bytes on {architecture:?}")))
}

/// Patches the start of `bytes`.
pub fn apply(
    architecture: Architecture,
    kind: RelocationType,
    reference: &Reference,
    bytes: &mut [u8],
) -> Result<(), LoadError> {
    let patch = match architecture {
        Architecture::X86_64 => x86_64(kind, reference),
        Architecture::Aarch64 => aarch64(kind, reference),
        _ => None,
    };
    let cut_short = || LoadError::Malformed("a relocation lies outside its section".into());
    match patch.ok_or_else(|| LoadError::Unsupported(format!("relocation {kind:?} of {architecture:?}")))? {
        Patch::Long(value) => *bytes.first_chunk_mut().ok_or_else(cut_short)? = value.to_le_bytes(),
        Patch::Bits { mask, value } => {
            let word = bytes.first_chunk_mut().ok_or_else(cut_short)?;
            *word = (u32::from_le_bytes(*word) & !mask | value & mask).to_le_bytes();
        }
        Patch::OutOfReach => {
            return Err(LoadError::Unsupported(format!("a longer reach than relocation {kind:?} has")));
        }
    }
    Ok(())
}

enum Patch {
    Long(i64),
    /// Some bits of a 32-bit word.
    Bits {
        mask: u32,
        value: u32,
    },
    OutOfReach,
}

impl Reference {
    fn absolute(&self, address: u64) -> i64 {
        (address as i64).wrapping_add(self.addend)
    }

    fn relative(&self, address: u64) -> i64 {
        self.absolute(address).wrapping_sub(self.place as i64)
    }
}

fn x86_64(kind: RelocationType, to: &Reference) -> Option<Patch> {
    Some(match kind {
        elf::R_X86_64_64 => Patch::Long(to.absolute(to.target)),
        elf::R_X86_64_PC64 => Patch::Long(to.relative(to.target)),
        elf::R_X86_64_PC32 => signed(to.relative(to.target), 32, 0),
        elf::R_X86_64_PLT32 => signed(to.relative(to.callee), 32, 0),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            signed(to.relative(to.slot), 32, 0)
        }
        _ => return None,
    })
}

fn aarch64(kind: RelocationType, to: &Reference) -> Option<Patch> {
    let page = |address| split((to.absolute(address) >> 12) - (to.place >> 12) as i64);
    let within_page = |address, scale: u32| Patch::Bits {
        mask: 0xfff << 10,
        value: (to.absolute(address) as u32 & 0xfff) >> scale << 10,
    };
    Some(match kind {
        elf::R_AARCH64_ABS64 => Patch::Long(to.absolute(to.target)),
        elf::R_AARCH64_PREL64 => Patch::Long(to.relative(to.target)),
        elf::R_AARCH64_PREL32 => signed(to.relative(to.target), 32, 0),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => signed(to.relative(to.callee) >> 2, 26, 0),
        elf::R_AARCH64_CONDBR19 => signed(to.relative(to.callee) >> 2, 19, 5),
        elf::R_AARCH64_TSTBR14 => signed(to.relative(to.callee) >> 2, 14, 5),
        elf::R_AARCH64_LD_PREL_LO19 => signed(to.relative(to.target) >> 2, 19, 5),
        elf::R_AARCH64_ADR_PREL_LO21 => split(to.relative(to.target)),
        elf::R_AARCH64_ADR_PREL_PG_HI21 => page(to.target),
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => within_page(to.target, 0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => within_page(to.target, 1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => within_page(to.target, 2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => within_page(to.target, 3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => within_page(to.target, 4),
        elf::R_AARCH64_ADR_GOT_PAGE => page(to.slot),
        elf::R_AARCH64_LD64_GOT_LO12_NC => within_page(to.slot, 3),
        _ => return None,
    })
}

fn fits(value: i64, bits: u32) -> bool {
    matches!(value >> (bits - 1), 0 | -1)
}

/// A signed field of `bits` bits that starts at bit `shift`.
fn signed(value: i64, bits: u32, shift: u32) -> Patch {
    if !fits(value, bits) {
        return Patch::OutOfReach;
    }
    Patch::Bits { mask: u32::MAX >> (32 - bits) << shift, value: (value as u32) << shift }
}

/// The 21-bit field of `adr` and `adrp`, whose two lowest bits lie apart from the rest.
fn split(value: i64) -> Patch {
    if !fits(value, 21) {
        return Patch::OutOfReach;
    }
    let value = value as u32;
    Patch::Bits { mask: 3 << 29 | 0x7ffff << 5, value: (value & 3) << 29 | (value >> 2 & 0x7ffff) << 5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(kind: RelocationType, instruction: u32, target: u64) -> Result<u32, LoadError> {
        let reference = Reference { place: 0x10_0ff0, target, callee: target, slot: target + 0x1008, addend: 0 };
        let mut bytes = instruction.to_le_bytes();
        apply(Architecture::Aarch64, kind, &reference, &mut bytes).map(|()| u32::from_le_bytes(bytes))
    }

    /// Objects for x86-64 are run by the other tests; these encodings are an assembler's.
    #[test]
    fn arm_instructions_get_their_fields() {
        for (kind, instruction, target, expected) in [
            (elf::R_AARCH64_CALL26, 0x9400_0000, 0x10_0fe0, 0x97ff_fffc), // bl -16
            (elf::R_AARCH64_CONDBR19, 0x5400_0001, 0x10_1000, 0x5400_0081), // b.ne +16
            (elf::R_AARCH64_ADR_PREL_LO21, 0x1000_0003, 0x10_0fef, 0x70ff_ffe3), // adr x3, -1
            (elf::R_AARCH64_ADR_PREL_PG_HI21, 0x9000_0008, 0x10_5010, 0xb000_0028), // adrp x8, +0x5000
            (elf::R_AARCH64_ADD_ABS_LO12_NC, 0x9100_0108, 0x10_5123, 0x9104_8d08), // add x8, x8, 0x123
            (elf::R_AARCH64_LDST128_ABS_LO12_NC, 0x3dc0_0100, 0x10_5ff0, 0x3dc3_fd00), // ldr q0, [x8, 0xff0]
            (elf::R_AARCH64_ADR_GOT_PAGE, 0x9000_0008, 0x10_5010, 0xd000_0028), // adrp x8, +0x6000
            (elf::R_AARCH64_LD64_GOT_LO12_NC, 0xf940_0108, 0x10_5010, 0xf940_0d08), // ldr x8, [x8, 0x18]
        ] {
            assert_eq!(patched(kind, instruction, target), Ok(expected), "{kind:?}");
        }
        let words = [0x1000_0010u32, 0x9140_0e10, 0xf940_1610, 0xd61f_0200];
        assert_eq!(stub(Architecture::Aarch64, 0x3028).unwrap(), words.map(u32::to_le_bytes).concat()[..]);
    }

    #[test]
    fn a_goal_out_of_reach_is_an_error() {
        assert!(matches!(patched(elf::R_AARCH64_CALL26, 0x9400_0000, 1 << 28), Err(LoadError::Unsupported(_))));
    }
}
