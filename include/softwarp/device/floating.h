// Floating-point intrinsics: chosen rounding modes, conversions, reinterpretation and the fast approximations.
//
// Most are inline assembly, which the optimiser can neither fuse nor fold by C++'s rules for overflow.
#pragma once

#include "../../host_defines.h"

#if defined(__USE_FAST_MATH__) || defined(__CUDA_FTZ)
#define __SOFTWARP_FTZ ".ftz"
#else
#define __SOFTWARP_FTZ ""
#endif

// Applies a macro to each rounding mode, as CUDA and as PTX spell it.
#define __SOFTWARP_EACH_ROUNDING(apply, ...) \
  apply(rn, ".rn", __VA_ARGS__)              \
  apply(rz, ".rz", __VA_ARGS__)              \
  apply(ru, ".rp", __VA_ARGS__)              \
  apply(rd, ".rm", __VA_ARGS__)

// Functions that are one instruction. A register is an assembly constraint.
#define __SOFTWARP_INSTRUCTION1(name, instruction, result, result_register, type, type_register) \
  __SOFTWARP_DEVICE result name(type x) {                                                        \
    result value;                                                                                \
    asm(instruction " %0, %1;" : "=" result_register(value) : type_register(x));                 \
    return value;                                                                                \
  }
#define __SOFTWARP_INSTRUCTION2(name, instruction, type, in)    \
  __SOFTWARP_DEVICE type name(type x, type y) {                 \
    asm(instruction " %0, %1, %2;" : "=" in(x) : in(x), in(y)); \
    return x;                                                   \
  }
#define __SOFTWARP_INSTRUCTION3(name, instruction, type, in)               \
  __SOFTWARP_DEVICE type name(type x, type y, type z) {                    \
    asm(instruction " %0, %1, %2, %3;" : "=" in(x) : in(x), in(y), in(z)); \
    return x;                                                              \
  }

#define __SOFTWARP_ARITHMETIC(mode, rounding, letter, type, in, suffix)                      \
  __SOFTWARP_INSTRUCTION2(__##letter##add_##mode, "add" rounding suffix, type, in)           \
  __SOFTWARP_INSTRUCTION2(__##letter##sub_##mode, "sub" rounding suffix, type, in)           \
  __SOFTWARP_INSTRUCTION2(__##letter##mul_##mode, "mul" rounding suffix, type, in)           \
  __SOFTWARP_INSTRUCTION2(__##letter##div_##mode, "div" rounding suffix, type, in)           \
  __SOFTWARP_INSTRUCTION1(__##letter##rcp_##mode, "rcp" rounding suffix, type, in, type, in) \
  __SOFTWARP_INSTRUCTION1(__##letter##sqrt_##mode, "sqrt" rounding suffix, type, in, type, in)
#define __SOFTWARP_FUSED(mode, rounding, name, type, in, suffix) \
  __SOFTWARP_INSTRUCTION3(name##_##mode, "fma" rounding suffix, type, in)

__SOFTWARP_EACH_ROUNDING(__SOFTWARP_ARITHMETIC, f, float, "f", __SOFTWARP_FTZ ".f32")
__SOFTWARP_EACH_ROUNDING(__SOFTWARP_ARITHMETIC, d, double, "d", ".f64")
__SOFTWARP_EACH_ROUNDING(__SOFTWARP_FUSED, __fmaf, float, "f", __SOFTWARP_FTZ ".f32")
__SOFTWARP_EACH_ROUNDING(__SOFTWARP_FUSED, __fmaf_ieee, float, "f", ".f32")
__SOFTWARP_EACH_ROUNDING(__SOFTWARP_FUSED, __fma, double, "d", ".f64")

#define __SOFTWARP_CONVERSION(mode, rounding, name, suffix, ...) \
  __SOFTWARP_INSTRUCTION1(name##_##mode, "cvt" rounding suffix, __VA_ARGS__)
#define __SOFTWARP_CONVERSIONS(...) __SOFTWARP_EACH_ROUNDING(__SOFTWARP_CONVERSION, __VA_ARGS__)
#define __SOFTWARP_INTEGER_CONVERSIONS(name, type, in, suffix)                                   \
  __SOFTWARP_CONVERSIONS(__float2##name, "i" __SOFTWARP_FTZ suffix ".f32", type, in, float, "f") \
  __SOFTWARP_CONVERSIONS(__double2##name, "i" suffix ".f64", type, in, double, "d")              \
  __SOFTWARP_CONVERSIONS(__##name##2float, ".f32" suffix, float, "f", type, in)

__SOFTWARP_INTEGER_CONVERSIONS(int, int, "r", ".s32")
__SOFTWARP_INTEGER_CONVERSIONS(uint, unsigned, "r", ".u32")
__SOFTWARP_INTEGER_CONVERSIONS(ll, long long, "l", ".s64")
__SOFTWARP_INTEGER_CONVERSIONS(ull, unsigned long long, "l", ".u64")
__SOFTWARP_CONVERSIONS(__ll2double, ".f64.s64", double, "d", long long, "l")
__SOFTWARP_CONVERSIONS(__ull2double, ".f64.u64", double, "d", unsigned long long, "l")
__SOFTWARP_CONVERSIONS(__double2float, __SOFTWARP_FTZ ".f32.f64", float, "f", double, "d")
__SOFTWARP_DEVICE double __int2double_rn(int x) { return x; }
__SOFTWARP_DEVICE double __uint2double_rn(unsigned x) { return x; }

__SOFTWARP_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__SOFTWARP_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__SOFTWARP_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__SOFTWARP_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__SOFTWARP_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__SOFTWARP_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__SOFTWARP_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
__SOFTWARP_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
__SOFTWARP_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

#define __SOFTWARP_FLOAT_INSTRUCTION(name, instruction) \
  __SOFTWARP_INSTRUCTION1(name, instruction ".f32", float, "f", float, "f")

namespace __softwarp {
__SOFTWARP_FLOAT_INSTRUCTION(approximate_exp2, "ex2.approx" __SOFTWARP_FTZ)
__SOFTWARP_FLOAT_INSTRUCTION(approximate_rsqrt, "rsqrt.approx" __SOFTWARP_FTZ)
}  // namespace __softwarp
__SOFTWARP_FLOAT_INSTRUCTION(__saturatef, "cvt" __SOFTWARP_FTZ ".sat.f32")
__SOFTWARP_FLOAT_INSTRUCTION(__log2f, "lg2.approx" __SOFTWARP_FTZ)
__SOFTWARP_FLOAT_INSTRUCTION(__sinf, "sin.approx" __SOFTWARP_FTZ)
__SOFTWARP_FLOAT_INSTRUCTION(__cosf, "cos.approx" __SOFTWARP_FTZ)
__SOFTWARP_FLOAT_INSTRUCTION(__tanhf, "tanh.approx")
__SOFTWARP_INSTRUCTION2(__fdividef, "div.approx" __SOFTWARP_FTZ ".f32", float, "f")

__SOFTWARP_DEVICE float __expf(float x) { return __softwarp::approximate_exp2(x * 1.44269504f); }
__SOFTWARP_DEVICE float __exp10f(float x) { return __softwarp::approximate_exp2(x * 3.32192809f); }
__SOFTWARP_DEVICE float __logf(float x) { return __log2f(x) * 0.693147181f; }
__SOFTWARP_DEVICE float __log10f(float x) { return __log2f(x) * 0.301029996f; }
__SOFTWARP_DEVICE float __powf(float x, float y) { return __softwarp::approximate_exp2(y * __log2f(x)); }
__SOFTWARP_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__SOFTWARP_DEVICE void __sincosf(float x, float *sine, float *cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}

// No float has a reciprocal root so near a rounding boundary that double precision would miss its side.
__SOFTWARP_DEVICE float __frsqrt_rn(float x) { return float(1 / __builtin_sqrt(x)); }
