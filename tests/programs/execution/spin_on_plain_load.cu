// Waiting loops whose load is not volatile: a fence, or assembly, keeps the compiler from hoisting it. The writer is the
// last block, and more blocks wait than the host has cores.
// findings: race
#include <cstdio>

__global__ void withFence(int *flag, int *sum) {
  if (blockIdx.x == gridDim.x - 1) {
    atomicExch(flag, 3);
    return;
  }
  while (*flag == 0) __threadfence();
  atomicAdd(sum, *flag);
}

__global__ void withAssembly(int *flag, int *sum) {
  if (threadIdx.x == blockDim.x - 1) {
    atomicExch(flag, 5);
    return;
  }
  int seen;
  do asm volatile("ld.global.cg.b32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  while (seen == 0);
  atomicAdd(sum, seen);
}

int main() {
  int *cells, host[4];
  cudaMalloc(&cells, sizeof host);
  cudaMemset(cells, 0, sizeof host);
  withFence<<<41, 1>>>(cells, cells + 1);
  withAssembly<<<1, 65>>>(cells + 2, cells + 3);
  int status = cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost);
  printf("status %d, fence %d, assembly %d\n", status, host[1], host[3]);
}
