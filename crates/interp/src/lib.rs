//! The warp-wide interpreter, which defines what each instruction means.

pub mod scalar;
