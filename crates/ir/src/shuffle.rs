//! Which lane a shuffle reads, for engines and observers alike.

use crate::{ShuffleMode, WARP_SIZE};

const LANE_BITS: u32 = WARP_SIZE as u32 - 1;

/// The lane that `lane` reads, and whether it is the one asked for. See `shfl.sync` in the PTX manual.
#[inline(always)]
pub fn shuffle_source(mode: ShuffleMode, lane: u32, distance: u32, segment: u32) -> (u32, bool) {
    let (distance, clamp, segment_mask) = (distance & LANE_BITS, segment & LANE_BITS, segment >> 8 & LANE_BITS);
    let first = lane & segment_mask;
    let bound = (first | clamp & !segment_mask) as i32;
    let source = match mode {
        ShuffleMode::Up => lane.wrapping_sub(distance),
        ShuffleMode::Down => lane + distance,
        ShuffleMode::Butterfly => lane ^ distance,
        ShuffleMode::Index => first | distance & !segment_mask,
    };
    let valid = if mode == ShuffleMode::Up { source as i32 >= bound } else { source as i32 <= bound };
    (if valid { source } else { lane }, valid)
}
