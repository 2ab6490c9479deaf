// cuBLASLt's products with each epilogue, in single precision and bfloat16, by rows and in batches.
// flags: -lcublasLt
#include <cublasLt.h>

#include "support.h"

constexpr int M = 256, N = 48, K = 64;
static cublasLtHandle_t h;
static Judge judge;

static double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }

template <class T> void set(cublasLtMatmulDesc_t op, cublasLtMatmulDescAttributes_t attribute, T value) {
  CHECK(cublasLtMatmulDescSetAttribute(op, attribute, &value, sizeof value));
}

template <class T> void layers(cudaDataType type, double tolerance) {
  Array<T> a(M * K), b(K * N), c(M * N), d(M * N), bias(M), sums(M), kept(M * N);
  Array<unsigned char> masks(M * N / 8);
  void *workspace;
  size_t room = 1 << 22;
  CHECK(cudaMalloc(&workspace, room));
  for (Array<T> *array : {&a, &b, &c, &bias})
    for (size_t i = 0; i < array->size; i++) array->at[i] = draw();
  static double plain[M * N];
  for (int i = 0; i < M * N; i++) {
    plain[i] = 0;
    for (int k = 0; k < K; k++) plain[i] += 0.25 * float(a[i % M + k * M]) * float(b[i / M + k * N]);
  }
  cublasLtMatrixLayout_t la, lb, lc;
  CHECK(cublasLtMatrixLayoutCreate(&la, type, M, K, M) || cublasLtMatrixLayoutCreate(&lb, type, N, K, N));
  CHECK(cublasLtMatrixLayoutCreate(&lc, type, M, N, M));
  auto run = [&](int epilogue, float beta, T *vector, void *auxiliary, auto want) {
    cublasLtMatmulDesc_t op;
    cublasLtMatmulPreference_t wish;
    cublasLtMatmulHeuristicResult_t choice;
    int found;
    float alpha = 0.25f;
    CHECK(cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F) || cublasLtMatmulPreferenceCreate(&wish));
    CHECK(cublasLtMatmulPreferenceSetAttribute(wish, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, 8));
    set(op, CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
    set(op, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    set(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector);
    set(op, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary);
    set(op, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(M));
    CHECK(cublasLtMatmulAlgoGetHeuristic(h, op, la, lb, lc, lc, wish, 1, &choice, &found) || found != 1);
    RUN(cublasLtMatmul(h, op, &alpha, a, la, b, lb, &beta, c, lc, d, lc, &choice.algo, workspace, room, 0));
    for (int i = 0; i < M * N; i++) judge.near(float(d[i]), want(i), tolerance);
    CHECK(cublasLtMatmulDescDestroy(op) || cublasLtMatmulPreferenceDestroy(wish));
  };
  auto biased = [&](int i) { return plain[i] + float(bias[i % M]); };
  auto summed = [&](const T *matrix, int rows, int columns) {
    for (int i = 0; i < rows; i++) {
      double sum = 0;
      for (int j = 0; j < columns; j++) sum += float(matrix[i + j * rows]);
      judge.near(float(sums[i]), sum, 8 * tolerance);
    }
  };
  run(CUBLASLT_EPILOGUE_BIAS, 1, bias, NULL, [&](int i) { return biased(i) + float(c[i]); });
  judge.verdict("bias");
  run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, 0, bias, kept, [&](int i) { return gelu(biased(i)); });
  for (int i = 0; i < M * N; i++) judge.near(float(kept[i]), biased(i), tolerance);
  auto slope = [&](int i) { return (gelu(float(kept[i]) + 1e-6) - gelu(float(kept[i]))) * 1e6; };
  run(CUBLASLT_EPILOGUE_DGELU_BGRAD, 0, sums, kept, [&](int i) { return plain[i] * slope(i); });
  summed(d, M, N);
  judge.verdict("GELU and its gradient");
  // No argument of ReLU is then exactly zero.
  for (int i = 0; i < M; i++) bias[i] = 1 / 512.f;
  run(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, 0, bias, masks, [&](int i) { return fmax(biased(i), 0); });
  for (int i = 0; i < M * N; i++) judge.near(masks[i / 8] >> i % 8 & 1, biased(i) > 0, 0);
  run(CUBLASLT_EPILOGUE_DRELU, 0, NULL, masks, [&](int i) { return biased(i) > 0 ? plain[i] : 0; });
  judge.verdict("ReLU and its gradient");
  run(CUBLASLT_EPILOGUE_BGRADA, 0, sums, NULL, [&](int i) { return plain[i]; });
  summed(a, M, K);
  run(CUBLASLT_EPILOGUE_BGRADB, 0, sums, NULL, [&](int i) { return plain[i]; });
  summed(b, N, K);
  judge.verdict("sums of the operands");
  for (cublasLtMatrixLayout_t layout : {la, lb, lc}) CHECK(cublasLtMatrixLayoutDestroy(layout));
  CHECK(cudaFree(workspace));
}

// The descriptions lie on the stack.
static void batch_by_rows() {
  const int n = 8, count = 3, order = CUBLASLT_ORDER_ROW, transposed = CUBLAS_OP_T;
  const int64_t step = n * n;
  const float one = 1, zero = 0;
  Array<float> a(count * step), d(count * step), t(count * step);
  for (size_t i = 0; i < a.size; i++) a[i] = draw();
  cublasLtMatrixLayoutOpaque_t l;
  cublasLtMatmulDescOpaque_t op;
  cublasLtMatrixTransformDescOpaque_t turn;
  CHECK(cublasLtMatrixLayoutInit(&l, CUDA_R_32F, n, n, n) || cublasLtMatmulDescInit(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  CHECK(cublasLtMatrixLayoutSetAttribute(&l, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order));
  CHECK(cublasLtMatrixLayoutSetAttribute(&l, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count));
  CHECK(cublasLtMatrixLayoutSetAttribute(&l, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &step, sizeof step));
  CHECK(cublasLtMatrixTransformDescInit(&turn, CUDA_R_32F));
  CHECK(cublasLtMatrixTransformDescSetAttribute(&turn, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &transposed, 4));
  CHECK(cublasLtMatrixTransform(h, &turn, &one, a, &l, &zero, NULL, NULL, t, &l, 0));
  RUN(cublasLtMatmul(h, &op, &one, a, &l, t, &l, &zero, d, &l, d, &l, NULL, NULL, 0, 0));
  for (int i = 0; i < count * step; i++) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[i / n * n + k] * a[i / step * step + i % n * n + k];
    judge.near(d[i], sum, 0);
  }
  judge.verdict("batch by rows");
}

int main() {
  CHECK(cublasLtCreate(&h));
  layers<float>(CUDA_R_32F, 2e-3);
  layers<__nv_bfloat16>(CUDA_R_16BF, 4e-2);
  batch_by_rows();
  CHECK(cublasLtDestroy(h));
}
