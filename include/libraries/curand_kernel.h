/* cuRAND's device API with the card's sequences, for all generators but MTGP32. All but Sobol's work on the host too. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "curand.h"

#define CURAND_KERNEL_H_
#define __SOFTWARP_RANDOM static inline __host__ __device__

/* Box and Muller's method gives two numbers. The flags say for which distribution the second is kept. */
#define __SOFTWARP_SPARES    \
  int boxmuller_flag;        \
  int boxmuller_flag_double; \
  float boxmuller_extra;     \
  double boxmuller_extra_double;

typedef struct curandStateXORWOW {
  unsigned d, v[5];
  __SOFTWARP_SPARES
} curandStateXORWOW_t, curandState_t, curandState;

/* `output` is the block of four words at `ctr`, of which STATE have been used. */
typedef struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;
  __SOFTWARP_SPARES
} curandStatePhilox4_32_10_t;

#include "curand_generators.h"
#include "curand_mrg32k3a.h"
#include "curand_sobol.h"

namespace __softwarp_random {

enum Spare { NONE, NORMAL, LOG_NORMAL };

__SOFTWARP_RANDOM float unit(unsigned word) { return word * (1 / 4294967296.f) + (.5f / 4294967296.f); }

__SOFTWARP_RANDOM double unit(unsigned low, unsigned high) {
  return (low ^ (unsigned long long)high << 21) * (1 / 9007199254740992.) + (.5 / 9007199254740992.);
}

__SOFTWARP_RANDOM float2 gaussian(unsigned size, unsigned turn) {
  const float step = 6.2831855f / 4294967296.f;
  float radius = sqrtf(-2 * logf(unit(size))), angle = turn * step + step / 2;
#ifdef __CUDA_ARCH__
  return make_float2(__sinf(angle) * radius, __cosf(angle) * radius);
#else
  return make_float2(sinf(angle) * radius, cosf(angle) * radius);
#endif
}

__SOFTWARP_RANDOM double2 fine_gaussian(double size, double turns) {
  double radius = sqrt(-2 * log(size)), half_turns = 2 * turns;
#ifdef __CUDA_ARCH__
  return make_double2(sinpi(half_turns) * radius, cospi(half_turns) * radius);
#else
  double angle = 3.141592653589793 * half_turns;
  return make_double2(sin(angle) * radius, cos(angle) * radius);
#endif
}

/* Keeps the second of a pair, and gives the first. */
template <class Pair, class Real> __SOFTWARP_RANDOM Real keep(Pair pair, Real &spare, int &flag, Spare kind) {
  return spare = pair.y, flag = kind, pair.x;
}

/* Hoermann's transformed rejection (1993). A card draws from the same distribution in another way. */
template <class State> __SOFTWARP_RANDOM unsigned rejection_poisson(State *state, double mean) {
  double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
  for (;;) {
    double u = curand_uniform(state) - 0.5, v = curand_uniform(state), margin = 0.5 - fabs(u);
    double k = floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return (unsigned)k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    double bound = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (log(bound) <= k * log(mean) - mean - lgamma(k + 1)) return (unsigned)k;
  }
}

}  // namespace __softwarp_random

/* The distributions that XORWOW and Philox have alike. */
#define __SOFTWARP_DISTRIBUTIONS(State)                                                                   \
  __SOFTWARP_RANDOM float curand_uniform(State *state) { return __softwarp_random::unit(curand(state)); } \
  __SOFTWARP_RANDOM float2 curand_normal2(State *state) {                                                 \
    unsigned size = curand(state);                                                                        \
    return __softwarp_random::gaussian(size, curand(state));                                              \
  }                                                                                                       \
  __SOFTWARP_RANDOM double2 curand_normal2_double(State *state) {                                         \
    using namespace __softwarp_random;                                                                    \
    uint4 words = four(state);                                                                            \
    return fine_gaussian(unit(words.x, words.y), unit(words.z, words.w));                                 \
  }                                                                                                       \
  __SOFTWARP_DERIVED(State)

/* What follows from uniform numbers and normal pairs. */
#define __SOFTWARP_DERIVED(State)                                                                         \
  __SOFTWARP_NORMALS(State, float, , expf)                                                                \
  __SOFTWARP_NORMALS(State, double, _double, exp)                                                         \
  __SOFTWARP_RANDOM unsigned curand_poisson(State *state, double mean) {                                  \
    if (mean > 4000) return (unsigned)(sqrt(mean) * curand_normal_double(state) + mean + 0.5);            \
    if (mean >= 64) return __softwarp_random::rejection_poisson(state, mean);                             \
    /* Knuth's method: how many uniform factors the exponential bears before it falls to 1. */            \
    unsigned count = 0;                                                                                   \
    for (float rest = expf((float)mean); (rest *= curand_uniform(state)) > 1;) count++;                   \
    return count;                                                                                         \
  }

#define __SOFTWARP_NORMALS(State, Real, end, exponential)                                                        \
  __SOFTWARP_RANDOM Real##2 curand_log_normal2##end(State *state, Real mean, Real deviation) {                   \
    Real##2 pair = curand_normal2##end(state);                                                                   \
    return make_##Real##2(exponential(mean + deviation * pair.x), exponential(mean + deviation * pair.y));       \
  }                                                                                                              \
  __SOFTWARP_RANDOM Real curand_normal##end(State *state) {                                                      \
    using namespace __softwarp_random;                                                                           \
    int &flag = state->boxmuller_flag##end;                                                                      \
    if (flag == NORMAL) return flag = NONE, state->boxmuller_extra##end;                                         \
    return keep(curand_normal2##end(state), state->boxmuller_extra##end, flag, NORMAL);                          \
  }                                                                                                              \
  __SOFTWARP_RANDOM Real curand_log_normal##end(State *state, Real mean, Real deviation) {                       \
    using namespace __softwarp_random;                                                                           \
    int &flag = state->boxmuller_flag##end;                                                                      \
    if (flag == LOG_NORMAL) return flag = NONE, state->boxmuller_extra##end;                                     \
    return keep(curand_log_normal2##end(state, mean, deviation), state->boxmuller_extra##end, flag, LOG_NORMAL); \
  }

__SOFTWARP_DISTRIBUTIONS(curandStateXORWOW_t)
__SOFTWARP_DISTRIBUTIONS(curandStatePhilox4_32_10_t)

__SOFTWARP_RANDOM double2 curand_normal2_double(curandStateMRG32k3a_t *state) {
  double size = curand_uniform_double(state);
  return __softwarp_random::fine_gaussian(size, curand_uniform_double(state));
}

__SOFTWARP_RANDOM float2 curand_normal2(curandStateMRG32k3a_t *state) {
  double2 pair = curand_normal2_double(state);
  return make_float2((float)pair.x, (float)pair.y);
}

__SOFTWARP_DERIVED(curandStateMRG32k3a_t)

__SOFTWARP_RANDOM double curand_uniform_double(curandStateXORWOW_t *state) {
  unsigned low = curand(state);
  return __softwarp_random::unit(low, curand(state));
}

/* This one has only 32 random bits. */
__SOFTWARP_RANDOM double curand_uniform_double(curandStatePhilox4_32_10_t *state) {
  return (curand(state) + 1.0) / 4294967296.;
}

__SOFTWARP_RANDOM double2 curand_uniform2_double(curandStatePhilox4_32_10_t *state) {
  uint4 words = curand4(state);
  return make_double2(__softwarp_random::unit(words.x, words.y), __softwarp_random::unit(words.z, words.w));
}

__SOFTWARP_RANDOM float4 curand_uniform4(curandStatePhilox4_32_10_t *state) {
  using __softwarp_random::unit;
  uint4 words = curand4(state);
  return make_float4(unit(words.x), unit(words.y), unit(words.z), unit(words.w));
}

/* Four numbers from two pairs. CUDA 13 deprecates double4, but these functions still give one. */
#define __SOFTWARP_FOUR(Real, declaration, pair)           \
  __SOFTWARP_RANDOM Real##4 declaration {                  \
    Real##2 first = pair, second = pair;                   \
    return Real##4 {first.x, first.y, second.x, second.y}; \
  }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
__SOFTWARP_FOUR(float, curand_normal4(curandStatePhilox4_32_10_t *state), curand_normal2(state))
__SOFTWARP_FOUR(double, curand_normal4_double(curandStatePhilox4_32_10_t *state), curand_normal2_double(state))
__SOFTWARP_FOUR(double, curand_uniform4_double(curandStatePhilox4_32_10_t *state), curand_uniform2_double(state))
__SOFTWARP_FOUR(float, curand_log_normal4(curandStatePhilox4_32_10_t *state, float mean, float deviation),
                curand_log_normal2(state, mean, deviation))
__SOFTWARP_FOUR(double, curand_log_normal4_double(curandStatePhilox4_32_10_t *state, double mean, double deviation),
                curand_log_normal2_double(state, mean, deviation))
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop

__SOFTWARP_RANDOM uint4 curand_poisson4(curandStatePhilox4_32_10_t *state, double mean) {
  return uint4{curand_poisson(state, mean), curand_poisson(state, mean), curand_poisson(state, mean),
               curand_poisson(state, mean)};
}
