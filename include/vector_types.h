/* The short vector types and dim3. */
#pragma once

#include "host_defines.h"

/* Two and four elements are aligned to their size, up to 16 bytes; one and three like the element. */
#define __SOFTWARP_VECTOR4(name, element, alignment) \
  typedef struct __align__(alignment) name { element x, y, z, w; } name;
#define __SOFTWARP_VECTORS(name, element)                                          \
  typedef struct name##1 { element x; } name##1;                                   \
  typedef struct __align__(2 * sizeof(element)) name##2 { element x, y; } name##2; \
  typedef struct name##3 { element x, y, z; } name##3;                             \
  __SOFTWARP_VECTOR4(name##4, element, sizeof(element) < 4 ? 4 * sizeof(element) : 16)
#define __SOFTWARP_WIDE_VECTORS(name, element) \
  __SOFTWARP_VECTOR4(name##4_16a, element, 16) __SOFTWARP_VECTOR4(name##4_32a, element, 32)

/* Apply a macro to the name and element of each family of vectors, and of those with 8-byte elements. */
#define __SOFTWARP_EACH_WIDE_VECTOR(apply) \
  apply(long, long)                        \
  apply(ulong, unsigned long)              \
  apply(longlong, long long)               \
  apply(ulonglong, unsigned long long)     \
  apply(double, double)
#define __SOFTWARP_EACH_VECTOR(apply) \
  apply(char, signed char)            \
  apply(uchar, unsigned char)         \
  apply(short, short)                 \
  apply(ushort, unsigned short)       \
  apply(int, int)                     \
  apply(uint, unsigned int)           \
  apply(float, float)                 \
  __SOFTWARP_EACH_WIDE_VECTOR(apply)

__SOFTWARP_EACH_VECTOR(__SOFTWARP_VECTORS)
__SOFTWARP_EACH_WIDE_VECTOR(__SOFTWARP_WIDE_VECTORS)

typedef struct dim3 {
  unsigned int x, y, z;
#if defined(__cplusplus) && __cplusplus >= 201103L
  __SOFTWARP_BOTH constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1) : x(vx), y(vy), z(vz) {}
  __SOFTWARP_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __SOFTWARP_BOTH constexpr operator uint3() const { return uint3{x, y, z}; }
#elif defined(__cplusplus)
  dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1) : x(vx), y(vy), z(vz) {}
  dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
#endif
} dim3;
