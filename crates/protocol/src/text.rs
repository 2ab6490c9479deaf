//! Reading a file that a person has saved, with whichever editor or shell.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// It ends the reading of a device, or of a large file that was named by mistake.
pub const MAX_BYTES: u64 = 256 << 20;

/// The text of a file or a pipe, by [`decode`].
pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    read_at_most(path.as_ref(), MAX_BYTES)
}

pub fn read_at_most(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    Ok(decode(&bytes))
}

/// A source that a program's line information names. `#line` can name anything, and a pipe would never end.
pub fn read_source(path: impl AsRef<Path>) -> Option<String> {
    path.as_ref().is_file().then(|| read(path).ok())?
}

/// UTF-8, or UTF-16 after its byte order mark, which is what Windows PowerShell's `>` writes. The result has no such
/// mark, and `\n` ends its lines. Bytes of another encoding, most likely in a comment, become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let text = match utf16_unit(bytes) {
        Some(unit) => {
            String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into()
        }
        None => String::from_utf8_lossy(bytes),
    };
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Two bytes are enough to tell.
pub fn is_utf16(start: &[u8]) -> bool {
    utf16_unit(start).is_some()
}

fn utf16_unit(start: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match start {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}
