//! The API of `cublas.h`: one hidden handle, letters for modes, numbers by value, and an error that is asked for later.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;
use softwarp_blas::Format::{self, C32, C64, F32, F64};
use softwarp_blas::{self as blas, Extreme};

use super::handle::{self, Call};
use super::level2::{hermitian, symmetric};
use super::level3::{Rank, Use};
use super::{gemm, level1, level2, level3};
use crate::boundary::{Host, call};
use crate::gpu::GPU;
use crate::status::{Library, Result, require};

/// Where the calls go. They need no `cublasInit`.
static STREAM: Mutex<usize> = Mutex::new(0);

/// The status of the last routine.
static STATUS: AtomicI32 = AtomicI32::new(0);

/// What C passes, and what the routine with a handle takes for it.
trait Passed {
    type Taken;

    fn take(&self) -> Self::Taken;
}

/// A factor. The routine reads it through its address before it returns.
#[repr(transparent)]
struct Factor<T>(T);

#[derive(Default)]
#[repr(C, align(8))]
struct Complex(f32, f32);

#[derive(Default)]
#[repr(C, align(16))]
struct DoubleComplex(f64, f64);

impl Passed for u64 {
    type Taken = u64;

    fn take(&self) -> u64 {
        *self
    }
}

impl Passed for c_int {
    type Taken = i64;

    fn take(&self) -> i64 {
        (*self).into()
    }
}

impl<T> Passed for Factor<T> {
    type Taken = u64;

    fn take(&self) -> u64 {
        (&raw const self.0) as u64
    }
}

/// A mode is one of some letters, which stand in the order of the enumeration that took their place.
macro_rules! modes {
    ($($name:ident $letters:literal)*) => {$(
        #[repr(transparent)]
        struct $name(u8);

        impl Passed for $name {
            type Taken = c_int;

            fn take(&self) -> c_int {
                $letters.find(self.0.to_ascii_uppercase() as char).map_or(-1, |index| index as c_int)
            }
        }
    )*};
}

modes!(Op "NTC" Fill "LU" Diag "NU" Side "LR");

/// Each line exports a name, which passes its arguments on to a routine and its variant. A routine's result is returned.
macro_rules! exports {
    ($($($name:literal)+ ($($argument:ident: $type:ty),*) $(-> $result:ty)? = $routine:path, $variant:expr;)*) => {$(
        const _: () = {
            const NAME: &str = concat!("cublas", $($name),+);

            #[unsafe(export_name = concat!("softwarp_cublas", $($name),+))]
            extern "C" fn exported($($argument: $type),*) $(-> $result)? {
                $(let mut result = <$result>::default();)?
                run(NAME, &|call, _result| $routine(call, $variant, $($argument.take()),* $(, only!(_result $result))?), address!(result $($result)?));
                $(only!(result $result))?
            }
        };
    )*};
}

/// Lets the presence of a type decide that of a name.
macro_rules! only {
    ($name:ident $type:ty) => {
        $name
    };
}

macro_rules! address {
    ($name:ident) => {
        0
    };
    ($name:ident $type:ty) => {
        (&raw mut $name) as u64
    };
}

/// The routines of one type: its letter, how those start that give an index or a real number, and its Rust types.
macro_rules! every_type {
    ($p:literal $index:literal $real:literal, $t:ty, $r:ty, $format:expr) => {
        exports! {
            $index "amax" (n: c_int, x: u64, incx: c_int) -> c_int = level1::find, ($format, Extreme::Greatest);
            $index "amin" (n: c_int, x: u64, incx: c_int) -> c_int = level1::find, ($format, Extreme::Least);
            $real "asum" (n: c_int, x: u64, incx: c_int) -> $r = level1::asum, $format;
            $real "nrm2" (n: c_int, x: u64, incx: c_int) -> $r = level1::nrm2, $format;
            $p "axpy" (n: c_int, alpha: Factor<$t>, x: u64, incx: c_int, y: u64, incy: c_int) = level1::axpy, $format;
            $p "copy" (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int) = level1::copy, $format;
            $p "swap" (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int) = level1::swap, $format;
            $p "scal" (n: c_int, alpha: Factor<$t>, x: u64, incx: c_int) = level1::scal, [$format; 2];
            $p "rot" (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int, cosine: Factor<$r>, sine: Factor<$t>)
                = level1::rot, [$format, $format.real(), $format];
            $p "gemv" (op: Op, m: c_int, n: c_int, alpha: Factor<$t>, a: u64, lda: c_int, x: u64, incx: c_int,
                       beta: Factor<$t>, y: u64, incy: c_int) = level2::gemv, $format;
            $p "gbmv" (op: Op, m: c_int, n: c_int, below: c_int, above: c_int, alpha: Factor<$t>, a: u64, lda: c_int, x: u64,
                       incx: c_int, beta: Factor<$t>, y: u64, incy: c_int) = level2::gbmv, $format;
            $p "gemm" (opa: Op, opb: Op, m: c_int, n: c_int, k: c_int, alpha: Factor<$t>, a: u64, lda: c_int, b: u64,
                       ldb: c_int, beta: Factor<$t>, c: u64, ldc: c_int) = gemm::gemm, $format;
            $p "trmm" (side: Side, fill: Fill, op: Op, diag: Diag, m: c_int, n: c_int, alpha: Factor<$t>, a: u64, lda: c_int,
                       b: u64, ldb: c_int) = multiply_in_place, $format;
            $p "trsm" (side: Side, fill: Fill, op: Op, diag: Diag, m: c_int, n: c_int, alpha: Factor<$t>, a: u64, lda: c_int,
                       b: u64, ldb: c_int) = level3::trsm, $format;
        }
        triangular!($p "mv", ($format, Use::Multiply));
        triangular!($p "sv", ($format, Use::Solve));
        mirrored_matrices!($p "sy", $t, $t, symmetric($format));
    };
}

macro_rules! triangular {
    ($p:literal $end:literal, $variant:expr) => {
        exports! {
            $p "tr" $end (fill: Fill, op: Op, diag: Diag, n: c_int, a: u64, lda: c_int, x: u64, incx: c_int)
                = level2::trmv, $variant;
            $p "tb" $end (fill: Fill, op: Op, diag: Diag, n: c_int, k: c_int, a: u64, lda: c_int, x: u64, incx: c_int)
                = level2::tbmv, $variant;
            $p "tp" $end (fill: Fill, op: Op, diag: Diag, n: c_int, a: u64, x: u64, incx: c_int) = level2::tpmv, $variant;
        }
    };
}

/// `$r` is the type of the factors that keep the symmetry.
macro_rules! mirrored_matrices {
    ($p:literal $kind:literal, $t:ty, $r:ty, $symmetry:expr) => {
        exports! {
            $p $kind "mm" (side: Side, fill: Fill, m: c_int, n: c_int, alpha: Factor<$t>, a: u64, lda: c_int, b: u64,
                           ldb: c_int, beta: Factor<$t>, c: u64, ldc: c_int) = level3::symm, $symmetry;
            $p $kind "rk" (fill: Fill, op: Op, n: c_int, k: c_int, alpha: Factor<$r>, a: u64, lda: c_int, beta: Factor<$r>,
                           c: u64, ldc: c_int) = level3::syrk, $symmetry;
            $p $kind "r2k" (fill: Fill, op: Op, n: c_int, k: c_int, alpha: Factor<$t>, a: u64, lda: c_int, b: u64, ldb: c_int,
                            beta: Factor<$r>, c: u64, ldc: c_int) = level3::syr2k, ($symmetry, Rank::Both);
        }
    };
}

/// The routines on vectors and a self-adjoint matrix, with how the names of the full and the other forms go on.
macro_rules! self_adjoint {
    ($p:literal $full:literal $other:literal, $t:ty, $r:ty, $symmetry:expr) => {
        exports! {
            $p $full "mv" (fill: Fill, n: c_int, alpha: Factor<$t>, a: u64, lda: c_int, x: u64, incx: c_int, beta: Factor<$t>,
                           y: u64, incy: c_int) = level2::symv, $symmetry;
            $p $other "bmv" (fill: Fill, n: c_int, k: c_int, alpha: Factor<$t>, a: u64, lda: c_int, x: u64, incx: c_int,
                             beta: Factor<$t>, y: u64, incy: c_int) = level2::sbmv, $symmetry;
            $p $other "pmv" (fill: Fill, n: c_int, alpha: Factor<$t>, a: u64, x: u64, incx: c_int, beta: Factor<$t>, y: u64,
                             incy: c_int) = level2::spmv, $symmetry;
            $p $full "r" (fill: Fill, n: c_int, alpha: Factor<$r>, x: u64, incx: c_int, a: u64, lda: c_int)
                = level2::syr, $symmetry;
            $p $other "pr" (fill: Fill, n: c_int, alpha: Factor<$r>, x: u64, incx: c_int, a: u64) = level2::spr, $symmetry;
            $p $full "r2" (fill: Fill, n: c_int, alpha: Factor<$t>, x: u64, incx: c_int, y: u64, incy: c_int, a: u64,
                           lda: c_int) = level2::syr2, $symmetry;
            $p $other "pr2" (fill: Fill, n: c_int, alpha: Factor<$t>, x: u64, incx: c_int, y: u64, incy: c_int, a: u64)
                = level2::spr2, $symmetry;
        }
    };
}

/// The inner and the outer product, with or without conjugation.
macro_rules! products {
    ($p:literal $end:literal, $t:ty, $format:expr, $conjugates:literal) => {
        exports! {
            $p "dot" $end (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int) -> $t = level1::dot, ($format, $conjugates);
            $p "ger" $end (m: c_int, n: c_int, alpha: Factor<$t>, x: u64, incx: c_int, y: u64, incy: c_int, a: u64, lda: c_int)
                = level2::ger, if $conjugates { hermitian($format) } else { symmetric($format) };
        }
    };
}

macro_rules! real {
    ($p:literal $index:literal, $t:ty, $format:expr) => {
        every_type!($p $index $p, $t, $t, $format);
        self_adjoint!($p "sy" "s", $t, $t, symmetric($format));
        products!($p "", $t, $format, false);
        exports! {
            $p "rotg" (a: u64, b: u64, cosine: u64, sine: u64) = level1::rotg, $format;
            $p "rotm" (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int, parameters: u64) = level1::rotm, $format;
            $p "rotmg" (d1: u64, d2: u64, x: u64, y: u64, parameters: u64) = level1::rotmg, $format;
        }
    };
}

/// `$part` is the letter of the real type.
macro_rules! complex {
    ($p:literal $index:literal $real:literal $part:literal, $t:ty, $r:ty, $format:expr) => {
        every_type!($p $index $real, $t, $r, $format);
        self_adjoint!($p "he" "h", $t, $r, hermitian($format));
        mirrored_matrices!($p "he", $t, $r, hermitian($format));
        products!($p "u", $t, $format, false);
        products!($p "c", $t, $format, true);
        exports! {
            $p "rotg" (a: u64, b: Factor<$t>, cosine: u64, sine: u64) = rotation_keeping_b, $format;
            $p $part "scal" (n: c_int, alpha: Factor<$r>, x: u64, incx: c_int) = level1::scal, [$format, $format.real()];
            $p $part "rot" (n: c_int, x: u64, incx: c_int, y: u64, incy: c_int, cosine: Factor<$r>, sine: Factor<$r>)
                = level1::rot, [$format, $format.real(), $format.real()];
        }
    };
}

real!("S" "Is", f32, F32);
real!("D" "Id", f64, F64);
complex!("C" "Ic" "Sc" "s", Complex, f32, C32);
complex!("Z" "Iz" "Dz" "d", DoubleComplex, f64, C64);

api! {
    Blas;

    fn cublasInit() {
        GPU.start()
    }

    fn cublasShutdown() {
        *STREAM.lock() = 0;
        GPU.wait();
        Ok(())
    }

    fn cublasSetKernelStream(stream: usize) {
        *STREAM.lock() = stream;
        Ok(())
    }

    fn cublasAlloc(count: c_int, element_bytes: c_int, address: Host<u64>) {
        address.set(0).and(require(count > 0 && element_bytes > 0))?;
        address.set(GPU.allocate(GPU.current_device(), count as u64 * element_bytes as u64)?)
    }

    fn cublasFree(address: u64) {
        GPU.free(address)
    }

    fn cublasGetVersion(version: Host<c_int>) {
        version.set(handle::softwarp_cublasLtGetVersion() as c_int)
    }

    fn cublasGetVersion_v1_12(version: Host<c_int>) {
        version.set(handle::softwarp_cublasLtGetVersion_12() as c_int)
    }
}

#[unsafe(no_mangle)]
extern "C" fn softwarp_cublasGetError() -> c_int {
    STATUS.swap(0, Ordering::Relaxed)
}

/// `result` is handed on to the routine.
fn run(name: &'static str, routine: &dyn Fn(Call, u64) -> Result, result: u64) {
    let body = || routine(Call::legacy(*STREAM.lock()), result);
    STATUS.store(call(Library::Blas, name, &body), Ordering::Relaxed);
}

#[allow(clippy::too_many_arguments, reason = "the library chose the signature")]
fn multiply_in_place(
    call: Call,
    format: Format,
    side: c_int,
    fill: c_int,
    op: c_int,
    diag: c_int,
    m: i64,
    n: i64,
    alpha: u64,
    a: u64,
    lda: i64,
    b: u64,
    ldb: i64,
) -> Result {
    level3::trmm(call, format, side, fill, op, diag, m, n, alpha, a, lda, b, ldb, b, ldb)
}

/// `b` was passed by value, and the routine with a handle would write to it.
fn rotation_keeping_b(call: Call, format: Format, a: u64, b: u64, cosine: u64, sine: u64) -> Result {
    let blas::Value { re, im } = crate::job::host_scalar(b, format)?;
    let (mut single, mut double) = (Complex(re as f32, im as f32), DoubleComplex(re, im));
    let copy = if format == C32 { (&raw mut single) as u64 } else { (&raw mut double) as u64 };
    level1::rotg(call, format, a, copy, cosine, sine)
}
