// Integer intrinsics.
#pragma once

#include "../../vector_types.h"

__SOFTWARP_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__SOFTWARP_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__SOFTWARP_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__SOFTWARP_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__SOFTWARP_DEVICE int __ffs(int x) { return 32 - __clz(x & (0u - x)); }
__SOFTWARP_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & (0ull - x)); }
__SOFTWARP_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) { return __nvvm_fns(mask, base, offset); }
__SOFTWARP_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__SOFTWARP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
// The instruction would take the top bit of each selector as a request for the byte's sign.
__SOFTWARP_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selectors) {
  return __nvvm_prmt(x, y, selectors & 0x7777);
}
__SOFTWARP_BOTH unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__SOFTWARP_BOTH unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__SOFTWARP_BOTH unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

__SOFTWARP_DEVICE int __mul24(int x, int y) { return __nvvm_mul24_i(x, y); }
__SOFTWARP_DEVICE unsigned __umul24(unsigned x, unsigned y) { return __nvvm_mul24_ui(x, y); }
__SOFTWARP_DEVICE int __mulhi(int x, int y) { return __nvvm_mulhi_i(x, y); }
__SOFTWARP_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return __nvvm_mulhi_ui(x, y); }
__SOFTWARP_DEVICE long long __mul64hi(long long x, long long y) { return __nvvm_mulhi_ll(x, y); }
__SOFTWARP_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __nvvm_mulhi_ull(x, y);
}

__SOFTWARP_DEVICE unsigned __sad(int x, int y, unsigned sum) { return __nvvm_sad_i(x, y, sum); }
__SOFTWARP_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return __nvvm_sad_ui(x, y, sum); }

// Means that cannot overflow, rounded down and up.
__SOFTWARP_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__SOFTWARP_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__SOFTWARP_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__SOFTWARP_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

#define __SOFTWARP_TERNARY(name, type, instruction)                         \
  __SOFTWARP_DEVICE type name(type x, type y, type z) {                     \
    asm(instruction " %0, %1, %2, %3;" : "=r"(x) : "r"(x), "r"(y), "r"(z)); \
    return x;                                                               \
  }

__SOFTWARP_TERNARY(__funnelshift_l, unsigned, "shf.l.wrap.b32")
__SOFTWARP_TERNARY(__funnelshift_lc, unsigned, "shf.l.clamp.b32")
__SOFTWARP_TERNARY(__funnelshift_r, unsigned, "shf.r.wrap.b32")
__SOFTWARP_TERNARY(__funnelshift_rc, unsigned, "shf.r.clamp.b32")

#define __SOFTWARP_DOT_PRODUCT(name, instruction, signed_left, unsigned_left)           \
  __SOFTWARP_TERNARY(name, int, instruction ".s32.s32")                                 \
  __SOFTWARP_TERNARY(name, unsigned, instruction ".u32.u32")                            \
  __SOFTWARP_DEVICE int name(signed_left x, char4 y, int sum) {                         \
    return name(__builtin_bit_cast(int, x), __builtin_bit_cast(int, y), sum);           \
  }                                                                                     \
  __SOFTWARP_DEVICE unsigned name(unsigned_left x, uchar4 y, unsigned sum) {            \
    return name(__builtin_bit_cast(unsigned, x), __builtin_bit_cast(unsigned, y), sum); \
  }

__SOFTWARP_DOT_PRODUCT(__dp4a, "dp4a", char4, uchar4)
__SOFTWARP_DOT_PRODUCT(__dp2a_lo, "dp2a.lo", short2, ushort2)
__SOFTWARP_DOT_PRODUCT(__dp2a_hi, "dp2a.hi", short2, ushort2)
