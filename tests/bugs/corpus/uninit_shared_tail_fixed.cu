// expect: clean
// Threads past the end write a zero.
#include <cstdio>

__global__ void block_sum(const float *in, float *out, int n) {
    __shared__ float part[256];
    int t = threadIdx.x;
    part[t] = t < n ? in[t] : 0;
    __syncthreads();
    for (int s = blockDim.x / 2; s > 0; s /= 2) {
        if (t < s) part[t] += part[t + s];
        __syncthreads();
    }
    if (t == 0) *out = part[0];
}

int main() {
    const int n = 200;
    float host[n], *in, *out, sum = 0;
    for (float &v : host) v = 1;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof sum);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    block_sum<<<1, 256>>>(in, out, n);
    cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost);
    puts(sum == n ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(out);
}
