// The CUDA Math API: the algorithms of this folder under their public names, globally and in std.
//
// This must come before <cmath>. clang lets device code call any constexpr function that has no __device__ twin yet,
// and the C++ library's float overloads would then reach for C functions that no device has.
#pragma once

#include "../device/floating.h"

#pragma clang fp contract(off)
#include "bessel.h"
#include "error_function.h"
#include "gamma.h"
#include "roots.h"
// clang cannot restore the setting that the command line gave, so the command says when that was --fmad=false.
#if defined(__CUDA_ARCH__) && !defined(__SOFTWARP_NO_FMAD)
#pragma clang fp contract(fast)
#endif

namespace __softwarp::math {
template <bool _Condition, class _Result> struct OnlyIf {};
template <class _Result> struct OnlyIf<true, _Result> {
  using Type = _Result;
};

// The functions that differ by more than their type, or that --use_fast_math replaces with an intrinsic.
namespace chosen {
using math::exp, math::exp2, math::exp10, math::log, math::log2, math::log10, math::pow, math::tanh, math::tan,
    math::sincos;
__SOFTWARP_DEVICE float exp2(float x) { return __softwarp::approximate_exp2(x); }
__SOFTWARP_DEVICE double sqrt(double x) { return math::sqrt(x); }
#ifdef __USE_FAST_MATH__
__SOFTWARP_DEVICE float exp(float x) { return __expf(x); }
__SOFTWARP_DEVICE float exp10(float x) { return __exp10f(x); }
__SOFTWARP_DEVICE float log(float x) { return __logf(x); }
__SOFTWARP_DEVICE float log2(float x) { return __log2f(x); }
__SOFTWARP_DEVICE float log10(float x) { return __log10f(x); }
__SOFTWARP_DEVICE float pow(float x, float y) { return __powf(x, y); }
__SOFTWARP_DEVICE float tan(float x) { return __tanf(x); }
__SOFTWARP_DEVICE float tanh(float x) { return __tanhf(x); }
__SOFTWARP_DEVICE SinCos<float> sincos(float x) { return {__sinf(x), __cosf(x)}; }
__SOFTWARP_DEVICE float sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
#else
__SOFTWARP_DEVICE float sqrt(float x) { return __builtin_sqrtf(x); }
#endif
}  // namespace chosen

#ifdef __CUDA_ARCH__
__SOFTWARP_BOTH float rsqrt(float x) { return __softwarp::approximate_rsqrt(x); }
#else
__SOFTWARP_BOTH float rsqrt(float x) { return float(1 / sqrt(double(x))); }
#endif
__SOFTWARP_BOTH double rsqrt(double x) { return 1 / sqrt(x); }

__SOFTWARP_DEVICE long long to_long(float x) { return __float2ll_rn(x); }
__SOFTWARP_DEVICE long long to_long(double x) { return __double2ll_rn(x); }
}  // namespace __softwarp::math

// Results and parameter lists, in terms of the floating-point type.
#define __SOFTWARP_REAL(real) real
#define __SOFTWARP_VOID(real) void
#define __SOFTWARP_INT(real) int
#define __SOFTWARP_LONG(real) long
#define __SOFTWARP_LONG_LONG(real) long long
#define __SOFTWARP_X(real) (real x)
#define __SOFTWARP_XY(real) (real x, real y)
#define __SOFTWARP_XYZ(real) (real x, real y, real z)
#define __SOFTWARP_XYZW(real) (real x, real y, real z, real w)
#define __SOFTWARP_X_INT(real) (real x, int n)
#define __SOFTWARP_X_LONG(real) (real x, long n)
#define __SOFTWARP_X_OUT(real) (real x, real * out)
#define __SOFTWARP_X_OUT_INT(real) (real x, int *out)
#define __SOFTWARP_XY_OUT_INT(real) (real x, real y, int *out)
#define __SOFTWARP_X_SIN_COS(real) (real x, real * sine, real * cosine)
#define __SOFTWARP_INT_X(real) (int n, real x)
#define __SOFTWARP_ARRAY(real) (int count, const real *coordinates)

#define __SOFTWARP_DEFINE(prefix, name, real, result, parameters, ...)  \
  prefix __SOFTWARP_##result(real) name __SOFTWARP_##parameters(real) { \
    using namespace __softwarp;                                         \
    return __VA_ARGS__;                                                 \
  }
// name for double, and namef for float.
#define __SOFTWARP_PAIR(prefix, name, ...) \
  __SOFTWARP_DEFINE(prefix, name, double, __VA_ARGS__) __SOFTWARP_DEFINE(prefix, name##f, float, __VA_ARGS__)
// The same, and name for float too.
#define __SOFTWARP_OVERLOADED(prefix, name, ...) \
  __SOFTWARP_PAIR(prefix, name, __VA_ARGS__) __SOFTWARP_DEFINE(prefix, name, float, __VA_ARGS__)

#define __SOFTWARP_ON_DEVICE(...) __SOFTWARP_OVERLOADED(__SOFTWARP_DEVICE, __VA_ARGS__)
// A function that CUDA adds to the host too. There it is a template, which yields to a C library that has gained it.
#define __SOFTWARP_ON_BOTH(...) \
  __SOFTWARP_ON_DEVICE(__VA_ARGS__) __SOFTWARP_OVERLOADED(template <class = void> inline, __VA_ARGS__)
// A function of standard C++.
#define __SOFTWARP_STANDARD(name, ...)    \
  __SOFTWARP_ON_DEVICE(name, __VA_ARGS__) \
  namespace std {                         \
  using ::name, ::name##f;                \
  }
// Standard C++ takes an integer for x as a double. With two real parameters, its own templates forward to ours.
#define __SOFTWARP_INTEGER_TOO(name, result, parameters, ...)                                                     \
  template <class _Integer>                                                                                       \
  __SOFTWARP_DEVICE typename __softwarp::math::OnlyIf<__is_integral(_Integer), __SOFTWARP_##result(double)>::Type \
  name __SOFTWARP_##parameters(_Integer) { return name(double(x), ##__VA_ARGS__); }                               \
  namespace std { using ::name; }
#define __SOFTWARP_UNARY(name, result, ...) \
  __SOFTWARP_STANDARD(name, result, X, __VA_ARGS__) __SOFTWARP_INTEGER_TOO(name, result, X)

__SOFTWARP_UNARY(exp, REAL, math::chosen::exp(x))
__SOFTWARP_UNARY(exp2, REAL, math::chosen::exp2(x))
__SOFTWARP_UNARY(expm1, REAL, math::expm1(x))
__SOFTWARP_UNARY(log, REAL, math::chosen::log(x))
__SOFTWARP_UNARY(log2, REAL, math::chosen::log2(x))
__SOFTWARP_UNARY(log10, REAL, math::chosen::log10(x))
__SOFTWARP_UNARY(log1p, REAL, math::log1p(x))
__SOFTWARP_STANDARD(pow, REAL, XY, math::chosen::pow(x, y))
__SOFTWARP_ON_DEVICE(exp10, REAL, X, math::chosen::exp10(x))

__SOFTWARP_UNARY(sqrt, REAL, math::chosen::sqrt(x))
__SOFTWARP_UNARY(cbrt, REAL, math::cbrt(x))
__SOFTWARP_ON_BOTH(rsqrt, REAL, X, math::rsqrt(x))
__SOFTWARP_ON_BOTH(rcbrt, REAL, X, math::rcbrt(x))
__SOFTWARP_STANDARD(hypot, REAL, XY, math::length_of<false>(x, y))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, rhypot, REAL, XY, math::length_of<true>(x, y))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, norm3d, REAL, XYZ, math::length_of<false>(x, y, z))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, rnorm3d, REAL, XYZ, math::length_of<true>(x, y, z))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, norm4d, REAL, XYZW, math::length_of<false>(x, y, z, w))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, rnorm4d, REAL, XYZW, math::length_of<true>(x, y, z, w))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, norm, REAL, ARRAY, math::length<false>(count, coordinates))
__SOFTWARP_PAIR(__SOFTWARP_DEVICE, rnorm, REAL, ARRAY, math::length<true>(count, coordinates))

__SOFTWARP_UNARY(sin, REAL, math::chosen::sincos(x).sin)
__SOFTWARP_UNARY(cos, REAL, math::chosen::sincos(x).cos)
__SOFTWARP_UNARY(tan, REAL, math::chosen::tan(x))
__SOFTWARP_UNARY(asin, REAL, math::asin(x))
__SOFTWARP_UNARY(acos, REAL, math::acos(x))
__SOFTWARP_UNARY(atan, REAL, math::atan(x))
__SOFTWARP_STANDARD(atan2, REAL, XY, math::atan2(x, y))
__SOFTWARP_ON_DEVICE(sincos, VOID, X_SIN_COS, math::chosen::sincos(x).store(sine, cosine))
__SOFTWARP_ON_BOTH(sinpi, REAL, X, math::sincospi(x).sin)
__SOFTWARP_ON_BOTH(cospi, REAL, X, math::sincospi(x).cos)
__SOFTWARP_ON_BOTH(sincospi, VOID, X_SIN_COS, math::sincospi(x).store(sine, cosine))

__SOFTWARP_UNARY(sinh, REAL, math::sinh(x))
__SOFTWARP_UNARY(cosh, REAL, math::cosh(x))
__SOFTWARP_UNARY(tanh, REAL, math::chosen::tanh(x))
__SOFTWARP_UNARY(asinh, REAL, math::asinh(x))
__SOFTWARP_UNARY(acosh, REAL, math::acosh(x))
__SOFTWARP_UNARY(atanh, REAL, math::atanh(x))

__SOFTWARP_UNARY(erf, REAL, math::erf(x))
__SOFTWARP_UNARY(erfc, REAL, math::erfc(x))
__SOFTWARP_ON_BOTH(erfcx, REAL, X, math::erfcx(x))
__SOFTWARP_ON_BOTH(normcdf, REAL, X, math::normcdf(x))

// These have one algorithm, in double precision.
__SOFTWARP_ON_BOTH(erfinv, REAL, X, math::erfinv(x))
__SOFTWARP_ON_BOTH(erfcinv, REAL, X, math::erfcinv(x))
__SOFTWARP_ON_BOTH(normcdfinv, REAL, X, math::normcdfinv(x))
__SOFTWARP_UNARY(tgamma, REAL, math::tgamma(x))
__SOFTWARP_UNARY(lgamma, REAL, math::lgamma(x))
__SOFTWARP_ON_DEVICE(j0, REAL, X, math::j0(x))
__SOFTWARP_ON_DEVICE(j1, REAL, X, math::j1(x))
__SOFTWARP_ON_DEVICE(jn, REAL, INT_X, math::jn(n, x))
__SOFTWARP_ON_DEVICE(y0, REAL, X, math::y0(x))
__SOFTWARP_ON_DEVICE(y1, REAL, X, math::y1(x))
__SOFTWARP_ON_DEVICE(yn, REAL, INT_X, math::yn(n, x))
__SOFTWARP_ON_DEVICE(cyl_bessel_i0, REAL, X, math::cyl_bessel_i0(x))
__SOFTWARP_ON_DEVICE(cyl_bessel_i1, REAL, X, math::cyl_bessel_i1(x))

__SOFTWARP_UNARY(floor, REAL, __builtin_elementwise_floor(x))
__SOFTWARP_UNARY(ceil, REAL, __builtin_elementwise_ceil(x))
__SOFTWARP_UNARY(trunc, REAL, math::trunc(x))
__SOFTWARP_UNARY(round, REAL, math::round(x))
__SOFTWARP_UNARY(rint, REAL, math::rint(x))
__SOFTWARP_UNARY(nearbyint, REAL, math::rint(x))
__SOFTWARP_UNARY(lrint, LONG, math::to_long(x))
__SOFTWARP_UNARY(llrint, LONG_LONG, math::to_long(x))
__SOFTWARP_UNARY(lround, LONG, math::to_long(math::round(x)))
__SOFTWARP_UNARY(llround, LONG_LONG, math::to_long(math::round(x)))
__SOFTWARP_STANDARD(modf, REAL, X_OUT, math::modf(x, out))
__SOFTWARP_STANDARD(fmod, REAL, XY, math::fmod(x, y))
__SOFTWARP_STANDARD(remainder, REAL, XY, math::remainder(x, y))
__SOFTWARP_STANDARD(remquo, REAL, XY_OUT_INT, math::remquo(x, y, out))

__SOFTWARP_UNARY(fabs, REAL, math::abs(x))
__SOFTWARP_STANDARD(copysign, REAL, XY, math::copysign(x, y))
__SOFTWARP_STANDARD(fmin, REAL, XY, __builtin_elementwise_min(x, y))
__SOFTWARP_STANDARD(fmax, REAL, XY, __builtin_elementwise_max(x, y))
__SOFTWARP_STANDARD(fdim, REAL, XY, math::fdim(x, y))
__SOFTWARP_STANDARD(fma, REAL, XYZ, math::fma(x, y, z))
__SOFTWARP_STANDARD(nextafter, REAL, XY, math::nextafter(x, y))
__SOFTWARP_UNARY(ilogb, INT, math::ilogb(x))
__SOFTWARP_UNARY(logb, REAL, math::logb(x))
__SOFTWARP_STANDARD(frexp, REAL, X_OUT_INT, math::frexp(x, out))
__SOFTWARP_INTEGER_TOO(frexp, REAL, X_OUT_INT, out)
__SOFTWARP_STANDARD(ldexp, REAL, X_INT, math::ldexp(x, n))
__SOFTWARP_INTEGER_TOO(ldexp, REAL, X_INT, n)
__SOFTWARP_STANDARD(scalbn, REAL, X_INT, math::ldexp(x, n))
__SOFTWARP_INTEGER_TOO(scalbn, REAL, X_INT, n)
__SOFTWARP_STANDARD(scalbln, REAL, X_LONG, math::ldexp(x, n))
__SOFTWARP_INTEGER_TOO(scalbln, REAL, X_LONG, n)

__SOFTWARP_DEVICE float fdividef(float x, float y) { return x / y; }
__SOFTWARP_DEVICE double fdivide(double x, double y) { return x / y; }
__SOFTWARP_DEVICE float nanf(const char *) { return __builtin_nanf(""); }
__SOFTWARP_DEVICE double nan(const char *) { return __builtin_nan(""); }

// The C++ library's abs of a real number, isnan, signbit and the like already compile for the device.
__SOFTWARP_DEVICE int abs(int x) { return x < 0 ? 0u - x : x; }
__SOFTWARP_DEVICE long abs(long x) { return x < 0 ? 0ul - x : x; }
__SOFTWARP_DEVICE long long abs(long long x) { return abs(long(x)); }
__SOFTWARP_DEVICE long labs(long x) { return abs(x); }
__SOFTWARP_DEVICE long long llabs(long long x) { return abs(x); }
namespace std {
using ::abs, ::labs, ::llabs, ::nan, ::nanf;
}

__SOFTWARP_DEVICE int __isnanf(float x) { return __builtin_isnan(x); }
__SOFTWARP_DEVICE int __isnan(double x) { return __builtin_isnan(x); }
__SOFTWARP_DEVICE int __isinff(float x) { return __builtin_isinf(x); }
__SOFTWARP_DEVICE int __isinf(double x) { return __builtin_isinf(x); }
__SOFTWARP_DEVICE int __finitef(float x) { return __builtin_isfinite(x); }
__SOFTWARP_DEVICE int __finite(double x) { return __builtin_isfinite(x); }
__SOFTWARP_DEVICE int __signbitf(float x) { return __builtin_signbitf(x); }
__SOFTWARP_DEVICE int __signbit(double x) { return __builtin_signbit(x); }
