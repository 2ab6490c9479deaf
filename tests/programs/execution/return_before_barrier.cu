// A barrier does not wait for threads that have returned: some lanes of a warp, whole warps, early or late.
#include "common.h"

__global__ void reverse(int count, int *out) {
  __shared__ int tile[256];
  if (threadIdx.x >= count) return;
  tile[threadIdx.x] = threadIdx.x * threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

// Half of the remaining threads leave in each round.
__global__ void shrinkingSum(int *out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = threadIdx.x;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    tile[threadIdx.x] += tile[threadIdx.x + half];
  }
  *out = tile[0];
}

// The others are at the barrier long before the last warp leaves.
__global__ void slowLeaver(int rounds, int *out) {
  if (threadIdx.x >= 64) {
    unsigned value = 1;
    for (int i = 0; i < rounds; i++) value = value * 3 + i;
    out[1] = value >> 8;
    return;
  }
  __syncthreads();
  atomicAdd(out, 1);
}

int main() {
  int *out = zeroed<int>(256);
  slowLeaver<<<1, 96>>>(500000, out);
  printArray("slow_leaver", out, 2);
  const int counts[] = {5, 64, 77};
  for (int count : counts) {
    reverse<<<1, 256>>>(count, out);
    printArray("reverse", out, 5);
  }
  shrinkingSum<<<1, 256>>>(out);
  printArray("shrinking_sum", out, 1);
}
