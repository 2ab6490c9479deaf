/* The driver API, which many programs include out of habit: its version and handles, but none of its functions. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
#define CUDAAPI
#define CUDA_CB

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

typedef enum cudaError_enum {
  CUDA_SUCCESS,
  CUDA_ERROR_INVALID_VALUE,
  CUDA_ERROR_OUT_OF_MEMORY,
  CUDA_ERROR_NOT_INITIALIZED,
  CUDA_ERROR_DEINITIALIZED,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_INVALID_DEVICE,
  CUDA_ERROR_UNKNOWN = 999
} CUresult;

/* The functions that a driver-API program starts with are declared, so that a call fails with advice. */
#if defined(__cplusplus) && (defined(__clang__) || __GNUC__ >= 12)
#define __SOFTWARP_DRIVER(name) \
  CUresult name(...)            \
      __attribute__((unavailable("softwarp's headers for clang lack the driver API; use nvcc (--compiler nvcc)")));
__SOFTWARP_DRIVER(cuInit)
__SOFTWARP_DRIVER(cuDriverGetVersion)
__SOFTWARP_DRIVER(cuGetErrorName)
__SOFTWARP_DRIVER(cuGetErrorString)
__SOFTWARP_DRIVER(cuGetProcAddress)
__SOFTWARP_DRIVER(cuDeviceGet)
__SOFTWARP_DRIVER(cuDeviceGetCount)
__SOFTWARP_DRIVER(cuDeviceGetName)
__SOFTWARP_DRIVER(cuDeviceGetAttribute)
__SOFTWARP_DRIVER(cuDeviceTotalMem)
__SOFTWARP_DRIVER(cuDevicePrimaryCtxRetain)
__SOFTWARP_DRIVER(cuCtxCreate)
__SOFTWARP_DRIVER(cuCtxDestroy)
__SOFTWARP_DRIVER(cuCtxGetCurrent)
__SOFTWARP_DRIVER(cuCtxSetCurrent)
__SOFTWARP_DRIVER(cuCtxSynchronize)
__SOFTWARP_DRIVER(cuModuleLoad)
__SOFTWARP_DRIVER(cuModuleLoadData)
__SOFTWARP_DRIVER(cuModuleLoadDataEx)
__SOFTWARP_DRIVER(cuModuleGetFunction)
__SOFTWARP_DRIVER(cuMemAlloc)
__SOFTWARP_DRIVER(cuMemFree)
__SOFTWARP_DRIVER(cuMemGetInfo)
__SOFTWARP_DRIVER(cuMemcpyHtoD)
__SOFTWARP_DRIVER(cuMemcpyDtoH)
__SOFTWARP_DRIVER(cuLaunchKernel)
#endif
