/* cuBLAS without handles, as it was before CUDA 4. Modes are letters, and cublasGetError tells how a routine has fared. */
#pragma once

#ifdef CUBLAS_V2_H_
#error "cublas.h and cublas_v2.h give the same names to different functions: include only one"
#endif

#define CUBLAS_H_
#define cublasStatus cublasStatus_t

#include <cuda_runtime.h>

#include "cublas_api.h"

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus cublasInit(void);
cublasStatus cublasShutdown(void);
cublasStatus cublasGetError(void);
cublasStatus cublasGetVersion(int *);
cublasStatus cublasAlloc(int count, int element_bytes, void **);
cublasStatus cublasFree(void *);
cublasStatus cublasSetKernelStream(cudaStream_t);

/* T is the type of an element, R that of its parts, and P its letter. An array is followed by its increment or its
   leading dimension. */
#define __IN(T) const T *, int
#define __OUT(T) T *, int
#define __TRIANGULAR char fill, char operation, char diagonal

#define __WITH_TRIANGLE(P, end, T)                                  \
  void cublas##P##tr##end(__TRIANGULAR, int n, __IN(T), __OUT(T));        \
  void cublas##P##tb##end(__TRIANGULAR, int n, int k, __IN(T), __OUT(T)); \
  void cublas##P##tp##end(__TRIANGULAR, int n, const T *, __OUT(T));

#define __MIRRORED(P, T, R)                                                                  \
  void cublas##P##mm(char side, char fill, int m, int n, T, __IN(T), __IN(T), T, __OUT(T));  \
  void cublas##P##rk(char fill, char operation, int n, int k, R, __IN(T), R, __OUT(T));      \
  void cublas##P##r2k(char fill, char operation, int n, int k, T, __IN(T), __IN(T), R, __OUT(T));

/* A routine that gives an index starts with `p`, and one with a real result with PR. */
#define __EVERY_TYPE(P, p, PR, T, R)                                                                         \
  int cublas##p##amax(int n, __IN(T));                                                                       \
  int cublas##p##amin(int n, __IN(T));                                                                       \
  R cublas##PR##asum(int n, __IN(T));                                                                        \
  R cublas##PR##nrm2(int n, __IN(T));                                                                        \
  void cublas##P##axpy(int n, T, __IN(T), __OUT(T));                                                         \
  void cublas##P##copy(int n, __IN(T), __OUT(T));                                                            \
  void cublas##P##swap(int n, __OUT(T), __OUT(T));                                                           \
  void cublas##P##scal(int n, T, __OUT(T));                                                                  \
  void cublas##P##rot(int n, __OUT(T), __OUT(T), R cosine, T sine);                                          \
  void cublas##P##gemv(char operation, int m, int n, T, __IN(T), __IN(T), T, __OUT(T));                      \
  void cublas##P##gbmv(char operation, int m, int n, int below, int above, T, __IN(T), __IN(T), T, __OUT(T)); \
  void cublas##P##gemm(char, char, int m, int n, int k, T, __IN(T), __IN(T), T, __OUT(T));                   \
  void cublas##P##trmm(char side, __TRIANGULAR, int m, int n, T, __IN(T), __OUT(T));                         \
  void cublas##P##trsm(char side, __TRIANGULAR, int m, int n, T, __IN(T), __OUT(T));                         \
  __WITH_TRIANGLE(P, mv, T)                                                                                  \
  __WITH_TRIANGLE(P, sv, T)                                                                                  \
  __MIRRORED(P##sy, T, T)

/* F starts the names for a full matrix, and P those for a band or a packed one. */
#define __SELF_ADJOINT(F, P, T, R)                                               \
  void cublas##F##mv(char fill, int n, T, __IN(T), __IN(T), T, __OUT(T));        \
  void cublas##P##bmv(char fill, int n, int k, T, __IN(T), __IN(T), T, __OUT(T)); \
  void cublas##P##pmv(char fill, int n, T, const T *, __IN(T), T, __OUT(T));     \
  void cublas##F##r(char fill, int n, R, __IN(T), __OUT(T));                     \
  void cublas##P##pr(char fill, int n, R, __IN(T), T *);                         \
  void cublas##F##r2(char fill, int n, T, __IN(T), __IN(T), __OUT(T));           \
  void cublas##P##pr2(char fill, int n, T, __IN(T), __IN(T), T *);

#define __PRODUCTS(P, end, T)                       \
  T cublas##P##dot##end(int n, __IN(T), __IN(T)); \
  void cublas##P##ger##end(int m, int n, T, __IN(T), __IN(T), __OUT(T));

#define __REAL(P, p, T)                                      \
  __EVERY_TYPE(P, p, P, T, T)                                \
  __SELF_ADJOINT(P##sy, P##s, T, T)                          \
  __PRODUCTS(P, , T)                                         \
  void cublas##P##rotg(T *a, T *b, T *cosine, T *sine);      \
  void cublas##P##rotm(int n, __OUT(T), __OUT(T), const T *); \
  void cublas##P##rotmg(T *, T *, T *, const T *, T *);

/* `r` is the letter of the parts. */
#define __COMPLEX(P, p, r, PR, T, R)                   \
  __EVERY_TYPE(P, p, PR, T, R)                         \
  __SELF_ADJOINT(P##he, P##h, T, R)                    \
  __MIRRORED(P##he, T, R)                              \
  __PRODUCTS(P, u, T)                                  \
  __PRODUCTS(P, c, T)                                  \
  void cublas##P##rotg(T *a, T b, R *cosine, T *sine); \
  void cublas##P##r##scal(int n, R, __OUT(T));         \
  void cublas##P##r##rot(int n, __OUT(T), __OUT(T), R cosine, R sine);

__REAL(S, Is, float)
__REAL(D, Id, double)
__COMPLEX(C, Ic, s, Sc, cuComplex, float)
__COMPLEX(Z, Iz, d, Dz, cuDoubleComplex, double)

#undef __IN
#undef __OUT
#undef __TRIANGULAR
#undef __WITH_TRIANGLE
#undef __MIRRORED
#undef __EVERY_TYPE
#undef __SELF_ADJOINT
#undef __PRODUCTS
#undef __REAL
#undef __COMPLEX

#ifdef __cplusplus
}
#endif
