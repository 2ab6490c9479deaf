// The error function, its relatives and their inverses.
#pragma once

#include "logarithm.h"

namespace __softwarp::math {

// exp(a^2) erfc(a) for a not negative. One polynomial covers the half line once that is mapped to [-1, 1] and the
// function's decay is divided out (Shepherd and Laframboise, 1981).
template <class _Real> __SOFTWARP_MATH _Real erfcx_positive(_Real a) {
  _Real inverse = divide(_Real(1), a + 3), v = (a - 3) * inverse;
  v = fma(fma(-v, a, fma(v + 1, _Real(-3), a)), inverse, v);
  // (1 + tail) / (1 + 2a), corrected for the rounding of both sums
  _Real tail = erfcx_tail(v), half_inverse = divide(_Real(0.5), a + _Real(0.5));
  _Real result = fma(tail, half_inverse, half_inverse);
  result = fma((fma(-2 * result, a, _Real(1)) - result) + tail, half_inverse, result);
  return a == Format<_Real>::infinity ? 0 : result;
}

// erfc(a), given a^2 in twice the precision, and divided by 2^halvings.
template <class _Real> __SOFTWARP_MATH _Real erfc_positive(_Real a, Wide<_Real> square, int halvings) {
  Scaled<_Real> decay = exp_clamped(-square);
  _Real scaled = erfcx_positive(a);
  return scale(fma(scaled, decay.fraction.high, scaled * decay.fraction.low), decay.exponent - halvings);
}

template <class _Real> __SOFTWARP_MATH _Real erfc(_Real x) {
  _Real result = erfc_positive(abs(x), exact_product(x, x), 0);
  return x < 0 ? 2 - result : result;
}

template <class _Real> __SOFTWARP_MATH _Real erfcx(_Real x) {
  _Real result = erfcx_positive(abs(x));
  return x < 0 ? 2 * exp_clamped(exact_product(x, x)).rounded() - result : result;
}

template <class _Real> __SOFTWARP_MATH _Real normcdf(_Real x) {
  _Real result = erfc_positive(abs(x) * Constants<_Real>::sqrt_half, exact_product(x, x * _Real(0.5)), 1);
  return x > 0 ? 1 - result : result;
}

// erfc(a) for a from 1 up, with the absolute error that erf needs.
__SOFTWARP_MATH float erfc_far(float a) { return rough_exp2(log2_erfc(clamp(a, 4.f))); }
__SOFTWARP_MATH double erfc_far(double a) { return erfc(a); }

template <class _Real> __SOFTWARP_MATH _Real erf(_Real x) {
  _Real a = abs(x);
  return copysign(a < 1 ? fma(a, erf_tail(a * a), a) : 1 - erfc_far(a), x);
}

// erfinv(x) = erfcinv(y), given both x and y = 1 - |x|. Whichever is at most one half must be exact.
__SOFTWARP_MATH double invert_erf(double x, double y) {
  if (y >= 0.5) return x * erfinv_ratio(x * x);
  double exponent = -log(y);
  return copysign(y == 0 ? exponent : sqrt(exponent) * erfcinv_ratio(log(exponent) - 3.125), x);
}

__SOFTWARP_MATH double erfinv(double x) { return invert_erf(x, 1 - abs(x)); }

__SOFTWARP_MATH double erfcinv(double y) { return invert_erf(1 - y, y > 1 ? 2 - y : y); }

__SOFTWARP_MATH double normcdfinv(double p) {
  return 2 * Constants<double>::sqrt_half * invert_erf(2 * p - 1, 2 * (p > 0.5 ? 1 - p : p));
}

}  // namespace __softwarp::math
