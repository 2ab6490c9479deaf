// CUDA's vector types, with the arithmetic that they have on AMD's cards.
// The operators are templates, so that a program's own win without a clash.
#pragma once

#ifndef __CUDACC_RTC__
#include <string.h>
#include <vector_functions.h>
#include <vector_types.h>
#endif

namespace softwarp_hip {

// Empty but for the vector types.
template <class T> struct vector {};

#define __SOFTWARP_VECTOR(name)          \
  template <> struct vector<name> {      \
    typedef name type;                   \
    typedef decltype(name::x) element;   \
  };
#define __SOFTWARP_VECTORS(name) \
  __SOFTWARP_VECTOR(name##1) __SOFTWARP_VECTOR(name##2) __SOFTWARP_VECTOR(name##3) __SOFTWARP_VECTOR(name##4)

// NVRTC has no system headers, and would warn in each program's log that CUDA 13 deprecates `double4`.
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1444
#endif
__SOFTWARP_VECTORS(char) __SOFTWARP_VECTORS(uchar) __SOFTWARP_VECTORS(short) __SOFTWARP_VECTORS(ushort)
__SOFTWARP_VECTORS(int) __SOFTWARP_VECTORS(uint) __SOFTWARP_VECTORS(long) __SOFTWARP_VECTORS(ulong)
__SOFTWARP_VECTORS(longlong) __SOFTWARP_VECTORS(ulonglong) __SOFTWARP_VECTORS(float) __SOFTWARP_VECTORS(double)
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic pop
#endif

template <class V> struct elements {
  typedef typename vector<V>::element element;
  static constexpr int count = sizeof(V) / sizeof(element);
  element at[count];

  __host__ __device__ explicit elements(V from) { memcpy(at, &from, sizeof at); }
  __host__ __device__ explicit elements(element each) {
    for (element &one : at) one = each;
  }
  __host__ __device__ V packed() const {
    V to;
    memcpy(&to, at, sizeof at);
    return to;
  }
};

} // namespace softwarp_hip

#define __SOFTWARP_ON_VECTORS template <class V, class = typename softwarp_hip::vector<V>::type> __host__ __device__ inline
#define __SOFTWARP_ELEMENT typename softwarp_hip::vector<V>::element
#define __SOFTWARP_ZIP(sign, Left, Right)                          \
  __SOFTWARP_ON_VECTORS V operator sign(Left left, Right right) {  \
    softwarp_hip::elements<V> a(left), b(right);                   \
    for (int i = 0; i < a.count; i++) a.at[i] sign##= b.at[i];     \
    return a.packed();                                             \
  }
#define __SOFTWARP_ARITHMETIC(sign)                                                           \
  __SOFTWARP_ZIP(sign, V, V)                                                                  \
  __SOFTWARP_ZIP(sign, V, __SOFTWARP_ELEMENT)                                                 \
  __SOFTWARP_ZIP(sign, __SOFTWARP_ELEMENT, V)                                                 \
  __SOFTWARP_ON_VECTORS V &operator sign##=(V &left, V right) { return left = left sign right; } \
  __SOFTWARP_ON_VECTORS V &operator sign##=(V &left, __SOFTWARP_ELEMENT right) { return left = left sign right; }
#define __SOFTWARP_UNARY(sign)                  \
  __SOFTWARP_ON_VECTORS V operator sign(V of) { \
    softwarp_hip::elements<V> a(of);            \
    for (auto &one : a.at) one = sign one;      \
    return a.packed();                          \
  }

__SOFTWARP_ARITHMETIC(+) __SOFTWARP_ARITHMETIC(-) __SOFTWARP_ARITHMETIC(*) __SOFTWARP_ARITHMETIC(/)
__SOFTWARP_ARITHMETIC(%) __SOFTWARP_ARITHMETIC(&) __SOFTWARP_ARITHMETIC(|) __SOFTWARP_ARITHMETIC(^)
__SOFTWARP_ARITHMETIC(<<) __SOFTWARP_ARITHMETIC(>>)
__SOFTWARP_UNARY(-) __SOFTWARP_UNARY(~)

__SOFTWARP_ON_VECTORS bool operator==(V left, V right) {
  softwarp_hip::elements<V> a(left), b(right);
  for (int i = 0; i < a.count; i++)
    if (a.at[i] != b.at[i]) return false;
  return true;
}

__SOFTWARP_ON_VECTORS bool operator!=(V left, V right) { return !(left == right); }
