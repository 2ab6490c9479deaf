// Holds a device function to an error bound, against a reference in long double.
//
// Arguments are pairs of special values, numbers from a given range, and random bit patterns. As in CUDA's manual,
// the error is the number of steps from the correctly rounded result. With a number on its command line, a test takes
// that many samples and shows the worst error of each function.
#pragma once

#include <cmath>
#include <limits>

#include "check.cuh"

using Exact = long double;
using Reference = Exact (*)(Exact x, Exact y);

inline int samples = 2048;
inline bool showsWorst = false;

inline void readOptions(int count, char **arguments) {
  if (count > 1) samples = atoi(arguments[1]), showsWorst = true;
}

struct Bound {
  int steps;
  double low, high;
  // An absolute error that is also allowed.
  Reference slack = [](Exact, Exact) -> Exact { return 0; };
  // Whether the bound holds for every argument, or only within the range.
  bool isGlobal = true;
};

template <class Real> Real argument(int sample, int position, const Bound &bound) {
  using Limits = std::numeric_limits<Real>;
  const Real specials[] = {0,   Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2, 3,
                           1e9, Limits::max(),        INFINITY,      NAN};
  const int count = 2 * sizeof specials / sizeof *specials;
  unsigned long long bits = scramble(2 * sample + position);
  if (bound.isGlobal && sample < count * count) {
    int digit = position ? sample / count : sample % count;
    return digit % 2 ? -specials[digit / 2] : specials[digit / 2];
  }
  Real any = bitCast<Real>(bits), inRange = bound.low + (bound.high - bound.low) * std::ldexp(bits, -64);
  if (!bound.isGlobal || sample % 4 < 2 || std::isnan(any)) return inRange;
  return sample % 4 == 2 ? any : std::ldexp(inRange, -int(bits % 30));
}

// Numbers in order, with a step between the two zeros.
inline __int128 rank(float x) { return std::signbit(x) ? -1 - __int128(bitCast<int>(-x)) : bitCast<int>(x); }
inline __int128 rank(double x) { return std::signbit(x) ? -1 - __int128(bitCast<long>(-x)) : bitCast<long>(x); }

template <class Real> double stepsBetween(Real got, Exact exact) {
  Real want = exact;
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want) ? 0 : INFINITY;
  double steps = std::fabs(double(rank(got) - rank(want)));
  // An exact zero or infinity must be met exactly.
  return steps && (exact == 0 || std::isinf(exact)) ? INFINITY : steps;
}

template <class Real, class Function> __global__ void apply(Function function, const Real *in, Real *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = function(in[2 * i], in[2 * i + 1]);
}

template <class Real> void judge(const char *name, const Real *in, const Real *out, Reference reference, Bound bound) {
  double worst = -1;
  int at = 0;
  for (int i = 0; i < samples; i++) {
    Exact x = in[2 * i], y = in[2 * i + 1], exact = reference(x, y);
    double steps = std::fabs(out[i] - exact) < bound.slack(x, y) ? 0 : stepsBetween(out[i], exact);
    if (steps > worst) worst = steps, at = i;
  }
  printf("%s %s", name, worst <= bound.steps ? "ok" : "WRONG");
  if (worst > bound.steps || showsWorst) {
    double x = in[2 * at], y = in[2 * at + 1];
    printf(": %g of %d steps at x = %.17g, y = %.17g: %.17g for %.20Lg", worst, bound.steps, x, y, out[at],
           reference(x, y));
  }
  printf("\n");
}

template <class Real, class Function>
void measure(const char *name, Function function, Reference reference, Bound bound) {
  static Real *in = zeroed<Real>(3 * samples), *out = in + 2 * samples;
  for (int i = 0; i < 2 * samples; i++) in[i] = argument<Real>(i / 2, i % 2, bound);
  apply<<<(samples + 127) / 128, 128>>>(function, in, out, samples);
  finish();
  judge(name, in, out, reference, bound);
}

#define EXACTLY(...) [](Exact x, Exact y) -> Exact { return __VA_ARGS__; }
#define MEASURE(expression, reference, ...)                                                                    \
  measure<Real>(#expression, [] __device__(Real x, Real y) -> Real { return expression; }, EXACTLY(reference), \
      {__VA_ARGS__})
