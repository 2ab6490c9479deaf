// expect: clean
// The total is updated atomically.
#include <cstdio>

__global__ void count_odd(const int *in, int *total) {
    int odd = __syncthreads_count(in[blockIdx.x * blockDim.x + threadIdx.x] & 1);
    if (threadIdx.x == 0) atomicAdd(total, odd);
}

int main() {
    const int n = 1024;
    int host[n], *in, *total, result = 0;
    for (int i = 0; i < n; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&total, sizeof result);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemset(total, 0, sizeof result);
    count_odd<<<n / 128, 128>>>(in, total);
    cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
    puts(result == 512 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(total);
}
