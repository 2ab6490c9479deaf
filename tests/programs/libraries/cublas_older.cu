// The API of cublas.h, with every way to pass and return a number; and cuBLASXt, from a second unit.
// flags: -lcublas cublas_xt.cpp
#include <cublas.h>

#include "support.h"

#define SHOW(call) printf("%s: %g\n", #call, (double)(call))

void extended();

template <class T> void fill(Array<T> &array) {
  for (size_t i = 0; i < array.size; i++) array[i] = draw();
}

// Small multiples of 1/8 keep every step exact, so the sum tells any wrong element.
template <class T> void show(const char *name, Array<T> &array) {
  RUN(cublasGetError());
  double sum = 0;
  for (size_t i = 0; i < array.size; i++) sum += array[i] * (i + 1.);
  printf("%s %.4f\n", name, sum);
  fill(array);
}

#define STEP(array, name, ...) cublas##name(__VA_ARGS__), show(#name, array)

void reals() {
  Array<float> a(16), b(16), c(16);
  fill(a), fill(b), fill(c);
  SHOW(cublasIsamax(8, a, 2));
  SHOW(cublasSasum(16, a, 1));
  SHOW(cublasSdot(5, a, 1, b, -2));
  STEP(c, Saxpy, 8, .5f, a, 1, c, 2);
  STEP(c, Srot, 4, c, 1, c + 8, 1, .5f, -2);
  STEP(c, Sgemv, 't', 3, 4, 2, a, 4, b, 1, .5f, c, 2);
  STEP(c, Sgbmv, 'N', 4, 4, 1, 2, 2, a, 4, b, 1, -1, c, 1);
  STEP(c, Ssbmv, 'u', 4, 1, 2, a, 3, b, 1, -1, c, 1);
  STEP(c, Sspr2, 'L', 4, 2, a, 1, b, 2, c);
  STEP(c, Stpmv, 'U', 'T', 'n', 4, a, c, 1);
  STEP(c, Stbsv, 'l', 'N', 'U', 4, 2, a, 4, c, 1);
  STEP(c, Sger, 3, 4, 2, a, 1, b, 1, c, 4);
  STEP(c, Sgemm, 'n', 'T', 4, 3, 2, 2, a, 4, b, 4, .5f, c, 4);
  STEP(c, Ssymm, 'R', 'L', 4, 3, 2, a, 4, b, 4, .5f, c, 4);
  STEP(c, Strmm, 'r', 'U', 'T', 'N', 4, 3, 2, a, 4, c, 4);
  STEP(c, Strsm, 'L', 'L', 'N', 'u', 4, 3, 2, a, 4, c, 4);
  const float rotation[] = {-1, 1, 2, 3, 4};
  STEP(c, Srotm, 4, c, 1, c + 8, 1, rotation);
  float x = 3, y = 4, cosine, sine;
  cublasSrotg(&x, &y, &cosine, &sine);
  printf("Srotg %g %g %g\n", x, cosine, sine);
}

void complexes() {
  Array<double> a(32), b(32), c(32);
  Array<float> small(8);
  fill(a), fill(b), fill(c), fill(small);
  cuDoubleComplex *A = (cuDoubleComplex *)a.at, *B = (cuDoubleComplex *)b.at, *C = (cuDoubleComplex *)c.at;
  cuComplex *S = (cuComplex *)small.at;
  const cuDoubleComplex alpha = {.5, -1}, beta = {2, .25};
  SHOW(cublasDdot(32, a, 1, b, 1));
  SHOW(cublasDznrm2(16, A, 1));
  SHOW(cublasIzamin(16, A, 1));
  SHOW(cublasZdotc(16, A, 1, B, 1).y);
  SHOW(cublasCdotu(4, S, 1, S, 1).y);
  STEP(small, Cscal, 4, make_cuComplex(2, -1), S, 1);
  STEP(small, Csscal, 4, 3, S, 1);
  STEP(c, Zrot, 4, C, 1, C + 8, 1, .5, alpha);
  STEP(c, Zhemv, 'U', 4, alpha, A, 4, B, 1, beta, C, 1);
  STEP(c, Zher, 'L', 4, 2, A, 1, C, 4);
  STEP(c, Zgerc, 4, 3, alpha, A, 1, B, 1, C, 4);
  STEP(c, Zgemm, 'c', 'N', 4, 3, 2, alpha, A, 4, B, 4, beta, C, 4);
  STEP(c, Zherk, 'U', 'C', 4, 3, 2, A, 4, .5, C, 4);
  STEP(c, Zher2k, 'L', 'N', 4, 3, alpha, A, 4, B, 4, .5, C, 4);
  STEP(c, Zsyr2k, 'L', 'T', 4, 3, alpha, A, 4, B, 4, beta, C, 4);
  cuComplex x = {3, 0}, sine;
  float cosine;
  cublasCrotg(&x, make_cuComplex(0, 4), &cosine, &sine);
  printf("Crotg %.4f %.4f %.4f\n", x.x, cosine, sine.y);
}

int main() {
  setvbuf(stdout, NULL, _IOLBF, 0);
  float *device, host[] = {1, -2, 3};
  cudaStream_t stream;
  CHECK(cublasInit() || cudaStreamCreate(&stream) || cublasSetKernelStream(stream));
  reals();
  complexes();
  SHOW(cublasAlloc(0, 4, (void **)&device));
  CHECK(cublasAlloc(3, 4, (void **)&device) || cublasSetVector(3, 4, host, 1, device, 1));
  cublasSgemm('x', 'n', 1, 1, 1, 1, device, 1, device, 1, 0, device, 1);
  SHOW(cublasGetError());
  SHOW(cublasGetError());
  SHOW(cublasSasum(3, device, 1));
  CHECK(cublasFree(device) || cublasShutdown() || cudaStreamDestroy(stream));
  extended();
}
