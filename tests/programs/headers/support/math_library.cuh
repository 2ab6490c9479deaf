// Every inexact function of the CUDA Math API against its documented error.
// The including file defines Real, and F(name), which gives a function's name for that type.
#pragma once

#include "accuracy.cuh"

const Exact PI = acosl(-1);
constexpr Real HALF_PI = M_PI_2;
constexpr bool IS_FLOAT = sizeof(Real) == 4;

// sin(pi (x + quarters / 2))
Exact turned(Exact x, int quarters) {
  if (!std::isfinite(x)) return NAN;
  Exact halves = rintl(2 * fmodl(x, 2)), rest = fmodl(x, 2) - halves / 2;
  int quadrant = (int(halves) + quarters) & 3;
  Exact value = (quadrant & 1 ? cosl(PI * rest) : sinl(PI * rest)) * (quadrant & 2 ? -1 : 1);
  return value != 0 ? value : quarters ? 0 : copysignl(0, x);
}

Exact scaledErfc(Exact x) {
  if (x < 30) return x < -30 ? INFINITY : erfcl(x) * expl(x * x) * (1 + fmal(x, x, -x * x));
  Exact fraction = x;
  for (int k = 20; k > 0; k--) fraction = x + k / (2 * fraction);
  return 1 / (sqrtl(PI) * fraction);
}

// The inverse of erf at x, which is that of erfc at y = 1 - |x|, by Newton's method.
Exact inverseErf(Exact x, Exact y) {
  if (!(y > 0) || x == 0) return x == 0 ? x : y == 0 ? x * INFINITY : NAN;
  Exact root = y < 0.5 ? sqrtl(-logl(y)) : 0;
  for (int step = 0; step < 8; step++) {
    root += sqrtl(PI) / 2 *
            (y < 0.5 ? logl(erfcl(root) / y) * scaledErfc(root) : (fabsl(x) - erfl(root)) * expl(root * root));
  }
  return copysignl(root, x);
}

Exact modifiedBessel(int order, Exact x) {
  if (fabsl(x) > 800) return order ? x * INFINITY : INFINITY;
  Exact term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabsl(term) > fabsl(sum) * 1e-22L; k++) sum += term *= x * x / (4 * k * (k + order));
  return sum;
}

// As hypot, an infinite coordinate decides even beside a NaN.
Exact length(Exact x, Exact y, Exact z = 0, Exact w = 0) { return hypotl(hypotl(x, y), hypotl(z, w)); }

__device__ Real ofSincos(int which, Real x) {
  Real outputs[4];
  F(sincos)(x, &outputs[0], &outputs[1]);
  F(sincospi)(x, &outputs[2], &outputs[3]);
  return outputs[which];
}

__device__ Real ofArray(bool reciprocal, Real x, Real y) {
  const Real coordinates[] = {x, y, x, y, 0};
  return reciprocal ? F(rnorm)(5, coordinates) : F(norm)(5, coordinates);
}

// The two numbers are the bounds for float and for double.
#define BOUND(expression, reference, single, wide, ...) \
  MEASURE(expression, reference, IS_FLOAT ? single : wide, __VA_ARGS__)
#define OF_X(name, ...) BOUND(F(name)(x), name##l(x), __VA_ARGS__)
#define OF_XY(name, ...) BOUND(F(name)(x, y), name##l(x, y), __VA_ARGS__)

void exponentials() {
  const double limit = IS_FLOAT ? 105 : 750;
  OF_X(exp, 2, 1, -limit, limit);
  OF_X(exp2, 2, 1, -1.5 * limit, 1.5 * limit);
  OF_X(exp10, 2, 1, -limit / 2, limit / 2);
  OF_X(expm1, 1, 1, -2, 3);
  OF_X(log, 1, 1, 0, 3);
  OF_X(log2, 1, 1, 0, 3);
  OF_X(log10, 2, 1, 0, 3);
  OF_X(log1p, 1, 1, -1, 2);
  OF_XY(pow, 4, 2, -2, 30);
  BOUND(F(pow)(x, y * 1024), powl(x, Real(y * 1024)), 4, 2, 0.7, IS_FLOAT ? 1.1 : 1.5);
  BOUND(F(pow)(x, F(rint)(y)), powl(x, rintl(y)), 4, 2, -20, 20);
  OF_X(sinh, 3, 2, -4, 4);
  OF_X(cosh, 2, 1, -4, 4);
  OF_X(sinh, 3, 2, 0, limit);
  OF_X(cosh, 2, 1, 0, limit);
  OF_X(tanh, 2, 1, -3, 3);
  OF_X(asinh, 3, 3, -4, 4);
  OF_X(acosh, 4, 3, 1, 2);
  OF_X(atanh, 3, 2, -1, 1);
}

void roots() {
  BOUND(F(rsqrt)(x), 1 / sqrtl(x), 2, 1, 0, 4);
  OF_X(cbrt, 1, 1, -8, 8);
  BOUND(F(rcbrt)(x), 1 / cbrtl(x), 1, 1, -8, 8);
  OF_XY(hypot, 3, 2, -4, 4);
  BOUND(F(rhypot)(x, y), 1 / length(x, y), 2, 1, -4, 4);
  BOUND(F(norm3d)(x, y, x), length(x, y, x), 3, 2, -4, 4);
  BOUND(F(rnorm3d)(x, y, x), 1 / length(x, y, x), 2, 1, -4, 4);
  BOUND(F(norm4d)(x, y, x, y), length(x, y, x, y), 3, 2, -4, 4);
  BOUND(F(rnorm4d)(x, y, x, y), 1 / length(x, y, x, y), 2, 1, -4, 4);
  BOUND(ofArray(false, x, y), length(x, y, x, y), 3, 2, -4, 4);
  BOUND(ofArray(true, x, y), 1 / length(x, y, x, y), 3, 2, -4, 4);
}

void trigonometry() {
  for (double range : {7.0, 1e5, 2e12}) {
    OF_X(sin, 2, 2, -range, range);
    OF_X(cos, 2, 2, -range, range);
    OF_X(tan, 4, 2, -range, range);
  }
  // Next to multiples of pi / 2, where a reduction loses most.
  BOUND(F(tan)(F(rint)(x) * HALF_PI), tanl(Real(rintl(x)) * HALF_PI), 4, 2, 0, 1e6);
  BOUND(F(cos)(F(rint)(x) * HALF_PI), cosl(Real(rintl(x)) * HALF_PI), 2, 2, 0, 1e5);
  BOUND(ofSincos(0, x), sinl(x), 2, 2, -7, 7);
  BOUND(ofSincos(1, x), cosl(x), 2, 2, -7, 7);
  BOUND(F(sinpi)(x), turned(x, 0), 1, 2, -3, 3);
  BOUND(F(cospi)(x), turned(x, 1), 1, 2, -3, 3);
  BOUND(ofSincos(2, x), turned(x, 0), 1, 2, -3, 3);
  BOUND(ofSincos(3, x), turned(x, 1), 1, 2, -3, 3);
  OF_X(asin, 2, 2, -1, 1);
  OF_X(acos, 2, 2, -1, 1);
  OF_X(atan, 2, 2, -3, 3);
  OF_XY(atan2, 3, 2, -3, 3);
}

void statistics() {
  const double limit = IS_FLOAT ? 11 : 28;
  OF_X(erf, 2, 2, -3, 6);
  OF_X(erfc, 4, 5, -3, limit);
  BOUND(F(erfcx)(x), scaledErfc(x), 4, 4, -limit, limit);
  BOUND(F(normcdf)(x), erfcl(-x / sqrtl(2)) / 2, 5, 5, -1.5 * limit, 5);
  BOUND(F(erfinv)(x), inverseErf(x, 1 - fabsl(x)), 2, 5, -1, 1);
  BOUND(F(erfcinv)(x), inverseErf(1 - x, x > 1 ? 2 - x : x), 4, 6, 0, 2);
  BOUND(F(normcdfinv)(x), sqrtl(2) * inverseErf(2 * x - 1, 2 * (x > 0.5 ? 1 - x : x)), 5, 8, 0, 1);
  // The manual gives no bound among the zeros on the negative axis.
  OF_X(lgamma, 6, 4, -30, 30, EXACTLY(x > -23.0001 && x < -2.2637 ? (IS_FLOAT ? 1e-5 : 3e-14) : 0));
  OF_X(lgamma, 6, 4, -2, 4, EXACTLY(x > -23.0001 && x < -2.2637 ? (IS_FLOAT ? 1e-5 : 3e-14) : 0));
  OF_X(tgamma, 5, 10, -30, 30);
  OF_X(tgamma, 5, 10, -190, 180);
}

void besselFunctions() {
  // Near a zero, the reference itself has only so many places right.
  const Reference beyondEight = EXACTLY(fabsl(x) < 0.5 ? 0 : fabsl(x) < 8 ? 1e-19 : IS_FLOAT ? 2.2e-6 : 5e-12);
  const Reference everywhere = EXACTLY(IS_FLOAT ? 2.2e-6 : 5e-12);
  OF_X(j0, 9, 7, -12, 12, beyondEight);
  OF_X(j1, 9, 7, -12, 12, beyondEight);
  OF_X(y0, 9, 7, 0, 12, beyondEight);
  OF_X(y1, 9, 7, 0, 12, beyondEight);
  BOUND(F(jn)(3, x), jnl(3, x), 0, 0, -12, 12, everywhere);
  BOUND(F(jn)(128, x), jnl(128, x), 0, 0, 0, 300, everywhere);
  BOUND(F(yn)(5, x), ynl(5, x), 15, 15, 0, 30, everywhere);
  BOUND(F(cyl_bessel_i0)(x), modifiedBessel(0, x), 6, 6, -20, 20);
  BOUND(F(cyl_bessel_i1)(x), modifiedBessel(1, x), 6, 6, -20, 20);
  BOUND(F(cyl_bessel_i0)(x), modifiedBessel(0, x), 6, 6, 0, 720);
}

// Programs cast such results to integers.
void exactCases() {
  const Reference noSlack = EXACTLY(0);
  const double powersOfTen = IS_FLOAT ? 10 : 22;
  MEASURE(F(pow)(10, F(rint)(x)), powl(10, rintl(x)), 0, 0, powersOfTen, noSlack, false);
  MEASURE(F(pow)(F(rint)(x), 3), powl(rintl(x), 3), 0, 1, 250, noSlack, false);
  MEASURE(F(exp10)(F(rint)(x)), powl(10, rintl(x)), 0, 0, powersOfTen, noSlack, false);
  MEASURE(F(log10)(F(exp10)(F(rint)(x))), rintl(x), 0, 0, powersOfTen, noSlack, false);
  MEASURE(F(log2)(F(ldexp)(1, int(x))), int(x), 0, -149, 127, noSlack, false);
  MEASURE(F(cbrt)(int(x) * int(x) * int(x)), int(x), 0, -250, 250, noSlack, false);
  MEASURE(F(tgamma)(F(rint)(x)), tgammal(rintl(x)), 0, 1, 23, noSlack, false);
}

int main(int count, char **arguments) {
  readOptions(count, arguments);
  exponentials();
  roots();
  trigonometry();
  statistics();
  besselFunctions();
  exactCases();
  OF_XY(fmod, 0, 0, -100, 100);
  OF_XY(remainder, 0, 0, -100, 100);
}
