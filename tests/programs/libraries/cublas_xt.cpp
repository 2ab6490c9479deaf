// A part of cublas_older.cu, whose header cannot share a unit with this one's.
#include <cublasXt.h>

#include <vector>

#include "support.h"

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

static void show(const char *name, const std::vector<double> &result) {
  double sum = 0;
  for (size_t i = 0; i < result.size(); i++) sum += result[i] * (i + 1.);
  printf("Xt%s %.4f\n", name, sum);
}

#define STEP(name, ...)                         \
  do {                                          \
    for (double &number : c) number = draw();   \
    CHECK(cublasXt##name(xt, __VA_ARGS__));     \
    show(#name, c);                             \
  } while (0)

void extended() {
  const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
  const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;
  cublasXtHandle_t xt;
  int devices[] = {0}, side;
  CHECK(cublasXtCreate(&xt) || cublasXtDeviceSelect(xt, 1, devices));
  SHOW((cublasXtGetBlockDim(xt, &side), side));
  SHOW((cublasXtSetBlockDim(xt, 64), cublasXtGetBlockDim(xt, &side), side));

  std::vector<double> a(32), b(32), c(32);
  for (int i = 0; i < 32; i++) a[i] = draw(), b[i] = draw();
  double *onDevice, alpha[] = {.5, -1}, beta[] = {2, .25};
  CHECK(cudaMalloc((void **)&onDevice, 256) || cudaMemcpy(onDevice, b.data(), 256, cudaMemcpyHostToDevice));
  STEP(Dgemm, N, T, 5, 4, 3, alpha, a.data(), 6, b.data(), 5, beta, c.data(), 7);
  STEP(Dgemm, T, N, 5, 4, 3, alpha, a.data(), 6, onDevice, 5, beta, c.data(), 7);
  STEP(Dsymm, CUBLAS_SIDE_RIGHT, LOWER, 5, 4, alpha, a.data(), 6, b.data(), 5, beta, c.data(), 7);
  STEP(Dspmm, CUBLAS_SIDE_LEFT, LOWER, 5, 4, alpha, a.data(), b.data(), 5, beta, c.data(), 7);
  STEP(Dsyrk, LOWER, N, 4, 3, alpha, a.data(), 6, beta, c.data(), 7);
  STEP(Dtrsm, CUBLAS_SIDE_LEFT, LOWER, N, CUBLAS_DIAG_UNIT, 5, 4, alpha, a.data(), 6, c.data(), 7);
  STEP(Dtrmm, CUBLAS_SIDE_LEFT, LOWER, T, CUBLAS_DIAG_NON_UNIT, 5, 4, alpha, a.data(), 6, b.data(), 5, c.data(), 7);
  typedef cuDoubleComplex *Z;
  const cuDoubleComplex factor = {.5, -1};
  STEP(Zher2k, LOWER, N, 4, 3, &factor, (Z)a.data(), 4, (Z)b.data(), 4, beta, (Z)c.data(), 4);
  SHOW(cublasXtDgemm(xt, N, N, 5, 4, 3, alpha, a.data(), 4, b.data(), 5, beta, c.data(), 7));
  CHECK(cudaFree(onDevice) || cublasXtDestroy(xt));
}
