// min and max for host and device. They are templates so that a program's own definitions win without a clash.
#pragma once

#include "../../host_defines.h"

#define __SOFTWARP_EXTREME(name, extreme, result, left, right)           \
  template <class = void> __SOFTWARP_BOTH result name(left x, right y) { \
    return __builtin_elementwise_##extreme((result)x, (result)y);        \
  }
// A mixed pair is converted as for any operator.
#define __SOFTWARP_EXTREME_PAIRS(extreme, lesser, greater)       \
  __SOFTWARP_EXTREME(extreme, extreme, lesser, lesser, lesser)   \
  __SOFTWARP_EXTREME(extreme, extreme, greater, lesser, greater) \
  __SOFTWARP_EXTREME(extreme, extreme, greater, greater, lesser) \
  __SOFTWARP_EXTREME(extreme, extreme, greater, greater, greater)
#define __SOFTWARP_EXTREME_OVERLOADS(extreme)                               \
  __SOFTWARP_EXTREME_PAIRS(extreme, int, unsigned)                          \
  __SOFTWARP_EXTREME_PAIRS(extreme, long, unsigned long)                    \
  __SOFTWARP_EXTREME_PAIRS(extreme, long long, unsigned long long)          \
  __SOFTWARP_EXTREME_PAIRS(extreme, float, double)                          \
  __SOFTWARP_EXTREME(u##extreme, extreme, unsigned, unsigned, unsigned)     \
  __SOFTWARP_EXTREME(ll##extreme, extreme, long long, long long, long long) \
  __SOFTWARP_EXTREME(ull##extreme, extreme, unsigned long long, unsigned long long, unsigned long long)

__SOFTWARP_EXTREME_OVERLOADS(min)
__SOFTWARP_EXTREME_OVERLOADS(max)
