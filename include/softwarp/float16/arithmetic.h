// The arithmetic, comparisons and operators of one format that both the host and the device have. See format.h.
//
// A float has more than twice the digits of either format, so the host's sums, products and quotients, rounded first
// to float, are still correctly rounded.

// The value of an instruction on the scalars, or on the pairs, a and b.
#define __SOFTWARP_ON_ONE(instruction)                                                                              \
  ({                                                                                                                \
    unsigned short bits;                                                                                            \
    asm(instruction __SOFTWARP_PTX " %0, %1, %2;" : "=h"(bits) : "h"(__SOFTWARP_BITS(a)), "h"(__SOFTWARP_BITS(b))); \
    __SOFTWARP_FROM_BITS(bits);                                                                                     \
  })
#define __SOFTWARP_WORD(two) __builtin_bit_cast(unsigned, two)
#define __SOFTWARP_ON_TWO(instruction)                                                                                \
  ({                                                                                                                  \
    unsigned bits;                                                                                                    \
    asm(instruction __SOFTWARP_PTX "x2 %0, %1, %2;" : "=r"(bits) : "r"(__SOFTWARP_WORD(a)), "r"(__SOFTWARP_WORD(b))); \
    __builtin_bit_cast(__SOFTWARP_TWO, bits);                                                                         \
  })

// The host's expression is in terms of the floats x and y.
#define __SOFTWARP_BINARY(one, two, instruction, ...)                                                                 \
  __SOFTWARP_BOTH __SOFTWARP_ONE one(__SOFTWARP_ONE a, __SOFTWARP_ONE b) {                                            \
    __attribute__((unused)) float x = __SOFTWARP_WIDEN(a), y = __SOFTWARP_WIDEN(b);                                   \
    return __SOFTWARP_DEVICE_OR_HOST(__SOFTWARP_ON_ONE(instruction), __SOFTWARP_NARROW(__VA_ARGS__));                 \
  }                                                                                                                   \
  __SOFTWARP_BOTH __SOFTWARP_TWO two(__SOFTWARP_TWO a, __SOFTWARP_TWO b) {                                            \
    return __SOFTWARP_DEVICE_OR_HOST(__SOFTWARP_ON_TWO(instruction), (__SOFTWARP_TWO{one(a.x, b.x), one(a.y, b.y)})); \
  }
#define __SOFTWARP_SATURATE(value)                                                          \
  (__SOFTWARP_WIDEN(value) > 1 ? __SOFTWARP_NARROW(1) : __SOFTWARP_WIDEN(value) > 0 ? value \
      : __SOFTWARP_FROM_BITS(0))
#define __SOFTWARP_BASIC(name, operation)                                               \
  __SOFTWARP_BINARY(__h##name, __h##name##2, #name, x operation y)                      \
  __SOFTWARP_BINARY(__h##name##_rn, __h##name##2_rn, #name ".rn", x operation y)        \
  __SOFTWARP_BOTH __SOFTWARP_ONE __h##name##_sat(__SOFTWARP_ONE a, __SOFTWARP_ONE b) {  \
    __SOFTWARP_ONE result = __h##name##_rn(a, b);                                       \
    return __SOFTWARP_SATURATE(result);                                                 \
  }                                                                                     \
  __SOFTWARP_BOTH __SOFTWARP_TWO __h##name##2_sat(__SOFTWARP_TWO a, __SOFTWARP_TWO b) { \
    return {__h##name##_sat(a.x, b.x), __h##name##_sat(a.y, b.y)};                      \
  }

__SOFTWARP_BASIC(add, +)
__SOFTWARP_BASIC(sub, -)
__SOFTWARP_BASIC(mul, *)

// Minus zero counts as less than zero.
__SOFTWARP_BINARY(__hmin, __hmin2, "min", x < y || y != y || (x == y && __builtin_signbitf(x)) ? x : y)
__SOFTWARP_BINARY(__hmax, __hmax2, "max", x > y || y != y || (x == y && __builtin_signbitf(y)) ? x : y)
__SOFTWARP_BINARY(__hmin_nan, __hmin2_nan, "min.NaN", x != x || y != y ? NAN : __SOFTWARP_WIDEN(__hmin(a, b)))
__SOFTWARP_BINARY(__hmax_nan, __hmax2_nan, "max.NaN", x != x || y != y ? NAN : __SOFTWARP_WIDEN(__hmax(a, b)))

__SOFTWARP_BOTH __SOFTWARP_ONE __hdiv(__SOFTWARP_ONE a, __SOFTWARP_ONE b) {
  float x = __SOFTWARP_WIDEN(a), y = __SOFTWARP_WIDEN(b);
  return __SOFTWARP_NARROW(__SOFTWARP_DEVICE_OR_HOST(__nvvm_div_rn_f(x, y), x / y));
}
__SOFTWARP_BOTH __SOFTWARP_TWO __h2div(__SOFTWARP_TWO a, __SOFTWARP_TWO b) {
  return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)};
}

__SOFTWARP_BOTH bool __hisnan(__SOFTWARP_ONE a) {
  return (__SOFTWARP_BITS(a) & 0x7fff) > (0x7fff >> __SOFTWARP_FRACTION_BITS << __SOFTWARP_FRACTION_BITS);
}
__SOFTWARP_BOTH int __hisinf(__SOFTWARP_ONE a) {
  return __SOFTWARP_WIDEN(a) == INFINITY ? 1 : __SOFTWARP_WIDEN(a) == -INFINITY ? -1 : 0;
}
__SOFTWARP_BOTH __SOFTWARP_ONE __hneg(__SOFTWARP_ONE a) {
  return __SOFTWARP_FROM_BITS(__hisnan(a) ? 0x7fff : __SOFTWARP_BITS(a) ^ 0x8000);
}
__SOFTWARP_BOTH __SOFTWARP_ONE __habs(__SOFTWARP_ONE a) {
  return __SOFTWARP_FROM_BITS(__hisnan(a) ? 0x7fff : __SOFTWARP_BITS(a) & 0x7fff);
}
__SOFTWARP_BOTH __SOFTWARP_TWO __hneg2(__SOFTWARP_TWO a) { return {__hneg(a.x), __hneg(a.y)}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __habs2(__SOFTWARP_TWO a) { return {__habs(a.x), __habs(a.y)}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __hisnan2(__SOFTWARP_TWO a) {
  return __SOFTWARP_NAME(__floats2, 2_rn)(__hisnan(a.x), __hisnan(a.y));
}

// A relation of the floats x and y: for scalars, and for pairs as two numbers, as a mask and as one truth.
#define __SOFTWARP_RELATION(name, ...)                                                    \
  __SOFTWARP_BOTH bool __h##name(__SOFTWARP_ONE a, __SOFTWARP_ONE b) {                    \
    float x = __SOFTWARP_WIDEN(a), y = __SOFTWARP_WIDEN(b);                               \
    return __VA_ARGS__;                                                                   \
  }                                                                                       \
  __SOFTWARP_BOTH __SOFTWARP_TWO __h##name##2(__SOFTWARP_TWO a, __SOFTWARP_TWO b) {       \
    return __SOFTWARP_NAME(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y));    \
  }                                                                                       \
  __SOFTWARP_BOTH unsigned __h##name##2_mask(__SOFTWARP_TWO a, __SOFTWARP_TWO b) {        \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); \
  }                                                                                       \
  __SOFTWARP_BOTH bool __hb##name##2(__SOFTWARP_TWO a, __SOFTWARP_TWO b) {                \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
  }
// The second, unordered relation also holds of NaN.
#define __SOFTWARP_RELATIONS(name, ...) \
  __SOFTWARP_RELATION(name, __VA_ARGS__) __SOFTWARP_RELATION(name##u, x != x || y != y || __VA_ARGS__)

__SOFTWARP_RELATIONS(eq, x == y)
__SOFTWARP_RELATIONS(ne, x < y || x > y)
__SOFTWARP_RELATIONS(lt, x < y)
__SOFTWARP_RELATIONS(le, x <= y)
__SOFTWARP_RELATIONS(gt, x > y)
__SOFTWARP_RELATIONS(ge, x >= y)

#define __SOFTWARP_OPERATOR(type, operation, function)                                             \
  __SOFTWARP_BOTH type operator operation(const type &a, const type &b) { return function(a, b); } \
  __SOFTWARP_BOTH type &operator operation##=(type &a, const type &b) { return a = function(a, b); }
#define __SOFTWARP_STEP(type, operation, function, one)                              \
  __SOFTWARP_BOTH type &operator operation(type &a) { return a = function(a, one); } \
  __SOFTWARP_BOTH type operator operation(type &a, int) {                            \
    type before = a;                                                                 \
    a = function(a, one);                                                            \
    return before;                                                                   \
  }
#define __SOFTWARP_COMPARISON(type, operation, function) \
  __SOFTWARP_BOTH bool operator operation(const type &a, const type &b) { return function(a, b); }
#define __SOFTWARP_OPERATORS(type, suffix, relation, divide, one)             \
  __SOFTWARP_OPERATOR(type, +, __hadd##suffix)                                \
  __SOFTWARP_OPERATOR(type, -, __hsub##suffix)                                \
  __SOFTWARP_OPERATOR(type, *, __hmul##suffix)                                \
  __SOFTWARP_OPERATOR(type, /, divide)                                        \
  __SOFTWARP_STEP(type, ++, __hadd##suffix, one)                              \
  __SOFTWARP_STEP(type, --, __hsub##suffix, one)                              \
  __SOFTWARP_BOTH type operator+(const type &a) { return a; }                 \
  __SOFTWARP_BOTH type operator-(const type &a) { return __hneg##suffix(a); } \
  __SOFTWARP_COMPARISON(type, ==, relation##eq##suffix)                       \
  __SOFTWARP_COMPARISON(type, !=, relation##neu##suffix)                      \
  __SOFTWARP_COMPARISON(type, <, relation##lt##suffix)                        \
  __SOFTWARP_COMPARISON(type, <=, relation##le##suffix)                       \
  __SOFTWARP_COMPARISON(type, >, relation##gt##suffix)                        \
  __SOFTWARP_COMPARISON(type, >=, relation##ge##suffix)

#ifndef __SOFTWARP_NO_OPERATORS
__SOFTWARP_OPERATORS(__SOFTWARP_ONE, , __h, __hdiv, __SOFTWARP_NARROW(1))
#endif
#ifndef __SOFTWARP_NO_PAIR_OPERATORS
__SOFTWARP_OPERATORS(__SOFTWARP_TWO, 2, __hb, __h2div, __SOFTWARP_NAME(__float2, 2_rn)(1))
#endif
