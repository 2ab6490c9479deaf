// HIP's host API, on the CUDA runtime.
#pragma once

#include <cuda_runtime.h>
#include <string.h>

#include "driver.h"
#include "renames.h"
#include "signatures.h"
#include "warp_size.h"

#define hipDeviceAttribute_t cudaDeviceAttr
#define hipDeviceAttributeMultiprocessorCount cudaDevAttrMultiProcessorCount
#define hipDeviceAttributeMemoryBusWidth cudaDevAttrGlobalMemoryBusWidth
#define hipDeviceAttributeMaxBlocksPerMultiProcessor cudaDevAttrMaxBlocksPerMultiprocessor
#define hipDeviceAttributeSharedMemPerBlockOptin cudaDevAttrMaxSharedMemoryPerBlockOptin
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorNotInitialized cudaErrorInitializationError
#define hipErrorInvalidHandle cudaErrorInvalidResourceHandle
#define hipErrorLaunchTimeOut cudaErrorLaunchTimeout
#define hipErrorNotFound cudaErrorSymbolNotFound
#define hipErrorDeinitialized cudaErrorCudartUnloading
#define hipErrorInvalidContext cudaErrorDeviceUninitialized
#define hipErrorInvalidImage cudaErrorInvalidKernelImage
#define hipErrorInvalidKernelFile cudaErrorInvalidPtx
#define hipErrorNoBinaryForGpu cudaErrorNoKernelImageForDevice
#define hipErrorContextAlreadyInUse cudaErrorDeviceAlreadyInUse
#define hipErrorECCNotCorrectable cudaErrorECCUncorrectable
#define hipErrorMapFailed cudaErrorMapBufferObjectFailed
#define hipErrorUnmapFailed cudaErrorUnmapBufferObjectFailed
#define hipCUDAErrorTohipError(error) cudaError_t(error)
#define hipErrorToCudaError(error) cudaError_t(error)
#define hipFuncCache_t cudaFuncCache
#define hipLimit_t cudaLimit
#define hipMemoryAdvise cudaMemoryAdvise
#define hipUUID cudaUUID_t
#define hipMemPoolAttrReservedMemCurrent cudaMemPoolAttrReservedMemCurrent
#define hipMemPoolAttrReservedMemHigh cudaMemPoolAttrReservedMemHigh
#define hipGraphMemAttrReservedMemCurrent cudaGraphMemAttrReservedMemCurrent
#define hipGraphMemAttrReservedMemHigh cudaGraphMemAttrReservedMemHigh
#define hipChooseDevice cudaChooseDevice
#define hipExtGetLastError cudaGetLastError
#define hipLaunchAttribute cudaLaunchAttribute
#define hipLaunchAttributeCooperative cudaLaunchAttributeCooperative
#define hipMemcpyDeviceToDeviceNoCU cudaMemcpyDeviceToDevice
#define make_hipExtent make_cudaExtent
#define make_hipPitchedPtr make_cudaPitchedPtr
#define make_hipPos make_cudaPos
#define hipHostFree cudaFreeHost
#define hipFreeHost cudaFreeHost
#define hipMallocHost cudaMallocHost
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocPortable cudaHostAllocPortable
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocWriteCombined cudaHostAllocWriteCombined
// Memory is always coherent here.
#define hipHostMallocCoherent 0
#define hipHostMallocNonCoherent 0
#define hipHostMallocNumaUser 0
#define hipDeviceMallocDefault 0
#define hipDeviceMallocFinegrained 0
#define hipDeviceMallocUncached 0
#define hipEventDisableSystemFence 0
#define hipEventReleaseToDevice 0
#define hipEventReleaseToSystem 0
#define HIP_SYMBOL(symbol) symbol

// Attributes that only HIP has.
#define hipDeviceAttributeImageSupport cudaDeviceAttr(253)
#define hipDeviceAttributeWallClockRate cudaDeviceAttr(254)
#define hipDeviceAttributeCooperativeMultiDeviceLaunch cudaDeviceAttr(255)

struct hipPointerAttribute_t : cudaPointerAttributes {
  int isManaged;
};

struct hipDeviceArch_t {
  unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
      hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1, hasSharedInt64Atomics : 1,
      hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1, hasFunnelShift : 1,
      hasThreadFenceSystem : 1, hasSyncThreadsExt : 1, hasSurfaceFuncs : 1, has3dGrid : 1, hasDynamicParallelism : 1;
};

struct hipDeviceProp_t : cudaDeviceProp {
  int warpSize;
  char gcnArchName[256];
  hipDeviceArch_t arch;
  size_t maxSharedMemoryPerMultiProcessor;
  // CUDA 13 has dropped these.
  int clockRate, memoryClockRate, clockInstructionRate, computeMode, kernelExecTimeoutEnabled;
  // These are 0.
  int cooperativeMultiDeviceLaunch, isLargeBar, asicRevision;
};

inline hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  bool is_cudas = attribute < hipDeviceAttributeImageSupport;
  if (hipError_t error = cudaDeviceGetAttribute(value, is_cudas ? attribute : cudaDevAttrWarpSize, device)) return error;
  if (attribute == cudaDevAttrWarpSize) *value = warpSize;
  if (attribute == hipDeviceAttributeImageSupport) *value = 1;
  if (attribute == hipDeviceAttributeWallClockRate) *value = 1000000;
  if (attribute == hipDeviceAttributeCooperativeMultiDeviceLaunch) *value = 0;
  return hipSuccess;
}

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  if (hipError_t error = cudaGetDeviceProperties(properties, device)) return error;
  properties->warpSize = warpSize;
  properties->cooperativeMultiDeviceLaunch = properties->isLargeBar = properties->asicRevision = 0;
  strcpy(properties->gcnArchName, warpSize == 64 ? "gfx908" : "");
  properties->arch = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, warpSize == 32};
  properties->maxSharedMemoryPerMultiProcessor = properties->sharedMemPerMultiprocessor;
  cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&properties->clockInstructionRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  cudaDeviceGetAttribute(&properties->computeMode, cudaDevAttrComputeMode, device);
  return cudaDeviceGetAttribute(&properties->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
}

inline hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer) {
  if (hipError_t error = cudaPointerGetAttributes(attributes, pointer)) return error;
  attributes->isManaged = attributes->type == cudaMemoryTypeManaged;
  return hipSuccess;
}

#if SOFTWARP_WAVEFRONT_LANES == 64
// On AMD's cards it frees pinned memory too, and programs count on that.
inline hipError_t hipFree(void *pointer) {
  cudaPointerAttributes found;
  bool is_pinned = pointer && !cudaPointerGetAttributes(&found, pointer) && found.type == cudaMemoryTypeHost;
  return is_pinned ? cudaFreeHost(pointer) : cudaFree(pointer);
}
#else
#define hipFree cudaFree
#endif

// These are macros, so that a report names the caller's line.
#define __SOFTWARP_HOST_MALLOC(pointer, bytes, flags, ...) cudaHostAlloc((void **)(pointer), bytes, flags)
#define hipHostMalloc(...) __SOFTWARP_HOST_MALLOC(__VA_ARGS__, 0, 0)
#define hipExtMallocWithFlags(pointer, bytes, flags) cudaMalloc(pointer, bytes)
#define hipMemsetD8 cudaMemset
#define hipMemsetD8Async cudaMemsetAsync
#define hipMemcpyHtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice)
#define hipMemcpyHtoDAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream)
#define hipMemcpyDtoHAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream)
#define hipMemcpyDtoDAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream)

inline hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  hipError_t error = cudaMemcpyAsync(to, from, bytes, kind, stream);
  return error ? error : cudaStreamSynchronize(stream);
}

inline hipError_t hipInit(unsigned flags) { return flags ? hipErrorInvalidValue : cudaFree(nullptr); }
