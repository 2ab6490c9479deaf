// With a default stream for each thread, one thread's work does not wait for another's.
// flags: --default-stream per-thread
// compilers: nvcc nvcc12 clang
#include <thread>

#include "report.h"

__global__ void waitFor(volatile int *flag) {
  while (!*flag) {
  }
}

__global__ void put(int *p, int value) { *p = value; }

int main() {
  int *flag, *device, value;
  CHECK(cudaMallocHost(&flag, 4));
  CHECK(cudaMalloc(&device, 4));
  put<<<1, 1>>>(flag, 0);
  CHECK(cudaStreamSynchronize(0));
  waitFor<<<1, 1>>>(flag);
  std::thread([&] {
    put<<<1, 1>>>(device, 7);
    CHECK(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost));
    SHOW(value);
    TRY(cudaStreamQuery(0));
    TRY(cudaStreamQuery(cudaStreamLegacy));
  }).join();
  TRY(cudaStreamQuery(0));
  TRY(cudaStreamQuery(cudaStreamPerThread));
  std::thread([&] { put<<<1, 1>>>(flag, 1); }).join();
  TRY(cudaStreamSynchronize(0));
}

// findings: race
