//! L'Ecuyer's MRG32k3a (1999): the difference of two linear recurrences of order 3, each modulo a prime.
//!
//! A jump is a polynomial of degree below 3 in a recurrence's step. `include/libraries/curand_mrg32k3a.h` does the same.

use std::array::from_fn;

use crate::{Algorithm, Lane};

/// The greatest word. The least is 1.
pub const MODULUS: u64 = 4_294_967_087;

const RECURRENCES: [Recurrence; 2] = [
    Recurrence { modulus: MODULUS, factors: [MODULUS - 810_728, 1_403_580, 0] },
    Recurrence { modulus: 4_294_944_443, factors: [4_294_944_443 - 1_370_589, 0, 527_612] },
];

/// Subsequences are 2 to this power apart.
const SUBSEQUENCE_POWER: u32 = 76;

/// The last three numbers of a recurrence from the oldest on, or a polynomial from the lowest power on.
type Triple = [u64; 3];

struct Recurrence {
    modulus: u64,
    factors: Triple,
}

#[derive(Clone, Copy)]
pub struct Mrg([Triple; 2]);

impl Mrg {
    /// The states at `offset` in each subsequence of a seed, in order.
    pub fn subsequences(seed: u64, offset: u64) -> impl Iterator<Item = Mrg> {
        let halves = if seed == 0 { [1, 1] } else { [(seed & 0xffff_ffff) ^ 0x5555_5555, seed >> 32 ^ 0xaaaa_aaaa] };
        let seeded = from_fn(|side| from_fn(|index| 12345 * halves[(side + index) % 2] % RECURRENCES[side].modulus));
        let jump = |distance: u128| RECURRENCES.each_ref().map(|recurrence| recurrence.jump(distance));
        let leap = jump(1 << SUBSEQUENCE_POWER);
        std::iter::successors(Some(Mrg(seeded).after(jump(offset.into()))), move |state| Some(state.after(leap)))
    }

    fn after(self, jumps: [Triple; 2]) -> Mrg {
        Mrg(from_fn(|side| RECURRENCES[side].apply(jumps[side], self.0[side], Recurrence::step)))
    }
}

impl Lane for Mrg {
    const ALGORITHM: Algorithm = Algorithm::Mrg;

    fn draw(&mut self, words: &mut [u32]) {
        for word in words {
            self.0 = from_fn(|side| RECURRENCES[side].step(self.0[side]));
            *word = ((self.0[0][2] + MODULUS - self.0[1][2] - 1) % MODULUS + 1) as u32;
        }
    }
}

impl Recurrence {
    fn step(&self, last: Triple) -> Triple {
        let terms = last.iter().zip(self.factors).map(|(number, factor)| number * factor % self.modulus);
        [last[1], last[2], terms.sum::<u64>() % self.modulus]
    }

    /// Multiplies a polynomial by its variable, modulo the characteristic one.
    fn raise(&self, polynomial: Triple) -> Triple {
        let shifted = [0, polynomial[0], polynomial[1]];
        from_fn(|power| (shifted[power] + polynomial[2] * self.factors[power]) % self.modulus)
    }

    fn jump(&self, distance: u128) -> Triple {
        (0..u128::BITS - distance.leading_zeros()).rev().fold([1, 0, 0], |power, bit| {
            let square = self.apply(power, power, Recurrence::raise);
            if distance >> bit & 1 == 1 { self.raise(square) } else { square }
        })
    }

    /// Evaluates a polynomial at a linear map, and applies the result to `triple`.
    fn apply(&self, polynomial: Triple, mut triple: Triple, map: fn(&Recurrence, Triple) -> Triple) -> Triple {
        polynomial.into_iter().fold([0; 3], |sum, factor| {
            let sum = from_fn(|index| (sum[index] + factor * triple[index]) % self.modulus);
            triple = map(self, triple);
            sum
        })
    }
}
