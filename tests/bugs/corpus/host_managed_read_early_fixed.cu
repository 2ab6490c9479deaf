// expect: clean
// The host waits for the kernel before it reads.
#include <cstdio>

__global__ void twice(float *data, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] *= 2;
}

int main() {
    const int n = 1024;
    float *data;
    cudaMallocManaged(&data, n * sizeof(float));
    for (int i = 0; i < n; i++) data[i] = i;
    twice<<<n / 256, 256>>>(data, n);
    cudaDeviceSynchronize();
    puts(data[n - 1] == 2 * (n - 1) ? "ok" : "wrong");
    cudaFree(data);
}
