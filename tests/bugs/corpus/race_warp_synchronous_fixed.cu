// expect: clean
// __syncwarp separates the reads from the writes.
#include <cstdio>

__global__ void sum64(const int *in, int *out) {
    __shared__ volatile int part[64];
    int t = threadIdx.x;
    part[t] = in[t];
    __syncthreads();
    if (t < 32)
        for (int s = 32; s > 0; s /= 2) {
            int sum = part[t] + part[t + s];
            __syncwarp();
            part[t] = sum;
            __syncwarp();
        }
    if (t == 0) *out = part[0];
}

int main() {
    int host[64], *in, *out, sum = 0;
    for (int i = 0; i < 64; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof sum);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    sum64<<<1, 64>>>(in, out);
    cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost);
    puts(sum == 2016 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(out);
}
