// Every atomic function of every type and scope: what it returns and what it leaves. Each thread has its own cell.
// flags: -arch=sm_90
#include "support/digest.cuh"

template <class T> __device__ T operand(int position) {
  // Operands are equal or zero in some threads, and of either sign.
  unsigned thread = threadNumber();
  return T((long long)scramble(3 * thread + (thread % 4 ? position : 0)) * (thread % 7 != position));
}

#define TRY(name, T, ...)                                                 \
  {                                                                       \
    using Type = T;                                                       \
    Type *cell = (Type *)cells, a = operand<T>(1), b = operand<T>(2);     \
    *cell = operand<T>(0);                                                \
    unsigned long long returned = canonical(name(cell, __VA_ARGS__));     \
    record(shown++, #name " " #T, scramble(returned) + canonical(*cell)); \
  }
#define SCOPES(name, ...) TRY(name, __VA_ARGS__) TRY(name##_block, __VA_ARGS__) TRY(name##_system, __VA_ARGS__)
#define COMMON(name, ...) \
  SCOPES(name, int, __VA_ARGS__) SCOPES(name, unsigned, __VA_ARGS__) SCOPES(name, unsigned long long, __VA_ARGS__)
#define ORDERED(name, T)                                                       \
  TRY(__nv_atomic_##name, T, a, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE) \
  TRY(__nv_atomic_##name, T, a, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_BLOCK)
#define ORDERED_INTEGERS(name) ORDERED(name, int) ORDERED(name, unsigned) ORDERED(name, unsigned long long)
#define INTEGERS(name) COMMON(name, a) SCOPES(name, long long, a)

struct alignas(16) Wide {
  long long low, high;
  __device__ explicit Wide(long long n) : low(n), high(~n) {}
  Wide() = default;
};
__device__ unsigned long long canonical(Wide wide) { return scramble(wide.low) + wide.high; }
__device__ unsigned long long canonical(float4 v) { return canonical(bitCast<Wide>(v)); }
template <> __device__ float2 operand<float2>(int position) {
  return {operand<float>(position), operand<float>(position + 3)};
}
template <> __device__ float4 operand<float4>(int position) {
  return {operand<float>(position), 1, operand<float>(position + 3), -2};
}

__global__ void evaluate(Wide *memory) {
  Wide *cells = memory + threadNumber();
  int shown = 0;
  COMMON(atomicAdd, a) SCOPES(atomicAdd, float, a) SCOPES(atomicAdd, double, a) SCOPES(atomicAdd, float2, a)
  SCOPES(atomicAdd, float4, a)
  SCOPES(atomicSub, int, a) SCOPES(atomicSub, unsigned, a) SCOPES(atomicInc, unsigned, a) SCOPES(atomicDec, unsigned, a)
  COMMON(atomicExch, a) SCOPES(atomicExch, float, a) SCOPES(atomicExch, Wide, a)
  COMMON(atomicCAS, a, b + 1) TRY(atomicCAS, unsigned short, a, b + 1) SCOPES(atomicCAS, Wide, a, Wide(b.low + 1))
  INTEGERS(atomicMin) INTEGERS(atomicMax) INTEGERS(atomicAnd) INTEGERS(atomicOr) INTEGERS(atomicXor)
  ORDERED_INTEGERS(fetch_add) ORDERED_INTEGERS(fetch_sub) ORDERED_INTEGERS(fetch_min) ORDERED_INTEGERS(fetch_max)
  ORDERED_INTEGERS(fetch_and) ORDERED_INTEGERS(fetch_or) ORDERED_INTEGERS(fetch_xor) ORDERED_INTEGERS(exchange_n)
  ORDERED(fetch_add, float) ORDERED(fetch_sub, double) ORDERED(fetch_min, long long)
  TRY(__nv_atomic_compare_exchange_n, int, &a, b + 1, false, __NV_ATOMIC_SEQ_CST, __NV_ATOMIC_ACQUIRE,
      __NV_THREAD_SCOPE_SYSTEM)
  __nv_atomic_store_n(&cells->low, operand<long long>(1), __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  SHOW(__nv_atomic_load_n(&cells->low, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE))
}

int main() {
  evaluate<<<1, 64>>>(zeroed<Wide>(64));
  printDigest();
}
