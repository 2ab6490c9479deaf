//! Registering a unit's kernels before its static constructors run, as nvcc does.
//!
//! clang registers them last, so a global object could not launch a kernel or copy to a symbol. It has no option for
//! this, but the order is only that of a few relocations in the object file.

use object::elf::Rela64;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex, pod};

const REGISTER: &str = "__cuda_module_ctor";
const POINTER_BYTES: u64 = 8;

/// Changes nothing in an object that registers no kernel, or that is not ELF, as with `-flto`.
pub fn register_first(object: &mut [u8]) {
    let Some((table, position)) = find_registration(object) else { return };
    let Ok(entries) = pod::slice_from_all_bytes_mut::<Rela64<LittleEndian>>(&mut object[table]) else { return };
    for entry in entries {
        let offset = entry.r_offset.get(LittleEndian);
        if offset <= position {
            entry.r_offset.set(LittleEndian, if offset == position { 0 } else { offset + POINTER_BYTES });
        }
    }
}

/// Where the relocations of the list of constructors are in the file, and the offset of the registration in that list.
fn find_registration(object: &[u8]) -> Option<(std::ops::Range<usize>, u64)> {
    let elf = ElfFile64::<LittleEndian>::parse(object).ok()?;
    let function = elf.symbol_by_name(REGISTER)?;
    let is_registration = |entry: &&Rela64<LittleEndian>| {
        elf.symbol_by_index(SymbolIndex(entry.r_sym(LittleEndian, false) as usize)).is_ok_and(|symbol| {
            let address = symbol.address().wrapping_add_signed(entry.r_addend.get(LittleEndian));
            symbol.section() == function.section() && address == function.address()
        })
    };
    elf.sections().filter(|section| section.name() == Ok(".rela.init_array")).find_map(|section| {
        let entries: &[Rela64<LittleEndian>] = pod::slice_from_all_bytes(section.data().ok()?).ok()?;
        let position = entries.iter().find(is_registration)?.r_offset.get(LittleEndian);
        let (start, bytes) = section.file_range()?;
        Some((start as usize..(start + bytes) as usize, position))
    })
}
