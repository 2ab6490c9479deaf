// The parts of the C library that a device has, and its clocks.
#pragma once

#include <stddef.h>

#include "../../host_defines.h"

extern "C" {
// clang turns a call of printf into one of vprintf.
__device__ int printf(const char *format, ...);
__device__ int vprintf(const char *format, const char *arguments);
__device__ void *__softwarp_malloc(size_t bytes) __asm__("malloc") __attribute__((nothrow));
__device__ void free(void *pointer) __attribute__((nothrow));
__device__ void __assertfail(const char *text, const char *file, unsigned line, const char *function, size_t char_size);
}

// The optimiser would drop an allocation that is only compared and freed, and take it to have succeeded.
__SOFTWARP_DEVICE void *malloc(size_t bytes) {
  void *pointer = __softwarp_malloc(bytes);
  asm volatile("" ::"l"(pointer));
  return pointer;
}

// What glibc's assert expands to, and its printf under _FORTIFY_SOURCE.
__SOFTWARP_DEVICE void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
  __assertfail(text, file, line, function, sizeof(char));
}
template <class... _Arguments> __SOFTWARP_DEVICE int __printf_chk(int, const char *format, _Arguments... arguments) {
  return printf(format, arguments...);
}

__SOFTWARP_DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__SOFTWARP_DEVICE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

__SOFTWARP_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
__SOFTWARP_DEVICE long clock() { return clock64(); }
__SOFTWARP_DEVICE void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }

__SOFTWARP_DEVICE void __trap() { asm volatile("trap;" ::: "memory"); }
__SOFTWARP_DEVICE void __brkpt() { asm volatile("brkpt;" ::: "memory"); }
// Counts an event for NVIDIA's profiler alone.
__SOFTWARP_DEVICE void __prof_trigger(int) {}
__SOFTWARP_DEVICE void __assume(bool fact) { __builtin_assume(fact); }
