// Calls from within a host function, and host functions behind a fault.
#include "report.h"

__global__ void fault(volatile int *flag, int *p) {
  while (!*flag) {
  }
  *p = 1;
}

void misbehave(void *) {
  void *p;
  TRY(cudaMalloc(&p, 4));
  TRY(cudaDeviceSynchronize());
}

int main() {
  static volatile bool called;
  int *flag;
  CHECK(cudaMallocHost(&flag, 4));
  CHECK(cudaLaunchHostFunc(0, misbehave, nullptr));
  CHECK(cudaDeviceSynchronize());
  *flag = 0;
  fault<<<1, 1>>>(flag, nullptr);
  CHECK(cudaLaunchHostFunc(0, [](void *) { printf("a host function ran after the fault\n"); }, nullptr));
  CHECK(cudaStreamAddCallback(
      0, [](cudaStream_t, cudaError_t status, void *) { printStatus("callback", status), called = true; }, nullptr, 0));
  *(volatile int *)flag = 1;
  while (!called) {
  }
  TRY(cudaDeviceSynchronize());
}

// findings: out-of-bounds
