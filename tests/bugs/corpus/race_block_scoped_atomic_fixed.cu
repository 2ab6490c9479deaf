// expect: clean
// The atomics hold for the whole device.
#include <cstdio>

__global__ void histogram(const int *in, int *bins) {
    int v = in[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(&bins[v % 16], 1);
}

int main() {
    const int n = 1024;
    int host[n], *in, *bins;
    for (int i = 0; i < n; i++) host[i] = i * 7;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&bins, 16 * sizeof(int));
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(bins, 0, 16 * sizeof(int));
    histogram<<<n / 128, 128>>>(in, bins);
    cudaMemcpy(host, bins, 16 * sizeof(int), cudaMemcpyDeviceToHost);
    puts(host[0] == 64 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(bins);
}
