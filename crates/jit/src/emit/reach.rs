//! Which accesses through one register share a range check.

use softwarp_ir::{Access, Instruction, Operation, Space};

use crate::plan::traversal::is_global;

/// Accesses share a check if their offsets are closer than this.
const NEAR: u32 = 1 << 16;

/// The accesses of one size through one register, between two offsets.
#[derive(Clone, Copy)]
pub struct Reach {
    total: u32,
    pub low: i32,
    pub high: i32,
}

impl Reach {
    /// That of `first` and the accesses like it in `rest`, for as long as their register keeps its value. Also gives the
    /// lowest and the highest of them.
    pub fn of<'a>(first: &'a Instruction, access: Access, rest: &'a [Instruction]) -> (Reach, [&'a Instruction; 2]) {
        let total = access.total_bytes();
        let register = first.arguments[0].register();
        let keeps = |other: &&Instruction| register.is_some_and(|register| !other.results.contains(&register));
        let alike = |other: &'a Instruction| {
            let (Operation::Load(its) | Operation::Store(its)) = other.operation else { return None };
            let is_same_memory =
                if access.space == Space::Shared { its.space == Space::Shared } else { is_global(other) };
            let distance = its.offset.abs_diff(access.offset);
            let is_near = its.total_bytes() == total && distance < NEAR && distance.is_multiple_of(total);
            (is_same_memory && is_near && other.arguments[0].register() == register).then_some((its.offset, other))
        };
        let [mut lowest, mut highest] = [(access.offset, first); 2];
        for found in [first].into_iter().chain(rest).take_while(keeps).skip(1).filter_map(alike) {
            if found.0 < lowest.0 {
                lowest = found;
            } else if found.0 > highest.0 {
                highest = found;
            }
        }
        (Reach { total, low: lowest.0, high: highest.0 }, [lowest.1, highest.1])
    }

    pub fn covers(&self, access: Access) -> bool {
        self.total == access.total_bytes()
            && (self.low..=self.high).contains(&access.offset)
            && access.offset.abs_diff(self.low).is_multiple_of(self.total)
    }
}
