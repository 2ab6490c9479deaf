//! Masks of lanes, and the patterns in a warp's addresses.

use softwarp_ir::{LaneMask, WARP_SIZE};

use crate::race::Run;

const BITS: [LaneMask; WARP_SIZE] = {
    let (mut bits, mut lane) = ([0; WARP_SIZE], 0);
    while lane < WARP_SIZE {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes of a mask, lowest first.
#[inline(always)]
pub(crate) fn lanes(mut mask: LaneMask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub(crate) fn first(mask: LaneMask) -> usize {
    mask.trailing_zeros() as usize % WARP_SIZE
}

/// The lanes for which `holds`, in a form that the compiler turns into vector code.
#[inline(always)]
pub(crate) fn select(holds: impl Fn(usize) -> bool) -> LaneMask {
    (0..WARP_SIZE).fold(0, |mask, lane| mask | BITS[lane] & LaneMask::from(holds(lane)).wrapping_neg())
}

#[inline(always)]
pub(crate) fn mask_of(run: Run) -> LaneMask {
    LaneMask::MAX >> (WARP_SIZE - run.lanes) << run.lane
}

/// Divides the `active` lanes into runs. Offsets are the addresses as they are given.
#[inline(always)]
pub(crate) fn runs(addresses: &[u32; WARP_SIZE], mut active: LaneMask, bytes: u32) -> impl Iterator<Item = Run> {
    let mut steps = [1; WARP_SIZE];
    (0..WARP_SIZE - 1).for_each(|lane| steps[lane] = addresses[lane + 1].wrapping_sub(addresses[lane]));
    let pairs = active & active >> 1;
    let advancing = pairs & select(|lane| steps[lane] == bytes);
    let repeating = if advancing == pairs { 0 } else { pairs & select(|lane| steps[lane] == 0) };
    std::iter::from_fn(move || {
        let lane = (active != 0).then(|| first(active))?;
        let repeats = repeating >> lane & 1 != 0;
        let lanes = 1 + (if repeats { repeating } else { advancing } >> lane).trailing_ones() as usize;
        let run = Run { lane, lanes, offset: addresses[lane] as usize, bytes: bytes as usize, repeats };
        active &= !mask_of(run);
        Some(run)
    })
}
