// A kernel may read a mapping that is for reading only, and fails when it writes there.
// flags: -lcuda
// stderr: is for reading only
// findings: api
#include "report.h"

__global__ void copy(const int *from, int *to) { *to = *from + 1; }

int main() {
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr range;
  size_t unit;
  int *other, value = 41;
  DO(cudaMalloc(&other, 4));
  DO(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  DO(cuMemAddressReserve(&range, unit, 0, 0, 0));
  DO(cuMemCreate(&memory, unit, &properties, 0));
  DO(cuMemMap(range, unit, 0, memory, 0));
  DO(cuMemSetAccess(range, unit, &access, 1));
  DO(cuMemcpyHtoD(range, &value, 4));
  DO(cuCtxSynchronize());
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READ;
  DO(cuMemSetAccess(range, unit, &access, 1));
  copy<<<1, 1>>>((int *)range, other);
  DO(cudaMemcpy(&value, other, 4, cudaMemcpyDeviceToHost));
  SHOW(value);
  copy<<<1, 1>>>(other, (int *)range);
  TRY(cudaDeviceSynchronize());
}
