//! cuBLAS. A routine is written once, and exported for each element type, and with integers of 32 and of 64 bits.

/// Defines each routine, and exports it under the names that `names` lists:
///
/// - `"Sgemm_v2" => VARIANT` is one name, without `cublas`. The routine gets the variant after the [`Call`].
/// - `real "gemm_v2"`, `complex "gemm_v2"` and `all "gemm_v2"` are one name for each letter, whose format is the
///   variant. `=> FUNCTION` makes the variant from the format.
/// - `xt(…)`, at the end, lists names of cuBLASXt in the same way.
///
/// C passes a handle for the first two parameters. With `wide`, each name also has a form that ends in `_64`.
macro_rules! routines {
    ($width:ident; $(
        $(#[doc = $doc:literal])*
        #[names $names:tt]
        fn $name:ident($call:ident, $variant:tt: $kind:ty, $($argument:ident: $type:ty),* $(,)?) $body:block
    )*) => {$(
        $(#[doc = $doc])*
        #[allow(clippy::too_many_arguments, reason = "the library chose the signature")]
        pub fn $name($call: Call, $variant: $kind, $($argument: $type),*) -> Result $body

        name_routine!(($width $name ($($argument: $type),*)) $names);
    )*};
}

macro_rules! name_routine {
    ($routine:tt ()) => {};
    (($width:ident $name:ident $parameters:tt) (xt $names:tt)) => {
        name_routine!((xt $name $parameters) $names);
    };
    ($routine:tt ($name:literal => $variant:expr $(, $($rest:tt)*)?)) => {
        export_routine!($routine "" $name $variant);
        name_routine!($routine ($($($rest)*)?));
    };
    ($routine:tt ($letters:ident $stem:literal $(, $($rest:tt)*)?)) => {
        name_routine!($routine ($letters $stem => std::convert::identity $(, $($rest)*)?));
    };
    ($routine:tt (all $stem:literal => $variant:expr $(, $($rest:tt)*)?)) => {
        name_routine!($routine (real $stem => $variant, complex $stem => $variant $(, $($rest)*)?));
    };
    ($routine:tt (real $stem:literal => $variant:expr $(, $($rest:tt)*)?)) => {
        export_routine!($routine "S" $stem $variant(Format::F32));
        export_routine!($routine "D" $stem $variant(Format::F64));
        name_routine!($routine ($($($rest)*)?));
    };
    ($routine:tt (complex $stem:literal => $variant:expr $(, $($rest:tt)*)?)) => {
        export_routine!($routine "C" $stem $variant(Format::C32));
        export_routine!($routine "Z" $stem $variant(Format::C64));
        name_routine!($routine ($($($rest)*)?));
    };
}

/// Within each export, `Int` is the type that C passes. The routine gets it widened.
macro_rules! export_routine {
    ((wide $name:ident $parameters:tt) $letter:literal $stem:literal $variant:expr) => {
        export_routine!((narrow $name $parameters) $letter $stem $variant);
        export_routine!(i64 "_64" $name $parameters $letter $stem $variant);
    };
    ((narrow $name:ident $parameters:tt) $letter:literal $stem:literal $variant:expr) => {
        export_routine!(i32 "" $name $parameters $letter $stem $variant);
    };
    ((xt $name:ident ($($argument:ident: $type:ty),*)) $letter:literal $stem:literal $variant:expr) => {
        export!(
            Blas,
            concat!("cublasXt", $letter, $stem),
            (handle: usize $(, $argument: $type)*),
            $name(super::xt::call(handle)?, $variant $(, $argument)*)
        );
    };
    ($int:ident $end:literal $name:ident ($($argument:ident: $type:ty),*) $letter:literal $stem:literal $variant:expr) => {
        const _: () = {
            type Int = $int;
            export!(
                Blas,
                concat!("cublas", $letter, $stem, $end),
                (handle: usize $(, $argument: $type)*),
                $name(Call::new(handle, size_of::<Int>())?, $variant $(, $argument.into())*)
            );
        };
    };
}

pub mod arguments;
mod copies;
mod factors;
mod gemm;
pub mod handle;
mod legacy;
mod level1;
mod level2;
pub mod level3;
pub mod precision;
mod xt;

/// What every file of routines needs.
mod prelude {
    pub use std::ffi::c_int;

    pub use softwarp_blas::Format::{self, C32, C64, F32, F64};
    pub use softwarp_blas::{Shape, Value};
    pub use softwarp_routine::Role;

    pub use super::arguments::*;
    pub use super::handle::Call;
    pub use crate::job::Place;
    pub use crate::status::{Result, require, supported};
}
