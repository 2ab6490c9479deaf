// One lane fetches a value and shuffles it to the others, in which it has no value yet. A compiler must not conclude that
// all lanes are the first.
// compilers: clang
#include <cooperative_groups.h>

#include <cstdio>

__device__ unsigned next, sum;

__global__ void reserve() {
  const auto active = cooperative_groups::coalesced_threads();
  unsigned first, second;
  if (threadIdx.x == 0) first = atomicAdd(&next, 32);
  first = __shfl_sync(~0u, first, 0);
  if (threadIdx.x == 0) second = atomicAdd(&next, 32);
  atomicAdd(&sum, first + active.shfl(second, 0));
}

__global__ void show() { printf("next %u, sum %u\n", next, sum); }

int main() {
  reserve<<<1, 32>>>();
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
