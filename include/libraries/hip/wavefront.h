// HIP's votes and shuffles. They take whichever lanes are active, and masks have 64 bits.
#pragma once

#include "warp_size.h"

#define __SOFTWARP_WAVE static __device__ __forceinline__

namespace softwarp_hip {

#if SOFTWARP_WAVEFRONT_LANES == 64
// Its presence tells softwarp to keep the two warps of a wavefront in step at volatile accesses.
__attribute__((used)) static __device__ int softwarp_wavefronts;

// PTX has no wider masks. To softwarp, a mask of this name means the active lanes of two warps, and the third operand
// chooses between a lane's value and the two halves of a ballot.
template <int answer> __SOFTWARP_WAVE unsigned exchange(unsigned value, unsigned lane) {
  asm volatile("{ .reg .b32 softwarp_wavefront; shfl.sync.idx.b32 %0, %0, %1, %2, softwarp_wavefront; }"
               : "+r"(value)
               : "r"(lane), "n"(answer));
  return value;
}

__SOFTWARP_WAVE unsigned word_of(unsigned value, unsigned lane) { return exchange<0>(value, lane); }

__SOFTWARP_WAVE unsigned long long ballot(int predicate) {
  return (unsigned long long)exchange<2>(predicate, 0) << 32 | exchange<1>(predicate, 0);
}

// There is no lane 64. Asking for it tells `check` that the two warps meet.
__SOFTWARP_WAVE void barrier() {
  asm volatile("" ::: "memory");
  exchange<0>(0, 64);
  asm volatile("" ::: "memory");
}
#else
__SOFTWARP_WAVE unsigned word_of(unsigned value, unsigned lane) { return __shfl_sync(__activemask(), value, lane); }
__SOFTWARP_WAVE unsigned long long ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }
__SOFTWARP_WAVE void barrier() { __syncwarp(__activemask()); }
#endif

__SOFTWARP_WAVE int lane() { return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize; }

template <class T> __SOFTWARP_WAVE T value_of(T value, unsigned lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned &word : words) word = word_of(word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <class T> __SOFTWARP_WAVE T shuffle(T value, int source, int width = warpSize) {
  return value_of(value, (lane() & -width) + (source & (width - 1)));
}

template <class T> __SOFTWARP_WAVE T shuffle_up(T value, unsigned distance, int width = warpSize) {
  return value_of(value, unsigned(lane() & (width - 1)) < distance ? lane() : lane() - distance);
}

template <class T> __SOFTWARP_WAVE T shuffle_down(T value, unsigned distance, int width = warpSize) {
  return value_of(value, distance < unsigned(width - (lane() & (width - 1))) ? lane() + distance : lane());
}

template <class T> __SOFTWARP_WAVE T shuffle_xor(T value, int bits, int width = warpSize) {
  return value_of(value, unsigned(lane() ^ bits) < unsigned((lane() + width) & -width) ? lane() ^ bits : lane());
}

template <class T> __SOFTWARP_WAVE unsigned long long match(T value) {
  unsigned long long peers = 0;
  for (unsigned long long rest = ballot(1), same; rest; rest &= ~same) {
    T first = value_of(value, __ffsll(rest) - 1);
    bool equal = true;
    for (size_t byte = 0; byte < sizeof(T); byte++) equal &= ((char *)&first)[byte] == ((char *)&value)[byte];
    same = ballot(equal);
    if (equal) peers = same;
  }
  return peers;
}

template <class T> __SOFTWARP_WAVE unsigned long long match_all(unsigned long long mask, T value, int *are_equal) {
  mask &= ballot(1);
  *are_equal = (match(value) & mask) == mask;
  return *are_equal ? mask : 0;
}

enum reduction { sum, minimum, maximum, bit_and, bit_or, bit_xor };

template <class T> __SOFTWARP_WAVE T combine(reduction kind, T a, T b) {
  switch (kind) {
  case minimum: return b < a ? b : a;
  case maximum: return a < b ? b : a;
  case bit_and: return a & b;
  case bit_or: return a | b;
  case bit_xor: return a ^ b;
  default: return a + b;
  }
}

// Every active lane takes the same way, whatever its mask.
template <reduction kind, class T> __SOFTWARP_WAVE T reduce(unsigned long long mask, T value) {
  T result = value;
  for (unsigned long long rest = ballot(1); rest; rest &= rest - 1) {
    int source = __ffsll(rest) - 1;
    T other = value_of(value, source);
    if (source != lane() && mask >> source & 1) result = combine(kind, result, other);
  }
  return result;
}

template <class Mask> __SOFTWARP_WAVE unsigned long long members(Mask mask) {
  static_assert(sizeof(Mask) == 8 || warpSize == 32, "a wavefront has 64 lanes, so its mask needs a 64-bit type");
  return mask;
}

} // namespace softwarp_hip

// Macros, because CUDA's headers declare most of these names for 32 lanes. A wavefront runs in step, so a mask only
// limits who counts in a vote.
#define __lane_id() (unsigned(softwarp_hip::lane()))
#define __shfl softwarp_hip::shuffle
#define __shfl_up softwarp_hip::shuffle_up
#define __shfl_down softwarp_hip::shuffle_down
#define __shfl_xor softwarp_hip::shuffle_xor
#define __ballot(predicate) softwarp_hip::ballot(predicate)
#define __ballot64(predicate) softwarp_hip::ballot(predicate)
#define __match_any(value) softwarp_hip::match(value)
#define __match_all(value, are_equal) softwarp_hip::match_all(~0ull, value, are_equal)

// C++ libraries declare things of these two names, so they may only be renamed.
#define __any softwarp_any
#define __all softwarp_all
__SOFTWARP_WAVE int __any(int predicate) { return softwarp_hip::ballot(predicate) != 0; }
__SOFTWARP_WAVE int __all(int predicate) { return softwarp_hip::ballot(!predicate) == 0; }

// Templates, so that a program's own win without a clash.
template <class = void> __SOFTWARP_WAVE unsigned long long __lanemask_eq() { return 1ull << softwarp_hip::lane(); }
template <class = void> __SOFTWARP_WAVE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
template <class = void> __SOFTWARP_WAVE unsigned long long __lanemask_gt() {
  return ~0ull >> (64 - warpSize) & ~(__lanemask_lt() | __lanemask_eq());
}

#if SOFTWARP_WAVEFRONT_LANES == 64
#define __activemask() softwarp_hip::ballot(1)
#define __syncwarp(...) softwarp_hip::barrier()
#define __ballot_sync(mask, predicate) (softwarp_hip::ballot(predicate) & softwarp_hip::members(mask))
#define __any_sync(mask, predicate) (int(__ballot_sync(mask, predicate) != 0))
#define __all_sync(mask, predicate) (int(__ballot_sync(mask, !(predicate)) == 0))
#define __match_any_sync(mask, value) (softwarp_hip::match(value) & softwarp_hip::members(mask))
#define __match_all_sync(mask, ...) softwarp_hip::match_all(softwarp_hip::members(mask), __VA_ARGS__)
#define __reduce_add_sync(mask, value) softwarp_hip::reduce<softwarp_hip::sum>(softwarp_hip::members(mask), value)
#define __reduce_min_sync(mask, value) softwarp_hip::reduce<softwarp_hip::minimum>(softwarp_hip::members(mask), value)
#define __reduce_max_sync(mask, value) softwarp_hip::reduce<softwarp_hip::maximum>(softwarp_hip::members(mask), value)
#define __reduce_and_sync(mask, value) softwarp_hip::reduce<softwarp_hip::bit_and>(softwarp_hip::members(mask), value)
#define __reduce_or_sync(mask, value) softwarp_hip::reduce<softwarp_hip::bit_or>(softwarp_hip::members(mask), value)
#define __reduce_xor_sync(mask, value) softwarp_hip::reduce<softwarp_hip::bit_xor>(softwarp_hip::members(mask), value)
#define __shfl_sync(mask, ...) ((void)softwarp_hip::members(mask), softwarp_hip::shuffle(__VA_ARGS__))
#define __shfl_up_sync(mask, ...) ((void)softwarp_hip::members(mask), softwarp_hip::shuffle_up(__VA_ARGS__))
#define __shfl_down_sync(mask, ...) ((void)softwarp_hip::members(mask), softwarp_hip::shuffle_down(__VA_ARGS__))
#define __shfl_xor_sync(mask, ...) ((void)softwarp_hip::members(mask), softwarp_hip::shuffle_xor(__VA_ARGS__))
#endif
