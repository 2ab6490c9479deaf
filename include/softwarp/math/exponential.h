// Exponentials and hyperbolic functions. All reduce x to k ln 2 + r, with |r| at most ln 2 / 2.
#pragma once

#include "constants.h"
#include "polynomials.h"

namespace __softwarp::math {

// A number too large or small for its type, or not yet rounded: fraction times 2^exponent.
template <class _Real> struct Scaled {
  Wide<_Real> fraction;
  int exponent;
  __SOFTWARP_MATH _Real rounded() const { return scale(fraction.rounded(), exponent); }
};

template <class _Real> __SOFTWARP_MATH _Real exp_reduced(_Real r) {
  return fma(fma(exp_tail(r), r, _Real(1)), r, _Real(1));
}

template <class _Real> __SOFTWARP_MATH _Real exp(_Real x) {
  using _Known = Constants<_Real>;
  x = clamp(x, Format<_Real>::exp_limit);
  Integer<_Real> k = nearest_integer(x, _Known::log2e);
  _Real r = fma(k.real, -_Known::ln2_low, fma(k.real, -_Known::ln2, x));
  return scale(exp_reduced(r), k.low_bits);
}

__SOFTWARP_MATH double exp2(double x) {
  x = clamp(x, 1100.0);
  Integer<double> k = nearest_integer(x, 1.0);
  double rest = x - k.real;
  return scale(exp_reduced(fma(rest, Constants<double>::ln2, rest * Constants<double>::ln2_low)), k.low_bits);
}

// exp(r) - 1 as the fraction, and k as the exponent.
template <class _Real> __SOFTWARP_MATH Scaled<_Real> expm1_reduced(Wide<_Real> x) {
  using _Known = Constants<_Real>;
  Integer<_Real> k = nearest_integer(x.high, _Known::log2e);
  Wide<_Real> r = ordered_sum(fma(k.real, -_Known::ln2, x.high), fma(k.real, -_Known::ln2_low, x.low));
  return {{r.high, fma(r.high * r.high, expm1_tail(r.high), fma(r.low, r.high, r.low))}, k.low_bits};
}

// exp(x) to a fifth of a last place, so that an exact result survives rounding. The fraction is normalised.
template <class _Real> __SOFTWARP_MATH Scaled<_Real> exp_wide(Wide<_Real> x) {
  Scaled<_Real> reduced = expm1_reduced(x);
  Wide<_Real> sum = ordered_sum(_Real(1), reduced.fraction.high);
  return {ordered_sum(sum.high, sum.low + reduced.fraction.low), reduced.exponent};
}

// The same for any x, which may have overflowed.
template <class _Real> __SOFTWARP_MATH Scaled<_Real> exp_clamped(Wide<_Real> x) {
  constexpr _Real limit = Format<_Real>::exp_limit;
  return exp_wide<_Real>({clamp(x.high, limit), abs(x.high) < limit ? x.low : 0});
}

template <class _Real> __SOFTWARP_MATH _Real exp10(_Real x) {
  return exp_clamped(Wide<_Real>{Constants<_Real>::ln10, Constants<_Real>::ln10_low} * x).rounded();
}

template <class _Real> __SOFTWARP_MATH _Real expm1(_Real x) {
  // exp(x) - 1 = 2^k ((1 - 2^-k) + (exp(r) - 1))
  Scaled<_Real> result = expm1_reduced<_Real>({clamp(x < -40 ? -40 : x, Format<_Real>::exp_limit), 0});
  _Real one = power_of_two<_Real>(result.exponent < 100 ? -result.exponent : -100);
  result.fraction = exact_sum(_Real(1), -one) + result.fraction;
  return x == 0 ? x : result.rounded();
}

// (exp(a) + sign exp(-a)) / 2, for a not negative.
template <class _Real> __SOFTWARP_MATH _Real mean_of_exponentials(_Real a, _Real sign) {
  Scaled<_Real> e = exp_wide<_Real>({clamp(a, Format<_Real>::exp_limit), 0});
  _Real inverse = divide(sign * power_of_two<_Real>(e.exponent < 50 ? -2 * e.exponent : -100), e.fraction.high);
  Wide<_Real> sum = exact_sum(e.fraction.high, inverse);
  return scale(sum.high + (sum.low + e.fraction.low), e.exponent - 1);
}

template <class _Real> __SOFTWARP_MATH _Real cosh(_Real x) { return mean_of_exponentials(abs(x), _Real(1)); }

template <class _Real> __SOFTWARP_MATH _Real sinh(_Real x) {
  _Real a = abs(x), square = x * x;
  return copysign(a < 1 ? fma(a * square, sinh_tail(square), a) : mean_of_exponentials(a, _Real(-1)), x);
}

// tanh(a) = 1 - 2 / (exp(2a) + 1), for a from 0.75 up, where little cancels.
__SOFTWARP_MATH float tanh_far(float a) { return 1 - divide(2.f, rough_exp2(a * (2 * Constants<float>::log2e)) + 1); }

__SOFTWARP_MATH double tanh_far(double a) {
  Scaled<double> e = exp_wide<double>({clamp(2 * a, 60.0), 0});
  return 1 - 2 / fma(e.fraction.high, power_of_two<double>(e.exponent), 1.0);
}

template <class _Real> __SOFTWARP_MATH _Real tanh(_Real x) {
  _Real a = abs(x), square = x * x;
  _Real close = fma(a * square, tanh_tail(square), a), distant = tanh_far(a);
  return copysign(a < _Real(0.75) ? close : distant, x);
}

}  // namespace __softwarp::math
