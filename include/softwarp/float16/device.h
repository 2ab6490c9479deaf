// What only the device has for one format: fused multiply-add, math functions, shuffles and atomics. See format.h.

#define __SOFTWARP_FMA(suffix, instruction)                                                                \
  __SOFTWARP_DEVICE __SOFTWARP_ONE __hfma##suffix(__SOFTWARP_ONE a, __SOFTWARP_ONE b, __SOFTWARP_ONE c) {  \
    unsigned short bits;                                                                                   \
    asm(instruction __SOFTWARP_PTX " %0, %1, %2, %3;" : "=h"(bits)                                         \
        : "h"(__SOFTWARP_BITS(a)), "h"(__SOFTWARP_BITS(b)), "h"(__SOFTWARP_BITS(c)));                      \
    return __SOFTWARP_FROM_BITS(bits);                                                                     \
  }                                                                                                        \
  __SOFTWARP_DEVICE __SOFTWARP_TWO __hfma2##suffix(__SOFTWARP_TWO a, __SOFTWARP_TWO b, __SOFTWARP_TWO c) { \
    unsigned bits;                                                                                         \
    asm(instruction __SOFTWARP_PTX "x2 %0, %1, %2, %3;" : "=r"(bits)                                       \
        : "r"(__SOFTWARP_WORD(a)), "r"(__SOFTWARP_WORD(b)), "r"(__SOFTWARP_WORD(c)));                      \
    return __builtin_bit_cast(__SOFTWARP_TWO, bits);                                                       \
  }

__SOFTWARP_FMA(, "fma.rn")
__SOFTWARP_FMA(_relu, "fma.rn.relu")

__SOFTWARP_DEVICE __SOFTWARP_ONE __hfma_sat(__SOFTWARP_ONE a, __SOFTWARP_ONE b, __SOFTWARP_ONE c) {
  __SOFTWARP_ONE result = __hfma(a, b, c);
  return __SOFTWARP_SATURATE(result);
}
__SOFTWARP_DEVICE __SOFTWARP_TWO __hfma2_sat(__SOFTWARP_TWO a, __SOFTWARP_TWO b, __SOFTWARP_TWO c) {
  return {__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)};
}

// a b + c, with each pair a complex number.
__SOFTWARP_DEVICE __SOFTWARP_TWO __hcmadd(__SOFTWARP_TWO a, __SOFTWARP_TWO b, __SOFTWARP_TWO c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

// A function computed from the float x. The precise float functions are named, so --use_fast_math changes nothing.
#define __SOFTWARP_THROUGH_FLOAT(name, ...)                    \
  __SOFTWARP_DEVICE __SOFTWARP_ONE h##name(__SOFTWARP_ONE a) { \
    using namespace __softwarp;                                \
    float x = __SOFTWARP_WIDEN(a);                             \
    return __SOFTWARP_NARROW(__VA_ARGS__);                     \
  }                                                            \
  __SOFTWARP_DEVICE __SOFTWARP_TWO h2##name(__SOFTWARP_TWO a) { return {h##name(a.x), h##name(a.y)}; }

__SOFTWARP_THROUGH_FLOAT(floor, floorf(x))
__SOFTWARP_THROUGH_FLOAT(ceil, ceilf(x))
__SOFTWARP_THROUGH_FLOAT(trunc, truncf(x))
__SOFTWARP_THROUGH_FLOAT(rint, rintf(x))
__SOFTWARP_THROUGH_FLOAT(rcp, math::divide(1.f, x))
__SOFTWARP_THROUGH_FLOAT(sqrt, math::sqrt(x))
__SOFTWARP_THROUGH_FLOAT(rsqrt, math::rsqrt(x))
__SOFTWARP_THROUGH_FLOAT(exp, math::exp(x))
__SOFTWARP_THROUGH_FLOAT(exp2, math::rough_exp2(x))
__SOFTWARP_THROUGH_FLOAT(exp10, math::exp10(x))
__SOFTWARP_THROUGH_FLOAT(log, math::log(x))
__SOFTWARP_THROUGH_FLOAT(log2, math::log2(x))
__SOFTWARP_THROUGH_FLOAT(log10, math::log10(x))
__SOFTWARP_THROUGH_FLOAT(sin, math::sincos(x).sin)
__SOFTWARP_THROUGH_FLOAT(cos, math::sincos(x).cos)
__SOFTWARP_THROUGH_FLOAT(tanh, math::tanh(x))
__SOFTWARP_THROUGH_FLOAT(tanh_approx, __tanhf(x))

#define __SOFTWARP_SHUFFLE16(name, selector)                                                              \
  __SOFTWARP_DEVICE __SOFTWARP_ONE name(unsigned mask, __SOFTWARP_ONE a, selector lane, int width = 32) { \
    return __SOFTWARP_FROM_BITS(name(mask, unsigned(__SOFTWARP_BITS(a)), lane, width));                   \
  }                                                                                                       \
  __SOFTWARP_DEVICE __SOFTWARP_TWO name(unsigned mask, __SOFTWARP_TWO a, selector lane, int width = 32) { \
    return __builtin_bit_cast(__SOFTWARP_TWO, name(mask, __SOFTWARP_WORD(a), lane, width));               \
  }

__SOFTWARP_SHUFFLE16(__shfl_sync, int)
__SOFTWARP_SHUFFLE16(__shfl_up_sync, unsigned)
__SOFTWARP_SHUFFLE16(__shfl_down_sync, unsigned)
__SOFTWARP_SHUFFLE16(__shfl_xor_sync, int)

__SOFTWARP_DEVICE __SOFTWARP_ONE atomicAdd(__SOFTWARP_ONE *address, __SOFTWARP_ONE a) {
  unsigned short bits;
  asm volatile("atom.add.noftz" __SOFTWARP_PTX " %0, [%1], %2;"
               : "=h"(bits)
               : "l"(address), "h"(__SOFTWARP_BITS(a))
               : "memory");
  return __SOFTWARP_FROM_BITS(bits);
}

__SOFTWARP_DEVICE __SOFTWARP_TWO atomicAdd(__SOFTWARP_TWO *address, __SOFTWARP_TWO a) {
  unsigned bits;
  asm volatile("atom.add.noftz" __SOFTWARP_PTX "x2 %0, [%1], %2;"
               : "=r"(bits)
               : "l"(address), "r"(__SOFTWARP_WORD(a))
               : "memory");
  return __builtin_bit_cast(__SOFTWARP_TWO, bits);
}
