/* make_float4 and its relatives. */
#pragma once

#include "vector_types.h"

#define __SOFTWARP_MAKE(name, parameters, ...)  \
  __SOFTWARP_BOTH name make_##name parameters { \
    name made = {__VA_ARGS__};                  \
    return made;                                \
  }
#define __SOFTWARP_MAKE4(name, element) __SOFTWARP_MAKE(name, (element x, element y, element z, element w), x, y, z, w)
#define __SOFTWARP_MAKERS(name, element)                               \
  __SOFTWARP_MAKE(name##1, (element x), x)                             \
  __SOFTWARP_MAKE(name##2, (element x, element y), x, y)               \
  __SOFTWARP_MAKE(name##3, (element x, element y, element z), x, y, z) \
  __SOFTWARP_MAKE4(name##4, element)
#define __SOFTWARP_WIDE_MAKERS(name, element) \
  __SOFTWARP_MAKE4(name##4_16a, element) __SOFTWARP_MAKE4(name##4_32a, element)

__SOFTWARP_EACH_VECTOR(__SOFTWARP_MAKERS)
__SOFTWARP_EACH_WIDE_VECTOR(__SOFTWARP_WIDE_MAKERS)
