//! The functions that LLVM calls where a CPU lacks an instruction. All of them give exact results.

macro_rules! libcalls {
    ($($name:ident)*) => {
        /// Where the function of that name is in this process.
        pub fn address(name: &str) -> Option<u64> {
            // Only their addresses are taken, so their types do not matter.
            #[allow(clashing_extern_declarations)]
            unsafe extern "C" {
                $(fn $name();)*
            }
            match name {
                $(stringify!($name) => Some(($name as *const ()).addr() as u64),)*
                _ => None,
            }
        }
    };
}

libcalls! {
    memcpy memmove memset memcmp bcmp
    fma fmaf sqrt sqrtf fmin fminf fmax fmaxf fmod fmodf ldexp ldexpf
    floor floorf ceil ceilf trunc truncf rint rintf nearbyint nearbyintf round roundf roundeven roundevenf
    __extendhfsf2 __truncsfhf2 __truncdfhf2
    __multi3 __divti3 __udivti3 __modti3 __umodti3
}
