
// Built-in functions that PoCL 7.1's CUDA device lacks, crashes on or gets wrong. opencl_layer.c appends this to a
// program, whose definitions win over PoCL's library. The program's macros are in force, so every name is a reserved one.
// A header that is embedded with clCompileProgram gets them too.
#ifndef __SW_BUILTINS
#define __SW_BUILTINS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Weak, since programs can be linked together, and OpenCL C 1.1 has no `static`.
#define __SW_FUNCTION __attribute__((__overloadable__, __weak__))
#define __SW_WIDTHS(__define, ...) \
  __define(2, __VA_ARGS__) __define(3, __VA_ARGS__) __define(4, __VA_ARGS__) __define(8, __VA_ARGS__) __define(16, __VA_ARGS__)
#define __SW_EACH(__n, __Type, ...)                     \
  __Type##__n __y;                                      \
  for (int __i = 0; __i < __n; __i++) __y[__i] = __VA_ARGS__;

// On this device, private and generic pointers give a function the same name.
#ifdef __opencl_c_generic_address_space
#define __SW_OWN __generic
#else
#define __SW_OWN __private
#endif
#define __SW_SPACES(__define, ...) __define(__global, __VA_ARGS__) __define(__local, __VA_ARGS__) __define(__SW_OWN, __VA_ARGS__)

// PoCL links these from libdevice. Single precision goes through them too, and is rounded once.
double __nv_erf(double), __nv_erfc(double), __nv_exp10(double), __nv_sinpi(double), __nv_cospi(double);
double __nv_lgamma(double), __nv_floor(double), __nv_pow(double, double);

__SW_FUNCTION double __sw_tanpi(double __x) { return __nv_sinpi(__x) / __nv_cospi(__x); }

__SW_FUNCTION double __sw_pown(double __x, int __n) { return __nv_pow(__x, __n); }

__SW_FUNCTION double __sw_rootn(double __x, int __n) {
  if (__n == 0 || (__x < 0 && __n % 2 == 0)) return __builtin_nan("");
  double __size = __builtin_fabs(__x), __root = __nv_pow(__size, 1 / (double)__n);
  // A step of Newton's method makes up for the rounded exponent.
  double __step = __root * (__size / __nv_pow(__root, __n) - 1) / __n;
  if (__builtin_fabs(__step) < __root / 1024) __root += __step;
  return __n % 2 ? __builtin_copysign(__root, __x) : __root;
}

__SW_FUNCTION double __sw_frexp(double __x, __private int *__exponent) {
  *__exponent = 0;
  if (__x == 0 || !__builtin_isfinite(__x)) return __x;
  int __scale = __builtin_isnormal(__x) ? 0 : 54;
  long __bits = __builtin_astype(__x * (1L << __scale), long);
  *__exponent = (int)(__bits >> 52 & 2047) - 1022 - __scale;
  return __builtin_astype((__bits & ~(2047L << 52)) | 1022L << 52, double);
}

__SW_FUNCTION double __sw_lgamma_r(double __x, __private int *__sign) {
  double __below = __nv_floor(__x);
  int __is_pole = __x <= 0 && __x == __below;
  *__sign = __is_pole ? 0 : __x < 0 && __nv_floor(__below / 2) * 2 != __below ? -1 : 1;
  return __nv_lgamma(__x);
}

#define __SW_UNARY_VECTOR(__n, __Type, __name) \
  __SW_FUNCTION __Type##__n __name(__Type##__n __x) { __SW_EACH(__n, __Type, __name(__x[__i])) return __y; }
#define __SW_UNARY(__Type, __name, __of)                        \
  __SW_FUNCTION __Type __name(__Type __x) { return __of(__x); } \
  __SW_WIDTHS(__SW_UNARY_VECTOR, __Type, __name)

#define __SW_BINARY_VECTOR(__n, __Type, __name, __Second)                 \
  __SW_FUNCTION __Type##__n __name(__Type##__n __x, __Second##__n __z) {  \
    __SW_EACH(__n, __Type, __name(__x[__i], __z[__i])) return __y;        \
  }
#define __SW_BINARY(__Type, __name, __Second, __of)                                \
  __SW_FUNCTION __Type __name(__Type __x, __Second __z) { return __of(__x, __z); } \
  __SW_WIDTHS(__SW_BINARY_VECTOR, __Type, __name, __Second)

// A second result goes through a pointer.
#define __SW_PAIR_VECTOR(__n, __space, __Type, __name, __of)                   \
  __SW_FUNCTION __Type##__n __name(__Type##__n __x, __space int##__n *__out) { \
    int __one;                                                                 \
    int##__n __all;                                                            \
    __SW_EACH(__n, __Type, __of(__x[__i], &__one), __all[__i] = __one)         \
    return *__out = __all, __y;                                                \
  }
#define __SW_PAIR(__space, __Type, __name, __of)                 \
  __SW_FUNCTION __Type __name(__Type __x, __space int *__out) {  \
    int __one;                                                   \
    __Type __y = __of(__x, &__one);                              \
    return *__out = __one, __y;                                  \
  }                                                              \
  __SW_WIDTHS(__SW_PAIR_VECTOR, __space, __Type, __name, __of)

#define __SW_MATHS(__Type)                              \
  __SW_UNARY(__Type, _cl_erf, __nv_erf)                 \
  __SW_UNARY(__Type, _cl_erfc, __nv_erfc)               \
  __SW_UNARY(__Type, _cl_exp10, __nv_exp10)             \
  __SW_UNARY(__Type, _cl_sinpi, __nv_sinpi)             \
  __SW_UNARY(__Type, _cl_cospi, __nv_cospi)             \
  __SW_UNARY(__Type, _cl_tanpi, __sw_tanpi)             \
  __SW_BINARY(__Type, _cl_pown, int, __sw_pown)         \
  __SW_BINARY(__Type, _cl_rootn, int, __sw_rootn)       \
  __SW_SPACES(__SW_PAIR, __Type, _cl_frexp, __sw_frexp) \
  __SW_SPACES(__SW_PAIR, __Type, _cl_lgamma_r, __sw_lgamma_r)

__SW_MATHS(float)
__SW_MATHS(double)
__SW_UNARY(float, _cl_half_exp10, __nv_exp10)

// Programs keep halves in arrays of `short`.
typedef half __attribute__((__may_alias__)) __sw_half;

#define __SW_STORE(__n, __space)                                                     \
  __SW_FUNCTION void _cl_vstore##__n(half##__n __x, size_t __at, __space half *__to) { \
    for (int __i = 0; __i < __n; __i++) ((__space __sw_half *)__to)[__at * __n + __i] = __x[__i]; \
  }
#define __SW_STORES(__space, __unused) __SW_WIDTHS(__SW_STORE, __space)

__SW_SPACES(__SW_STORES, 0)

// PoCL's `printf` knows five conversions without flags, and prints each letter by itself, so threads' lines mix.
// PoCL turns `__cl_va_arg` into a read of the next argument as 8 bytes. CUDA's `vprintf` wants them packed.
#if __OPENCL_C_VERSION__ >= 120
#undef printf
void __cl_va_arg(__private char *, __private char *, int);
int vprintf(__constant char *, __private char *);
// This is `va_start`, which OpenCL C cannot call. Without it, LLVM would inline `printf` before PoCL has seen it.
void __sw_start(__private void *) __asm("llvm.va_start.p0");

__attribute__((__weak__, __noinline__)) int printf(__constant const char *__format, ...) {
  long __rest;
  __sw_start(&__rest);
  unsigned __packed[64] __attribute__((__aligned__(8)));
  unsigned __next[2] __attribute__((__aligned__(8)));
  int __used = 0, __is_inside = 0, __is_wide = 0;
  for (__constant const char *__at = __format; *__at && __used < 63; __at++) {
    char __letter = *__at | 32;
    if (*__at == '%') {
      __is_inside = !__is_inside, __is_wide = 0;
    } else if (__is_inside && (__letter == 'l' || __letter == 'z')) {
      __is_wide = 1;
    } else if (__is_inside && (*__at == '*' || (__letter >= 'a' && __letter <= 'z' && __letter != 'h'))) {
      __is_wide |= __letter == 'a' || (__letter >= 'e' && __letter <= 'g') || __letter == 'p' || __letter == 's';
      __cl_va_arg(0, (__private char *)__next, 2);
      __used += __used & __is_wide;
      __packed[__used++] = __next[0];
      if (__is_wide) __packed[__used++] = __next[1];
      __is_inside = *__at == '*';
    }
  }
  return vprintf((__constant char *)__format, (__private char *)__packed) < 0 ? -1 : 0;
}
#endif
#endif
