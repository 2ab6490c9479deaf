#include "shared_kernel.h"

static __device__ int own = 2;

static __global__ void readOwn(int *out) { *out = own; }

void launchFromSecondFile(int *out) {
  int value = 20;
  cudaMemcpyToSymbol(own, &value, sizeof value);
  readOwn<<<1, 1>>>(out);
  put<7><<<1, 1>>>(out + 1);
}
