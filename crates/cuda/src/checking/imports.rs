//! The files that are loaded into the process, and the tables through which they call other libraries.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering};

use libc::{Elf64_Phdr, Elf64_Rela, Elf64_Sym};
use softwarp_check::host::PAGE;

/// The tags of the dynamic section that lead to imports: names, symbols, and two tables of relocations with sizes.
const STRINGS: u64 = 5;
const SYMBOLS: u64 = 6;
const RELOCATIONS: [(u64, u64); 2] = [(7, 8), (23, 2)];

/// The relocations that put a function's address in a slot: `GLOB_DAT` and `JUMP_SLOT`.
const SLOT_KINDS: [u32; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };

pub struct Module<'a> {
    /// Empty for the executable.
    pub name: &'a CStr,
    pub base: u64,
    headers: &'a [Elf64_Phdr],
    /// How many files the process has ever loaded.
    pub loads: u64,
}

pub fn each_module(mut visit: &mut dyn FnMut(&Module)) {
    unsafe extern "C" fn step(information: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and our closure.
        unsafe {
            let information = &*information;
            let module = Module {
                name: if information.dlpi_name.is_null() { c"" } else { CStr::from_ptr(information.dlpi_name) },
                base: information.dlpi_addr,
                headers: std::slice::from_raw_parts(information.dlpi_phdr, information.dlpi_phnum.into()),
                loads: information.dlpi_adds,
            };
            (*visit.cast::<&mut dyn FnMut(&Module)>())(&module);
        }
        0
    }
    // SAFETY: `step` gets the closure that it expects.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

/// Makes every other loaded file call `replacement(name)` in place of each import for which that is an address.
///
/// # Safety
/// Each replacement does what the function of that name does.
pub unsafe fn redirect(replacement: &dyn Fn(&CStr) -> Option<u64>) {
    let mut files: Vec<(CString, u64, Vec<Elf64_Phdr>)> = Vec::new();
    each_module(&mut |module| {
        if !module.is_ours() {
            files.push((module.name.to_owned(), module.base, module.headers.to_vec()));
        }
    });
    for (name, base, headers) in &files {
        // SAFETY: the handle keeps the file loaded, and is given only once another thread's loading of it is over. The
        // first field behind a handle is the file's base, which tells it from a later one of the same name.
        unsafe {
            let path = if name.is_empty() { std::ptr::null() } else { name.as_ptr() };
            let handle = libc::dlopen(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if !handle.is_null() {
                if handle.cast::<u64>().read() == *base {
                    Module { name, base: *base, headers, loads: 0 }.redirect(replacement);
                }
                libc::dlclose(handle);
            }
        }
    }
}

impl Module<'_> {
    pub fn holds(&self, address: u64) -> bool {
        self.segments(libc::PT_LOAD).any(|segment| segment.contains(&address))
    }

    pub fn is_ours(&self) -> bool {
        self.holds(each_module as *const () as u64)
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = std::ops::Range<u64>> {
        let headers = self.headers.iter().filter(move |header| header.p_type == kind);
        headers
            .map(|header| (self.base.wrapping_add(header.p_vaddr), header.p_memsz))
            .map(|(start, bytes)| start..start + bytes)
    }

    /// # Safety
    /// The file is loaded and relocated, and as for [`redirect`].
    unsafe fn redirect(&self, replacement: &dyn Fn(&CStr) -> Option<u64>) {
        let Some(dynamic) = self.segments(libc::PT_DYNAMIC).next() else { return };
        // SAFETY: the segment is mapped, and is a list of tags and values.
        let entries: &[[u64; 2]] = unsafe { std::slice::from_raw_parts(dynamic.start as _, dynamic.count() / 16) };
        let value =
            |tag| entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1]);
        // The loader adds the base to these only where the section is writable.
        let address =
            |tag| value(tag).map(|found| if self.holds(found) { found } else { found.wrapping_add(self.base) });
        let (Some(strings), Some(symbols)) = (address(STRINGS), address(SYMBOLS)) else { return };
        for (table, bytes) in RELOCATIONS.iter().filter_map(|&(table, bytes)| address(table).zip(value(bytes))) {
            // SAFETY: the loader has gone through the same tables.
            let relocations: &[Elf64_Rela] =
                unsafe { std::slice::from_raw_parts(table as _, bytes as usize / size_of::<Elf64_Rela>()) };
            for relocation in relocations.iter().filter(|relocation| SLOT_KINDS.contains(&(relocation.r_info as u32))) {
                // SAFETY: as above, and the slot is one that the loader writes addresses to.
                unsafe {
                    let symbol = &*(symbols as *const Elf64_Sym).add((relocation.r_info >> 32) as usize);
                    let name = CStr::from_ptr((strings + u64::from(symbol.st_name)) as *const c_char);
                    if let Some(function) = replacement(name).filter(|_| symbol.st_shndx == 0) {
                        self.store(self.base + relocation.r_offset, function);
                    }
                }
            }
        }
    }

    /// # Safety
    /// `slot` holds the address of an import, for which `function` can stand.
    unsafe fn store(&self, slot: u64, function: u64) {
        let page = slot / PAGE * PAGE;
        // The loader seals the pages up to the last whole one.
        let is_sealed =
            self.segments(libc::PT_GNU_RELRO).any(|sealed| sealed.start <= slot && page + PAGE <= sealed.end);
        // SAFETY: the caller's promise; the page is the file's own data.
        unsafe {
            if is_sealed && libc::mprotect(page as _, PAGE as usize, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return;
            }
            AtomicU64::from_ptr(slot as _).store(function, Ordering::Release);
            if is_sealed {
                libc::mprotect(page as _, PAGE as usize, libc::PROT_READ);
            }
        }
    }
}
