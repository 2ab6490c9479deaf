//! Questions about the program's own memory, so that a wild pointer gives an error code and not a crash.

use softwarp_device::Span;

use crate::code::{Code, Result, require};

/// The program's `bytes` at `address`, if something is mapped at all of them.
///
/// # Safety
/// As for [`Span::of_host`]: the program has passed this range for the span's use.
pub unsafe fn span(address: u64, bytes: u64) -> Result<Span> {
    // SAFETY: sysconf has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let end = address.checked_add(bytes).filter(|&end| address >= page && end <= i64::MAX as u64);
    let (start, end) = (address / page * page, end.ok_or(Code::InvalidValue)?);
    // SAFETY: with this flag, msync only checks that the range is mapped.
    let refused = unsafe { libc::msync(start as _, (end - start) as usize, libc::MS_ASYNC) } != 0;
    require(!refused || std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { Span::of_host(address as *const u8, bytes) })
}

/// Whether the process may read all of `span`, and write it if `write` says so. Slow. True if the system will not say.
pub fn permits(span: &Span, write: bool) -> bool {
    let range = span.host_address()..span.host_address() + span.bytes();
    let Ok(maps) = std::fs::read("/proc/self/maps") else { return true };
    String::from_utf8_lossy(&maps).lines().filter_map(mapping).all(|(start, end, permissions)| {
        end <= range.start || range.end <= start || permissions.starts_with(if write { "rw" } else { "r" })
    })
}

/// Whether `address` lies in the executable, which unlike a library is never unmapped.
pub fn is_in_executable(address: usize) -> bool {
    // SAFETY: all zeros is a valid `Dl_info`, and neither call reads what an address leads to.
    unsafe {
        let base = |address: usize| {
            let mut file: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address as *const _, &mut file) != 0).then_some(file.dli_fbase)
        };
        base(address).is_some_and(|own| Some(own) == base(libc::getauxval(libc::AT_ENTRY) as usize))
    }
}

fn mapping(line: &str) -> Option<(u64, u64, &str)> {
    let (addresses, permissions) = line.split_once(' ')?;
    let (start, end) = addresses.split_once('-')?;
    Some((u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?, permissions))
}
