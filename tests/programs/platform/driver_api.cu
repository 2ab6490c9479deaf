// The driver API alone: contexts, a module from hand-written PTX text, globals, both ways to pass arguments.
// findings: api
// flags: -lcuda
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <vector>

#include "../support/arrays.h"

const char *PTX = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .global .align 4 .u32 total = 1000;
.visible .const .align 4 .u32 weights[4] = {1, 0x10, 0400, 0b101};
.extern .shared .align 4 .b8 tile[];

.func (.reg .u32 result) weigh(.reg .u32 value, .reg .u32 index)
{
    .reg .u64 base, offset;
    .reg .u32 weight;
    and.b32 weight, index, 3;
    mul.wide.u32 offset, weight, 4;
    mov.u64 base, weights;
    add.u64 base, base, offset;
    ld.const.u32 weight, [base];
    mul.lo.u32 result, value, weight;
    ret;
}

/* Weighs each element, adds a bias, and reverses each block's elements. */
.visible .entry reverse(.param .u32 bias, .param .u64 data)
{
    .reg .pred first;
    .reg .u32 %r<8>;
    .reg .u64 %rd<2>;
    mov.u32 %r0, %tid.x;
    mov.u32 %r1, %ntid.x;
    mov.u32 %r2, %ctaid.x;
    mad.lo.u32 %r2, %r2, %r1, %r0;
    ld.param.u64 %rd0, [data];
    mad.wide.u32 %rd1, %r2, 4, %rd0;
    ld.u32 %r3, [%rd1];
    call (%r4), weigh, (%r3, %r0);
    ld.param.u32 %r3, [bias];
    add.u32 %r4, %r4, %r3;
    mov.u32 %r5, tile;
    mad.lo.u32 %r6, %r0, 2 * 2, %r5;
    st.shared.u32 [%r6], %r4;
    bar.sync 0;
    sub.u32 %r7, %r1, %r0;
    mad.lo.u32 %r6, %r7, 4, %r5;
    ld.shared.u32 %r4, [%r6+-4];
    st.u32 [%rd1], %r4;
    setp.eq.u32 first, %r0, 0;
    @first red.global.add.u32 [total], %r4;
    exit;
}
)";

void printResult(const char *name, CUresult result) {
  const char *text;
  CHECK(cuGetErrorName(result, &text));
  printf("%s %d %s\n", name, result, text);
}

int main() {
  CUdevice device;
  CUcontext context, current;
  CUmodule module, broken;
  CUfunction kernel, missing;
  CUdeviceptr data, total, base;
  CUstream stream;
  size_t size;
  int value;
  printResult("before_init", cuDeviceGet(&device, 0));
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device));
  printf("warp_size %d\n", value);
  printResult("without_context", cuMemAlloc(&data, 4));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxPushCurrent(context));
  CHECK(cuCtxGetCurrent(&current));
  printVerdict("current_context", current == context);
  CHECK(cuModuleLoadData(&module, PTX));
  CHECK(cuModuleGetFunction(&kernel, module, "reverse"));
  printResult("missing_function", cuModuleGetFunction(&missing, module, "absent"));
  printResult(
      "invalid_ptx",
      cuModuleLoadData(&broken, ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { bogus; }"));
  CHECK(cuModuleGetGlobal(&total, &size, module, "total"));
  printf("global_size %zu\n", size);
  auto host = tabulate<unsigned>(192, [](int i) { return i * i; });
  CHECK(cuMemAlloc(&data, 768));
  CHECK(cuMemcpyHtoD(data, host.data(), 768));
  CHECK(cuMemsetD32(data + 40, 0xabcdef, 3));
  CHECK(cuMemsetD16(data + 402, 0x1234, 5));
  CHECK(cuMemGetAddressRange(&base, &size, data + 100));
  printVerdict("address_range", base == data && size == 768);
  unsigned bias = 7;
  void *arguments[] = {&bias, &data};
  CHECK(cuLaunchKernel(kernel, 3, 1, 1, 64, 1, 1, 256, nullptr, arguments, nullptr));
  CHECK(cuMemcpyDtoH(host.data(), data, 768));
  printHash("argument_array", host);

  struct {
    unsigned bias;
    CUdeviceptr data;
  } packed = {11, data};

  size = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuLaunchKernel(kernel, 2, 1, 1, 96, 1, 1, 384, stream, nullptr, extra));
  CHECK(cuMemcpyDtoHAsync(host.data(), data, 768, stream));
  CHECK(cuStreamSynchronize(stream));
  printHash("argument_buffer", host);
  CHECK(cuMemcpyDtoH(&value, total, 4));
  printf("global_value %d\n", value);
  printResult("too_many_threads",
              cuLaunchKernel(kernel, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuStreamDestroy(stream));
  CHECK(cuMemFree(data));
  CHECK(cuModuleUnload(module));
  CHECK(cuCtxPopCurrent(&current));
  CHECK(cuDevicePrimaryCtxRelease(device));
}
