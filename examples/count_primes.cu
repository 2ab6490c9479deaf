// Counts primes, and adds the counts up at each level of the machine: by shuffles in a warp, through shared memory in
// a block, and with an atomic across the grid.
#include <cstdio>

__device__ unsigned total;

__device__ bool is_prime(unsigned n) {
    for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0) return false;
    return n >= 2;
}

__device__ unsigned warp_sum(unsigned value) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    return value;
}

__global__ void count_primes(unsigned limit) {
    __shared__ unsigned warp_counts[32];
    unsigned count = 0;
    for (unsigned n = blockIdx.x * blockDim.x + threadIdx.x; n < limit; n += gridDim.x * blockDim.x) count += is_prime(n);

    count = warp_sum(count);
    if (threadIdx.x % warpSize == 0) warp_counts[threadIdx.x / warpSize] = count;
    __syncthreads();
    if (threadIdx.x < warpSize) count = warp_sum(threadIdx.x < blockDim.x / warpSize ? warp_counts[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(&total, count);
}

int main() {
    unsigned limit = 100000, count = 0;
    count_primes<<<64, 256>>>(limit);
    if (cudaError_t error = cudaMemcpyFromSymbol(&count, total, sizeof count)) {
        printf("%s\n", cudaGetErrorString(error));
        return 1;
    }
    printf("%u primes below %u\n", count, limit);
}
