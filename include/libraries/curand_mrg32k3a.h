/* L'Ecuyer's MRG32k3a (1999): the difference of two linear recurrences of order 3, each modulo a prime. A jump is a
   polynomial of degree below 3 in a recurrence's step. Include curand_kernel.h, not this. */
#pragma once

typedef struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  __SOFTWARP_SPARES
} curandStateMRG32k3a_t;

namespace __softwarp_random {

/* The last three numbers of a recurrence from the oldest on, or a polynomial from the lowest power on. */
struct Triple {
  unsigned long long a, b, c;
};

/* The next number is A a + B b + C c, modulo M. The polynomial X, Y, Z jumps over a subsequence: 2 to the 76 steps. */
template <unsigned M, unsigned A, unsigned B, unsigned C, unsigned X, unsigned Y, unsigned Z> struct Recurrence {
  __SOFTWARP_RANDOM Triple step(Triple x) { return Triple{x.b, x.c, (x.a * A % M + x.b * B + x.c * C) % M}; }

  /* Multiplies a polynomial by its variable. */
  __SOFTWARP_RANDOM Triple raise(Triple p) { return Triple{p.c * A % M, (p.a + p.c * B) % M, (p.b + p.c * C) % M}; }

  __SOFTWARP_RANDOM unsigned long long weigh(Triple p, unsigned long long a, unsigned long long b, unsigned long long c) {
    return (p.a * a % M + p.b * b % M + p.c * c % M) % M;
  }

  /* A polynomial at a linear map, applied to x, from x and its first two images. */
  __SOFTWARP_RANDOM Triple evaluate(Triple p, Triple x, Triple y, Triple z) {
    return Triple{weigh(p, x.a, y.a, z.a), weigh(p, x.b, y.b, z.b), weigh(p, x.c, y.c, z.c)};
  }

  __SOFTWARP_RANDOM Triple square(Triple p) { return evaluate(p, p, raise(p), raise(raise(p))); }

  __SOFTWARP_RANDOM void store(unsigned *state, Triple x) {
    state[0] = (unsigned)x.a, state[1] = (unsigned)x.b, state[2] = (unsigned)x.c;
  }

  __SOFTWARP_RANDOM void seed(unsigned *state, unsigned long long outer, unsigned long long inner) {
    store(state, Triple{12345 * outer % M, 12345 * inner % M, 12345 * outer % M});
  }

  __SOFTWARP_RANDOM unsigned next(unsigned *state) {
    return store(state, step(Triple{state[0], state[1], state[2]})), state[2];
  }

  /* Over `count` times 2 to the `power` steps. The power is 0, or at least 76. */
  __SOFTWARP_RANDOM void jump(unsigned *state, unsigned long long count, int power) {
    Triple x = {state[0], state[1], state[2]}, p = power ? Triple{X, Y, Z} : Triple{0, 1, 0};
    for (; power > 76; power--) p = square(p);
    for (; count; count >>= 1, p = square(p))
      if (count & 1) x = evaluate(p, x, step(x), step(step(x)));
    store(state, x);
  }
};

const unsigned FIRST_PRIME = 4294967087u, SECOND_PRIME = 4294944443u;
typedef Recurrence<FIRST_PRIME, FIRST_PRIME - 810728, 1403580, 0, 82758667, 1871391091, 4127413238u> First;
typedef Recurrence<SECOND_PRIME, SECOND_PRIME - 1370589, 0, 527612, 1511326704, 3759209742u, 1610795712> Second;

/* From 1 to the first prime. */
__SOFTWARP_RANDOM unsigned residue(curandStateMRG32k3a_t *state) {
  unsigned first = First::next(state->s1), second = Second::next(state->s2);
  return first - second + (first > second ? 0 : FIRST_PRIME);
}

__SOFTWARP_RANDOM void jump_both(curandStateMRG32k3a_t *state, unsigned long long count, int power) {
  First::jump(state->s1, count, power), Second::jump(state->s2, count, power);
}

}  // namespace __softwarp_random

__SOFTWARP_RANDOM void skipahead(unsigned long long steps, curandStateMRG32k3a_t *state) {
  __softwarp_random::jump_both(state, steps, 0);
}

__SOFTWARP_RANDOM void skipahead_subsequence(unsigned long long subsequences, curandStateMRG32k3a_t *state) {
  __softwarp_random::jump_both(state, subsequences, 76);
}

__SOFTWARP_RANDOM void skipahead_sequence(unsigned long long sequences, curandStateMRG32k3a_t *state) {
  __softwarp_random::jump_both(state, sequences, 127);
}

__SOFTWARP_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStateMRG32k3a_t *state) {
  using namespace __softwarp_random;
  unsigned low = seed ? (unsigned)seed ^ 0x55555555u : 1, high = seed ? unsigned(seed >> 32) ^ 0xaaaaaaaau : 1;
  First::seed(state->s1, low, high), Second::seed(state->s2, high, low);
  drop_spares(state);
  skipahead_subsequence(subsequence, state);
  skipahead(offset, state);
}

/* The factor stretches the residues over all 32 bits. */
__SOFTWARP_RANDOM unsigned curand(curandStateMRG32k3a_t *state) {
  return (unsigned)(__softwarp_random::residue(state) * 1.000000048662);
}

__SOFTWARP_RANDOM double curand_uniform_double(curandStateMRG32k3a_t *state) {
  return __softwarp_random::residue(state) * (1. / __softwarp_random::FIRST_PRIME);
}

__SOFTWARP_RANDOM float curand_uniform(curandStateMRG32k3a_t *state) { return (float)curand_uniform_double(state); }
