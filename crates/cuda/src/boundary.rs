//! What every call from C passes through: typed pointers, the last error, and a wall against panics.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::code::{Code, Result};
use crate::{checking, console};

thread_local! {
    pub static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
}

/// Defines each function, and exports it as `softwarp_NAME`, returning a `cudaError_t`.
macro_rules! api {
    ($($(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> Result $body:block)*) => {$(
        $(#[$meta])*
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "CUDA chose the signature")]
        pub fn $name($($argument: $type),*) -> Result $body

        export!($name "" () $($argument: $type),*);
    )*};
}

/// As `api!`, for functions whose first parameter says what the null stream means. C does not pass that one: it calls
/// `softwarp_NAME` or `softwarp_NAME_per_thread`.
macro_rules! stream_api {
    ($(
        $(#[$meta:meta])*
        fn $name:ident($null:ident: NullStream $(, $argument:ident: $type:ty)* $(,)?) -> Result $body:block
    )*) => {$(
        $(#[$meta])*
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "CUDA chose the signature")]
        pub fn $name($null: NullStream $(, $argument: $type)*) -> Result $body

        export!($name "" (NullStream::Legacy,) $($argument: $type),*);
        export!($name "_per_thread" (NullStream::PerThread,) $($argument: $type),*);
    )*};
}

macro_rules! export {
    ($name:ident $suffix:literal ($($first:tt)*) $($argument:ident: $type:ty),*) => {
        const _: () = {
            #[unsafe(export_name = concat!("softwarp_", stringify!($name), $suffix))]
            unsafe extern "C" fn exported($($argument: $type),*) -> std::ffi::c_int {
                $crate::checking::CALL.set(stringify!($name));
                $crate::boundary::call(|| $name($($first)* $($argument),*))
            }
        };
    };
}

/// Runs a call's body, and keeps its error for `cudaGetLastError`.
#[inline]
pub fn call(body: impl FnOnce() -> Result) -> c_int {
    match guarded(body).unwrap_or(Err(Code::Unknown)) {
        Ok(()) => 0,
        Err(Code::NotReady) => Code::NotReady as c_int,
        Err(code) => {
            LAST_ERROR.set(code as c_int);
            checking::call_failed(code);
            code as c_int
        }
    }
}

/// `None` if `body` panicked.
#[inline]
pub fn guarded<T>(body: impl FnOnce() -> T) -> Option<T> {
    let report = |_| console::failed("internal error. This is a bug in softwarp, not in the program.");
    catch_unwind(AssertUnwindSafe(body)).map_err(report).ok()
}

/// A pointer through which the program wants a result. Only C makes these, and C promises that each is null or valid.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A pointer to what the program passes in, under the same promise.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> Out<T> {
    /// Lets a function fail before it has done anything.
    pub fn check(&self) -> Result {
        crate::code::require(!self.0.is_null())
    }

    pub fn set(&self, value: T) -> Result {
        self.check()?;
        self.set_if_wanted(value);
        Ok(())
    }

    /// For a parameter that is passed both ways.
    pub fn get(&self) -> Result<T> {
        In(self.0).get()
    }

    /// For a result that the program may decline with a null pointer.
    pub fn set_if_wanted(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the pointer is not null, so the program has promised that it is valid.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// Writes the start of what the pointer leads to.
    ///
    /// # Safety
    /// The call's documentation promises room for `values`.
    pub unsafe fn set_all<U: Copy>(&self, values: &[U]) -> Result {
        self.check()?;
        // SAFETY: the caller's promise; `values` is our own memory, and bytes need no alignment.
        unsafe { self.0.cast::<u8>().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }
}

impl<T> In<T> {
    pub fn get(&self) -> Result<T> {
        // SAFETY: a valid pointer leads to at least one value.
        unsafe { self.at(0) }
    }

    /// # Safety
    /// The call's documentation promises more than `index` values.
    pub unsafe fn at(&self, index: usize) -> Result<T> {
        crate::code::require(!self.0.is_null())?;
        // SAFETY: the caller's promise. The types read so are plain C data, valid with any bits.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }
}

/// A C string that the program passes in.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Result<&CStr> {
        crate::code::require(!self.0.is_null())?;
        // SAFETY: the pointer is not null, so the program has promised a string.
        Ok(unsafe { CStr::from_ptr(self.0) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_the_last_error() {
        assert_eq!(call(|| panic!("a bug")), 999);
        assert_eq!((call(|| Ok(())), call(|| Err(Code::NotReady)), LAST_ERROR.get()), (0, 600, 999));
    }
}
