// expect: clean
// Each half of the warp names itself.
#include <cstdio>

__global__ void row_sums(const int *in, int *out, unsigned mask) {
    int v = in[threadIdx.x];
    for (int d = 8; d > 0; d /= 2)
        v += __shfl_down_sync(mask << (threadIdx.x & 16), v, d, 16);
    if (threadIdx.x % 16 == 0) out[threadIdx.x / 16] = v;
}

int main() {
    int host[32], *in, *out;
    for (int i = 0; i < 32; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, 2 * sizeof(int));
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    row_sums<<<1, 32>>>(in, out, 0xffff);
    cudaMemcpy(host, out, 2 * sizeof(int), cudaMemcpyDeviceToHost);
    puts(host[0] == 120 && host[1] == 376 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(out);
}
