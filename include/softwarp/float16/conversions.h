// Conversions of one format to and from float, double and the integers. See format.h.

// The value of one instruction. These are statement expressions, which only the device pass ever sees.
#define __SOFTWARP_CONVERT(instruction, result, result_register, operand)   \
  ({                                                                        \
    result converted;                                                       \
    asm(instruction " %0, %1;" : "=" result_register(converted) : operand); \
    converted;                                                              \
  })

#define __SOFTWARP_INTO(name, mode, rounding, type, in, suffix)                                   \
  __SOFTWARP_BOTH __SOFTWARP_ONE name(type value) {                                               \
    return __SOFTWARP_FROM_BITS(__SOFTWARP_DEVICE_OR_HOST(                                        \
        __SOFTWARP_CONVERT("cvt" rounding __SOFTWARP_PTX suffix, unsigned short, "h", in(value)), \
        __SOFTWARP_SOFTWARE.encode(value, __softwarp::round##mode)));                             \
  }
#define __SOFTWARP_OUT_OF(name, mode, rounding, type, in, suffix)                                        \
  __SOFTWARP_BOTH type name(__SOFTWARP_ONE a) {                                                          \
    return __SOFTWARP_DEVICE_OR_HOST(                                                                    \
        __SOFTWARP_CONVERT("cvt" rounding "i" suffix __SOFTWARP_PTX, type, in, "h"(__SOFTWARP_BITS(a))), \
        __softwarp::to_integer<type>(__SOFTWARP_NAME(__, 2float)(a), __softwarp::round##mode));          \
  }

__SOFTWARP_BOTH float __SOFTWARP_NAME(__, 2float)(__SOFTWARP_ONE a) {
#if __SOFTWARP_FRACTION_BITS == 7
  unsigned bits = unsigned(__SOFTWARP_BITS(a)) << 16;
  float value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
#else
  return __SOFTWARP_DEVICE_OR_HOST(__SOFTWARP_CONVERT("cvt.f32.f16", float, "f", "h"(__SOFTWARP_BITS(a))),
                                   __SOFTWARP_SOFTWARE.decode(__SOFTWARP_BITS(a)));
#endif
}

#define __SOFTWARP_BOTH_WAYS(mode, rounding, name, type, in, suffix)                    \
  __SOFTWARP_INTO(__SOFTWARP_NAME(__##name##2, mode), mode, rounding, type, in, suffix) \
  __SOFTWARP_OUT_OF(__SOFTWARP_NAME(__, 2##name##mode), mode, rounding, type, in, suffix)
#define __SOFTWARP_WITH_ROUNDING(mode, rounding)                                       \
  __SOFTWARP_INTO(__SOFTWARP_NAME(__float2, mode), mode, rounding, float, "f", ".f32") \
  __SOFTWARP_BOTH_WAYS(mode, rounding, short, short, "h", ".s16")                      \
  __SOFTWARP_BOTH_WAYS(mode, rounding, ushort, unsigned short, "h", ".u16")            \
  __SOFTWARP_BOTH_WAYS(mode, rounding, int, int, "r", ".s32")                          \
  __SOFTWARP_BOTH_WAYS(mode, rounding, uint, unsigned, "r", ".u32")                    \
  __SOFTWARP_BOTH_WAYS(mode, rounding, ll, long long, "l", ".s64")                     \
  __SOFTWARP_BOTH_WAYS(mode, rounding, ull, unsigned long long, "l", ".u64")

__SOFTWARP_WITH_ROUNDING(_rn, ".rn")
__SOFTWARP_WITH_ROUNDING(_rz, ".rz")
__SOFTWARP_WITH_ROUNDING(_ru, ".rp")
__SOFTWARP_WITH_ROUNDING(_rd, ".rm")
__SOFTWARP_INTO(__SOFTWARP_NAME(__float2, ), _rn, ".rn", float, "f", ".f32")
__SOFTWARP_INTO(__SOFTWARP_NAME(__double2, ), _rn, ".rn", double, "d", ".f64")

__SOFTWARP_BOTH signed char __SOFTWARP_NAME(__, 2char_rz)(__SOFTWARP_ONE a) {
  int value = __SOFTWARP_NAME(__, 2int_rz)(a);
  return (signed char)(value < SCHAR_MIN ? SCHAR_MIN : value > SCHAR_MAX ? SCHAR_MAX : value);
}
__SOFTWARP_BOTH unsigned char __SOFTWARP_NAME(__, 2uchar_rz)(__SOFTWARP_ONE a) {
  unsigned value = __SOFTWARP_NAME(__, 2uint_rz)(a);
  return (unsigned char)(value > UCHAR_MAX ? UCHAR_MAX : value);
}

// The format's own words for these two.
#define __SOFTWARP_WIDEN __SOFTWARP_NAME(__, 2float)
#define __SOFTWARP_NARROW __SOFTWARP_NAME(__float2, )

__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__floats2, 2_rn)(float low, float high) {
  return {__SOFTWARP_NARROW(low), __SOFTWARP_NARROW(high)};
}
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__float22, 2_rn)(float2 a) {
  return {__SOFTWARP_NARROW(a.x), __SOFTWARP_NARROW(a.y)};
}
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__float2, 2_rn)(float a) {
  return {__SOFTWARP_NARROW(a), __SOFTWARP_NARROW(a)};
}
__SOFTWARP_BOTH float2 __SOFTWARP_NAME(__, 22float2)(__SOFTWARP_TWO a) {
  return {__SOFTWARP_WIDEN(a.x), __SOFTWARP_WIDEN(a.y)};
}
__SOFTWARP_BOTH float __low2float(__SOFTWARP_TWO a) { return __SOFTWARP_WIDEN(a.x); }
__SOFTWARP_BOTH float __high2float(__SOFTWARP_TWO a) { return __SOFTWARP_WIDEN(a.y); }

#ifndef __SOFTWARP_NO_CONVERSIONS
#define __SOFTWARP_DEFINE_MEMBERS(name, type)                                                                       \
  __SOFTWARP_BOTH __SOFTWARP_ONE::__SOFTWARP_ONE(type value) : __x(__SOFTWARP_NAME(__##name##2, _rn)(value).__x) {} \
  __SOFTWARP_BOTH __SOFTWARP_ONE::operator type() const { return __SOFTWARP_NAME(__, 2##name##_rz)(*this); }

__SOFTWARP_EACH_INTEGER(__SOFTWARP_DEFINE_MEMBERS)
__SOFTWARP_BOTH __SOFTWARP_ONE::__SOFTWARP_ONE(float value) : __x(__SOFTWARP_NARROW(value).__x) {}
__SOFTWARP_BOTH __SOFTWARP_ONE::__SOFTWARP_ONE(double value) : __x(__SOFTWARP_NAME(__double2, )(value).__x) {}
__SOFTWARP_BOTH __SOFTWARP_ONE::operator float() const { return __SOFTWARP_WIDEN(*this); }
__SOFTWARP_BOTH __SOFTWARP_ONE::operator signed char() const { return __SOFTWARP_NAME(__, 2char_rz)(*this); }
__SOFTWARP_BOTH __SOFTWARP_ONE::operator unsigned char() const { return __SOFTWARP_NAME(__, 2uchar_rz)(*this); }
#endif
