// Trigonometric functions and their inverses. An angle is reduced to quarter turns and a rest of at most pi / 4.
#pragma once

#include "constants.h"
#include "polynomials.h"

namespace __softwarp::math {

template <class _Real> struct Angle {
  Wide<_Real> rest;
  int quarters;
};

// Reduction of any double above 2^40 (Payne and Hanek, 1983): the product of the significand with just those
// 192 bits of 2 / pi that neither make whole turns nor are too small to matter.
__SOFTWARP_RARE Angle<double> reduce_huge(double a) {
  using _Word = unsigned long long;
  if (!is_finite(a)) return {{a - a, 0}, 0};
  _Word bits = to_bits(a), significand = (bits & ((1ull << 52) - 1)) | 1ull << 52;
  int first_bit = int(bits >> 52) - 1075 + 62, shift = first_bit % 64;
  _Word upper = 0, lower = 0, carry = 0;
  for (int word = first_bit / 64 + 2; word >= first_bit / 64; word--) {
    _Word digits = two_over_pi_word(word) << shift | two_over_pi_word(word + 1) >> 1 >> (63 - shift);
    unsigned __int128 product = (unsigned __int128)significand * digits + carry;
    lower = upper;
    upper = _Word(product);
    carry = _Word(product >> 64);
  }
  // Two bits count the quarters; the other 126 are a signed fraction of one, taken in three exact pieces.
  double top = double((long long)(upper << 2) >> 22) * 0x1p-42;
  double middle = double((upper & 0xfffff) << 22 | lower >> 42) * 0x1p-84;
  double bottom = double(lower & ((1ull << 42) - 1)) * 0x1p-126;
  Wide<double> fraction = exact_sum(top, middle);
  fraction = ordered_sum(fraction.high, fraction.low + bottom);
  Wide<double> quarter = {Constants<double>::half_pi, Constants<double>::half_pi_low};
  return {normalised(fraction * quarter), int((upper + (1ull << 61)) >> 62)};
}

// Subtracts quarter turns in three parts (Cody and Waite). Only a wide reduction fills the rest's low part.
template <bool _IsWide, class _Real> __SOFTWARP_MATH Angle<_Real> reduce(_Real a) {
  using _Known = Constants<_Real>;
  Integer<_Real> k = nearest_integer(a, _Known::two_over_pi);
  _Real first = fma(k.real, -_Known::half_pi, a);
  Angle<_Real> angle = {{fma(k.real, -_Known::half_pi_lowest, fma(k.real, -_Known::half_pi_low, first)), 0},
                        k.low_bits};
  if constexpr (_IsWide) {
    Wide<_Real> others = Wide<_Real>{_Known::half_pi_low, _Known::half_pi_lowest} * -k.real;
    angle.rest = normalised(Wide<_Real>{first, 0} + others);
  }
  if constexpr (sizeof a == 8) {
    if (__SOFTWARP_UNLIKELY(a > 0x1p40)) angle = reduce_huge(a);
  } else if (__SOFTWARP_UNLIKELY(a > 0x1p16f)) {
    Angle<double> precise = reduce<false>(double(a));
    float high = float(precise.rest.high);
    angle = {{high, float(precise.rest.high - high)}, precise.quarters};
  }
  return angle;
}

template <class _Real> struct SinCos {
  _Real sin, cos;
  __SOFTWARP_MATH void store(_Real *sine, _Real *cosine) const {
    *sine = sin;
    *cosine = cos;
  }
};

// Changes the sign of x where bit 1 of quarters is set.
template <class _Real> __SOFTWARP_MATH _Real negate_in_lower_half(_Real x, unsigned quarters) {
  return from_bits(to_bits(x) ^ typename Format<_Real>::Bits(quarters & 2) << (8 * sizeof x - 2));
}

// From the sine and cosine of the rest of |x| to those of x.
template <class _Real> __SOFTWARP_MATH SinCos<_Real> turn(SinCos<_Real> rest, unsigned quarters, _Real x) {
  _Real sine = negate_in_lower_half(quarters & 1 ? rest.cos : rest.sin, quarters);
  _Real cosine = negate_in_lower_half(quarters & 1 ? rest.sin : rest.cos, quarters + 1);
  return {from_bits(to_bits(sine) ^ (to_bits(x) & to_bits(-_Real(0)))), cosine};
}

template <class _Real> __SOFTWARP_MATH SinCos<_Real> sincos(_Real x) {
  Angle<_Real> angle = reduce<false>(abs(x));
  _Real r = angle.rest.high, square = r * r;
  _Real sine = fma(r * square, sin_tail(square), r);
  _Real cosine = fma(fma(cos_tail(square), square, _Real(-0.5)), square, _Real(1));
  return turn<_Real>({sine, cosine}, angle.quarters, x);
}

template <class _Real> __SOFTWARP_MATH SinCos<Wide<_Real>> sincos_wide(Wide<_Real> r) {
  Wide<_Real> square = r * r;
  _Real v = square.high, sine_rest = fma(r.high * v, sin_tail(v), fma(r.low, _Real(-0.5) * v, r.low));
  Wide<_Real> cosine = ordered_sum(_Real(1), _Real(-0.5) * v);
  _Real cosine_rest = fma(v * v, cos_tail(v), fma(square.low, _Real(-0.5), cosine.low));
  return {ordered_sum(r.high, sine_rest), ordered_sum(cosine.high, cosine_rest)};
}

template <class _Real> __SOFTWARP_MATH _Real tan(_Real x) {
  Angle<_Real> angle = reduce<true>(abs(x));
  SinCos<Wide<_Real>> rest = sincos_wide(angle.rest);
  bool odd = angle.quarters & 1;
  _Real result = ((odd ? -rest.cos : rest.sin) / (odd ? rest.sin : rest.cos)).rounded();
  return result * copysign(_Real(1), x);
}

template <class _Real> __SOFTWARP_MATH SinCos<_Real> sincospi(_Real x) {
  // Both subtractions are exact.
  _Real a = abs(x), within_turn = fma(rint(a * _Real(0.5)), _Real(-2), a);
  Integer<_Real> k = nearest_integer(within_turn, _Real(2));
  _Real r = fma(k.real, _Real(-0.5), within_turn);
  SinCos<Wide<_Real>> rest = sincos_wide(Wide<_Real>{Constants<_Real>::pi, Constants<_Real>::pi_low} * r);
  SinCos<_Real> result = turn<_Real>({rest.sin.high, rest.cos.high}, k.low_bits, x);
  // A zero sine has the sign of x, and a zero cosine is positive.
  return {result.sin == 0 ? x * 0 : result.sin, result.cos + 0};
}

// asin(s) = s + tail. Above one half, s is the sine of half the complementary angle, so that it stays below one half.
template <class _Real> __SOFTWARP_MATH Wide<_Real> asin_reduced(_Real a) {
  bool steep = a > _Real(0.5);
  _Real square = steep ? fma(a, _Real(-0.5), _Real(0.5)) : a * a, s = steep ? sqrt(square) : a;
  return {s, s * square * asin_tail(square)};
}

// quarters pi / 2 + factor angle, where the factor is a power of two or its negative.
template <class _Real> __SOFTWARP_MATH _Real from_quarters(_Real quarters, _Real factor, Wide<_Real> angle) {
  using _Known = Constants<_Real>;
  return fma(factor, angle.high, quarters * _Known::half_pi) + fma(factor, angle.low, quarters * _Known::half_pi_low);
}

template <class _Real> __SOFTWARP_MATH _Real asin(_Real x) {
  Wide<_Real> angle = asin_reduced(abs(x));
  return copysign(abs(x) > _Real(0.5) ? from_quarters<_Real>(1, -2, angle) : angle.rounded(), x);
}

template <class _Real> __SOFTWARP_MATH _Real acos(_Real x) {
  bool steep = abs(x) > _Real(0.5);
  _Real sign = copysign(_Real(1), x);
  return from_quarters<_Real>(steep ? 1 - sign : 1, steep ? 2 * sign : -sign, asin_reduced(abs(x)));
}

// For t from 0 to 1.
template <class _Real> __SOFTWARP_MATH Wide<_Real> atan_reduced(_Real t) {
  _Real square = t * t;
  return {t, t * square * atan_tail(square)};
}

template <class _Real> __SOFTWARP_MATH _Real atan(_Real x) {
  _Real a = abs(x);
  Wide<_Real> angle = atan_reduced(a > 1 ? divide(_Real(1), a) : a);
  return copysign(a > 1 ? from_quarters<_Real>(1, -1, angle) : angle.rounded(), x);
}

template <class _Real> __SOFTWARP_MATH _Real atan2(_Real y, _Real x) {
  _Real across = abs(x), up = abs(y), sign = copysign(_Real(1), x);
  bool steep = up > across;
  _Real ratio = divide(steep ? across : up, steep ? up : across);
  // Two zeros or two infinities have no quotient.
  if (across == up) ratio = up == 0 ? 0 : 1;
  return copysign(from_quarters<_Real>(steep ? 1 : 1 - sign, steep ? -sign : sign, atan_reduced(ratio)), y);
}

}  // namespace __softwarp::math
