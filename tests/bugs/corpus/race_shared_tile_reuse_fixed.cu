// expect: clean
// A second barrier ends the use of each tile.
#include <cstdio>

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float ta[16][16], tb[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        ta[y][x] = a[row * n + t + x];
        tb[y][x] = b[(t + y) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += ta[y][k] * tb[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

int main() {
    const int n = 32;
    float host[n * n], *a, *c;
    for (int i = 0; i < n * n; i++) host[i] = i % 7;
    cudaMalloc(&a, sizeof host);
    cudaMalloc(&c, sizeof host);
    cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
    matmul<<<dim3(2, 2), dim3(16, 16)>>>(a, a, c, n);
    cudaMemcpy(host, c, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[0] > 0 ? "ok" : "wrong");
    cudaFree(a);
    cudaFree(c);
}
