//! The direction numbers of Sobol's sequence, for programs that draw from it in their own kernels.

use std::ffi::c_int;
use std::sync::LazyLock;

use softwarp_random::DIRECTIONS;

use crate::boundary::Host;
use crate::status::{Failure, Result, lacking};

// The values of `curandDirectionVectorSet`. Each is followed by that of its scrambled form.
const NARROW_SET: c_int = 101;
const WIDE_SET: c_int = 103;

static NARROW_DIRECTIONS: LazyLock<Vec<[u32; 32]>> =
    LazyLock::new(|| DIRECTIONS.iter().map(|wide| std::array::from_fn(|bit| (wide[bit] >> 32) as u32)).collect());

api! {
    Random;

    fn curandGetDirectionVectors32(table: Host<usize>, set: c_int) {
        check(set, NARROW_SET).and_then(|()| table.set(NARROW_DIRECTIONS.as_ptr() as usize))
    }

    fn curandGetDirectionVectors64(table: Host<usize>, set: c_int) {
        check(set, WIDE_SET).and_then(|()| table.set(DIRECTIONS.as_ptr() as usize))
    }
}

fn check(set: c_int, plain: c_int) -> Result {
    match set.wrapping_sub(plain) {
        0 => Ok(()),
        1 => Err(lacking("cuRAND's table of scrambled direction vectors")),
        _ => Err(Failure::Value),
    }
}
