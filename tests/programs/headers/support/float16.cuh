// Every exactly defined function of a 16-bit format, on the device and, where it exists there, on the host.
// The including file defines One, Two and NAME(before, after), which puts the format's word into a function's name.
#pragma once

#include "digest.cuh"

constexpr int THREADS = 2048;

__host__ __device__ inline unsigned long long canonical(One a) { return __hisnan(a) ? 1 : bitCast<unsigned short>(a); }
__host__ __device__ inline unsigned long long canonical(Two a) { return canonical(a.x) << 20 | canonical(a.y); }
__host__ __device__ inline unsigned long long canonical(float2 a) { return canonical(a.x) << 32 ^ canonical(a.y); }

struct Operands {
  One a, b, c;
  Two ab, bc;
  float f;
  double d;
  long long n;

  __host__ __device__ explicit Operands(unsigned thread) {
    const float edges[12] = {0, -0.f, 1, -1, 0.5f, 2.5f, 65504, 1e-7f, -1e-39f, INFINITY, -INFINITY, NAN};
    unsigned long long bits = scramble(thread);
    n = (long long)bits >> thread % 64;
    d = thread < 12 ? edges[thread] : ldexp(double(n), int(thread % 7 * 9) - 60);
    f = d;
    a = thread < 144 ? One(edges[thread % 12]) : bitCast<One>(bits);
    b = thread < 144 ? One(edges[thread / 12]) : bitCast<One>(thread % 2 ? bits >> 16 : bits ^ (bits >> 16 & 0x81ff));
    c = bitCast<One>(bits >> 32);
    ab = Two(a, b);
    bc = Two(b, c);
  }
};

#define EXPAND(...) SHOW(__VA_ARGS__)
#define MODES(before, after, value)                                               \
  EXPAND(NAME(before, after##_rn)(value)) EXPAND(NAME(before, after##_rz)(value)) \
  EXPAND(NAME(before, after##_ru)(value)) EXPAND(NAME(before, after##_rd)(value))
#define BINARY(name, suffix) SHOW(name##suffix(a, b)) SHOW(name##2##suffix(ab, bc))
#define BASIC(name) BINARY(name, ) BINARY(name, _rn) BINARY(name, _sat)
#define RELATION(name) BINARY(__h##name, ) SHOW(__h##name##2_mask(ab, bc)) SHOW(__hb##name##2(ab, bc))
#define RELATIONS(name) RELATION(name) RELATION(name##u)
#define OPERATORS(x, y)                                                                                       \
  SHOW(x + y) SHOW(x - y) SHOW(x * y) SHOW(x / y) SHOW(-x) SHOW(x == y) SHOW(x != y) SHOW(x < y) SHOW(x <= y) \
  SHOW(x > y) SHOW(x >= y)
#define OPERANDS(thread) auto [a, b, c, ab, bc, f, d, n] = Operands(thread); int shown = 0;

#define EVERYWHERE                                                                                             \
  MODES(__float2, , f) EXPAND(NAME(__float2, )(f)) EXPAND(NAME(__double2, )(d)) EXPAND(NAME(__, 2float)(a))    \
  SHOW(One(n)) SHOW(One(long(n))) SHOW(One(unsigned(n))) SHOW(One(d)) SHOW(float(a)) SHOW(bool(a))             \
  SHOW((signed char)a)                                                                                         \
  SHOW((unsigned char)a) SHOW(short(a)) SHOW((unsigned short)a) SHOW(int(a)) SHOW(unsigned(a)) SHOW(long(a))   \
  SHOW(size_t(a))                                                                                              \
  EXPAND(NAME(__floats2, 2_rn)(f, -f)) EXPAND(NAME(__float2, 2_rn)(f))                                         \
  EXPAND(NAME(__float22, 2_rn)(make_float2(f, 1)))                                                             \
  EXPAND(NAME(__, 22float2)(ab)) SHOW(__low2float(ab)) SHOW(__high2float(ab)) EXPAND(NAME(__low2, )(ab))       \
  EXPAND(NAME(__high2, )(ab))                                                                                  \
  EXPAND(NAME(__low2, 2)(ab)) EXPAND(NAME(__high2, 2)(ab)) EXPAND(NAME(__lows2, 2)(ab, bc))                    \
  EXPAND(NAME(__highs2, 2)(ab, bc))                                                                            \
  EXPAND(NAME(__halves2, 2)(a, c)) EXPAND(NAME(make_, 2)(a, c)) SHOW(__lowhigh2highlow(ab))                    \
  EXPAND(NAME(__, _as_short)(c)) EXPAND(NAME(__ushort_as_, )(n))                                               \
  BASIC(__hadd) BASIC(__hsub) BASIC(__hmul) BINARY(__hmin, ) BINARY(__hmax, ) BINARY(__hmin, _nan)             \
  BINARY(__hmax, _nan)                                                                                         \
  SHOW(__hdiv(a, b)) SHOW(__h2div(ab, bc)) SHOW(__hneg(a)) SHOW(__hneg2(ab)) SHOW(__habs(a)) SHOW(__habs2(ab)) \
  SHOW(__hisnan(a)) SHOW(__hisnan2(ab)) SHOW(__hisinf(a))                                                      \
  RELATIONS(eq) RELATIONS(ne) RELATIONS(lt) RELATIONS(le) RELATIONS(gt) RELATIONS(ge)                          \
  OPERATORS(a, b) OPERATORS(ab, bc) SHOW(c += a) SHOW(c++) SHOW(--c) SHOW(bc *= ab) SHOW(++bc)

#define FUSED(suffix) SHOW(__hfma##suffix(a, b, c)) SHOW(__hfma2##suffix(ab, bc, ab))
#define UNARY(name) SHOW(h##name(a)) SHOW(h2##name(ab))
#define SHUFFLE(name) SHOW(name(~0u, a, 3)) SHOW(name(~0u, ab, 3, 8))
// Not every function is correctly rounded, so each is compared with the double one, to a last place.
#define NEAR(name, expected) \
  SHOW(isNear(h##name(a), expected)) SHOW(isNear(h2##name(ab).x, expected))

__device__ __noinline__ bool isNear(One got, double expected) {
  return expected != expected ? __hisnan(got) : abs(bitCast<short>(got) - bitCast<short>(One(expected))) <= 1;
}

__global__ void everywhere() {
  OPERANDS(threadNumber())
  EVERYWHERE
}

__global__ void deviceOnly(Two *cells) {
  OPERANDS(threadNumber())
  MODES(__short2, , n) MODES(__ushort2, , n) MODES(__int2, , n) MODES(__uint2, , n) MODES(__ll2, , n) MODES(__ull2, , n)
  MODES(__, 2short, a) MODES(__, 2ushort, a) MODES(__, 2int, a) MODES(__, 2uint, a) MODES(__, 2ll, a) MODES(__, 2ull, a)
  FUSED() FUSED(_sat) FUSED(_relu) SHOW(__hcmadd(ab, bc, ab))
  UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint)
  SHUFFLE(__shfl_sync) SHUFFLE(__shfl_up_sync) SHUFFLE(__shfl_down_sync) SHUFFLE(__shfl_xor_sync)
  double x = float(a);
  NEAR(rcp, 1 / x) NEAR(sqrt, sqrt(x)) NEAR(rsqrt, 1 / sqrt(x)) NEAR(exp, exp(x)) NEAR(exp2, exp2(x))
  NEAR(exp10, exp10(x))
  NEAR(log, log(x)) NEAR(log2, log2(x)) NEAR(log10, log10(x)) NEAR(sin, sin(x)) NEAR(cos, cos(x)) NEAR(tanh, tanh(x))
  Two *cell = cells + threadNumber();
  __stcg(cell, ab);
  SHOW(atomicAdd(cell, bc)) SHOW(atomicAdd(&cell->y, c)) SHOW(__ldcg(cell)) SHOW(__ldcv(&cell->y))
}

// The host names each expression whose hash is not the device's.
#undef SHOW
#define SHOW(...) sums[shown] += scramble(canonical(__VA_ARGS__) ^ scramble(thread)), names[shown++] = #__VA_ARGS__;

void compareWithHost() {
  static unsigned long long sums[MAX_EXPRESSIONS], fromDevice[MAX_EXPRESSIONS];
  static const char *names[MAX_EXPRESSIONS];
  for (unsigned thread = 0; thread < THREADS; thread++) {
    OPERANDS(thread)
    EVERYWHERE
  }
  CHECK(cudaMemcpyFromSymbol(fromDevice, hashes, sizeof hashes));
  int agreeing = 0;
  for (int i = 0; names[i]; i++) {
    // NVIDIA's host versions of these differ from its device's.
    if (strstr(names[i], "_nan")) continue;
    if (sums[i] == fromDevice[i]) agreeing++;
    else printf("the host differs in %s\n", names[i]);
  }
  printf("the host agrees in %d\n", agreeing);
}

int main() {
  everywhere<<<THREADS / 128, 128>>>();
  compareWithHost();
  printDigest();
  deviceOnly<<<THREADS / 128, 128>>>(zeroed<Two>(THREADS));
  printDigest();
}
