// What varied.cu and held_out.cu share.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <vector>

#define KERNEL extern "C" __global__ void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
#define EACH(i, n) for (int i = ID; i < (n); i += gridDim.x * blockDim.x)
typedef const float *In;
typedef float *Out;
typedef const unsigned *Keys;

__host__ __device__ inline unsigned mix(unsigned v) {
  v = (v ^ v >> 16) * 0x7feb352du;
  v = (v ^ v >> 15) * 0x846ca68bu;
  return v ^ v >> 16;
}
__device__ inline float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__device__ inline float block_sum(float v) {
  __shared__ float parts[32];
  v = warp_sum(v);
  __syncthreads();
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0);
}

template <class T, class F> static T *upload(size_t n, F element) {
  std::vector<T> host(n);
  for (size_t i = 0; i < n; i++) host[i] = element(i);
  T *device;
  cudaMalloc(&device, n * sizeof(T));
  cudaMemcpy(device, host.data(), n * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

// Stands for a pointer of any type.
struct Any {
  void *address;
  template <class T> operator T *() const { return (T *)address; }
};

static void finish(const char *name, void *out) {
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) printf("%s failed\n", name), exit(1);
  cudaMemset(out, 0, 4096);
}

#define RUN(kernel, grid, block, ...) (kernel<<<grid, block>>>(__VA_ARGS__), finish(#kernel, out))
