// Threads, blocks and grids: a block runs on one multiprocessor, so it takes many blocks to use the card.
#include "lesson.h"

__global__ void one_block(const float *in, float *out, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] = 2 * in[i];
}

__global__ void whole_grid(const float *in, float *out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = 2 * in[i];
}

int main() {
    const int count = 1 << 22;
    float *in = device_array<float>(count, small), *a = device_array<float>(count), *b = device_array<float>(count);
    float before = timed([&] { one_block<<<1, 1024>>>(in, a, count); });
    float after = timed([&] { whole_grid<<<count / 256, 256>>>(in, b, count); });
    return conclude(before, after, a, b, count);
}
