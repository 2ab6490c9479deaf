// Calls and fields that CUDA 13 removed still work with clang, as they do with nvcc 12.
// compilers: clang nvcc12
#include "support/check.cuh"

int attribute(cudaDeviceAttr name) {
  int value;
  CHECK(cudaDeviceGetAttribute(&value, name, 0));
  return value;
}

int main() {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  printf("clocks %d %d\n", properties.clockRate == attribute(cudaDevAttrClockRate),
         properties.memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
  printf("overlap %d timeout %d\n", properties.deviceOverlap, properties.kernelExecTimeoutEnabled);

  const size_t bytes = 1 << 16;
  char *memory = zeroed<char>(bytes);
  for (int device : {0, cudaCpuDeviceId}) {
    int preferred, prefetched;
    CHECK(cudaMemAdvise(memory, bytes, cudaMemAdviseSetPreferredLocation, device));
    CHECK(cudaMemPrefetchAsync(memory, bytes, device));
    CHECK(cudaThreadSynchronize());
    CHECK(cudaMemRangeGetAttribute(&preferred, 4, cudaMemRangeAttributePreferredLocation, memory, bytes));
    CHECK(cudaMemRangeGetAttribute(&prefetched, 4, cudaMemRangeAttributeLastPrefetchLocation, memory, bytes));
    printf("preferred %d prefetched %d\n", preferred, prefetched);
  }
  CHECK(cudaThreadExit());
}
