// expect: clean
// Rows are padded to 12 floats.
#include <cstdio>

__global__ void sum_first_four(const float *matrix, float *out, int width) {
    const float4 *row = reinterpret_cast<const float4 *>(matrix + threadIdx.x * width);
    float4 v = *row;
    out[threadIdx.x] = v.x + v.y + v.z + v.w;
}

int main() {
    const int rows = 32, width = 12;
    float *matrix, *out, first = -1;
    cudaMalloc(&matrix, rows * width * sizeof(float));
    cudaMalloc(&out, rows * sizeof(float));
    cudaMemset(matrix, 0, rows * width * sizeof(float));
    sum_first_four<<<1, rows>>>(matrix, out, width);
    cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
    puts(first == 0 ? "ok" : "wrong");
    cudaFree(matrix);
    cudaFree(out);
}
