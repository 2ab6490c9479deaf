// expect: clean
// The view is renewed.
#include <cstdio>

struct View { const int *data; int size; };

__global__ void total(View v, int *sum) {
    if (threadIdx.x < v.size) atomicAdd(sum, v.data[threadIdx.x]);
}

int main() {
    int *small, *large, *sum, result = -1;
    cudaMalloc(&sum, sizeof(int));
    cudaMemset(sum, 0, sizeof(int));
    cudaMalloc(&small, 64 * sizeof(int));
    cudaMemset(small, 1, 64 * sizeof(int));
    View view{small, 64};
    cudaMalloc(&large, 128 * sizeof(int));
    cudaMemcpy(large, small, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaFree(small);
    view.data = large;
    total<<<1, 64>>>(view, sum);
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    puts(result == 64 * 0x01010101 ? "ok" : "wrong");
    cudaFree(large);
    cudaFree(sum);
}
