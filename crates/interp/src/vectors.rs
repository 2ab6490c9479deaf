//! The vector instruction sets that steps are compiled for, one of which is chosen at run time.
//!
//! Steps are plain loops over lanes. Each is instantiated inside a function that enables a set's features, where the
//! compiler vectorises it.

use std::sync::OnceLock;

use softwarp_ir::{LaneMask, WARP_SIZE};

use crate::machine::Machine;
use crate::steps::{Handler, Handlers, Step, Work};

pub(crate) trait Vectors: Sized + 'static {
    fn handler<W: Work>() -> Handler;

    /// The top bit of each lane.
    ///
    /// # Safety
    /// The processor has this set.
    #[inline(always)]
    unsafe fn sign_bits(lanes: &[u32; WARP_SIZE]) -> LaneMask {
        lanes.iter().enumerate().fold(0, |mask, (lane, value)| mask | (value >> 31) << lane)
    }
}

type Entry = (&'static str, fn() -> &'static Handlers);

/// The sets that this processor has, the widest first.
pub(crate) fn available() -> Vec<Entry> {
    macro_rules! entry {
        ($name:literal, $vectors:ty) => {
            ($name, || {
                static HANDLERS: OnceLock<Handlers> = OnceLock::new();
                HANDLERS.get_or_init(Handlers::new::<$vectors>)
            })
        };
    }
    let mut sets: Vec<Entry> = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt") {
            if has!("avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd") {
                sets.push(entry!("avx512", x86::Avx512));
            }
            sets.push(entry!("avx2", x86::Avx2));
        }
    }
    sets.push(entry!("plain", Plain));
    sets
}

macro_rules! handler {
    ($vectors:ty $(, $features:literal)?) => {
        fn handler<W: Work>() -> Handler {
            $(#[target_feature(enable = $features)])?
            unsafe fn run<W: Work>(machine: &mut Machine, step: *const Step, file: *mut u8) -> *const Step {
                // SAFETY: `available` offers only the sets that the processor has; the rest is the caller's promise.
                unsafe { W::run::<$vectors>(machine, step, file) }
            }
            run::<W>
        }
    };
}

/// What every processor of the architecture has: SSE2, or NEON.
struct Plain;

impl Vectors for Plain {
    handler!(Plain);
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm256_loadu_ps, _mm256_movemask_ps, _mm512_loadu_si512, _mm512_movepi32_mask};

    use super::*;

    pub struct Avx2;
    pub struct Avx512;

    impl Vectors for Avx2 {
        handler!(Avx2, "avx2,fma,bmi1,bmi2,lzcnt,popcnt");

        #[inline(always)]
        unsafe fn sign_bits(lanes: &[u32; WARP_SIZE]) -> LaneMask {
            let mut mask = 0;
            for first in (0..WARP_SIZE).step_by(8) {
                // SAFETY: eight lanes follow `first`, and the caller vouches for the instructions.
                mask |= (unsafe { _mm256_movemask_ps(_mm256_loadu_ps(lanes[first..].as_ptr().cast())) } as LaneMask)
                    << first;
            }
            mask
        }
    }

    impl Vectors for Avx512 {
        handler!(Avx512, "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512cd");

        #[inline(always)]
        unsafe fn sign_bits(lanes: &[u32; WARP_SIZE]) -> LaneMask {
            let mut mask = 0;
            for first in (0..WARP_SIZE).step_by(16) {
                // SAFETY: sixteen lanes follow `first`, and the caller vouches for the instructions.
                mask |=
                    LaneMask::from(unsafe { _mm512_movepi32_mask(_mm512_loadu_si512(lanes[first..].as_ptr().cast())) })
                        << first;
            }
            mask
        }
    }
}
