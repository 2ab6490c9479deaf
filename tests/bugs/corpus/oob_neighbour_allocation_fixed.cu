// expect: clean
// The last element has no neighbour.
#include <cstdio>

__global__ void difference(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i + 1 < n ? in[i + 1] - in[i] : 0;
}

int main() {
    const int n = 1024;
    float host[n], *in, *weights, *out;
    for (int i = 0; i < n; i++) host[i] = i * i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&weights, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(weights, 0, sizeof host);
    difference<<<n / 256, 256>>>(in, out, n);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[n - 1] == 0 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(weights);
    cudaFree(out);
}
