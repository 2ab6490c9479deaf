// expect: clean
// The launch fails all the same, and the program says so.
#include <cstdio>

__global__ void identity(float *m, int n) {
    m[threadIdx.y * n + threadIdx.x] = threadIdx.x == threadIdx.y;
}

int main() {
    const int n = 64;
    float *m, corner = -1;
    cudaMalloc(&m, n * n * sizeof(float));
    cudaMemset(m, 0, n * n * sizeof(float));
    identity<<<1, dim3(n, n)>>>(m, n);
    bool refused = cudaGetLastError() != cudaSuccess;
    cudaMemcpy(&corner, m, sizeof corner, cudaMemcpyDeviceToHost);
    puts(refused && corner == 0 ? "ok" : "wrong");
    cudaFree(m);
}
