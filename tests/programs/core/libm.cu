// The math library. Functions whose PTX holds only exactly defined instructions are hashed bit for bit.
// The others are compared with the host's higher precision, within the bounds of the CUDA programming guide.
// compilers: nvcc
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#include "../support/arrays.h"

#define EXACT(X) \
  X(float, logf(x), 0, 1e6) X(float, log2f(x), 0, 4) X(float, log10f(x), -1, 100) X(float, log1pf(x), -1, 3) \
  X(float, sinf(x), -10, 10) X(float, sinf(x * x), 0, 1e12) X(float, cosf(x), -1e6, 1e6) \
  X(float, sinpif(x), -9, 9) X(float, sqrtf(x), -1, 1e9) X(float, roundf(x), -99, 99) \
  X(float, atan2f(x, y), -5, 5) X(float, hypotf(x, y), -1e30, 1e30) X(float, nextafterf(x, y), -1, 1) \
  X(float, ldexpf(x, int(y)), -160, 160) X(double, exp(x), -750, 720) X(double, exp2(x), -60, 60) \
  X(double, exp10(x), -30, 30) X(double, expm1(x), -2, 2) X(double, sin(x), -10, 10) \
  X(double, cos(x), -1e18, 1e18) X(double, cospi(x), -9, 9) X(double, sinh(x), -9, 9) \
  X(double, atan2(x, y), -5, 5) X(double, fmod(x, y), -1e9, 1e9) X(double, round(x), -99, 99)

// Type, device expression, host reference, range, and the bound in units in the last place. The guide measures
// from the correctly rounded result, so the comparison does too.
#define RELATIVE(X) \
  X(float, expf(x), expl(x), -80, 80, 2) X(float, exp2f(x), exp2l(x), -140, 120, 2) \
  X(float, tanf(x), tanl(x), -10, 10, 4) X(float, asinf(x), asinl(x), -1, 1, 2) \
  X(float, acosf(x), acosl(x), -1, 1, 2) X(float, atanf(x), atanl(x), -20, 20, 2) \
  X(float, sinhf(x), sinhl(x), -9, 9, 3) X(float, tanhf(x), tanhl(x), -9, 9, 2) \
  X(float, erff(x), erfl(x), -4, 4, 2) X(float, cbrtf(x), cbrtl(x), -1e6, 1e6, 1) \
  X(float, rsqrtf(x), 1 / sqrtl(x), 0, 1e4, 2) X(float, powf(x, y), powl(x, y), 0, 20, 4) \
  X(float, tgammaf(x), tgammal(x), 0, 20, 5) X(float, fmodf(x, y), fmodl(x, y), -1e6, 1e6, 0) \
  X(float, __fdividef(x, y), x / y, -100, 100, 2) X(float, __expf(x), expl(x), -4, 4, 6) \
  X(double, log(x), logl(x), 0, 1e3, 1) X(double, log2(x), log2l(x), 0, 4, 1) \
  X(double, tan(x), tanl(x), -10, 10, 2) X(double, acos(x), acosl(x), -1, 1, 2) \
  X(double, atan(x), atanl(x), -20, 20, 2) X(double, erf(x), erfl(x), -4, 4, 2) \
  X(double, cbrt(x), cbrtl(x), -1e6, 1e6, 1) X(double, rsqrt(x), 1 / sqrtl(x), 0, 1e4, 1) \
  X(double, pow(x, y), powl(x, y), 0, 20, 2) X(double, hypot(x, y), hypotl(x, y), -1e9, 1e9, 2)

// The same, with an absolute bound of 2 to the given power.
#define ABSOLUTE(X) \
  X(float, __sinf(x), sinl(x), -3.14, 3.14, -21.41) X(float, __cosf(x), cosl(x), -3.14, 3.14, -21.19) \
  X(float, __logf(x), logl(x), 0.5, 2, -21.41) X(float, __log2f(x), log2l(x), 0.5, 2, -22)

constexpr int N = 1024;
#define EVALUATE(U, expression, ...)             \
  if (which-- == 0) {                            \
    [[maybe_unused]] U x = in[i], y = in[N + i]; \
    out[i] = expression;                         \
  }

__global__ void evaluate(int which, const double *in, double *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  EXACT(EVALUATE);
  RELATIVE(EVALUATE);
  ABSOLUTE(EVALUATE);
}

template <class T> std::vector<double> arguments(double low, double high) {
  return tabulate<double>(2 * N,
                          [=](int) { return T(std::fma((randomBits() + 0.5) * 0x1p-32, high - low, low)); });
}

// Each call evaluates the next entry of the three lists.
std::vector<double> evaluateNext(const std::vector<double> &args) {
  static int which = 0;
  DeviceArray<double> in(args), out(N);
  evaluate<<<N / 128, 128>>>(which++, in, out);
  return out.host();
}

template <class T> void exact(const char *name, double low, double high) {
  auto args = arguments<T>(low, high);
  const double specials[] = {0, -0.0, 1, -1, 0.5, 0x1p-140, INFINITY, -INFINITY, NAN};
  for (int i = 0; i < 81; i++) args[i] = specials[i % 9], args[N + i] = specials[i / 9];
  auto got = evaluateNext(args);
  for (double &v : got)
    if (v != v) memset(&v, 0xff, sizeof v);
  printHash(name, got);
}

template <class T, class F>
void close(const char *name, F reference, double low, double high, double ulps, double absolute) {
  auto args = arguments<T>(low, high);
  auto got = evaluateNext(args);
  bool ok = true;
  for (int i = 0; i < N; i++) {
    T want = reference(args[i], args[N + i]);
    double ulp = std::nextafter(std::fabs(want), std::numeric_limits<T>::infinity()) - std::fabs(want);
    ok &= std::fabs(got[i] - want) <= ulps * ulp + absolute;
  }
  printVerdict(name, ok);
}

#define HASH(T, expression, low, high) exact<T>(#expression, low, high);
#define REFERENCE(expression) [](long double x, long double y) { return expression; }
#define WITHIN_ULPS(T, expression, host, low, high, ulps) \
  close<T>(#expression, REFERENCE(host), low, high, ulps, 0);
#define WITHIN(T, expression, host, low, high, power) \
  close<T>(#expression, REFERENCE(host), low, high, 0.5, exp2(power));

int main() {
  EXACT(HASH);
  RELATIVE(WITHIN_ULPS);
  ABSOLUTE(WITHIN);
}
