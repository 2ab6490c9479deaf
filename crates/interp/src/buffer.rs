//! Memory for registers, shared and local memory, recycled on each worker so that a launch allocates nothing.

use std::cell::RefCell;

const ALIGNMENT: usize = 64;
/// How many buffers a worker keeps, and the size of the largest.
const KEPT_BUFFERS: usize = 4;
const KEPT_BYTES: usize = 4 << 20;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Initialised bytes of unspecified value, aligned for any vector. Untouched pages of a large one take no memory.
pub struct Buffer {
    storage: Vec<u8>,
    start: *mut u8,
}

impl Buffer {
    pub fn new(bytes: usize) -> Self {
        let needed = bytes + ALIGNMENT;
        let spare = SPARE.with_borrow_mut(|spare| {
            let fitting = spare.iter().enumerate().filter(|(_, storage)| storage.len() >= needed);
            let (index, _) = fitting.min_by_key(|(_, storage)| storage.len())?;
            Some(spare.remove(index))
        });
        let mut storage = spare.unwrap_or_else(|| vec![0; needed]);
        let start = storage.as_mut_ptr();
        Buffer { start: start.wrapping_add(start.align_offset(ALIGNMENT)), storage }
    }

    /// The address of the byte at `offset`, which stays the same for the buffer's life.
    #[inline]
    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.storage.len() <= KEPT_BYTES {
            // While a thread ends, its spare list may be gone already; the storage is then simply freed.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() == KEPT_BUFFERS {
                    spare.remove(0);
                }
                spare.push(std::mem::take(&mut self.storage));
            });
        }
    }
}
