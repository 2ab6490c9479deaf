// Seconds for three kinds of kernel on a grid of the given number of blocks: their cost under `check` must grow with the
// threads, and not with their square, although every block learns of all before it in two of them.
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int THREADS = 128;

__global__ void independent(int *data, int *) { data[blockIdx.x * THREADS + threadIdx.x] += 1; }

__global__ void last_block(int *data, int *tickets) {
    __shared__ bool last;
    data[blockIdx.x * THREADS + threadIdx.x] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicAdd(tickets, 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (last)
        for (int block = 1; block < gridDim.x; block++) data[threadIdx.x] += data[block * THREADS + threadIdx.x];
}

__global__ void locked(int *data, int *lock) {
    if (threadIdx.x % 32 != 0) return;
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *data += 1;
    __threadfence();
    atomicExch(lock, 0);
}

static double seconds_for(void (*kernel)(int *, int *), int blocks) {
    int *data, *flag;
    cudaMalloc(&data, sizeof(int) * blocks * THREADS);
    cudaMalloc(&flag, sizeof(int));
    cudaMemset(data, 0, sizeof(int) * blocks * THREADS);
    cudaMemset(flag, 0, sizeof(int));
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    kernel<<<blocks, THREADS>>>(data, flag);
    if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
    std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    cudaFree(data);
    cudaFree(flag);
    return spent.count();
}

int main(int argc, char **argv) {
    int blocks = argc > 1 ? atoi(argv[1]) : 1000;
    printf("independent %f ", seconds_for(independent, blocks));
    printf("last_block %f ", seconds_for(last_block, blocks));
    printf("locked %f\n", seconds_for(locked, blocks));
}
