// The atomics that HIP has and CUDA lacks. They are templates, so that a program's own win without a clash.
#pragma once

#define __SOFTWARP_ATOMIC template <class = void> __device__ __forceinline__

namespace softwarp_hip {

template <int bytes> struct word { typedef unsigned type; };
template <> struct word<8> { typedef unsigned long long type; };

template <class To, class From> __device__ __forceinline__ To bits(From from) {
  static_assert(sizeof(To) == sizeof(From), "this atomic needs a value of 4 or 8 bytes");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> __device__ __forceinline__ T compare_and_swap(T *address, T expected, T value) {
  typedef typename word<sizeof(T)>::type Word;
  return bits<T>(atomicCAS((Word *)address, bits<Word>(expected), bits<Word>(value)));
}

template <class T> __device__ __forceinline__ bool is_same(T one, T other) {
  typedef typename word<sizeof(T)>::type Word;
  return bits<Word>(one) == bits<Word>(other);
}

// It starts from a guess, since a plain load would race.
template <bool is_maximum, class T> __device__ __forceinline__ T extreme(T *address, T value) {
  for (T expected = value, found;; expected = found) {
    found = compare_and_swap(address, expected, value);
    if (is_same(found, expected) || !(is_maximum ? found < value : value < found)) return found;
  }
}

// Does an access between the fences of its memory order: 0 is relaxed, 3 release, 4 and 5 both. Any scope is the device.
template <class Access> __device__ __forceinline__ auto ordered(int order, Access access) -> decltype(access()) {
  struct acquire {
    bool is_wanted;
    __device__ ~acquire() {
      if (is_wanted) __threadfence();
    }
  } afterwards = {order != 0 && order != 3};
  if (order >= 3) __threadfence();
  return access();
}

template <class T> struct same { typedef T type; };

template <class T> __device__ __forceinline__ T load(const T *address) { return *(const volatile T *)address; }

template <class T> __device__ __forceinline__ void store(T *address, typename same<T>::type value) {
  *(volatile T *)address = value;
}

template <class T> __device__ __forceinline__ bool compare_exchange(T *address, T *expected, typename same<T>::type value) {
  T wanted = *expected;
  *expected = compare_and_swap(address, wanted, value);
  return is_same(*expected, wanted);
}

} // namespace softwarp_hip

// `uint64_t` and `size_t` are `unsigned long`, which CUDA's atomics do not take.
#define __SOFTWARP_AS(name, Type, Cuda) \
  __SOFTWARP_ATOMIC Type name(Type *address, Type value) { return name((Cuda *)address, (Cuda)value); }
#define __SOFTWARP_AS_UNSIGNED(name)                       \
  __SOFTWARP_AS(name, unsigned long, unsigned long long)   \
  __SOFTWARP_AS(name, long, unsigned long long)
#define __SOFTWARP_EXTREMES(name, is_maximum)                                \
  __SOFTWARP_AS(name, unsigned long, unsigned long long)                     \
  __SOFTWARP_AS(name, long, long long)                                       \
  __SOFTWARP_ATOMIC float name(float *address, float value) {                \
    return softwarp_hip::extreme<is_maximum>(address, value);                \
  }                                                                          \
  __SOFTWARP_ATOMIC double name(double *address, double value) {             \
    return softwarp_hip::extreme<is_maximum>(address, value);                \
  }
#define __SOFTWARP_SUBTRACT(Type) \
  __SOFTWARP_ATOMIC Type atomicSub(Type *address, Type value) { return atomicAdd(address, -value); }
#define __SOFTWARP_SWAP(Type)                                                \
  __SOFTWARP_ATOMIC Type atomicCAS(Type *address, Type expected, Type value) { \
    return softwarp_hip::compare_and_swap(address, expected, value);         \
  }

__SOFTWARP_AS_UNSIGNED(atomicAdd) __SOFTWARP_AS_UNSIGNED(atomicExch)
__SOFTWARP_AS_UNSIGNED(atomicAnd) __SOFTWARP_AS_UNSIGNED(atomicOr) __SOFTWARP_AS_UNSIGNED(atomicXor)
__SOFTWARP_EXTREMES(atomicMin, false) __SOFTWARP_EXTREMES(atomicMax, true)
__SOFTWARP_SUBTRACT(unsigned long) __SOFTWARP_SUBTRACT(unsigned long long)
__SOFTWARP_SUBTRACT(float) __SOFTWARP_SUBTRACT(double)
__SOFTWARP_SWAP(unsigned long) __SOFTWARP_SWAP(float) __SOFTWARP_SWAP(double)

__SOFTWARP_ATOMIC double atomicExch(double *address, double value) {
  return __longlong_as_double(atomicExch((unsigned long long *)address, (unsigned long long)__double_as_longlong(value)));
}

#define atomicAddNoRet(address, value) ((void)atomicAdd(address, value))
#define safeAtomicAdd atomicAdd
#define safeAtomicMin atomicMin
#define safeAtomicMax atomicMax
#define unsafeAtomicAdd atomicAdd
#define unsafeAtomicMin atomicMin
#define unsafeAtomicMax atomicMax

#ifndef __HIP_MEMORY_SCOPE_AGENT
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#endif

#define __SOFTWARP_ORDERED(order, access) softwarp_hip::ordered(int(order), [&] { return access; })
#define __hip_atomic_load(address, order, scope) __SOFTWARP_ORDERED(order, softwarp_hip::load(address))
#define __hip_atomic_store(address, value, order, scope) __SOFTWARP_ORDERED(order, softwarp_hip::store(address, value))
#define __hip_atomic_exchange(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicExch(address, value))
#define __hip_atomic_fetch_add(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicAdd(address, value))
#define __hip_atomic_fetch_sub(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicSub(address, value))
#define __hip_atomic_fetch_and(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicAnd(address, value))
#define __hip_atomic_fetch_or(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicOr(address, value))
#define __hip_atomic_fetch_xor(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicXor(address, value))
#define __hip_atomic_fetch_min(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicMin(address, value))
#define __hip_atomic_fetch_max(address, value, order, scope) __SOFTWARP_ORDERED(order, atomicMax(address, value))
#define __hip_atomic_compare_exchange_strong(address, expected, value, order, failure, scope) \
  __SOFTWARP_ORDERED(order, softwarp_hip::compare_exchange(address, expected, value))
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong
