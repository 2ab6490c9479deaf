// What the math library is built from: single instructions, bit patterns, and numbers of twice the precision.
//
// The algorithms are templates over float and double. They also compile for the host, where CUDA offers those that
// the C library lacks. All of them rely on each written operation being rounded by itself: library.h turns off
// contraction around them.
#pragma once

#include "../../host_defines.h"

// Without optimisation, inlining would only multiply stack slots.
#ifdef __OPTIMIZE__
#define __SOFTWARP_MATH __SOFTWARP_BOTH
#else
#define __SOFTWARP_MATH __inline__ __attribute__((nodebug)) __host__ __device__
#endif
// Long and seldom called: one copy in a module.
#define __SOFTWARP_RARE __inline__ __attribute__((noinline, nodebug)) __host__ __device__
#define __SOFTWARP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

namespace __softwarp::math {

template <class _Real> struct Format;

template <> struct Format<float> {
  using Bits = unsigned;
  using SignedBits = int;
  static constexpr int fraction_bits = 23, bias = 127;
  static constexpr float infinity = __builtin_inff(), nan = __builtin_nanf(""), least_normal = __FLT_MIN__;
  // exp has overflowed or underflowed at this magnitude.
  static constexpr float exp_limit = 105;
};

template <> struct Format<double> {
  using Bits = unsigned long long;
  using SignedBits = long long;
  static constexpr int fraction_bits = 52, bias = 1023;
  static constexpr double infinity = __builtin_inf(), nan = __builtin_nan(""), least_normal = __DBL_MIN__;
  static constexpr double exp_limit = 750;
};

__SOFTWARP_BOTH unsigned to_bits(float x) { return __builtin_bit_cast(unsigned, x); }
__SOFTWARP_BOTH unsigned long long to_bits(double x) { return __builtin_bit_cast(unsigned long long, x); }
__SOFTWARP_BOTH float from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
__SOFTWARP_BOTH double from_bits(unsigned long long bits) { return __builtin_bit_cast(double, bits); }

__SOFTWARP_BOTH float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__SOFTWARP_BOTH double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
__SOFTWARP_BOTH float abs(float x) { return __builtin_fabsf(x); }
__SOFTWARP_BOTH double abs(double x) { return __builtin_fabs(x); }
__SOFTWARP_BOTH float rint(float x) { return __builtin_rintf(x); }
__SOFTWARP_BOTH double rint(double x) { return __builtin_rint(x); }
__SOFTWARP_BOTH float trunc(float x) { return __builtin_truncf(x); }
__SOFTWARP_BOTH double trunc(double x) { return __builtin_trunc(x); }
__SOFTWARP_BOTH double sqrt(double x) { return __builtin_sqrt(x); }
__SOFTWARP_BOTH double divide(double x, double y) { return x / y; }

#ifdef __CUDA_ARCH__
// Correctly rounded even under --use_fast_math.
__SOFTWARP_BOTH float sqrt(float x) { return __nvvm_sqrt_rn_f(x); }
__SOFTWARP_BOTH float divide(float x, float y) { return __nvvm_div_rn_f(x, y); }
__SOFTWARP_BOTH float rough_exp2(float x) { return __nvvm_ex2_approx_f(x); }
__SOFTWARP_BOTH float rough_log2(float x) { return __nvvm_lg2_approx_f(x); }
// clang's own copysign takes six instructions.
__SOFTWARP_BOTH float copysign(float x, float sign) {
  asm("copysign.f32 %0, %1, %2;" : "=f"(x) : "f"(sign), "f"(x));
  return x;
}
__SOFTWARP_BOTH double copysign(double x, double sign) {
  asm("copysign.f64 %0, %1, %2;" : "=d"(x) : "d"(sign), "d"(x));
  return x;
}
#else
__SOFTWARP_BOTH float sqrt(float x) { return __builtin_sqrtf(x); }
__SOFTWARP_BOTH float divide(float x, float y) { return x / y; }
__SOFTWARP_BOTH float rough_exp2(float x) { return __builtin_exp2f(x); }
__SOFTWARP_BOTH float rough_log2(float x) { return __builtin_log2f(x); }
__SOFTWARP_BOTH float copysign(float x, float sign) { return __builtin_copysignf(x, sign); }
__SOFTWARP_BOTH double copysign(double x, double sign) { return __builtin_copysign(x, sign); }
#endif

template <class _Real> __SOFTWARP_MATH bool is_finite(_Real x) { return abs(x) < Format<_Real>::infinity; }

template <class _Real> __SOFTWARP_MATH bool is_positive_normal(_Real x) {
  auto least = to_bits(Format<_Real>::least_normal);
  return to_bits(x) - least < to_bits(Format<_Real>::infinity) - least;
}

// Stops the optimiser from turning a rare branch into selections, which every call would pay for.
__SOFTWARP_BOTH void keep_branch() { asm volatile(""); }

// Limits the magnitude of x. NaN stays NaN.
template <class _Real> __SOFTWARP_MATH _Real clamp(_Real x, _Real limit) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof x == 4) return __nvvm_fmin_nan_f(__nvvm_fmax_nan_f(x, -limit), limit);
#endif
  return abs(x) > limit ? copysign(limit, x) : x;
}

// 2^exponent, which must be a normal number.
template <class _Real> __SOFTWARP_MATH _Real power_of_two(int exponent) {
  using _Format = Format<_Real>;
  return from_bits(typename _Format::Bits(unsigned(exponent) + _Format::bias) << _Format::fraction_bits);
}

// x 2^exponent for x near 1. Two factors reach the subnormal numbers and infinity, with one rounding.
template <class _Real> __SOFTWARP_MATH _Real scale(_Real x, int exponent) {
  int half = exponent >> 1;
  return x * power_of_two<_Real>(half) * power_of_two<_Real>(exponent - half);
}

template <class _Real> struct Integer {
  _Real real;
  int low_bits;
};

// The integer nearest to x times factor, which must be below 2^(fraction_bits - 1).
// Adding a number whose last place is 1 rounds, and leaves the integer in the low bits of the sum.
template <class _Real> __SOFTWARP_MATH Integer<_Real> nearest_integer(_Real x, _Real factor) {
  constexpr _Real shift = 3ull << (Format<_Real>::fraction_bits - 1);
  _Real sum = fma(x, factor, shift);
  return {sum - shift, int(to_bits(sum) - to_bits(shift))};
}

// The polynomial with these coefficients, highest power first.
template <class _Real, class... _Rest> __SOFTWARP_MATH _Real horner(_Real x, _Real sum, _Rest... rest) {
  ((sum = fma(sum, x, rest)), ...);
  return sum;
}

// The unevaluated sum of two numbers, the second much the smaller (Dekker, 1971).
template <class _Real> struct Wide {
  _Real high, low;
  __SOFTWARP_MATH _Real rounded() const { return high + low; }
  __SOFTWARP_MATH Wide operator-() const { return {-high, -low}; }
};

// The exact sum, where x is zero or not the smaller in magnitude.
template <class _Real> __SOFTWARP_MATH Wide<_Real> ordered_sum(_Real x, _Real y) {
  _Real high = x + y;
  return {high, y - (high - x)};
}

template <class _Real> __SOFTWARP_MATH Wide<_Real> exact_sum(_Real x, _Real y) {
  _Real high = x + y, y_part = high - x;
  return {high, (x - (high - y_part)) + (y - y_part)};
}

template <class _Real> __SOFTWARP_MATH Wide<_Real> exact_product(_Real x, _Real y) {
  _Real high = x * y;
  return {high, fma(x, y, -high)};
}

// Moves into the high part all that fits there.
template <class _Real> __SOFTWARP_MATH Wide<_Real> normalised(Wide<_Real> x) { return ordered_sum(x.high, x.low); }

template <class _Real> __SOFTWARP_MATH Wide<_Real> operator+(Wide<_Real> x, Wide<_Real> y) {
  Wide<_Real> sum = exact_sum(x.high, y.high);
  return {sum.high, sum.low + (x.low + y.low)};
}

template <class _Real> __SOFTWARP_MATH Wide<_Real> operator*(Wide<_Real> x, _Real y) {
  Wide<_Real> product = exact_product(x.high, y);
  return {product.high, fma(x.low, y, product.low)};
}

template <class _Real> __SOFTWARP_MATH Wide<_Real> operator*(Wide<_Real> x, Wide<_Real> y) {
  Wide<_Real> product = x * y.high;
  return {product.high, fma(x.high, y.low, product.low)};
}

// The divisor must be normalised.
template <class _Real> __SOFTWARP_MATH Wide<_Real> operator/(Wide<_Real> x, Wide<_Real> y) {
  _Real high = divide(x.high, y.high);
  _Real remainder = fma(-high, y.low, fma(-high, y.high, x.high) + x.low);
  return {high, divide(remainder, y.high)};
}

}  // namespace __softwarp::math
