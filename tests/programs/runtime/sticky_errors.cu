// After a kernel's fault: which calls report it, and what happens to queued work.
// stderr: illegal
#include <thread>

#include "report.h"

__device__ int counter = 5;

__global__ void fault(volatile int *flag, int *p) {
  while (!*flag) {
  }
  printf("before the fault\n");
  *p = 1;
}

__global__ void store(int *p) { *p = ++counter; }

int main() {
  int *pinned, *device, value;
  size_t size;
  void *address;
  cudaStream_t stream, other;
  cudaEvent_t event;
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  cudaPointerAttributes pointer;
  CHECK(cudaMallocHost(&pinned, 8));
  CHECK(cudaMalloc(&device, 4));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  store<<<1, 1>>>(device);
  pinned[0] = pinned[1] = 0;
  fault<<<1, 1, 0, stream>>>(pinned, nullptr);
  store<<<1, 1, 0, stream>>>(pinned + 1);
  CHECK(cudaEventRecord(event, stream));
  *(volatile int *)pinned = 1;
  TRY(cudaStreamSynchronize(stream));
  SHOW(pinned[1]);
  TRY(cudaGetLastError());
  TRY(cudaPeekAtLastError());
  std::thread([] { TRY(cudaGetLastError()), TRY(cudaDeviceSynchronize()); }).join();
  TRY(cudaGetDeviceCount(&value));
  TRY(cudaGetDevice(&value));
  TRY(cudaSetDevice(0));
  TRY(cudaGetDeviceProperties(&properties, 0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  TRY(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  TRY(cudaMemGetInfo(&size, &size));
  TRY(cudaPointerGetAttributes(&pointer, device));
  TRY(cudaFuncGetAttributes(&attributes, store));
  TRY(cudaGetSymbolAddress(&address, counter));
  TRY(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost));
  TRY(cudaMemset(device, 0, 4));
  TRY(cudaMallocHost(&address, 4));
  TRY(cudaStreamCreate(&other));
  TRY(cudaStreamQuery(stream));
  TRY(cudaEventQuery(event));
  TRY(cudaEventSynchronize(event));
  TRY(cudaEventRecord(event));
  TRY(cudaEventDestroy(event));
  TRY(cudaStreamDestroy(stream));
  TRY(cudaFree(nullptr));
  TRY(cudaFree(device));
  TRY(cudaFreeHost(pinned));
  TRY(cudaDeviceReset());
  TRY(cudaGetLastError());
}

// findings: out-of-bounds
