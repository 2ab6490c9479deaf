//! What a caller may ask of one compilation.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Options {
    /// Passes as `opt -passes=` spells them, such as `default<O2>` or `function(sroa,early-cse)`. Empty for none.
    pub pipeline: String,
    pub level: Level,
    /// After this long the helper is ended, and the result is [`crate::CompileError::TimedOut`].
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Options {
        Options { pipeline: "default<O2>".into(), level: Level::Default, timeout: Duration::from_secs(120) }
    }
}

/// How hard the code generator works: `llc`'s `-O0` to `-O3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    None = 0,
    Less = 1,
    Default = 2,
    Aggressive = 3,
}

/// What [`crate::Compiler::emit`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Object = 0,
    Assembly = 1,
    /// LLVM IR after the passes.
    Optimised = 2,
}

/// A machine other than this one, to see what code it would get.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Such as `aarch64-unknown-linux-gnu`.
    pub triple: String,
    /// Such as `skylake-avx512`.
    pub cpu: String,
}
