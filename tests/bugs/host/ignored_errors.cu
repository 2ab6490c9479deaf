// expect: api
// Failed calls are findings only if neither their result nor the last error is read.
// twin: fixed
#include <cstdio>

template <class T> __global__ void fill(T *out) { out[threadIdx.x] = 1; }

static cudaError_t choose(int device) { return cudaSetDevice(device); }

int main(int argc, char **) {
    int *data, *huge, failures = 0;
    cudaMalloc(&data, 2048 * sizeof(int));
    failures += cudaMalloc(&huge, size_t{1} << 50) != cudaSuccess;
    failures += choose(99) != cudaSuccess;
    cudaStreamQuery(0);
    for (int attempt = 0; attempt < 2; attempt++) {
        cudaSetDevice(-1);
        failures += cudaGetLastError() != cudaSuccess;
    }
    if (argc == 1) {
        cudaMalloc(&huge, size_t{1} << 50);  // fault: api
        fill<<<1, 2048>>>(data);  // fault: api
        cudaSetDevice(99);  // fault: api
    }
    cudaFree(data);
    puts(failures == 4 ? "ok" : "wrong");
}
