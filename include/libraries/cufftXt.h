/* cuFFT's plans with data types, and those for several GPUs. Callbacks fail by name. */
#pragma once

#include "cudalibxt.h"
#include "cufft.h"

typedef enum cufftXtSubFormat_t {
  CUFFT_XT_FORMAT_INPUT, CUFFT_XT_FORMAT_OUTPUT, CUFFT_XT_FORMAT_INPLACE, CUFFT_XT_FORMAT_INPLACE_SHUFFLED,
  CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED, CUFFT_XT_FORMAT_DISTRIBUTED_INPUT, CUFFT_XT_FORMAT_DISTRIBUTED_OUTPUT,
  CUFFT_FORMAT_UNDEFINED
} cufftXtSubFormat;

typedef enum cufftXtCopyType_t {
  CUFFT_COPY_HOST_TO_DEVICE, CUFFT_COPY_DEVICE_TO_HOST, CUFFT_COPY_DEVICE_TO_DEVICE, CUFFT_COPY_UNDEFINED
} cufftXtCopyType;

typedef enum cufftXtCallbackType_t {
  CUFFT_CB_LD_COMPLEX, CUFFT_CB_LD_COMPLEX_DOUBLE, CUFFT_CB_LD_REAL, CUFFT_CB_LD_REAL_DOUBLE, CUFFT_CB_ST_COMPLEX,
  CUFFT_CB_ST_COMPLEX_DOUBLE, CUFFT_CB_ST_REAL, CUFFT_CB_ST_REAL_DOUBLE, CUFFT_CB_UNDEFINED
} cufftXtCallbackType;

#define __SOFTWARP_CALLBACKS(letter, T)                                                     \
  typedef T (*cufftCallbackLoad##letter)(void *in, size_t offset, void *data, void *shared); \
  typedef void (*cufftCallbackStore##letter)(void *out, size_t offset, T, void *data, void *shared);

__SOFTWARP_CALLBACKS(C, cufftComplex)
__SOFTWARP_CALLBACKS(Z, cufftDoubleComplex)
__SOFTWARP_CALLBACKS(R, cufftReal)
__SOFTWARP_CALLBACKS(D, cufftDoubleReal)

typedef enum cufftXtWorkAreaPolicy_t {
  CUFFT_WORKAREA_MINIMAL = 0, CUFFT_WORKAREA_USER = 1, CUFFT_WORKAREA_PERFORMANCE = 2
} cufftXtWorkAreaPolicy;

#ifdef __cplusplus
extern "C" {
#endif

cufftResult cufftXtMakePlanMany(cufftHandle, int rank, long long *sizes, long long *in_box, long long in_step,
                                long long in_distance, cudaDataType in, long long *out_box, long long out_step,
                                long long out_distance, cudaDataType out, long long batch, size_t *work,
                                cudaDataType execution);
cufftResult cufftXtGetSizeMany(cufftHandle, int rank, long long *sizes, long long *in_box, long long in_step,
                               long long in_distance, cudaDataType in, long long *out_box, long long out_step,
                               long long out_distance, cudaDataType out, long long batch, size_t *work,
                               cudaDataType execution);
cufftResult cufftXtExec(cufftHandle, void *in, void *out, int direction);
cufftResult cufftXtSetWorkAreaPolicy(cufftHandle, cufftXtWorkAreaPolicy, size_t *work);

cufftResult cufftXtSetGPUs(cufftHandle, int count, int *devices);
cufftResult cufftXtSetWorkArea(cufftHandle, void **);
cufftResult cufftXtMalloc(cufftHandle, cudaLibXtDesc **, cufftXtSubFormat);
cufftResult cufftXtFree(cudaLibXtDesc *);
cufftResult cufftXtMemcpy(cufftHandle, void *to, void *from, cufftXtCopyType);
cufftResult cufftXtExecDescriptor(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out, int direction);
cufftResult cufftXtExecDescriptorC2C(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out, int direction);
cufftResult cufftXtExecDescriptorZ2Z(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out, int direction);
cufftResult cufftXtExecDescriptorR2C(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out);
cufftResult cufftXtExecDescriptorD2Z(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out);
cufftResult cufftXtExecDescriptorC2R(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out);
cufftResult cufftXtExecDescriptorZ2D(cufftHandle, cudaLibXtDesc *in, cudaLibXtDesc *out);

cufftResult cufftXtSetCallback(cufftHandle, void **functions, cufftXtCallbackType, void **data);
cufftResult cufftXtClearCallback(cufftHandle, cufftXtCallbackType);
cufftResult cufftXtSetCallbackSharedSize(cufftHandle, cufftXtCallbackType, size_t bytes);

#ifdef __cplusplus
}
#endif
