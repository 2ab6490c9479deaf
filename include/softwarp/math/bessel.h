// Bessel functions: polynomials below 8, Hankel's asymptotic form above, and recurrences for higher orders.
#pragma once

#include "bessel_polynomials.h"
#include "logarithm.h"
#include "trigonometric.h"

namespace __softwarp::math {

struct Cylinder {
  double j, y;
};

// J and Y of order 0 or 1, for x from 8 up.
__SOFTWARP_RARE Cylinder hankel(int order, double x) {
  if (x == Format<double>::infinity) return {0, 0};
  double inverse = 1 / x, v = inverse * inverse;
  double p = order ? hankel_p1(v) : hankel_p0(v), q = inverse * (order ? hankel_q1(v) : hankel_q0(v));
  // The phase is x - (2 order + 1) pi / 4; its sine and cosine, times sqrt(2), come from those of x.
  SinCos<double> plain = sincos(x);
  double sum = plain.sin + plain.cos, difference = plain.sin - plain.cos;
  double sine = order ? -sum : difference, cosine = order ? difference : sum;
  double amplitude = sqrt(0.5 * Constants<double>::two_over_pi) / sqrt(x);
  return {amplitude * fma(p, cosine, -q * sine), amplitude * fma(p, sine, q * cosine)};
}

__SOFTWARP_RARE double j0(double x) {
  double a = abs(x);
  return a < 0x1p-27 ? 1 : a < 8 ? j0_near(a) : hankel(0, a).j;
}

__SOFTWARP_RARE double j1(double x) {
  double a = abs(x);
  return (a < 8 ? j1_near(a) : hankel(1, a).j) * copysign(1.0, x);
}

__SOFTWARP_RARE double y0(double x) {
  if (x <= 0) return log(x);
  if (x < 0.5) return fma(Constants<double>::two_over_pi * log(x), j0(x), y0_tail(x * x));
  return x < 8 ? y0_near(x) : hankel(0, x).y;
}

__SOFTWARP_RARE double y1(double x) {
  constexpr double factor = Constants<double>::two_over_pi;
  if (x <= 0) return log(x);
  if (x < 1.125) return fma(factor * log(x), j1(x), x * y1_tail(x * x)) - factor / x;
  return x < 8 ? y1_near(x) : hankel(1, x).y;
}

// The function of this order, from those of orders 0 and 1.
__SOFTWARP_MATH double raise_order(int order, double x, double current, double next) {
  for (int k = 1; k <= order && is_finite(current); k++) {
    double following = fma(2.0 * k / x, next, -current);
    current = next;
    next = following;
  }
  return current;
}

__SOFTWARP_RARE double jn(int order, double x) {
  if (order < 0 || x != x) return Format<double>::nan;
  if (order < 2) return order ? j1(x) : j0(x);
  // Upward recurrence is stable only while the order is below x. Above, a continued fraction gives each ratio.
  double a = abs(x);
  int reached = a < order ? int(a) : order;
  double result = raise_order(reached, a, j0(a), j1(a)), ratio = 0;
  if (reached < order) {
    for (double k = order + 20 + trunc(sqrt(40.0 * order)); k > reached; k--) {
      ratio = a / fma(-a, ratio, 2 * k);
      if (k <= order) result *= ratio;
    }
  }
  return order % 2 ? result * copysign(1.0, x) : result;
}

__SOFTWARP_RARE double yn(int order, double x) {
  return order < 0 ? Format<double>::nan : raise_order(order, x, y0(x), y1(x));
}

// The modified function of order 0 or 1, for a not negative.
__SOFTWARP_RARE double modified_bessel(int order, double a) {
  if (a < 8) return order ? a * i1_near(a * a) : i0_near(a * a);
  a = clamp(a, Format<double>::exp_limit);
  Scaled<double> result = exp_wide<double>({a, 0});
  result.fraction = result.fraction * ((order ? i1_far(1 / a) : i0_far(1 / a)) / sqrt(a));
  return result.rounded();
}

__SOFTWARP_MATH double cyl_bessel_i0(double x) { return modified_bessel(0, abs(x)); }
__SOFTWARP_MATH double cyl_bessel_i1(double x) { return copysign(modified_bessel(1, abs(x)), x); }

}  // namespace __softwarp::math
