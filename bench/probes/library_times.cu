// Prints the times of library calls in microseconds: an H100's on one, or under `softwarp profile`.
// Link with -lcublas -lcufft. Each is the best of three, after a first call that may load code.
#include <algorithm>
#include <cublas_v2.h>
#include <cufft.h>

#include "../../examples/lessons/lesson.h"

template <class F> void report(const char *name, F call) {
    float best = 1e30f;
    for (int round = 0; round < 4; round++) {
        float time = timed([&] { if (call()) printf("%s failed\n", name), exit(1); });
        if (round > 0) best = std::min(best, time);
    }
    printf("%s %.1f\n", name, best);
}

int main() {
    constexpr int COUNT = 1 << 24;
    const float one = 1, zero = 0;
    const double ONE = 1, ZERO = 0;
    float *a = device_array<float>(COUNT, small), *b = device_array<float>(COUNT, small), *c = device_array<float>(COUNT);
    double *d = device_array<double>(COUNT / 4, small);
    cublasHandle_t h;
    cublasCreate(&h);
    auto sgemm = [&](int n) { return cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n); };
    report("sgemm_256", [&] { return sgemm(256); });
    report("sgemm_1024", [&] { return sgemm(1024); });
    report("sgemm_2048", [&] { return sgemm(2048); });
    report("dgemm_1024", [&] {
        return cublasDgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 1024, 1024, 1024, &ONE, d, 1024, d, 1024, &ZERO, (double *)c, 1024);
    });
    report("sgemv_4096", [&] { return cublasSgemv(h, CUBLAS_OP_N, 4096, 4096, &one, a, 4096, b, 1, &zero, c, 1); });
    report("scopy_16M", [&] { return cublasScopy(h, COUNT, a, 1, c, 1); });
    report("saxpy_16M", [&] { return cublasSaxpy(h, COUNT, &one, a, 1, c, 1); });

    cufftHandle rows, square, line;
    cufftPlan1d(&rows, 1024, CUFFT_C2C, 8192), cufftPlan2d(&square, 2048, 2048, CUFFT_C2C), cufftPlan1d(&line, 1 << 22, CUFFT_C2C, 1);
    auto transform = [&](cufftHandle plan) { return cufftExecC2C(plan, (cufftComplex *)a, (cufftComplex *)c, CUFFT_FORWARD); };
    report("fft_8192_rows_of_1024", [&] { return transform(rows); });
    report("fft_2048_by_2048", [&] { return transform(square); });
    report("fft_4M", [&] { return transform(line); });
}
