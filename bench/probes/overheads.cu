// Costs that do not depend on a kernel's work. Prints names and numbers; the argument says which.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void empty() {}

__global__ void mark_last(int *flag) {
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *flag = 1;
}

// Straight-line code of about five instructions a step, which no compiler can shorten.
template <int STEPS> __global__ void chain(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i], y = 1;
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        x = x * y + in[i + step];
        y = fminf(y + x * 0.25f, float(step)) - x;
    }
    out[i] = x + y;
}

template <class Work> double seconds_for(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    cudaError_t error = cudaDeviceSynchronize();
    if (error == cudaSuccess) error = cudaGetLastError();
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static void launches() {
    const int count = 20000;
    double in_stream = 1, with_wait = 1;
    for (int round = 0; round < 5; round++) {
        in_stream = std::min(in_stream, seconds_for([] {
                                            for (int i = 0; i < count; i++) empty<<<1, 32>>>();
                                        }) / count);
        double waiting = 0;
        for (int i = 0; i < count / 10; i++) waiting += seconds_for([] { empty<<<1, 32>>>(); });
        with_wait = std::min(with_wait, waiting / (count / 10));
    }
    printf("in_stream %.9f with_wait %.9f\n", in_stream, with_wait);
}

static void huge_grid() {
    const int blocks = 1 << 22, threads = 256;
    int *flag;
    cudaMalloc(&flag, sizeof(int));
    double seconds = seconds_for([&] { mark_last<<<blocks, threads>>>(flag); });
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("threads %.0f seconds %.6f peak_bytes %.0f\n", double(blocks) * threads, seconds, usage.ru_maxrss * 1024.0);
}

static void first_launches() {
    float *in, *out;
    cudaMalloc(&in, 1 << 16);
    cudaMalloc(&out, 1 << 16);
    cudaMemset(in, 0, 1 << 16);
    double start = seconds_for([&] { chain<1><<<4, 256>>>(in, out); });
    double plain = seconds_for([&] { chain<30><<<4, 256>>>(in, out); });
    double tenfold = seconds_for([&] { chain<300><<<4, 256>>>(in, out); });
    printf("start %.6f plain %.6f tenfold %.6f\n", start, plain, tenfold);
}

int main(int argc, char **argv) {
    std::string probe = argc == 2 ? argv[1] : "";
    if (probe == "launches") launches();
    else if (probe == "huge_grid") huge_grid();
    else if (probe == "first_launches") first_launches();
    else return fputs("usage: overheads launches|huge_grid|first_launches\n", stderr), 2;
}
