// Address spaces, and loads and stores with cache hints.
#pragma once

#include <stddef.h>

#include "../../host_defines.h"

#define __SOFTWARP_SPACE(title, name, short_name, number)                                                       \
  __SOFTWARP_DEVICE unsigned __is##title(const void *pointer) { return __nvvm_isspacep_##short_name(pointer); } \
  __SOFTWARP_DEVICE size_t __cvta_generic_to_##name(const void *pointer) {                                      \
    return (size_t)(const void __attribute__((address_space(number))) *)pointer;                                \
  }                                                                                                             \
  __SOFTWARP_DEVICE void *__cvta_##name##_to_generic(size_t address) {                                          \
    return (void *)(void __attribute__((address_space(number))) *)address;                                      \
  }

__SOFTWARP_SPACE(Global, global, global, 1)
__SOFTWARP_SPACE(Shared, shared, shared, 3)
__SOFTWARP_SPACE(Constant, constant, const, 4)
__SOFTWARP_SPACE(Local, local, local, 5)

namespace __softwarp {

typedef unsigned Quad __attribute__((ext_vector_type(4)));

// The unsigned type that one instruction moves for a value. A type that no instruction moves has none.
template <int _Bytes> struct WordOfSize {};
template <> struct WordOfSize<1> {
  using Type = unsigned char;
};
template <> struct WordOfSize<2> {
  using Type = unsigned short;
};
template <> struct WordOfSize<4> {
  using Type = unsigned;
};
template <> struct WordOfSize<8> {
  using Type = unsigned long long;
};
template <> struct WordOfSize<16> {
  using Type = Quad;
};
template <class _Value> using Word = typename WordOfSize<alignof(_Value) >= sizeof(_Value) ? sizeof(_Value) : 0>::Type;

// Keeps a parameter out of template deduction, so that its argument is converted.
template <class _Value> struct Same {
  using Type = _Value;
};

__SOFTWARP_DEVICE unsigned char load_read_only(const unsigned char *from) { return __nvvm_ldg_uc(from); }
__SOFTWARP_DEVICE unsigned short load_read_only(const unsigned short *from) { return __nvvm_ldg_us(from); }
__SOFTWARP_DEVICE unsigned load_read_only(const unsigned *from) { return __nvvm_ldg_ui(from); }
__SOFTWARP_DEVICE unsigned long long load_read_only(const unsigned long long *from) { return __nvvm_ldg_ull(from); }
__SOFTWARP_DEVICE Quad load_read_only(const Quad *from) { return __nvvm_ldg_ui4(from); }

}  // namespace __softwarp

template <class _Value, class _Word = __softwarp::Word<_Value>> __SOFTWARP_DEVICE _Value __ldg(const _Value *from) {
  return __builtin_bit_cast(_Value, __softwarp::load_read_only((const _Word *)from));
}
__SOFTWARP_DEVICE float __ldg(const float *from) { return __nvvm_ldg_f(from); }
__SOFTWARP_DEVICE double __ldg(const double *from) { return __nvvm_ldg_d(from); }

#define __SOFTWARP_LOAD(hint)                                                                                \
  template <class _Value, class _Word = __softwarp::Word<_Value>>                                            \
  __SOFTWARP_DEVICE _Value __ld##hint(const _Value *from) {                                                  \
    _Word word;                                                                                              \
    if constexpr (sizeof word == 1) {                                                                        \
      unsigned short widened;                                                                                \
      asm volatile("ld.global." #hint ".u8 %0, [%1];" : "=h"(widened) : "l"(from) : "memory");               \
      word = widened;                                                                                        \
    } else if constexpr (sizeof word == 2) {                                                                 \
      asm volatile("ld.global." #hint ".b16 %0, [%1];" : "=h"(word) : "l"(from) : "memory");                 \
    } else if constexpr (sizeof word == 4) {                                                                 \
      asm volatile("ld.global." #hint ".b32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");                 \
    } else if constexpr (sizeof word == 8) {                                                                 \
      asm volatile("ld.global." #hint ".b64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");                 \
    } else {                                                                                                 \
      unsigned x, y, z, w;                                                                                   \
      asm volatile("ld.global." #hint ".v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) \
          : "l"(from) : "memory");                                                                           \
      word = _Word{x, y, z, w};                                                                              \
    }                                                                                                        \
    return __builtin_bit_cast(_Value, word);                                                                 \
  }

__SOFTWARP_LOAD(ca)
__SOFTWARP_LOAD(cg)
__SOFTWARP_LOAD(cs)
__SOFTWARP_LOAD(lu)
__SOFTWARP_LOAD(cv)

#define __SOFTWARP_STORE(hint)                                                                          \
  template <class _Value, class _Word = __softwarp::Word<_Value>>                                       \
  __SOFTWARP_DEVICE void __st##hint(_Value *to, typename __softwarp::Same<_Value>::Type value) {        \
    _Word word = __builtin_bit_cast(_Word, value);                                                      \
    if constexpr (sizeof word == 1) {                                                                   \
      asm volatile("st.global." #hint ".u8 [%0], %1;" ::"l"(to), "h"((unsigned short)word) : "memory"); \
    } else if constexpr (sizeof word == 2) {                                                            \
      asm volatile("st.global." #hint ".b16 [%0], %1;" ::"l"(to), "h"(word) : "memory");                \
    } else if constexpr (sizeof word == 4) {                                                            \
      asm volatile("st.global." #hint ".b32 [%0], %1;" ::"l"(to), "r"(word) : "memory");                \
    } else if constexpr (sizeof word == 8) {                                                            \
      asm volatile("st.global." #hint ".b64 [%0], %1;" ::"l"(to), "l"(word) : "memory");                \
    } else {                                                                                            \
      asm volatile("st.global." #hint ".v4.b32 [%0], {%1, %2, %3, %4};"                                 \
          ::"l"(to), "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w) : "memory");                    \
    }                                                                                                   \
  }

__SOFTWARP_STORE(wb)
__SOFTWARP_STORE(cg)
__SOFTWARP_STORE(cs)
__SOFTWARP_STORE(wt)
