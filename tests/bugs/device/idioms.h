// Ways to share data that work on every card, and that look like races to a simple detector.
#include "support.h"

__global__ void compare_and_swap(unsigned *product) {
    unsigned old = *product, assumed;
    do {
        assumed = old;
        old = atomicCAS(product, assumed, assumed * 3 + 1);
    } while (old != assumed);
}

__global__ void same_value(int *scale, int *out) {
    __shared__ int base;
    base = blockIdx.x;
    *scale = 3;
    out[blockIdx.x * blockDim.x + threadIdx.x] = *(volatile int *)&base + *scale;
}

__global__ void polled_flag(int *out) {
    __shared__ volatile int message, ready;
    if (threadIdx.x == 0) ready = 0;
    __syncthreads();
    if (threadIdx.x == 32) {
        message = 7;
        __threadfence_block();
        ready = 1;
    } else if (threadIdx.x == 0) {
        for (bool done = false; !done;)
            if (ready) done = true;
        __threadfence_block();
        *out = message;
    }
}

// All threads fence, one takes the ticket, and all fence again. The last block resets the counter.
__global__ void last_block(int *parts, unsigned *tickets, int *total) {
    __shared__ bool last;
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (!last) return;
    __threadfence();
    if (threadIdx.x == 1) *tickets = 0;
    for (int i = threadIdx.x; i < gridDim.x * blockDim.x; i += blockDim.x) atomicAdd(total, parts[i]);
}

__global__ void grid_barrier(int *data, int *arrived) {
    for (int round = 1; round <= 3; round++) {
        data[(blockIdx.x + round) % gridDim.x * blockDim.x + threadIdx.x] += 1;
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(arrived, 1);
            while (*(volatile int *)arrived < round * gridDim.x) {}
            __threadfence();
        }
        __syncthreads();
    }
}

__global__ void shared_lock(int *out) {
    __shared__ int lock, count;
    if (threadIdx.x == 0) lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {}
    __threadfence_block();
    count++;
    __threadfence_block();
    *(volatile int *)&lock = 0;
    __syncthreads();
    *out = count;
}

__global__ void produce(int *data, int *flag) {
    *data = 5;
    __threadfence();
    atomicExch(flag, 1);
}

__global__ void consume(int *data, int *flag) {
    while (atomicAdd(flag, 0) == 0) {}
    __threadfence();
    *data += 1;
}

__device__ int depth(int n) {
    int trail[4] = {n, n, n, n};
    return n == 0 ? 0 : depth(n - 1) + (trail[n % 4] == n);
}

__global__ void recurse(int *out, int n) { *out = depth(n); }

int main() {
    int *total = zeros(1), *counts = zeros(6 * 64), *locked = zeros(1), *passed = zeros(1), *flag = zeros(1);
    int *deep = zeros(1);
    compare_and_swap<<<4, 64>>>(zeros<unsigned>(1));
    same_value<<<200, 64>>>(zeros(1), zeros(200 * 64));
    polled_flag<<<1, 64>>>(zeros(1));
    last_block<<<300, 64>>>(unwritten(300 * 64), zeros<unsigned>(1), total);
    grid_barrier<<<6, 64>>>(counts, zeros(1));
    shared_lock<<<1, 70>>>(locked);
    recurse<<<1, 1>>>(deep, 10);

    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
    produce<<<1, 1, 0, streams[0]>>>(passed, flag);
    consume<<<1, 1, 0, streams[1]>>>(passed, flag);
    bool right = fetch(total) == 300 * 64 && fetch(counts) == 3 && fetch(locked) == 70 && fetch(passed) == 6;
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
    return finish(right && fetch(deep) == 10);
}
