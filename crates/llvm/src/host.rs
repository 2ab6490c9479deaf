//! What this CPU can do, found without LLVM.

/// The vector instructions that compiled code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Vectors {
    /// 128 bits: SSE on x86-64, where a fused multiply-add is a call; NEON on Arm.
    Plain = 0,
    /// With FMA and F16C.
    Avx2 = 1,
    /// Its F, BW, DQ and VL parts.
    Avx512 = 2,
}

impl Vectors {
    /// The widest that this CPU has.
    pub fn host() -> Vectors {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") {
                return Vectors::Avx512;
            }
            if has!("avx2") && has!("fma") && has!("f16c") {
                return Vectors::Avx2;
            }
        }
        Vectors::Plain
    }

    pub fn bits(self) -> u32 {
        128 << self as u32
    }
}

/// Numbers that differ between any two CPUs for which LLVM would choose other instructions, but not between cores.
#[cfg(target_arch = "x86_64")]
pub fn fingerprint() -> Vec<u64> {
    use std::arch::x86_64::__cpuid_count as cpuid;
    let vendor = cpuid(0, 0);
    let basic = cpuid(1, 0);
    let extended = cpuid(0x8000_0001, 0);
    let mut words = vec![vendor.ebx, basic.eax, basic.ecx, basic.edx, extended.ecx, extended.edx];
    if vendor.eax >= 7 {
        let (first, second) = (cpuid(7, 0), cpuid(7, 1));
        words.extend([first.ebx, first.ecx, first.edx, second.eax, second.edx]);
    }
    words.into_iter().map(u64::from).collect()
}

/// Numbers that differ between any two CPUs for which LLVM would choose other instructions, but not between cores.
#[cfg(not(target_arch = "x86_64"))]
pub fn fingerprint() -> Vec<u64> {
    // SAFETY: `getauxval` only reads what the kernel gave the process.
    [libc::AT_HWCAP, libc::AT_HWCAP2].map(|kind| unsafe { libc::getauxval(kind) }).into()
}
