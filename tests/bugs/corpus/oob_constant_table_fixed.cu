// expect: clean
// The degree fits the table.
#include <cstdio>

__constant__ float coefficient[4] = {1.0f, 0.5f, 0.25f, 0.125f};
__constant__ float range[2] = {-1.0f, 1.0f};

__global__ void horner(float *out, int degree) {
    float x = range[0] + (range[1] - range[0]) * threadIdx.x / blockDim.x, y = 0;
    for (int k = degree; k >= 0; k--)
        y = y * x + coefficient[k];
    out[threadIdx.x] = y;
}

int main() {
    float host[64], *out;
    cudaMalloc(&out, sizeof host);
    horner<<<1, 64>>>(out, 3);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[0] == 0.625f ? "ok" : "wrong");
    cudaFree(out);
}
