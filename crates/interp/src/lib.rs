//! The warp-wide interpreter, which defines what each instruction means.
