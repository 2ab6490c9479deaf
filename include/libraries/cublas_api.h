/* cuBLAS: types, handles and copies. The routines are in cublas_routines.h. */
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#if CUDART_VERSION < 13000
#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 9
#else
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#endif
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)

#define CUBLAS_API_H_
#define CUBLASAPI
#define CUBLASWINAPI

typedef enum {
  CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_NOT_INITIALIZED = 1, CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH = 8, CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR = 14, CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;

typedef enum { CUBLAS_FILL_MODE_LOWER = 0, CUBLAS_FILL_MODE_UPPER = 1, CUBLAS_FILL_MODE_FULL = 2 } cublasFillMode_t;

typedef enum { CUBLAS_DIAG_NON_UNIT = 0, CUBLAS_DIAG_UNIT = 1 } cublasDiagType_t;

typedef enum { CUBLAS_SIDE_LEFT = 0, CUBLAS_SIDE_RIGHT = 1 } cublasSideMode_t;

typedef enum {
  CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG = 3
} cublasOperation_t;

typedef enum { CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1 } cublasPointerMode_t;

typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED = 0, CUBLAS_ATOMICS_ALLOWED = 1 } cublasAtomicsMode_t;

typedef enum {
  CUBLAS_DEFAULT_MATH = 0, CUBLAS_TENSOR_OP_MATH = 1, CUBLAS_PEDANTIC_MATH = 2, CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_FP32_EMULATED_BF16X9_MATH = 4, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC = 65, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70, CUBLAS_COMPUTE_64F_PEDANTIC = 71, CUBLAS_COMPUTE_32I = 72, CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74, CUBLAS_COMPUTE_32F_FAST_16BF = 75, CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
  CUBLAS_COMPUTE_32F_EMULATED_16BFX9 = 78
} cublasComputeType_t;

/* All compute alike here. */
#define __SOFTWARP_ALGO(n) CUBLAS_GEMM_ALGO##n = n, CUBLAS_GEMM_ALGO##n##_TENSOR_OP = 100 + n
#define __SOFTWARP_ALGOS(a, b, c, d) __SOFTWARP_ALGO(a), __SOFTWARP_ALGO(b), __SOFTWARP_ALGO(c), __SOFTWARP_ALGO(d)
typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  __SOFTWARP_ALGOS(0, 1, 2, 3), __SOFTWARP_ALGOS(4, 5, 6, 7), __SOFTWARP_ALGOS(8, 9, 10, 11),
  __SOFTWARP_ALGOS(12, 13, 14, 15), CUBLAS_GEMM_ALGO16 = 16, CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19,
  CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23, CUBLAS_GEMM_AUTOTUNE = 999
} cublasGemmAlgo_t;

typedef cudaDataType cublasDataType_t;
typedef struct cublasContext *cublasHandle_t;

/* Declares a function whose symbol ends in _v2, under both names unless cublas.h needs the short one. `wide` is empty,
   or _64. */
#ifdef CUBLAS_H_
#define __SOFTWARP_V2(name, wide, ...) cublasStatus_t cublas##name##_v2##wide(__VA_ARGS__);
#else
#define __SOFTWARP_V2(name, wide, ...)                 \
  cublasStatus_t cublas##name##_v2##wide(__VA_ARGS__); \
  cublasStatus_t cublas##name##wide(__VA_ARGS__) __asm__("cublas" #name "_v2" #wide);
#endif

#define __SOFTWARP_COPIES(verb, wide, Int)                                                                        \
  cublasStatus_t cublas##verb##Vector##wide(Int n, Int bytes, const void *from, Int from_step, void *to,          \
                                            Int to_step);                                                         \
  cublasStatus_t cublas##verb##VectorAsync##wide(Int n, Int bytes, const void *from, Int from_step, void *to,     \
                                                 Int to_step, cudaStream_t);                                      \
  cublasStatus_t cublas##verb##Matrix##wide(Int rows, Int columns, Int bytes, const void *from, Int from_leading, \
                                            void *to, Int to_leading);                                            \
  cublasStatus_t cublas##verb##MatrixAsync##wide(Int rows, Int columns, Int bytes, const void *from,              \
                                                 Int from_leading, void *to, Int to_leading, cudaStream_t);

#ifdef __cplusplus
extern "C" {
#endif

__SOFTWARP_V2(Create, , cublasHandle_t *)
__SOFTWARP_V2(Destroy, , cublasHandle_t)
__SOFTWARP_V2(GetVersion, , cublasHandle_t, int *)
__SOFTWARP_V2(SetWorkspace, , cublasHandle_t, void *, size_t)
__SOFTWARP_V2(SetStream, , cublasHandle_t, cudaStream_t)
__SOFTWARP_V2(GetStream, , cublasHandle_t, cudaStream_t *)
__SOFTWARP_V2(SetPointerMode, , cublasHandle_t, cublasPointerMode_t)
__SOFTWARP_V2(GetPointerMode, , cublasHandle_t, cublasPointerMode_t *)
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t *);
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t *);
cublasStatus_t cublasSetSmCountTarget(cublasHandle_t, int);
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t, int *);
cublasStatus_t cublasGetProperty(libraryPropertyType, int *);
cublasStatus_t cublasLoggerConfigure(int is_on, int to_stdout, int to_stderr, const char *file);
size_t cublasGetCudartVersion(void);
const char *cublasGetStatusName(cublasStatus_t);
const char *cublasGetStatusString(cublasStatus_t);

__SOFTWARP_COPIES(Set, , int)
__SOFTWARP_COPIES(Get, , int)
__SOFTWARP_COPIES(Set, _64, int64_t)
__SOFTWARP_COPIES(Get, _64, int64_t)

#include "cublas_routines.h"

#ifdef __cplusplus
}

/* Before CUDA 11, a data type said how to compute. */
static inline cublasStatus_t cublasMigrateComputeType(cublasHandle_t, cudaDataType type, cublasComputeType_t *compute) {
  if (type == CUDA_R_32F || type == CUDA_C_32F) return *compute = CUBLAS_COMPUTE_32F, CUBLAS_STATUS_SUCCESS;
  if (type == CUDA_R_64F || type == CUDA_C_64F) return *compute = CUBLAS_COMPUTE_64F, CUBLAS_STATUS_SUCCESS;
  if (type == CUDA_R_16F) return *compute = CUBLAS_COMPUTE_16F, CUBLAS_STATUS_SUCCESS;
  if (type == CUDA_R_32I) return *compute = CUBLAS_COMPUTE_32I, CUBLAS_STATUS_SUCCESS;
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

#define __SOFTWARP_LIST(...) __VA_ARGS__
#define __SOFTWARP_MIGRATE(name, parameters, ...)                                                                 \
  static inline cublasStatus_t name(cublasHandle_t h, cublasOperation_t opa, cublasOperation_t opb, int m, int n, \
                                    int k, const void *alpha, __SOFTWARP_LIST parameters, cudaDataType type,      \
                                    cublasGemmAlgo_t algorithm) {                                                 \
    cublasComputeType_t compute;                                                                                  \
    cublasStatus_t status = cublasMigrateComputeType(h, type, &compute);                                          \
    return status ? status : name(h, opa, opb, m, n, k, alpha, __VA_ARGS__, compute, algorithm);                  \
  }

__SOFTWARP_MIGRATE(cublasGemmEx,
                   (const void *a, cudaDataType ta, int lda, const void *b, cudaDataType tb, int ldb, const void *beta,
                    void *c, cudaDataType tc, int ldc),
                   a, ta, lda, b, tb, ldb, beta, c, tc, ldc)
__SOFTWARP_MIGRATE(cublasGemmBatchedEx,
                   (const void *const a[], cudaDataType ta, int lda, const void *const b[], cudaDataType tb, int ldb,
                    const void *beta, void *const c[], cudaDataType tc, int ldc, int count),
                   a, ta, lda, b, tb, ldb, beta, c, tc, ldc, count)
__SOFTWARP_MIGRATE(cublasGemmStridedBatchedEx,
                   (const void *a, cudaDataType ta, int lda, long long sa, const void *b, cudaDataType tb, int ldb,
                    long long sb, const void *beta, void *c, cudaDataType tc, int ldc, long long sc, int count),
                   a, ta, lda, sa, b, tb, ldb, sb, beta, c, tc, ldc, sc, count)
#endif
