//! Finds the device code in a program, library or object file, without loading it.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use super::{FatbinError, Image, container_bytes, is_container};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// `.nv_fatbin`: whole programs. The image that `-rdc=true` links is here too, and has no PTX.
    Complete,
    /// `__nv_relfatbin`: each file of an `-rdc=true` build, still to be linked.
    Relocatable,
}

/// Every image in an ELF file; none if the file has no device code. An error's offset counts from the file's start.
pub fn embedded_images(file: &[u8]) -> Result<Vec<(Section, Image<'_>)>, FatbinError> {
    let unreadable = |error: object::Error| FatbinError::Elf(error.to_string());
    let elf = ElfFile64::<Endianness>::parse(file).map_err(unreadable)?;
    let mut images = Vec::new();
    for (name, kind) in [(".nv_fatbin", Section::Complete), ("__nv_relfatbin", Section::Relocatable)] {
        let Some(section) = elf.section_by_name(name) else { continue };
        let bytes = section.data().map_err(unreadable)?;
        let file_offset = section.file_range().map_or(0, |(offset, _)| offset as usize);
        let mut at = 0;
        // The linker has put the images one after another, with zeros to align them.
        while let Some(padding) = bytes[at..].iter().position(|&byte| byte != 0) {
            at += padding;
            let rest = &bytes[at..];
            let image = Image::parse(rest).map_err(|error| match error {
                FatbinError::Damaged { offset, problem } => {
                    FatbinError::Damaged { offset: file_offset + at + offset, problem }
                }
                other => other,
            })?;
            at += if is_container(rest) { container_bytes(rest)? } else { super::until_nul(rest).len() };
            images.push((kind, image));
        }
    }
    Ok(images)
}
