// Relocatable device code: functions, variables and kernels of one file, used from another.
// flags: -rdc=true parts/linked_part.cu
// compilers: nvcc nvcc12 clang
#include "report.h"

extern __device__ int total;
extern __constant__ int factor;
__device__ int scaled(int x);
__global__ void addOne();

__device__ int offset = 100;
static __device__ int own = 1;

__global__ void accumulate() { atomicAdd(&total, scaled(threadIdx.x) + own); }

int main() {
  int value = 3;
  CHECK(cudaMemcpyToSymbol(factor, &value, sizeof value));
  accumulate<<<1, 4>>>();
  addOne<<<1, 1>>>();
  CHECK(cudaMemcpyFromSymbol(&value, total, sizeof value));
  SHOW(value);
}
