// expect: clean
// Fences stand on both sides of the ticket.
#include <cstdio>

__device__ unsigned tickets;
__device__ int partial[8], total;

__global__ void count_multiples(int of) {
    int hits = __syncthreads_count((blockIdx.x * blockDim.x + threadIdx.x) % of == 0);
    if (threadIdx.x != 0) return;
    partial[blockIdx.x] = hits;
    __threadfence();
    if (atomicAdd(&tickets, 1) == gridDim.x - 1) {
        __threadfence();
        int sum = 0;
        for (int b = 0; b < gridDim.x; b++) sum += partial[b];
        total = sum;
    }
}

int main() {
    int result = 0;
    count_multiples<<<8, 128>>>(3);
    cudaMemcpyFromSymbol(&result, total, sizeof result);
    puts(result == 342 ? "ok" : "wrong");
}
