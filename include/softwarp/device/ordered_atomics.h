// The __nv_atomic functions, which take a memory order and a scope: a relaxed access between the fences it calls for.
#pragma once

#include "atomics.h"

#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// One of three things, for the block, the device and the system. A cluster gets the device's.
#define __SOFTWARP_BY_SCOPE(block, device, system) \
  (scope <= __NV_THREAD_SCOPE_BLOCK ? block : scope < __NV_THREAD_SCOPE_SYSTEM ? device : system)
#define __SOFTWARP_IN_SCOPE(name, ...) \
  __SOFTWARP_BY_SCOPE(name##_block(__VA_ARGS__), name(__VA_ARGS__), name##_system(__VA_ARGS__))

__SOFTWARP_DEVICE void __nv_atomic_thread_fence(int order, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  if (order != __NV_ATOMIC_RELAXED) __SOFTWARP_BY_SCOPE(__nvvm_membar_cta(), __nvvm_membar_gl(), __nvvm_membar_sys());
}

namespace __softwarp {

// Fences before the access that it guards if that releases, and after it if that acquires.
struct Fences {
  int order, scope;
  __SOFTWARP_DEVICE Fences(int order, int scope) : order(order), scope(scope) {
    if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
  __SOFTWARP_DEVICE ~Fences() {
    if (order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
};

// The types that the plain atomic functions take for a type: to add it, and to compare it.
template <class _Value> struct Operand {
  using Sum = Word<_Value>;
  using Compared = _Value;
};
template <> struct Operand<float> {
  using Sum = float;
};
template <> struct Operand<double> {
  using Sum = double;
};
template <> struct Operand<long> {
  using Sum = unsigned long long;
  using Compared = long long;
};
template <> struct Operand<unsigned long> {
  using Sum = unsigned long long;
  using Compared = Sum;
};

}  // namespace __softwarp

#define __SOFTWARP_ORDER int order, int scope = __NV_THREAD_SCOPE_SYSTEM
#define __SOFTWARP_VALUE typename __softwarp::Same<_Value>::Type
#define __SOFTWARP_ORDERED(name, plain, type, operand)                                                       \
  template <class _Value>                                                                                    \
  __SOFTWARP_DEVICE _Value name(_Value *address, __SOFTWARP_VALUE value, __SOFTWARP_ORDER) {                 \
    using _Operand = type;                                                                                   \
    __softwarp::Fences fences(order, scope);                                                                 \
    _Operand converted = operand __builtin_bit_cast(_Operand, value);                                        \
    return __builtin_bit_cast(_Value, _Operand(__SOFTWARP_IN_SCOPE(plain, (_Operand *)address, converted))); \
  }
#define __SOFTWARP_UPDATE(name, ...)                                                                     \
  __SOFTWARP_ORDERED(__nv_atomic_fetch_##name, __VA_ARGS__)                                              \
  template <class _Value>                                                                                \
  __SOFTWARP_DEVICE void __nv_atomic_##name(_Value *address, __SOFTWARP_VALUE value, __SOFTWARP_ORDER) { \
    __nv_atomic_fetch_##name(address, value, order, scope);                                              \
  }

__SOFTWARP_UPDATE(add, atomicAdd, typename __softwarp::Operand<_Value>::Sum, )
__SOFTWARP_UPDATE(sub, atomicAdd, typename __softwarp::Operand<_Value>::Sum, -)
__SOFTWARP_UPDATE(and, atomicAnd, __softwarp::Word<_Value>, )
__SOFTWARP_UPDATE(or, atomicOr, __softwarp::Word<_Value>, )
__SOFTWARP_UPDATE(xor, atomicXor, __softwarp::Word<_Value>, )
__SOFTWARP_UPDATE(min, atomicMin, typename __softwarp::Operand<_Value>::Compared, )
__SOFTWARP_UPDATE(max, atomicMax, typename __softwarp::Operand<_Value>::Compared, )
__SOFTWARP_ORDERED(__nv_atomic_exchange_n, atomicExch, __softwarp::Word<_Value>, )

template <class _Value>
__SOFTWARP_DEVICE bool __nv_atomic_compare_exchange_n(_Value *address, _Value *expected, __SOFTWARP_VALUE value, bool,
                                                      int order, int, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  using _Word = __softwarp::Word<_Value>;
  __softwarp::Fences fences(order, scope);
  _Word wanted = __builtin_bit_cast(_Word, *expected);
  _Word found = __SOFTWARP_IN_SCOPE(atomicCAS, (_Word *)address, wanted, __builtin_bit_cast(_Word, value));
  if (found != wanted) *expected = __builtin_bit_cast(_Value, found);
  return found == wanted;
}

// In PTX, a volatile access is a relaxed one of the system's scope.
template <class _Value> __SOFTWARP_DEVICE _Value __nv_atomic_load_n(const _Value *address, __SOFTWARP_ORDER) {
  __softwarp::Fences fences(order, scope);
  __softwarp::Word<_Value> word = *(const volatile __softwarp::Word<_Value> *)address;
  return __builtin_bit_cast(_Value, word);
}

template <class _Value>
__SOFTWARP_DEVICE void __nv_atomic_store_n(_Value *address, __SOFTWARP_VALUE value, __SOFTWARP_ORDER) {
  __softwarp::Fences fences(order, scope);
  *(volatile __softwarp::Word<_Value> *)address = __builtin_bit_cast(__softwarp::Word<_Value>, value);
}

// The same, with values passed through pointers.

template <class _Value>
__SOFTWARP_DEVICE void __nv_atomic_load(const _Value *address, _Value *found, __SOFTWARP_ORDER) {
  *found = __nv_atomic_load_n(address, order, scope);
}

template <class _Value>
__SOFTWARP_DEVICE void __nv_atomic_store(_Value *address, const _Value *value, __SOFTWARP_ORDER) {
  __nv_atomic_store_n(address, *value, order, scope);
}

template <class _Value>
__SOFTWARP_DEVICE void __nv_atomic_exchange(_Value *address, const _Value *value, _Value *found, __SOFTWARP_ORDER) {
  *found = __nv_atomic_exchange_n(address, *value, order, scope);
}

template <class _Value>
__SOFTWARP_DEVICE bool __nv_atomic_compare_exchange(_Value *address, _Value *expected, const _Value *value, bool weak,
                                                    int order, int failure_order,
                                                    int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, order, failure_order, scope);
}
