// Warp primitives: lanes can hand each other registers, with no shared memory and no barrier.
#include "lesson.h"

const int BLOCK = 256;

__global__ void shared_tree(const float *in, float *sums) {
    __shared__ float part[BLOCK];
    part[threadIdx.x] = in[blockIdx.x * BLOCK + threadIdx.x];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

__device__ float warp_sum(float value) {
    for (int half = 16; half > 0; half /= 2) value += __shfl_down_sync(0xffffffff, value, half);
    return value;
}

__global__ void shuffles(const float *in, float *sums) {
    __shared__ float part[BLOCK / 32];
    float sum = warp_sum(in[blockIdx.x * BLOCK + threadIdx.x]);
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    sum = warp_sum(threadIdx.x < BLOCK / 32 ? part[threadIdx.x] : 0);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

int main() {
    const int blocks = 8192;
    float *in = device_array<float>(blocks * BLOCK, small);
    float *a = device_array<float>(blocks), *b = device_array<float>(blocks);
    float before = timed([&] { shared_tree<<<blocks, BLOCK>>>(in, a); });
    float after = timed([&] { shuffles<<<blocks, BLOCK>>>(in, b); });
    return conclude(before, after, a, b, blocks);
}
