//! Batched, strided Fourier transforms on arrays in a program's memory.
//!
//! A transform is one pass over the array for each dimension, and each pass is cut into tasks of a few lines. The lines
//! themselves are transformed by `rustfft` and `realfft`. Results do not depend on the number of threads.
//!
//! This crate must not know any other of ours: it is then compiled once, with all its generics.

#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod array;
mod passes;

use std::sync::OnceLock;

pub use array::Layout;
use passes::Passes;

/// Calls a function with each number below a count, on any threads, and returns when all calls have.
pub type Spread<'a> = &'a (dyn Fn(usize, &(dyn Fn(usize) + Sync)) + Sync);

/// One for the batch, then three of the transform. Those that a transform lacks have the size 1.
pub const AXES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Complex,
    /// Always forward. Only the first half of the last dimension is kept.
    FromReal,
    /// Always inverse.
    ToReal,
}

/// The unnormalised transforms of one size. Its tables are made when it first runs.
pub struct Transform {
    kind: Kind,
    is_double: bool,
    sizes: [usize; AXES],
    /// Forward and inverse.
    single: [OnceLock<Passes<f32>>; 2],
    double: [OnceLock<Passes<f64>>; 2],
}

impl Transform {
    /// No size is zero.
    pub fn new(kind: Kind, is_double: bool, sizes: [usize; AXES]) -> Transform {
        Transform { kind, is_double, sizes, single: Default::default(), double: Default::default() }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn sizes(&self) -> [usize; AXES] {
        self.sizes
    }

    pub fn is_double(&self) -> bool {
        self.is_double
    }

    /// The input and the output without gaps, but for the padding that real rows have `in_place`.
    pub fn packed(&self, in_place: bool) -> [Layout; 2] {
        let part = if self.is_double { 8 } else { 4 };
        let mut halved = self.sizes;
        halved[AXES - 1] = halved[AXES - 1] / 2 + 1;
        let (spectrum, mut padded) = (Layout::packed(halved, 2 * part), self.sizes);
        if in_place {
            padded[AXES - 1] = 2 * halved[AXES - 1];
        }
        let real = Layout { sizes: self.sizes, ..Layout::packed(padded, part) };
        match self.kind {
            Kind::Complex => [Layout::packed(self.sizes, 2 * part); 2],
            Kind::FromReal => [real, spectrum],
            Kind::ToReal => [spectrum, real],
        }
    }

    /// The usual count, which is that of the radix-2 algorithm.
    pub fn operations(&self) -> f64 {
        let points = self.sizes[1..].iter().product::<usize>() as f64;
        self.sizes[0] as f64 * points * points.log2() * if self.kind == Kind::Complex { 5.0 } else { 2.5 }
    }

    /// The input and the output may overlap. Their layouts are those of [`Transform::packed`], with any steps.
    ///
    /// # Safety
    /// Each pointer is aligned for a real number, and leads to [`Layout::reach`] bytes that are not behind a Rust
    /// reference.
    pub unsafe fn run(&self, spread: Spread<'_>, inverse: bool, input: (*mut u8, Layout), output: (*mut u8, Layout)) {
        let essence = |layout: Layout| (layout.sizes, layout.element_bytes);
        assert!([input.1, output.1].map(essence) == self.packed(false).map(essence));
        let inverse = if self.kind == Kind::Complex { inverse } else { self.kind == Kind::ToReal };
        // SAFETY: the caller's promise.
        let [input, output] = [input, output].map(|(start, layout)| unsafe { array::Array::new(start, layout) });
        let direction = usize::from(inverse);
        if self.is_double {
            self.double[direction]
                .get_or_init(|| Passes::new(self.kind, self.sizes, inverse))
                .run(spread, input, output);
        } else {
            self.single[direction]
                .get_or_init(|| Passes::new(self.kind, self.sizes, inverse))
                .run(spread, input, output);
        }
    }
}
