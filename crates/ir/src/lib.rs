//! Typed, linked kernels in a small core instruction set.
