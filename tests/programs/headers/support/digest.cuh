// Evaluates a list of expressions in every thread, and prints one hash for each over all threads.
#pragma once

#include "check.cuh"

constexpr int MAX_EXPRESSIONS = 1024;
__device__ unsigned long long hashes[MAX_EXPRESSIONS];
__device__ const char *expressions[MAX_EXPRESSIONS];

__device__ inline unsigned threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __noinline__ void record(int index, const char *expression, unsigned long long bits) {
  if (threadNumber() == 0) expressions[index] = expression;
  atomicAdd(&hashes[index], scramble(bits ^ scramble(threadNumber())));
}

// The size counts too, so that an overload with another result type shows. All NaNs count as one.
template <class T> __host__ __device__ unsigned long long canonical(T value) {
  return bitCast<unsigned long long>(value) + sizeof value;
}
__host__ __device__ inline unsigned long long canonical(float x) { return x != x ? 1 : canonical(bitCast<int>(x)); }
__host__ __device__ inline unsigned long long canonical(double x) { return x != x ? 1 : canonical(bitCast<long>(x)); }

// Needs `int shown = 0` in scope.
#define SHOW(...) record(shown++, #__VA_ARGS__, canonical(__VA_ARGS__));

__global__ void printAndClear() {
  for (int i = 0; expressions[i]; i++) {
    printf("%08x %s\n", unsigned(hashes[i]), expressions[i]);
    hashes[i] = 0;
    expressions[i] = nullptr;
  }
}

inline void printDigest() {
  printAndClear<<<1, 1>>>();
  finish();
}
