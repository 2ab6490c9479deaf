// The votes and shuffles of CUDA 8, which take no mask: the lanes that happen to be together take part.
// They are the least specific of templates, so that a program's own replacements win without a clash.
#pragma once

#include "warp.h"

#define __SOFTWARP_MASKLESS(name) __attribute__((deprecated("removed in CUDA 13; use " #name "_sync"))) __SOFTWARP_DEVICE

#define __SOFTWARP_MASKLESS_VOTE(name, result)                                                     \
  template <class... _None> __SOFTWARP_MASKLESS(name) result name(int predicate, _None... none) { \
    return name##_sync(__activemask(), predicate, none...);                                        \
  }
#define __SOFTWARP_MASKLESS_SHUFFLE(name, selector)                                                              \
  template <class _Value, class... _Width>                                                                       \
  __SOFTWARP_MASKLESS(name)                                                                                      \
  auto name(_Value value, selector lane, _Width... width) -> decltype(name##_sync(0u, value, lane, width...)) { \
    return name##_sync(__activemask(), value, lane, width...);                                                   \
  }

__SOFTWARP_MASKLESS_VOTE(__all, int)
__SOFTWARP_MASKLESS_VOTE(__any, int)
__SOFTWARP_MASKLESS_VOTE(__ballot, unsigned)
__SOFTWARP_MASKLESS_SHUFFLE(__shfl, int)
__SOFTWARP_MASKLESS_SHUFFLE(__shfl_up, unsigned)
__SOFTWARP_MASKLESS_SHUFFLE(__shfl_down, unsigned)
__SOFTWARP_MASKLESS_SHUFFLE(__shfl_xor, int)
