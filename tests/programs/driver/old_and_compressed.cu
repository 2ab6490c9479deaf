// PTX from before `mad` had a rounding modifier and subnormal numbers were kept, and memory that may be compressed.
// flags: -lcuda
#include <cuda.h>

#include <cstdio>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

const char *OLD = R"(
.version 1.4
.target sm_13
.entry old(.param .u64 where) {
  .reg .u64 %where;
  .reg .f32 %single;
  ld.param.u64 %where, [where];
  ld.global.f32 %single, [%where];
  mad.f32 %single, %single, %single, 0fBF800000;
  st.global.f32 [%where], %single;
  mad.f32 %single, 0f1C800000, %single, 0f00000000;
  mul.f32 %single, %single, 0f21800000;
  st.global.f32 [%where+4], %single;
  exit;
})";

int main() {
  CUcontext context;
  cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
  CUmemAllocationProp properties = {}, granted;
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const size_t bytes = 2 << 20;
  CUmemGenericAllocationHandle memory;
  CUdeviceptr address;
  SHOW(cuMemCreate(&memory, bytes, &properties, 0));
  SHOW((cuMemGetAllocationPropertiesFromHandle(&granted, memory), granted.allocFlags.compressionType));
  cuMemAddressReserve(&address, bytes, 0, 0, 0), cuMemMap(address, bytes, 0, memory, 0);
  cuMemSetAccess(address, bytes, &access, 1);

  // Only a fused product keeps the last bit of the square.
  float numbers[] = {1 + 0x1p-13f, 1};
  CUmodule module;
  CUfunction kernel;
  void *arguments[] = {&address};
  SHOW(cuModuleLoadData(&module, OLD));
  cuModuleGetFunction(&kernel, module, "old"), cuMemcpyHtoD(address, numbers, sizeof numbers);
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr);
  SHOW(cuMemcpyDtoH(numbers, address, sizeof numbers));
  printf("%a %a\n", numbers[0], numbers[1]);
  cuMemUnmap(address, bytes), cuMemRelease(memory), cuMemAddressFree(address, bytes);
}
