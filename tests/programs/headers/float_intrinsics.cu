// The floating-point intrinsics and math functions whose results are exactly defined.
#include "support/digest.cuh"

constexpr int EDGES = 24, THREADS = 2048;

__device__ double operand(int position) {
  const double edges[EDGES / 2] = {0, 0x1p-1074, 0x1.8p-140, 0.49999999999999994, 0.5, 1, 2.5,
                                   0x1p31, 0x1p63, 1e300, INFINITY, NAN};
  unsigned thread = threadNumber(), digit = (position == 1 ? thread / EDGES : thread + position) % EDGES;
  if (thread < EDGES * EDGES) return digit % 2 ? -edges[digit / 2] : edges[digit / 2];
  long long bits = scramble(3 * thread + position);
  return double(bits) / double(1ull << (bits & 63));
}

#define MODES(name, ...) \
  SHOW(name##_rn(__VA_ARGS__)) SHOW(name##_rz(__VA_ARGS__)) SHOW(name##_ru(__VA_ARGS__)) SHOW(name##_rd(__VA_ARGS__))
#define ARITHMETIC(name, a, b)                                                                                    \
  MODES(name##add, a, b) MODES(name##sub, a, b) MODES(name##mul, a, b) MODES(name##div, a, b) MODES(name##rcp, a) \
  MODES(name##sqrt, a)
#define CONVERSIONS(name) MODES(__float2##name, a) MODES(__double2##name, x) MODES(__##name##2float, n)
#define EXACT(f, a, b, c, whole)                                                                                    \
  SHOW(floor##f(a)) SHOW(ceil##f(a)) SHOW(trunc##f(a)) SHOW(round##f(a)) SHOW(rint##f(a)) SHOW(nearbyint##f(a))     \
  SHOW(lrint##f(a)) SHOW(llrint##f(a)) SHOW(lround##f(a)) SHOW(llround##f(a)) SHOW(modf##f(a, &whole)) SHOW(whole)  \
  SHOW(fabs##f(a)) SHOW(copysign##f(a, b == b ? b : 1)) SHOW(fmin##f(a, b)) SHOW(fmax##f(a, b)) SHOW(fdim##f(a, b)) \
  SHOW(fma##f(a, b, c)) SHOW(sqrt##f(a)) SHOW(nextafter##f(a, b)) SHOW(ilogb##f(a)) SHOW(logb##f(a))                \
  SHOW(frexp##f(a, &out)) SHOW(out) SHOW(ldexp##f(a, int(n % 300))) SHOW(scalbn##f(a, int(n % 2300)))               \
  SHOW(scalbln##f(a, n)) SHOW(fmod##f(a, b)) SHOW(remainder##f(a, b)) SHOW(remquo##f(a, b, &out)) SHOW(out % 8)     \
  SHOW(isnan(a)) SHOW(isinf(a)) SHOW(isfinite(a)) SHOW(a == a && signbit(a)) SHOW(nan##f("")) SHOW(min(a, b))       \
  SHOW(max(a, b))

__global__ void evaluate() {
  double x = operand(0), y = operand(1), z = operand(2), wholeDouble;
  float a = x, b = y, c = z, wholeFloat;
  long long n = (long long)scramble(threadNumber()) >> threadNumber() % 64;
  int shown = 0, out;
  ARITHMETIC(__f, a, b) ARITHMETIC(__d, x, y)
  MODES(__fmaf, a, b, c) MODES(__fmaf_ieee, a, b, c) MODES(__fma, x, y, z)
  CONVERSIONS(int) CONVERSIONS(uint) CONVERSIONS(ll) CONVERSIONS(ull)
  MODES(__ll2double, n) MODES(__ull2double, n) MODES(__double2float, x)
  SHOW(__int2double_rn(n)) SHOW(__uint2double_rn(n)) SHOW(__saturatef(a)) SHOW(__frsqrt_rn(a)) SHOW(fdividef(a, b))
  SHOW(__float_as_int(n)) SHOW(__float_as_uint(n)) SHOW(__int_as_float(n)) SHOW(__uint_as_float(n))
  SHOW(__double_as_longlong(n)) SHOW(__longlong_as_double(n)) SHOW(__double2hiint(n)) SHOW(__double2loint(n))
  SHOW(__hiloint2double(n, n >> 9)) SHOW(min(a, y)) SHOW(max(x, b))
  EXACT(f, a, b, c, wholeFloat)
  EXACT(, x, y, z, wholeDouble)
}

int main() {
  evaluate<<<THREADS / 128, 128>>>();
  printDigest();
}
