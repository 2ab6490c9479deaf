// expect: clean
// The output is cleared first.
#include <cstdio>

__global__ void add_squares(const float *in, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] += in[i] * in[i];
}

int main() {
    const int n = 500;
    float host[n], *in, *sum;
    for (int i = 0; i < n; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&sum, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(sum, 0, sizeof host);
    add_squares<<<2, 256>>>(in, sum, n);
    cudaMemcpy(host, sum, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[3] == 9 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(sum);
}
