// Every block of a large grid runs once, with the right index.
#include "common.h"

typedef unsigned long long Count;

__global__ void census(Count *out) {
  if (threadIdx.x != 0) return;
  Count index = blockIdx.x + Count(gridDim.x) * (blockIdx.y + Count(gridDim.y) * blockIdx.z);
  atomicAdd(out, Count(1));
  atomicAdd(out + 1, index * index);
  atomicMax(out + 2, index);
}

int main() {
  const dim3 grids[] = {dim3(70000), dim3(2, 65535), dim3(1, 3, 65535), dim3(3000000)};
  for (dim3 grid : grids) {
    Count *out = zeroed<Count>(3);
    census<<<grid, 32>>>(out);
    printArray("blocks_squares_last", out, 3);
  }
}
