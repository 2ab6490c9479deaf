// Functions whose result is defined exactly: taking numbers apart, rounding to integers, remainders.
#pragma once

#include "primitives.h"

namespace __softwarp::math {

template <class _Real> __SOFTWARP_MATH _Real frexp(_Real x, int *exponent) {
  using _Format = Format<_Real>;
  using _Bits = typename _Format::Bits;
  bool subnormal = abs(x) < _Format::least_normal, ordinary = x != 0 && is_finite(x);
  _Real normal = subnormal ? x * power_of_two<_Real>(64) : x;
  int excess = int(to_bits(abs(normal)) >> _Format::fraction_bits) - (_Format::bias - 1);
  *exponent = !ordinary ? 0 : subnormal ? excess - 64 : excess;
  return ordinary ? from_bits(to_bits(normal) - (_Bits(excess) << _Format::fraction_bits)) : x;
}

template <class _Real> __SOFTWARP_MATH _Real ldexp(_Real x, long shift) {
  constexpr int limit = 2 * Format<_Real>::bias - 8;
  int exponent;
  _Real fraction = frexp(x, &exponent);
  exponent += shift > 2 * limit ? 2 * limit : shift < -2 * limit ? -2 * limit : int(shift);
  return scale(fraction, exponent > limit ? limit : exponent < -limit ? -limit : exponent);
}

template <class _Real> __SOFTWARP_MATH int ilogb(_Real x) {
  int exponent;
  frexp(x, &exponent);
  return x == 0 || x != x ? -__INT_MAX__ - 1 : is_finite(x) ? exponent - 1 : __INT_MAX__;
}

template <class _Real> __SOFTWARP_MATH _Real logb(_Real x) {
  return x == 0 ? -Format<_Real>::infinity : is_finite(x) ? _Real(ilogb(x)) : x * x;
}

template <class _Real> __SOFTWARP_MATH _Real nextafter(_Real x, _Real toward) {
  if (x != x || toward != toward) return x + toward;
  if (x == toward) return toward;
  if (x == 0) return copysign(from_bits(typename Format<_Real>::Bits(1)), toward);
  return from_bits((x < toward) == (x > 0) ? to_bits(x) + 1 : to_bits(x) - 1);
}

template <class _Real> __SOFTWARP_MATH _Real modf(_Real x, _Real *whole) {
  *whole = trunc(x);
  return copysign(*whole == x ? 0 : x - *whole, x);
}

// Adding one half itself would carry the number just below it up to 1.
template <class _Real> __SOFTWARP_MATH _Real round(_Real x) {
  return trunc(x + copysign(from_bits(to_bits(_Real(0.5)) - 1), x));
}

template <class _Real> __SOFTWARP_MATH _Real fdim(_Real x, _Real y) { return x <= y ? 0 : x - y; }

// a mod b, for a not negative and finite, and b positive.
template <class _Real> __SOFTWARP_MATH _Real modulo(_Real a, _Real b) {
  // A quotient of so few bits is right or one too large, and then the fused product and difference is exact.
  constexpr int step = Format<_Real>::fraction_bits - 2;
  while (a >= b) {
    _Real divisor = b;
    if (__SOFTWARP_UNLIKELY(a > b * power_of_two<_Real>(step + 1))) divisor = ldexp(b, ilogb(a) - ilogb(b) - step);
    a = fma(-trunc(divide(a, divisor)), divisor, a);
    if (a < 0) a += divisor;
  }
  return a;
}

template <class _Real> __SOFTWARP_MATH _Real fmod(_Real x, _Real y) {
  return is_finite(x) && abs(y) > 0 ? copysign(modulo(abs(x), abs(y)), x) : Format<_Real>::nan;
}

// The quotient has its three lowest bits.
template <class _Real> __SOFTWARP_MATH _Real remquo(_Real x, _Real y, int *quotient) {
  *quotient = 0;
  if (!(is_finite(x) && abs(y) > 0)) return Format<_Real>::nan;
  _Real b = abs(y), rest = modulo(abs(x), 8 * b);
  int count = 0;
  for (int bit = 4; bit > 0; bit /= 2) {
    if (rest >= bit * b) {
      rest -= bit * b;
      count += bit;
    }
  }
  if (rest > b - rest || (rest == b - rest && count % 2)) {
    rest -= b;
    count = (count + 1) % 8;
  }
  *quotient = (x < 0) == (y < 0) ? count : -count;
  return rest * copysign(_Real(1), x);
}

template <class _Real> __SOFTWARP_MATH _Real remainder(_Real x, _Real y) {
  int quotient;
  return remquo(x, y, &quotient);
}

}  // namespace __softwarp::math
