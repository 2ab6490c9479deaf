//! Laying out one object's sections and filling in its relocations, for any address and either architecture.

#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::ops::Range;

use object::read::elf::{ElfFile64, ElfSection64};
use object::{
    Architecture, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SectionKind, SymbolIndex, SymbolKind,
};

use super::LoadError;
use super::relocate::{self, Reference, STUB_BYTES};

/// Within this, every branch and every address relative to the code reaches its goal.
const LARGEST_IMAGE: u64 = 128 << 20;
const SLOT_BYTES: usize = 8;

/// Pages with the same protection, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Text,
    Constants,
    Variables,
}

pub struct Image<'a> {
    file: ElfFile64<'a, LittleEndian>,
    segments: [Range<usize>; 3],
    offsets: HashMap<SectionIndex, usize>,
    /// Every symbol has a slot with its address, among the constants, and a stub that jumps through the slot.
    /// The stubs bring functions outside the image within a call's reach.
    slots: usize,
    stubs: usize,
}

pub struct Symbol<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub bytes: u64,
    pub exported: bool,
    pub function: bool,
}

impl<'a> Image<'a> {
    pub fn lay_out(object: &'a [u8], page: usize) -> Result<Image<'a>, LoadError> {
        let file = ElfFile64::parse(object)?;
        if file.kind() != ObjectKind::Relocatable {
            return Err(LoadError::Malformed("it is not relocatable".into()));
        }
        let symbols = file.elf_symbol_table().len() as u64;
        let mut end = Cursor { offset: 0, page };
        let (mut offsets, mut slots, mut stubs) = (HashMap::new(), 0, 0);
        let mut segments = [0..0, 0..0, 0..0];
        for segment in [Segment::Text, Segment::Constants, Segment::Variables] {
            let start = end.offset;
            for section in file.sections() {
                if segment_of(&section)? == Some(segment) {
                    offsets.insert(section.index(), end.take(section.size(), section.align())?);
                }
            }
            match segment {
                Segment::Text => stubs = end.take(symbols * STUB_BYTES as u64, STUB_BYTES as u64)?,
                Segment::Constants => slots = end.take(symbols * SLOT_BYTES as u64, SLOT_BYTES as u64)?,
                Segment::Variables => {}
            }
            segments[segment as usize] = start..end.take(0, page as u64)?;
        }
        Ok(Image { file, segments, offsets, slots, stubs })
    }

    pub fn architecture(&self) -> Architecture {
        self.file.architecture()
    }

    pub fn bytes(&self) -> usize {
        self.range(Segment::Variables).end
    }

    pub fn range(&self, segment: Segment) -> Range<usize> {
        self.segments[segment as usize].clone()
    }

    /// Fills zeroed `memory` with the image as it must be at `base`. `outside` knows the undefined symbols.
    pub fn write(&self, memory: &mut [u8], base: u64, outside: &dyn Fn(&str) -> Option<u64>) -> Result<(), LoadError> {
        for section in self.file.sections() {
            let Some(&start) = self.offsets.get(&section.index()) else { continue };
            let contents = section.data()?;
            memory[start..start + contents.len()].copy_from_slice(contents);
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return Err(LoadError::Unsupported("a relocation without a symbol".into()));
                };
                let (target, is_outside) = self.address_of(symbol, base, outside)?;
                let (slot, stub) = (self.slots + symbol.0 * SLOT_BYTES, self.stubs + symbol.0 * STUB_BYTES);
                memory[slot..slot + SLOT_BYTES].copy_from_slice(&target.to_le_bytes());
                let jump = relocate::stub(self.architecture(), (slot - stub) as u32)?;
                memory[stub..stub + STUB_BYTES].copy_from_slice(&jump);

                let place = (memory[start..start + contents.len()].get_mut(offset as usize..))
                    .ok_or_else(|| LoadError::Malformed("a relocation lies outside its section".into()))?;
                let reference = Reference {
                    place: base + start as u64 + offset,
                    target,
                    callee: if is_outside { base + stub as u64 } else { target },
                    slot: base + slot as u64,
                    addend: relocation.addend(),
                };
                relocate::apply(self.architecture(), r_type, &reference, place)?;
            }
        }
        Ok(())
    }

    pub fn symbols(&self) -> Vec<Symbol<'a>> {
        let defined = self.file.symbols().filter_map(|symbol| {
            Some(Symbol {
                name: symbol.name().ok()?,
                offset: self.offsets.get(&symbol.section_index()?)?.wrapping_add(symbol.address() as usize),
                bytes: symbol.size(),
                exported: symbol.is_global(),
                function: symbol.kind() == SymbolKind::Text,
            })
        });
        defined.collect()
    }

    /// Also tells whether the symbol lies outside the image.
    fn address_of(
        &self,
        index: SymbolIndex,
        base: u64,
        outside: &dyn Fn(&str) -> Option<u64>,
    ) -> Result<(u64, bool), LoadError> {
        let symbol = self.file.symbol_by_index(index)?;
        let name = symbol.name()?;
        match symbol.section_index().and_then(|section| self.offsets.get(&section)) {
            Some(&start) => Ok(((base + start as u64).wrapping_add(symbol.address()), false)),
            None => Ok((outside(name).ok_or_else(|| LoadError::Undefined(name.into()))?, true)),
        }
    }
}

/// `None` for a section that running code does not need.
fn segment_of(section: &ElfSection64<LittleEndian>) -> Result<Option<Segment>, LoadError> {
    let name = section.name()?;
    Ok(match section.kind() {
        _ if name == ".eh_frame" => None,
        _ if name.starts_with(".init_array") || name.starts_with(".ctors") => {
            return Err(LoadError::Unsupported("constructors".into()));
        }
        SectionKind::Text => Some(Segment::Text),
        SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => Some(Segment::Constants),
        SectionKind::Data if name.starts_with(".data.rel.ro") => Some(Segment::Constants),
        SectionKind::Data | SectionKind::UninitializedData => Some(Segment::Variables),
        SectionKind::Tls | SectionKind::UninitializedTls => {
            return Err(LoadError::Unsupported("thread-local variables".into()));
        }
        _ => None,
    })
}

struct Cursor {
    offset: usize,
    page: usize,
}

impl Cursor {
    /// Returns the offset of the room.
    fn take(&mut self, bytes: u64, alignment: u64) -> Result<usize, LoadError> {
        if alignment > self.page as u64 {
            return Err(LoadError::Unsupported(format!("an alignment of {alignment} bytes")));
        }
        let start = self.offset.next_multiple_of(alignment.max(1) as usize);
        if bytes.saturating_add(start as u64) > LARGEST_IMAGE {
            return Err(LoadError::Unsupported(format!("more than {} MiB", LARGEST_IMAGE >> 20)));
        }
        self.offset = start + bytes as usize;
        Ok(start)
    }
}
