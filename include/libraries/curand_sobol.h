/* Sobol's sequence in the order of the Gray code (Antonov and Saleev, 1979), from direction numbers that the program
   brings. Include curand_kernel.h, not this. */
#pragma once

/* `x` is point number `i`. Scrambling flips the bits of `c` in every point. */
#define __SOFTWARP_SOBOL_STATE(name, Word)          \
  typedef struct curandState##name {                \
    Word i, x, c, direction_vectors[8 * sizeof(Word)]; \
  } curandState##name##_t;

__SOFTWARP_SOBOL_STATE(Sobol32, unsigned)
__SOFTWARP_SOBOL_STATE(ScrambledSobol32, unsigned)
__SOFTWARP_SOBOL_STATE(Sobol64, unsigned long long)
__SOFTWARP_SOBOL_STATE(ScrambledSobol64, unsigned long long)

#ifdef __CUDACC__
#define __SOFTWARP_SOBOL static inline __device__

namespace __softwarp_random {

template <class State, class Word> __SOFTWARP_SOBOL void move_to(State *state, Word index) {
  for (Word changes = state->i ^ state->i >> 1 ^ index ^ index >> 1; changes; changes &= changes - 1)
    state->x ^= state->direction_vectors[__ffsll((long long)changes) - 1];
  state->i = index;
}

template <class State, class Word> __SOFTWARP_SOBOL void start(State *state, const Word *directions, Word flips, Word offset) {
  for (unsigned bit = 0; bit < 8 * sizeof(Word); bit++) state->direction_vectors[bit] = directions[bit];
  state->i = 0, state->x = state->c = flips;
  move_to(state, offset);
}

template <class Word> __SOFTWARP_SOBOL unsigned upper(Word bits) { return unsigned(bits >> (8 * sizeof(Word) - 32)); }

/* The middle of the interval that the bits stand for. */
__SOFTWARP_SOBOL float coarse(unsigned bits) { return bits * (1 / 4294967296.f) + (.5f / 4294967296.f); }
__SOFTWARP_SOBOL double fine(unsigned bits) { return (bits + .5) / 4294967296.; }
__SOFTWARP_SOBOL double fine(unsigned long long bits) { return (bits >> 11) / 9007199254740992. + .5 / 9007199254740992.; }

/* The upper half is the mirror image of the lower, where small probabilities keep their precision. */
__SOFTWARP_SOBOL float quantile(unsigned bits) {
  return bits > 1u << 31 ? -normcdfinvf(coarse(~bits)) : normcdfinvf(coarse(bits));
}

template <class Word> __SOFTWARP_SOBOL double fine_quantile(Word bits) {
  return upper(bits) > 1u << 31 ? -normcdfinv(fine(Word(~bits))) : normcdfinv(fine(bits));
}

}  // namespace __softwarp_random

/* A uniform double of 32 bits is the end of its interval, which lies `to_end` beyond the middle. */
#define __SOFTWARP_SOBOL_DRAWS(State, Word, to_end)                                                                    \
  __SOFTWARP_SOBOL void skipahead(Word points, State *state) { __softwarp_random::move_to(state, state->i + points); } \
  __SOFTWARP_SOBOL Word curand(State *state) {                                                                         \
    Word bits = state->x;                                                                                              \
    return skipahead(1, state), bits;                                                                                  \
  }                                                                                                                    \
  __SOFTWARP_SOBOL float curand_uniform(State *state) {                                                                \
    return __softwarp_random::coarse(__softwarp_random::upper(curand(state)));                                         \
  }                                                                                                                    \
  __SOFTWARP_SOBOL double curand_uniform_double(State *state) { return __softwarp_random::fine(curand(state)) + to_end; } \
  __SOFTWARP_SOBOL float curand_normal(State *state) {                                                                 \
    return __softwarp_random::quantile(__softwarp_random::upper(curand(state)));                                       \
  }                                                                                                                    \
  __SOFTWARP_SOBOL double curand_normal_double(State *state) { return __softwarp_random::fine_quantile(curand(state)); } \
  __SOFTWARP_SOBOL float curand_log_normal(State *state, float mean, float deviation) {                                \
    return expf(mean + deviation * curand_normal(state));                                                              \
  }                                                                                                                    \
  __SOFTWARP_SOBOL double curand_log_normal_double(State *state, double mean, double deviation) {                      \
    return exp(mean + deviation * curand_normal_double(state));                                                        \
  }

#define __SOFTWARP_SOBOL_WIDTH(bits, Word, to_end)                                                                   \
  __SOFTWARP_SOBOL void curand_init(Word *directions, Word offset, curandStateSobol##bits##_t *state) {              \
    __softwarp_random::start(state, directions, (Word)0, offset);                                                    \
  }                                                                                                                  \
  __SOFTWARP_SOBOL void curand_init(Word *directions, Word flips, Word offset,                                       \
                                    curandStateScrambledSobol##bits##_t *state) {                                    \
    __softwarp_random::start(state, directions, flips, offset);                                                      \
  }                                                                                                                  \
  __SOFTWARP_SOBOL_DRAWS(curandStateSobol##bits##_t, Word, to_end)                                                   \
  __SOFTWARP_SOBOL_DRAWS(curandStateScrambledSobol##bits##_t, Word, to_end)

__SOFTWARP_SOBOL_WIDTH(32, unsigned, .5 / 4294967296.)
__SOFTWARP_SOBOL_WIDTH(64, unsigned long long, 0)
#endif
