// Latency hiding: while one warp waits for memory, others run, if the multiprocessor has room for others.
#include "lesson.h"

const int BLOCK = 128, EACH = 4;

__device__ void scale(const float *in, float *out) {
#pragma unroll 1
    for (int turn = 0; turn < EACH; turn++) {
        int i = (blockIdx.x * EACH + turn) * BLOCK + threadIdx.x;
        out[i] = 2 * in[i];
    }
}

__global__ void few_warps(const float *in, float *out) { scale(in, out); }

__global__ void many_warps(const float *in, float *out) { scale(in, out); }

int main() {
    const int count = 1 << 22, blocks = count / (BLOCK * EACH);
    float *in = device_array<float>(count, small), *a = device_array<float>(count), *b = device_array<float>(count);
    // Blocks that ask for 48 KiB of shared memory crowd each other out, whether they use it or not.
    float before = timed([&] { few_warps<<<blocks, BLOCK, 48 * 1024>>>(in, a); });
    float after = timed([&] { many_warps<<<blocks, BLOCK>>>(in, b); });
    return conclude(before, after, a, b, count);
}
