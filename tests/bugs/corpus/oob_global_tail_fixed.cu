// expect: clean
// The last threads are guarded.
#include <cstdio>

__global__ void fill_ramp(float *out, float step, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = step * i;
}

int main() {
    const int n = 1000;
    float *out, last = 0;
    cudaMalloc(&out, n * sizeof(float));
    fill_ramp<<<(n + 255) / 256, 256>>>(out, 0.5f, n);
    cudaMemcpy(&last, out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
    puts(last == 499.5f ? "ok" : "wrong");
    cudaFree(out);
}
