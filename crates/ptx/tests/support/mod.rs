//! Builds containers and ELF files by the layouts that the compilers use.

pub const PTX: u16 = 1;
pub const MACHINE_CODE: u16 = 2;
pub const LZ4: u64 = 0x2000;
pub const ZSTD: u64 = 0x8000;

/// An entry, with its payload compressed as `flags` say.
pub fn entry(kind: u16, architecture: u32, flags: u64, content: &[u8]) -> Vec<u8> {
    let content = [content, b"\0"].concat();
    let payload = match flags & (LZ4 | ZSTD) {
        LZ4 => lz4_flex::block::compress(&content),
        ZSTD => ruzstd::encoding::compress_to_vec(&content[..], ruzstd::encoding::CompressionLevel::Fastest),
        _ => content.clone(),
    };
    let padded = payload.len().next_multiple_of(8);
    let mut bytes = vec![0; 80 + padded];
    put(&mut bytes, 0, &kind.to_le_bytes());
    put(&mut bytes, 4, &80u32.to_le_bytes());
    put(&mut bytes, 8, &padded.to_le_bytes());
    put(&mut bytes, 28, &architecture.to_le_bytes());
    put(&mut bytes, 40, &(flags | 0x11).to_le_bytes());
    if flags & (LZ4 | ZSTD) != 0 {
        put(&mut bytes, 16, &(payload.len() as u32).to_le_bytes());
        put(&mut bytes, 56, &content.len().to_le_bytes());
    }
    put(&mut bytes, 80, &payload);
    bytes
}

pub fn container(entries: &[Vec<u8>]) -> Vec<u8> {
    let entries = entries.concat();
    [&[0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0], &entries.len().to_le_bytes(), &entries[..]].concat()
}

/// A file of just these sections. The first one's contents start at byte 64.
pub fn elf(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let names = sections.iter().fold("\0".to_owned(), |names, (name, _)| names + name + "\0");
    let mut file = vec![0; 64];
    let mut headers = vec![0; 64];
    let mut name_offset = 1;
    for (name, contents) in sections.iter().copied().chain([("", names.as_bytes())]) {
        let mut header = [0; 64];
        put(&mut header, 0, &(if name.is_empty() { 0 } else { name_offset as u32 }).to_le_bytes());
        header[4] = if name.is_empty() { 3 } else { 1 };
        put(&mut header, 24, &file.len().to_le_bytes());
        put(&mut header, 32, &contents.len().to_le_bytes());
        headers.extend(header);
        file.extend(contents);
        name_offset += name.len() + 1;
    }
    let (table, count) = (file.len(), sections.len() as u8 + 2);
    put(&mut file, 0, b"\x7fELF\x02\x01\x01");
    put(&mut file, 40, &table.to_le_bytes());
    put(&mut file, 58, &[64, 0, count, 0, count - 1, 0]);
    [file, headers].concat()
}

pub fn put(bytes: &mut [u8], offset: usize, value: &[u8]) {
    bytes[offset..offset + value.len()].copy_from_slice(value);
}
