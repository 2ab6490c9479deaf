// What CUDA 12 does differently: the layout of the properties, and the code for a bad launch shape.
// compilers: nvcc12
#include "report.h"

__global__ void __launch_bounds__(64) bounded() {}

int main() {
  struct {
    cudaDeviceProp p;
    cudaPointerAttributes pointer;
    int guard = 77;
  } s;
  CHECK(cudaPointerGetAttributes(&s.pointer, &s));
  CHECK(cudaGetDeviceProperties(&s.p, 0));
  SHOW(s.p.clockRate), SHOW(s.p.totalConstMem), SHOW(s.p.deviceOverlap), SHOW(s.p.multiProcessorCount);
  SHOW(s.p.maxTexture1DLinear), SHOW(s.p.memoryClockRate), SHOW(s.p.singleToDoublePrecisionPerfRatio);
  SHOW(s.p.sharedMemPerBlockOptin), SHOW(s.p.unifiedFunctionPointers), SHOW(s.pointer.device), SHOW(s.guard);
  int version;
  TRY(cudaRuntimeGetVersion(&version)), SHOW(version / 1000);
  bounded<<<1, 1025>>>();
  printStatus("1025 threads", cudaGetLastError());
  bounded<<<0, 1>>>();
  printStatus("empty grid", cudaGetLastError());
  bounded<<<1, 65>>>();
  printStatus("over the bounds", cudaGetLastError());
  char *managed;
  CHECK(cudaMallocManaged(&managed, 64));
  TRY(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, 5));
  TRY(cudaMemPrefetchAsync(managed, 64, cudaCpuDeviceId));
  TRY(cudaMemPrefetchAsync_v2(managed, 64, {cudaMemLocationTypeDevice, 0}, 0));
  TRY(cudaThreadSynchronize());
}
