// Logarithms, powers and inverse hyperbolic functions.
// All write x as 2^e (1 + f), with 1 + f between sqrt(1/2) and sqrt(2), and use log(1 + f) = 2 atanh(f / (2 + f)).
#pragma once

#include "exponential.h"

namespace __softwarp::math {

template <class _Real> struct NearOne {
  _Real e, f;
};

// Where x is not positive and finite, e is the logarithm of x: an infinity or NaN.
template <class _Real> __SOFTWARP_MATH NearOne<_Real> near_one(_Real x) {
  using _Format = Format<_Real>;
  using _Bits = typename _Format::Bits;
  _Real offset = 0;
  if (__SOFTWARP_UNLIKELY(!is_positive_normal(x))) {
    keep_branch();
    offset = x == 0 ? -_Format::infinity : x < 0 ? _Format::nan : x < 1 ? -64 : x;
    x *= power_of_two<_Real>(64);
  }
  _Bits bits = to_bits(x);
  auto exponent = typename _Format::SignedBits(bits - to_bits(Constants<_Real>::sqrt_half)) >> _Format::fraction_bits;
  return {int(exponent) + offset, from_bits(bits - (_Bits(exponent) << _Format::fraction_bits)) - 1};
}

// log(1 + f) - f. With s = f / (2 + f), the first term of the series is 2s = f - s f.
template <class _Real> __SOFTWARP_MATH _Real log_excess(_Real f) {
  _Real s = divide(f, 2 + f), square = s * s;
  return s * fma(square, log_tail(square), -f);
}

// log(x) + small
template <class _Real> __SOFTWARP_MATH _Real log_plus(_Real x, _Real small) {
  using _Known = Constants<_Real>;
  NearOne<_Real> parts = near_one(x);
  _Real rest = log_excess(parts.f) + small;
  // As a float, ln 2 happens to be so close that its low part does not matter.
  if constexpr (sizeof x == 8) rest = fma(parts.e, _Known::ln2_low, rest);
  return fma(parts.e, _Known::ln2, parts.f + rest);
}

// Adding minus zero changes no number, so the compiler drops that addition.
template <class _Real> __SOFTWARP_MATH _Real log(_Real x) { return log_plus(x, -_Real(0)); }

template <class _Real> __SOFTWARP_MATH _Real log1p(_Real x) {
  Wide<_Real> sum = exact_sum(_Real(1), x);
  return sum.high == 1 ? x : log_plus(sum.high, is_positive_normal(sum.high) ? divide(sum.low, sum.high) : 0);
}

template <class _Real> __SOFTWARP_MATH _Real log2(_Real x) {
  using _Known = Constants<_Real>;
  NearOne<_Real> parts = near_one(x);
  _Real rest = fma(log_excess(parts.f), _Known::log2e, parts.f * _Known::log2e_low);
  return parts.e + fma(parts.f, _Known::log2e, rest);
}

template <class _Real> __SOFTWARP_MATH _Real log10(_Real x) {
  using _Known = Constants<_Real>;
  NearOne<_Real> parts = near_one(x);
  Wide<_Real> natural = Wide<_Real>{_Known::ln2, _Known::ln2_low} * parts.e + ordered_sum(parts.f, log_excess(parts.f));
  return is_finite(parts.e) ? (natural * Wide<_Real>{_Known::log10e, _Known::log10e_low}).rounded() : parts.e;
}

// log(x) with eleven more bits, normalised, for x positive and finite.
template <class _Real> __SOFTWARP_MATH Wide<_Real> log_wide(_Real x) {
  using _Known = Constants<_Real>;
  NearOne<_Real> parts = near_one(x);
  _Real f = parts.f, inverse = divide(_Real(1), 2 + f);
  _Real s = f * inverse, s_low = fma(-s, f, fma(_Real(-2), s, f)) * inverse;
  Wide<_Real> square = exact_product(s, s), cube = square * s;
  Wide<_Real> factor =
      ordered_sum(_Known::two_thirds, fma(square.high, log_wide_tail(square.high), _Known::two_thirds_low));
  Wide<_Real> tail = cube * factor;
  // The derivative of 2 atanh(s) carries the low part of s into the result.
  _Real slope = fma(fma(square.high, _Real(2), _Real(2)), square.high, _Real(2));
  Wide<_Real> series = ordered_sum(2 * s, tail.high), whole = Wide<_Real>{_Known::ln2, _Known::ln2_low} * parts.e;
  Wide<_Real> sum = ordered_sum(whole.high, series.high);
  return ordered_sum(sum.high, sum.low + (whole.low + (series.low + fma(s_low, slope, tail.low))));
}

// pow for a base that is not positive and normal or an exponent that is not finite, given what the usual steps made of
// |x|.
template <class _Real> __SOFTWARP_MATH _Real special_pow(_Real x, _Real y, _Real result) {
  using _Format = Format<_Real>;
  keep_branch();
  _Real a = abs(x);
  bool whole = trunc(y) == y, odd = whole && trunc(y / 2) != y / 2;
  if (a == 0 || !is_finite(a) || !is_finite(y)) {
    result = a == 1 ? 1 : (a > 1) == (y > 0) ? _Format::infinity : 0;
  } else if (x < 0 && !whole) {
    result = _Format::nan;
  }
  if (odd) result = copysign(result, x);
  if (x != x || y != y) result = x + y;
  return y == 0 || x == 1 ? 1 : result;
}

template <class _Real> __SOFTWARP_MATH _Real pow(_Real x, _Real y) {
  if (__builtin_constant_p(y) && y == 2) return x * x;
  _Real result = exp_clamped(log_wide(abs(x)) * y).rounded();
  if (__SOFTWARP_UNLIKELY(!(is_positive_normal(x) && is_finite(y)))) result = special_pow(x, y, result);
  return result;
}

// Beyond this, x^2 + 1 and x^2 - 1 round to x^2, and the inverse functions to log(2x).
template <class _Real> __SOFTWARP_MATH bool dwarfs_one(_Real x) { return x > _Real(1 << 28); }

template <class _Real> __SOFTWARP_MATH _Real asinh(_Real x) {
  _Real a = abs(x), root = sqrt(fma(a, a, _Real(1)));
  _Real result = log1p(dwarfs_one(a) ? a : fma(a, divide(a, 1 + root), a));
  return copysign(dwarfs_one(a) ? result + (Constants<_Real>::ln2 - divide(_Real(1), a)) : result, x);
}

template <class _Real> __SOFTWARP_MATH _Real acosh(_Real x) {
  _Real above = x - 1;
  _Real result = log1p(dwarfs_one(x) ? above : above + sqrt(fma(above, above, 2 * above)));
  return x < 1 ? Format<_Real>::nan : dwarfs_one(x) ? result + Constants<_Real>::ln2 : result;
}

template <class _Real> __SOFTWARP_MATH _Real atanh(_Real x) {
  _Real a = abs(x), ratio = divide(2 * a, 1 - a);
  return copysign(_Real(0.5) * log1p(a < _Real(0.5) ? fma(a, ratio, 2 * a) : a > 1 ? Format<_Real>::nan : ratio), x);
}

}  // namespace __softwarp::math
