// Votes, shuffles, matches and reductions across a warp.
#pragma once

#include "../../host_defines.h"

__SOFTWARP_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
__SOFTWARP_DEVICE int __all_sync(unsigned mask, int predicate) { return __nvvm_vote_all_sync(mask, predicate); }
__SOFTWARP_DEVICE int __any_sync(unsigned mask, int predicate) { return __nvvm_vote_any_sync(mask, predicate); }
__SOFTWARP_DEVICE int __uni_sync(unsigned mask, int predicate) { return __nvvm_vote_uni_sync(mask, predicate); }
__SOFTWARP_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __nvvm_vote_ballot_sync(mask, predicate);
}

// A 64-bit value travels in two halves.
#define __SOFTWARP_WIDE_SHUFFLE(name, type, selector)                                     \
  __SOFTWARP_DEVICE type name(unsigned mask, type value, selector lane, int width = 32) { \
    unsigned long long bits = __builtin_bit_cast(unsigned long long, value);              \
    unsigned long long low = name(mask, unsigned(bits), lane, width),                     \
        high = name(mask, unsigned(bits >> 32), lane, width);                             \
    return __builtin_bit_cast(type, high << 32 | low);                                    \
  }
// The instruction's last operand holds the lane bits that stay fixed, and the farthest lane that may be read.
#define __SOFTWARP_NARROW_SHUFFLE(name, type, selector, builtin, farthest)                \
  __SOFTWARP_DEVICE type name(unsigned mask, type value, selector lane, int width = 32) { \
    return builtin(mask, value, lane, (32 - width) << 8 | farthest);                      \
  }
#define __SOFTWARP_SHUFFLES(name, selector, mode, farthest)                                    \
  __SOFTWARP_NARROW_SHUFFLE(name, int, selector, __nvvm_shfl_sync_##mode##_i32, farthest)      \
  __SOFTWARP_NARROW_SHUFFLE(name, unsigned, selector, __nvvm_shfl_sync_##mode##_i32, farthest) \
  __SOFTWARP_NARROW_SHUFFLE(name, float, selector, __nvvm_shfl_sync_##mode##_f32, farthest)    \
  __SOFTWARP_WIDE_SHUFFLE(name, long, selector)                                                \
  __SOFTWARP_WIDE_SHUFFLE(name, unsigned long, selector)                                       \
  __SOFTWARP_WIDE_SHUFFLE(name, long long, selector)                                           \
  __SOFTWARP_WIDE_SHUFFLE(name, unsigned long long, selector)                                  \
  __SOFTWARP_WIDE_SHUFFLE(name, double, selector)

__SOFTWARP_SHUFFLES(__shfl_sync, int, idx, 31)
__SOFTWARP_SHUFFLES(__shfl_up_sync, unsigned, up, 0)
__SOFTWARP_SHUFFLES(__shfl_down_sync, unsigned, down, 31)
__SOFTWARP_SHUFFLES(__shfl_xor_sync, int, bfly, 31)

#define __SOFTWARP_MATCHES(type, bits)                                                                          \
  __SOFTWARP_DEVICE unsigned __match_any_sync(unsigned mask, type value) {                                      \
    return __nvvm_match_any_sync_i##bits(mask, __builtin_bit_cast(__UINT##bits##_TYPE__, value));               \
  }                                                                                                             \
  __SOFTWARP_DEVICE unsigned __match_all_sync(unsigned mask, type value, int *all_equal) {                      \
    return __nvvm_match_all_sync_i##bits##p(mask, __builtin_bit_cast(__UINT##bits##_TYPE__, value), all_equal); \
  }

__SOFTWARP_MATCHES(int, 32)
__SOFTWARP_MATCHES(unsigned, 32)
__SOFTWARP_MATCHES(float, 32)
__SOFTWARP_MATCHES(long, 64)
__SOFTWARP_MATCHES(unsigned long, 64)
__SOFTWARP_MATCHES(long long, 64)
__SOFTWARP_MATCHES(unsigned long long, 64)
__SOFTWARP_MATCHES(double, 64)

#define __SOFTWARP_REDUCTION(operation, type, suffix)                                                        \
  __SOFTWARP_DEVICE type __reduce_##operation##_sync(unsigned mask, type value) {                            \
    asm volatile("redux.sync." #operation "." #suffix " %0, %1, %2;" : "=r"(value) : "r"(value), "r"(mask)); \
    return value;                                                                                            \
  }

__SOFTWARP_REDUCTION(add, int, s32)
__SOFTWARP_REDUCTION(min, int, s32)
__SOFTWARP_REDUCTION(max, int, s32)
__SOFTWARP_REDUCTION(add, unsigned, u32)
__SOFTWARP_REDUCTION(min, unsigned, u32)
__SOFTWARP_REDUCTION(max, unsigned, u32)
__SOFTWARP_REDUCTION(and, unsigned, b32)
__SOFTWARP_REDUCTION(or, unsigned, b32)
__SOFTWARP_REDUCTION(xor, unsigned, b32)
