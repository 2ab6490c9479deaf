// The parts of HIP that CUDA has only in its driver. That is opened by name, since a HIP program does not link it.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>
#include <stdint.h>

typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
typedef struct CUctx_st *hipCtx_t;
typedef struct CUmod_st *hipModule_t;

#define HIP_LAUNCH_PARAM_END ((void *)0)
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)

enum { hipStreamWaitValueGte, hipStreamWaitValueEq, hipStreamWaitValueAnd, hipStreamWaitValueNor };

enum hipFunction_attribute {
  HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
  HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_NUM_REGS,
  HIP_FUNC_ATTRIBUTE_PTX_VERSION,
  HIP_FUNC_ATTRIBUTE_BINARY_VERSION,
  HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA,
  HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
  HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
};

namespace softwarp_hip {

// The driver numbers its errors as the runtime does. Unlike the runtime, it does not start a context by itself.
template <class... Arguments> inline cudaError_t driver(const char *name, Arguments... arguments) {
  static void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) return cudaErrorInsufficientDriver;
  hipCtx_t context = nullptr;
  ((int (*)(hipCtx_t *))dlsym(library, "cuCtxGetCurrent"))(&context);
  if (cudaError_t error = context ? cudaSuccess : cudaFree(nullptr)) return error;
  return ((cudaError_t(*)(Arguments...))dlsym(library, name))(arguments...);
}

} // namespace softwarp_hip

#define __SOFTWARP_DRIVER(name, parameters, ...) \
  inline cudaError_t name parameters { return softwarp_hip::driver(__VA_ARGS__); }

__SOFTWARP_DRIVER(hipDeviceGet, (hipDevice_t *device, int ordinal), "cuDeviceGet", device, ordinal)
__SOFTWARP_DRIVER(hipDeviceGetName, (char *name, int length, hipDevice_t device), "cuDeviceGetName", name, length, device)
__SOFTWARP_DRIVER(hipDeviceGetUuid, (cudaUUID_t *uuid, hipDevice_t device), "cuDeviceGetUuid_v2", uuid, device)
__SOFTWARP_DRIVER(hipDeviceTotalMem, (size_t *bytes, hipDevice_t device), "cuDeviceTotalMem_v2", bytes, device)
__SOFTWARP_DRIVER(hipDeviceComputeCapability, (int *major, int *minor, hipDevice_t device),
                  "cuDeviceComputeCapability", major, minor, device)

__SOFTWARP_DRIVER(hipCtxCreate, (hipCtx_t *context, unsigned flags, hipDevice_t device),
                  "cuCtxCreate_v2", context, flags, device)
__SOFTWARP_DRIVER(hipCtxDestroy, (hipCtx_t context), "cuCtxDestroy_v2", context)
__SOFTWARP_DRIVER(hipCtxGetCurrent, (hipCtx_t *context), "cuCtxGetCurrent", context)
__SOFTWARP_DRIVER(hipCtxSetCurrent, (hipCtx_t context), "cuCtxSetCurrent", context)
__SOFTWARP_DRIVER(hipCtxPushCurrent, (hipCtx_t context), "cuCtxPushCurrent_v2", context)
__SOFTWARP_DRIVER(hipCtxPopCurrent, (hipCtx_t *context), "cuCtxPopCurrent_v2", context)
__SOFTWARP_DRIVER(hipCtxGetDevice, (hipDevice_t *device), "cuCtxGetDevice", device)
__SOFTWARP_DRIVER(hipCtxSynchronize, (), "cuCtxSynchronize")
__SOFTWARP_DRIVER(hipDevicePrimaryCtxRetain, (hipCtx_t *context, hipDevice_t device),
                  "cuDevicePrimaryCtxRetain", context, device)
__SOFTWARP_DRIVER(hipDevicePrimaryCtxRelease, (hipDevice_t device), "cuDevicePrimaryCtxRelease_v2", device)

__SOFTWARP_DRIVER(hipMemGetAddressRange, (hipDeviceptr_t *base, size_t *bytes, hipDeviceptr_t inside),
                  "cuMemGetAddressRange_v2", base, bytes, inside)
__SOFTWARP_DRIVER(hipMemsetD16, (hipDeviceptr_t to, unsigned short value, size_t count), "cuMemsetD16_v2", to, value, count)
__SOFTWARP_DRIVER(hipMemsetD32, (hipDeviceptr_t to, int value, size_t count), "cuMemsetD32_v2", to, value, count)
__SOFTWARP_DRIVER(hipMemsetD16Async, (hipDeviceptr_t to, unsigned short value, size_t count, cudaStream_t stream = 0),
                  "cuMemsetD16Async", to, value, count, stream)
__SOFTWARP_DRIVER(hipMemsetD32Async, (hipDeviceptr_t to, int value, size_t count, cudaStream_t stream = 0),
                  "cuMemsetD32Async", to, value, count, stream)

// HIP's waits can take a mask too. The driver's cannot.
__SOFTWARP_DRIVER(hipStreamWaitValue32, (cudaStream_t stream, void *at, uint32_t value, unsigned flags),
                  "cuStreamWaitValue32_v2", stream, at, value, flags)
__SOFTWARP_DRIVER(hipStreamWaitValue64, (cudaStream_t stream, void *at, uint64_t value, unsigned flags),
                  "cuStreamWaitValue64_v2", stream, at, value, flags)
__SOFTWARP_DRIVER(hipStreamWriteValue32, (cudaStream_t stream, void *at, uint32_t value, unsigned flags),
                  "cuStreamWriteValue32_v2", stream, at, value, flags)
__SOFTWARP_DRIVER(hipStreamWriteValue64, (cudaStream_t stream, void *at, uint64_t value, unsigned flags),
                  "cuStreamWriteValue64_v2", stream, at, value, flags)

__SOFTWARP_DRIVER(hipModuleLoad, (hipModule_t *module, const char *path), "cuModuleLoad", module, path)
__SOFTWARP_DRIVER(hipModuleLoadData, (hipModule_t *module, const void *image), "cuModuleLoadData", module, image)
__SOFTWARP_DRIVER(hipModuleUnload, (hipModule_t module), "cuModuleUnload", module)
__SOFTWARP_DRIVER(hipModuleGetFunction, (cudaFunction_t *function, hipModule_t module, const char *name),
                  "cuModuleGetFunction", function, module, name)
__SOFTWARP_DRIVER(hipModuleGetGlobal, (hipDeviceptr_t *pointer, size_t *bytes, hipModule_t module, const char *name),
                  "cuModuleGetGlobal_v2", pointer, bytes, module, name)
__SOFTWARP_DRIVER(hipFuncGetAttribute, (int *value, hipFunction_attribute attribute, cudaFunction_t function),
                  "cuFuncGetAttribute", value, attribute, function)
__SOFTWARP_DRIVER(hipModuleLaunchKernel,
                  (cudaFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                   unsigned z, unsigned shared, cudaStream_t stream, void **arguments, void **extra),
                  "cuLaunchKernel", function, grid_x, grid_y, grid_z, x, y, z, shared, stream, arguments, extra)
__SOFTWARP_DRIVER(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
                  (int *blocks, cudaFunction_t function, int threads, size_t shared),
                  "cuOccupancyMaxActiveBlocksPerMultiprocessor", blocks, function, threads, shared)
__SOFTWARP_DRIVER(hipModuleOccupancyMaxPotentialBlockSize,
                  (int *grid, int *threads, cudaFunction_t function, size_t shared, int limit),
                  "cuOccupancyMaxPotentialBlockSize", grid, threads, function, (void *)nullptr, shared, limit)
