// The SIMD intrinsics, on two or four integers packed in 32 bits, and the dynamic-programming ones built on them.
#pragma once

#include "../../host_defines.h"

namespace __softwarp {

// How a word is divided.
struct Packing {
  int bits;
  bool is_signed;

  __SOFTWARP_BOTH unsigned mask() const { return ~0u >> (32 - bits); }
  __SOFTWARP_BOTH int element(unsigned word, int shift) const {
    return is_signed ? int(word << (32 - bits - shift)) >> (32 - bits) : word >> shift & mask();
  }
  __SOFTWARP_BOTH int saturate(int value) const {
    int highest = mask() >> is_signed, lowest = is_signed ? ~highest : 0;
    return value > highest ? highest : value < lowest ? lowest : value;
  }
};

}  // namespace __softwarp

// Defines a function of the words x and y by what it makes of each pair of their elements, a and b.
#define __SOFTWARP_PACKED(name, bits, is_signed, ...)                   \
  __SOFTWARP_BOTH unsigned name(unsigned x, unsigned y) {               \
    const __softwarp::Packing packing = {bits, is_signed};              \
    unsigned result = 0;                                                \
    for (int shift = 0; shift < 32; shift += bits) {                    \
      int a = packing.element(x, shift), b = packing.element(y, shift); \
      result |= ((__VA_ARGS__) & packing.mask()) << shift;              \
    }                                                                   \
    return result;                                                      \
  }
#define __SOFTWARP_BOTH_WIDTHS(name, ...) \
  __SOFTWARP_PACKED(name##2, 16, __VA_ARGS__) __SOFTWARP_PACKED(name##4, 8, __VA_ARGS__)
#define __SOFTWARP_BOTH_SIGNS(name, ...) \
  __SOFTWARP_BOTH_WIDTHS(name##s, true, __VA_ARGS__) __SOFTWARP_BOTH_WIDTHS(name##u, false, __VA_ARGS__)

__SOFTWARP_BOTH_WIDTHS(__vadd, false, a + b)
__SOFTWARP_BOTH_WIDTHS(__vsub, false, a - b)
__SOFTWARP_BOTH_WIDTHS(__vaddss, true, packing.saturate(a + b))
__SOFTWARP_BOTH_WIDTHS(__vaddus, false, packing.saturate(a + b))
__SOFTWARP_BOTH_WIDTHS(__vsubss, true, packing.saturate(a - b))
__SOFTWARP_BOTH_WIDTHS(__vsubus, false, packing.saturate(a - b))
__SOFTWARP_BOTH_WIDTHS(__vhaddu, false, (a + b) >> 1)
__SOFTWARP_BOTH_WIDTHS(__vseteq, false, a == b)
__SOFTWARP_BOTH_WIDTHS(__vsetne, false, a != b)
__SOFTWARP_BOTH_SIGNS(__vsetlt, a < b)
__SOFTWARP_BOTH_SIGNS(__vsetle, a <= b)
__SOFTWARP_BOTH_SIGNS(__vsetgt, a > b)
__SOFTWARP_BOTH_SIGNS(__vsetge, a >= b)
__SOFTWARP_BOTH_SIGNS(__vavg, (a + b + (a + b >= 0)) >> 1)
__SOFTWARP_BOTH_SIGNS(__vabsdiff, a > b ? a - b : b - a)
__SOFTWARP_BOTH_SIGNS(__vmin, a < b ? a : b)
__SOFTWARP_BOTH_SIGNS(__vmax, a > b ? a : b)

// A comparison that gives all ones, from the one that gives 1.
#define __SOFTWARP_PACKED_MASKS(relation)                                  \
  __SOFTWARP_DEVICE unsigned __vcmp##relation##2(unsigned x, unsigned y) { \
    return __vset##relation##2(x, y) * 0xffff;                             \
  }                                                                        \
  __SOFTWARP_DEVICE unsigned __vcmp##relation##4(unsigned x, unsigned y) { return __vset##relation##4(x, y) * 0xff; }

__SOFTWARP_PACKED_MASKS(eq)
__SOFTWARP_PACKED_MASKS(ne)
__SOFTWARP_PACKED_MASKS(lts)
__SOFTWARP_PACKED_MASKS(ltu)
__SOFTWARP_PACKED_MASKS(les)
__SOFTWARP_PACKED_MASKS(leu)
__SOFTWARP_PACKED_MASKS(gts)
__SOFTWARP_PACKED_MASKS(gtu)
__SOFTWARP_PACKED_MASKS(ges)
__SOFTWARP_PACKED_MASKS(geu)

namespace __softwarp {
__SOFTWARP_DEVICE unsigned sum2(unsigned x) { return (x & 0xffff) + (x >> 16); }
__SOFTWARP_DEVICE unsigned sum4(unsigned x) { return sum2((x & 0xff00ff) + (x >> 8 & 0xff00ff)); }
}  // namespace __softwarp

#define __SOFTWARP_PACKED_DERIVED(count)                                                                   \
  __SOFTWARP_DEVICE unsigned __vneg##count(unsigned x) { return __vsub##count(0, x); }                     \
  __SOFTWARP_DEVICE unsigned __vnegss##count(unsigned x) { return __vsubss##count(0, x); }                 \
  __SOFTWARP_DEVICE unsigned __vabs##count(unsigned x) { return __vabsdiffs##count(x, 0); }                \
  __SOFTWARP_DEVICE unsigned __vabsss##count(unsigned x) { return __vmaxs##count(x, __vnegss##count(x)); } \
  __SOFTWARP_DEVICE unsigned __vsads##count(unsigned x, unsigned y) {                                      \
    return __softwarp::sum##count(__vabsdiffs##count(x, y));                                               \
  }                                                                                                        \
  __SOFTWARP_DEVICE unsigned __vsadu##count(unsigned x, unsigned y) {                                      \
    return __softwarp::sum##count(__vabsdiffu##count(x, y));                                               \
  }

__SOFTWARP_PACKED_DERIVED(2)
__SOFTWARP_PACKED_DERIVED(4)

namespace __softwarp {
__SOFTWARP_BOTH unsigned wrapping_add(unsigned x, unsigned y) { return x + y; }
}  // namespace __softwarp

#define __SOFTWARP_EXTREME_OF_THREE(extreme, suffix, type, choose, add)                                      \
  __SOFTWARP_BOTH type __vi##extreme##3_##suffix(type x, type y, type z) { return choose(choose(x, y), z); } \
  __SOFTWARP_BOTH type __viadd##extreme##_##suffix(type x, type y, type z) { return choose(type(add(x, y)), z); }
#define __SOFTWARP_EXTREME_RELU(extreme, suffix, type, choose, larger)                                     \
  __SOFTWARP_BOTH type __vi##extreme##_##suffix##_relu(type x, type y) { return larger(choose(x, y), 0); } \
  __SOFTWARP_BOTH type __vi##extreme##3_##suffix##_relu(type x, type y, type z) {                          \
    return larger(__vi##extreme##3_##suffix(x, y, z), 0);                                                  \
  }                                                                                                        \
  __SOFTWARP_BOTH type __viadd##extreme##_##suffix##_relu(type x, type y, type z) {                        \
    return larger(__viadd##extreme##_##suffix(x, y, z), 0);                                                \
  }
// These also say whether the first argument was chosen.
#define __SOFTWARP_EXTREME_OF_WORDS(extreme, suffix, type)                      \
  __SOFTWARP_BOTH type __vib##extreme##_##suffix(type x, type y, bool *first) { \
    type result = __builtin_elementwise_##extreme(x, y);                        \
    *first = result == x;                                                       \
    return result;                                                              \
  }
#define __SOFTWARP_EXTREME_OF_HALVES(extreme, sign)                                                                   \
  __SOFTWARP_BOTH unsigned __vib##extreme##_##sign##16x2(unsigned x, unsigned y, bool *high_first, bool *low_first) { \
    unsigned result = __v##extreme##sign##2(x, y);                                                                    \
    *high_first = (result ^ x) >> 16 == 0;                                                                            \
    *low_first = (result ^ x) << 16 == 0;                                                                             \
    return result;                                                                                                    \
  }
#define __SOFTWARP_EXTREMES(extreme)                                                                             \
  __SOFTWARP_EXTREME_OF_THREE(extreme, s32, int, __builtin_elementwise_##extreme, __softwarp::wrapping_add)      \
  __SOFTWARP_EXTREME_OF_THREE(extreme, u32, unsigned, __builtin_elementwise_##extreme, __softwarp::wrapping_add) \
  __SOFTWARP_EXTREME_OF_THREE(extreme, s16x2, unsigned, __v##extreme##s2, __vadd2)                               \
  __SOFTWARP_EXTREME_OF_THREE(extreme, u16x2, unsigned, __v##extreme##u2, __vadd2)                               \
  __SOFTWARP_EXTREME_RELU(extreme, s32, int, __builtin_elementwise_##extreme, __builtin_elementwise_max)         \
  __SOFTWARP_EXTREME_RELU(extreme, s16x2, unsigned, __v##extreme##s2, __vmaxs2)                                  \
  __SOFTWARP_EXTREME_OF_WORDS(extreme, s32, int)                                                                 \
  __SOFTWARP_EXTREME_OF_WORDS(extreme, u32, unsigned)                                                            \
  __SOFTWARP_EXTREME_OF_HALVES(extreme, s)                                                                       \
  __SOFTWARP_EXTREME_OF_HALVES(extreme, u)

__SOFTWARP_EXTREMES(min)
__SOFTWARP_EXTREMES(max)
