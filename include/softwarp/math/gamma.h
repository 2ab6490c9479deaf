// The gamma function and its logarithm: by recurrence from a short interval, else by Stirling's series and reflection.
#pragma once

#include "logarithm.h"
#include "trigonometric.h"

namespace __softwarp::math {

// lgamma(a), for a from 10 up to where the result overflows.
__SOFTWARP_MATH Wide<double> stirling(double a) {
  using _Known = Constants<double>;
  double inverse = 1 / a;
  Wide<double> rest = exact_sum(_Known::log_sqrt_two_pi - 0.5, inverse * stirling_tail(inverse * inverse));
  rest.low += _Known::log_sqrt_two_pi_low;
  return normalised((log_wide(a) + Wide<double>{-1, 0}) * exact_sum(a, -0.5) + rest);
}

// first (first + 1) ... over count factors, each of which must be exact.
__SOFTWARP_MATH Wide<double> rising_product(double first, int count) {
  Wide<double> product = {1, 0};
  for (int i = 0; i < count; i++) product = product * (first + i);
  return normalised(product);
}

__SOFTWARP_RARE double tgamma(double x) {
  double a = abs(x), whole = rint(x), rest = x - whole;
  if (a < 0x1p-60) return 1 / x;
  if (x < 0 && whole == x) return Format<double>::nan;
  // The recurrence reaches every factorial that a double holds exactly.
  if (a < 24) {
    Wide<double> one = {1, 0}, reciprocal = normalised(one + exact_product(rest, gamma_tail(rest)));
    if (whole >= 1) return (rising_product(x - (whole - 1), int(whole) - 1) / reciprocal).rounded();
    return (one / normalised(rising_product(x, 1 - int(whole)) * reciprocal)).rounded();
  }
  Wide<double> logarithm = stirling(clamp(a, 200.0));
  if (x > 0) return exp_wide(logarithm).rounded();
  Scaled<double> result = exp_wide(-logarithm);
  result.fraction = result.fraction * (Constants<double>::pi / (a * sincospi(x).sin));
  return result.rounded();
}

// For a from one half up.
__SOFTWARP_MATH double lgamma_positive(double a) {
  if (a < 1.5) return 0 - log1p((a - 1) * gamma_tail(a - 1));
  if (a < 10) {
    double whole = a < 2.5 ? 2 : rint(a), rest = a - whole;
    Wide<double> product = rising_product(2 + rest, int(whole) - 2);
    return fma(rest, lgamma_ratio(rest), log_plus(product.high, product.low / product.high));
  }
  return a < 0x1p1000 ? stirling(a).high : a * (log(a) - 1);
}

__SOFTWARP_RARE double lgamma(double x) {
  double a = abs(x);
  if (a < 0.5) return -log(a) - log1p(x * gamma_tail(x));
  if (x < 0 && rint(x) == x) return Format<double>::infinity;
  double result = lgamma_positive(a);
  if (!(x < 0)) return result;
  Wide<double> pi = {Constants<double>::pi, Constants<double>::pi_low};
  Wide<double> reflected = pi / exact_product(a, abs(sincospi(a).sin));
  return (log_wide(reflected.high) + Wide<double>{-result, reflected.low / reflected.high}).rounded();
}

}  // namespace __softwarp::math
