/* cuBLASXt: level 3 of cuBLAS on matrices in the host's or a device's memory. Each call waits for its result. */
#pragma once

#include "cublas_v2.h"

#define CUBLAS_XT_H_

typedef struct cublasXtContext *cublasXtHandle_t;

typedef enum { CUBLASXT_PINNING_DISABLED = 0, CUBLASXT_PINNING_ENABLED = 1 } cublasXtPinnedMemMode_t;

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasXtCreate(cublasXtHandle_t *);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int count, int *devices);
cublasStatus_t cublasXtGetNumBoards(int count, int *devices, int *boards);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t, int);
cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t, int *);
cublasStatus_t cublasXtSetPinningMemMode(cublasXtHandle_t, cublasXtPinnedMemMode_t);
cublasStatus_t cublasXtGetPinningMemMode(cublasXtHandle_t, cublasXtPinnedMemMode_t *);

/* T is the type of an element, and P its letter. A matrix is followed by its leading dimension. */
#define __XT(name, ...) cublasStatus_t cublasXt##name(cublasXtHandle_t, __VA_ARGS__);
#define __IN(T) const T *, size_t
#define __OUT(T) T *, size_t
#define __SIDED cublasSideMode_t, cublasFillMode_t
#define __UPDATE cublasFillMode_t, cublasOperation_t, size_t n, size_t k

/* R is the type of the factors that keep the symmetry. */
#define __MIRRORED(P, T, R)                                                                      \
  __XT(P##mm, __SIDED, size_t m, size_t n, const T *, __IN(T), __IN(T), const T *, __OUT(T)) \
  __XT(P##rk, __UPDATE, const R *, __IN(T), const R *, __OUT(T))                             \
  __XT(P##r2k, __UPDATE, const T *, __IN(T), __IN(T), const R *, __OUT(T))                   \
  __XT(P##rkx, __UPDATE, const T *, __IN(T), __IN(T), const R *, __OUT(T))

#define __EVERY_TYPE(P, T)                                                                                         \
  __XT(P##gemm, cublasOperation_t, cublasOperation_t, size_t m, size_t n, size_t k, const T *, __IN(T), __IN(T),   \
       const T *, __OUT(T))                                                                                        \
  __XT(P##trsm, __SIDED, cublasOperation_t, cublasDiagType_t, size_t m, size_t n, const T *, __IN(T), __OUT(T))    \
  __XT(P##trmm, __SIDED, cublasOperation_t, cublasDiagType_t, size_t m, size_t n, const T *, __IN(T), __IN(T),     \
       __OUT(T))                                                                                                   \
  __XT(P##spmm, __SIDED, size_t m, size_t n, const T *, const T *packed, __IN(T), const T *, __OUT(T))             \
  __MIRRORED(P##sy, T, T)

__EVERY_TYPE(S, float)
__EVERY_TYPE(D, double)
__EVERY_TYPE(C, cuComplex)
__EVERY_TYPE(Z, cuDoubleComplex)
__MIRRORED(Che, cuComplex, float)
__MIRRORED(Zhe, cuDoubleComplex, double)

#undef __XT
#undef __IN
#undef __OUT
#undef __SIDED
#undef __UPDATE
#undef __MIRRORED
#undef __EVERY_TYPE

#ifdef __cplusplus
}
#endif
