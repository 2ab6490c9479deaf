// expect: clean
// The barrier is outside the bounds guard.
#include <cstdio>

__global__ void count_rises(const int *in, int *out, int n) {
    __shared__ int tile[128], rises;
    int t = threadIdx.x;
    if (t == 0) rises = 0;
    if (t < n) tile[t] = in[t];
    __syncthreads();
    if (t > 0 && t < n && tile[t] > tile[t - 1]) atomicAdd(&rises, 1);
    __syncthreads();
    if (t == 0) *out = rises;
}

int main() {
    const int n = 96;
    int host[n], *in, *out, rises = 0;
    for (int i = 0; i < n; i++) host[i] = i * 37 % 11;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof rises);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    count_rises<<<1, 128>>>(in, out, n);
    cudaMemcpy(&rises, out, sizeof rises, cudaMemcpyDeviceToHost);
    puts(rises == 61 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(out);
}
