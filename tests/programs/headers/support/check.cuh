// Stops a test at the first failed call, and gives it memory that both sides can use.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                                        \
  do {                                                                     \
    if (cudaError_t error_ = (call)) {                                     \
      printf("%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorName(error_)); \
      exit(1);                                                             \
    }                                                                      \
  } while (0)

template <class T> T *zeroed(size_t count) {
  T *memory;
  CHECK(cudaMallocManaged(&memory, count * sizeof(T)));
  memset((void *)memory, 0, count * sizeof(T));
  return memory;
}

inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

__host__ __device__ inline unsigned long long scramble(unsigned long long bits) {
  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15 + 1;
  return bits ^ bits >> 32;
}

template <class To, class From> __host__ __device__ To bitCast(From from) {
  To to = {};
  memcpy((void *)&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}
