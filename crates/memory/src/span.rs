//! Bytes that a program shares with its kernels, behind a safe interface.

use std::sync::Arc;

use crate::arena::Arena;

/// A stretch of device or host memory.
///
/// Kernels and the program may write to it at any time, so it is only ever copied, and never lent out as a slice. If
/// the program races with a copy, it gets a mixture of old and new bytes, as it would from a card.
#[derive(Clone, Debug)]
pub struct Span {
    host: u64,
    bytes: u64,
    /// Keeps the arena mapped, if that is where the span lies.
    owner: Option<Arc<Arena>>,
}

impl Span {
    /// The program's own memory.
    ///
    /// # Safety
    /// For as long as this span or one made from it is used or registered, the bytes must be readable, writable if
    /// anything writes to them, and not behind a Rust reference.
    pub unsafe fn of_host(start: *const u8, bytes: u64) -> Span {
        Span { host: start as u64, bytes, owner: None }
    }

    /// The caller has checked that the range lies in `arena`.
    pub(crate) fn of_arena(arena: &Arc<Arena>, host: u64, bytes: u64) -> Span {
        Span { host, bytes, owner: Some(Arc::clone(arena)) }
    }

    pub fn host_address(&self) -> u64 {
        self.host
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The `bytes` at `offset`, if they all lie within this span.
    pub fn part(&self, offset: u64, bytes: u64) -> Option<Span> {
        let within = offset.checked_add(bytes)? <= self.bytes;
        within.then(|| Span { host: self.host + offset, bytes, owner: self.owner.clone() })
    }

    /// Fills `buffer` from `offset` on. Panics past the span's end, as the other methods do.
    pub fn read(&self, offset: u64, buffer: &mut [u8]) {
        let source = self.pointer(offset, buffer.len() as u64);
        // SAFETY: `pointer` has checked the range, and no reference such as `buffer` points into a span.
        unsafe { source.copy_to_nonoverlapping(buffer.as_mut_ptr(), buffer.len()) }
    }

    pub fn write(&self, offset: u64, data: &[u8]) {
        let destination = self.pointer(offset, data.len() as u64);
        // SAFETY: as in `read`.
        unsafe { destination.copy_from_nonoverlapping(data.as_ptr(), data.len()) }
    }

    /// Copies `bytes` from `source_offset` in `source` to `offset` here. The two may overlap.
    pub fn copy_from(&self, offset: u64, source: &Span, source_offset: u64, bytes: u64) {
        let (destination, source) = (self.pointer(offset, bytes), source.pointer(source_offset, bytes));
        // SAFETY: `pointer` has checked both ranges.
        unsafe { destination.copy_from(source, bytes as usize) }
    }

    /// Repeats `pattern` over the `bytes` at `offset`.
    pub fn fill(&self, offset: u64, bytes: u64, pattern: &[u8]) {
        let destination = self.pointer(offset, bytes);
        let Some(&first) = pattern.first() else { return };
        if pattern.iter().all(|&byte| byte == first) {
            // SAFETY: `pointer` has checked the range.
            return unsafe { destination.write_bytes(first, bytes as usize) };
        }
        let piece = pattern.repeat((bytes.min(4096) as usize).div_ceil(pattern.len()).max(1));
        for done in (0..bytes).step_by(piece.len()) {
            self.write(offset + done, &piece[..piece.len().min((bytes - done) as usize)]);
        }
    }

    fn pointer(&self, offset: u64, bytes: u64) -> *mut u8 {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "access past the end of a span");
        (self.host + offset) as *mut u8
    }
}
