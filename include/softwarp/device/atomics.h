// Atomic functions, for the device and with the suffixes _block and _system.
//
// The plain ones use clang's builtins, so that the optimiser can prove a pointer shared or global. The scoped ones
// are assembly, because clang's builtins for them compare unsigned numbers as signed.
#pragma once

#include "../../vector_types.h"
#include "memory.h"

#define __SOFTWARP_SCOPED_ATOMIC(name, instruction, type, in)                                        \
  __SOFTWARP_DEVICE type name(type *address, type value) {                                           \
    asm volatile(instruction " %0, [%1], %2;" : "=" in(value) : "l"(address), in(value) : "memory"); \
    return value;                                                                                    \
  }
#define __SOFTWARP_ATOMIC(name, operation, type, in, builtin, builtin_type)        \
  __SOFTWARP_DEVICE type name(type *address, type value) {                         \
    return __builtin_bit_cast(type, __nvvm_atom_##builtin((builtin_type *)address, \
        __builtin_bit_cast(builtin_type, value)));                                 \
  }                                                                                \
  __SOFTWARP_SCOPED_ATOMIC(name##_block, "atom.cta." operation, type, in)          \
  __SOFTWARP_SCOPED_ATOMIC(name##_system, "atom.sys." operation, type, in)

// For an operation that does not care about signs.
#define __SOFTWARP_INTEGER_ATOMICS(name, operation, builtin)                   \
  __SOFTWARP_ATOMIC(name, operation "32", int, "r", builtin##_gen_i, int)      \
  __SOFTWARP_ATOMIC(name, operation "32", unsigned, "r", builtin##_gen_i, int) \
  __SOFTWARP_ATOMIC(name, operation "64", unsigned long long, "l", builtin##_gen_ll, long long)
#define __SOFTWARP_BITWISE_ATOMICS(name, operation)            \
  __SOFTWARP_INTEGER_ATOMICS(name, #operation ".b", operation) \
  __SOFTWARP_ATOMIC(name, #operation ".b64", long long, "l", operation##_gen_ll, long long)
#define __SOFTWARP_EXTREME_ATOMICS(name, operation)                                         \
  __SOFTWARP_ATOMIC(name, #operation ".s32", int, "r", operation##_gen_i, int)              \
  __SOFTWARP_ATOMIC(name, #operation ".u32", unsigned, "r", operation##_gen_ui, unsigned)   \
  __SOFTWARP_ATOMIC(name, #operation ".s64", long long, "l", operation##_gen_ll, long long) \
  __SOFTWARP_ATOMIC(name, #operation ".u64", unsigned long long, "l", operation##_gen_ull, unsigned long long)

__SOFTWARP_INTEGER_ATOMICS(atomicAdd, "add.u", add)
__SOFTWARP_ATOMIC(atomicAdd, "add.f32", float, "f", add_gen_f, float)
__SOFTWARP_ATOMIC(atomicAdd, "add.f64", double, "d", add_gen_d, double)
__SOFTWARP_INTEGER_ATOMICS(atomicExch, "exch.b", xchg)
__SOFTWARP_ATOMIC(atomicExch, "exch.b32", float, "f", xchg_gen_i, int)
__SOFTWARP_ATOMIC(atomicInc, "inc.u32", unsigned, "r", inc_gen_ui, unsigned)
__SOFTWARP_ATOMIC(atomicDec, "dec.u32", unsigned, "r", dec_gen_ui, unsigned)
__SOFTWARP_BITWISE_ATOMICS(atomicAnd, and)
__SOFTWARP_BITWISE_ATOMICS(atomicOr, or)
__SOFTWARP_BITWISE_ATOMICS(atomicXor, xor)
__SOFTWARP_EXTREME_ATOMICS(atomicMin, min)
__SOFTWARP_EXTREME_ATOMICS(atomicMax, max)

#define __SOFTWARP_SCOPED_CAS(name, instruction, type, in)                                                \
  __SOFTWARP_DEVICE type name(type *address, type expected, type value) {                                 \
    asm volatile(instruction " %0, [%1], %2, %3;" : "=" in(value) : "l"(address), in(expected), in(value) \
        : "memory");                                                                                      \
    return value;                                                                                         \
  }
#define __SOFTWARP_CAS(type, in, suffix)                                       \
  __SOFTWARP_DEVICE type atomicCAS(type *address, type expected, type value) { \
    return __sync_val_compare_and_swap(address, expected, value);              \
  }                                                                            \
  __SOFTWARP_SCOPED_CAS(atomicCAS_block, "atom.cta.cas" suffix, type, in)      \
  __SOFTWARP_SCOPED_CAS(atomicCAS_system, "atom.sys.cas" suffix, type, in)

__SOFTWARP_CAS(int, "r", ".b32")
__SOFTWARP_CAS(unsigned, "r", ".b32")
__SOFTWARP_CAS(unsigned long long, "l", ".b64")
__SOFTWARP_SCOPED_CAS(atomicCAS, "atom.cas.b16", unsigned short, "h")

namespace __softwarp {
struct Halves {
  unsigned long long low, high;
};
// The type itself, if the 128-bit atomics take it.
template <class _Value, bool = sizeof(_Value) == 16 && alignof(_Value) >= 16> struct Atomic128 {};
template <class _Value> struct Atomic128<_Value, true> {
  using Type = _Value;
};
}  // namespace __softwarp

// Subtraction, and the vector and 128-bit operations of sm_90.
#define __SOFTWARP_ATOMICS_OF_SCOPE(suffix, atom)                                                                 \
  __SOFTWARP_DEVICE int atomicSub##suffix(int *address, int value) {                                              \
    return atomicAdd##suffix(address, int(0u - value));                                                           \
  }                                                                                                               \
  __SOFTWARP_DEVICE unsigned atomicSub##suffix(unsigned *address, unsigned value) {                               \
    return atomicAdd##suffix(address, 0u - value);                                                                \
  }                                                                                                               \
  __SOFTWARP_DEVICE float2 atomicAdd##suffix(float2 *address, float2 v) {                                         \
    asm volatile(atom ".add.v2.f32 {%0, %1}, [%2], {%3, %4};"                                                     \
                 : "=f"(v.x), "=f"(v.y)                                                                           \
                 : "l"(address), "f"(v.x), "f"(v.y)                                                               \
                 : "memory");                                                                                     \
    return v;                                                                                                     \
  }                                                                                                               \
  __SOFTWARP_DEVICE float4 atomicAdd##suffix(float4 *address, float4 v) {                                         \
    asm volatile(atom ".add.v4.f32 {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"                                     \
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)                                                     \
                 : "l"(address), "f"(v.x), "f"(v.y), "f"(v.z), "f"(v.w)                                           \
                 : "memory");                                                                                     \
    return v;                                                                                                     \
  }                                                                                                               \
  template <class _Value, class = typename __softwarp::Atomic128<_Value>::Type>                                   \
  __SOFTWARP_DEVICE _Value atomicExch##suffix(_Value *address, _Value value) {                                    \
    auto v = __builtin_bit_cast(__softwarp::Halves, value);                                                       \
    asm volatile("{ .reg .b128 found, value; mov.b128 value, {%3, %4}; "                                          \
                 atom ".exch.b128 found, [%2], value; mov.b128 {%0, %1}, found; }"                                \
                 : "=l"(v.low), "=l"(v.high)                                                                      \
                 : "l"(address), "l"(v.low), "l"(v.high)                                                          \
                 : "memory");                                                                                     \
    return __builtin_bit_cast(_Value, v);                                                                         \
  }                                                                                                               \
  template <class _Value, class = typename __softwarp::Atomic128<_Value>::Type>                                   \
  __SOFTWARP_DEVICE _Value atomicCAS##suffix(_Value *address, _Value expected, _Value value) {                    \
    auto e = __builtin_bit_cast(__softwarp::Halves, expected), v = __builtin_bit_cast(__softwarp::Halves, value); \
    asm volatile("{ .reg .b128 found, expected, value; mov.b128 expected, {%3, %4}; mov.b128 value, {%5, %6}; "   \
                 atom ".cas.b128 found, [%2], expected, value; mov.b128 {%0, %1}, found; }"                       \
                 : "=l"(v.low), "=l"(v.high)                                                                      \
                 : "l"(address), "l"(e.low), "l"(e.high), "l"(v.low), "l"(v.high)                                 \
                 : "memory");                                                                                     \
    return __builtin_bit_cast(_Value, v);                                                                         \
  }

__SOFTWARP_ATOMICS_OF_SCOPE(, "atom")
__SOFTWARP_ATOMICS_OF_SCOPE(_block, "atom.cta")
__SOFTWARP_ATOMICS_OF_SCOPE(_system, "atom.sys")
