// A warp operation waits for a lane that is still in a long loop, and for none that its mask leaves out.
#include "common.h"

__device__ unsigned churn(unsigned value, int rounds) {
  for (int i = 0; i < rounds; i++) value = value * 1664525 + 1013904223;
  return value;
}

__global__ void late(unsigned slow, int rounds, unsigned *out) {
  unsigned value = churn(threadIdx.x, threadIdx.x == slow ? rounds : 1);
  out[threadIdx.x] = __shfl_sync(~0u, value, slow) ^ __ballot_sync(~0u, value & 1);
}

// The two sides of a branch meet in different shuffle instructions.
__global__ void apart(int rounds, unsigned *out) {
  if (threadIdx.x == 31) {
    out[31] = __shfl_sync(~0u, churn(7, rounds), 0);
  } else {
    out[threadIdx.x] = __shfl_sync(~0u, threadIdx.x + 100, 31) + threadIdx.x;
  }
}

// The lane that is left out of the mask waits for the result of the others' shuffle.
__global__ void leftOut(volatile unsigned *out) {
  if (threadIdx.x == 0) {
    while (out[31] == 0) {
    }
    out[0] = out[31] + 1;
  } else {
    out[threadIdx.x] = __shfl_sync(~1u, threadIdx.x * 3, 7);
  }
}

int main() {
  unsigned *out = zeroed<unsigned>(32);
  leftOut<<<1, 32>>>(out);
  printArray("left_out", out, 4);
  for (unsigned slow = 0; slow < 32; slow += 31) {
    late<<<1, 32>>>(slow, 1000000, out);
    printArray("late", out + 28, 4);
  }
  apart<<<1, 32>>>(1000000, out);
  printArray("apart", out + 28, 4);
}
