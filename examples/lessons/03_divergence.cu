// Divergence: the 32 lanes of a warp share their instructions, so paths that they take apart run one after another.
#include "lesson.h"

// Even and odd items need different work.
__device__ float work(int item, int steps) {
    float x = item / 8192.0f;
    if (item % 2 == 0) {
        for (int step = 0; step < steps; step++) x = fmaf(x, x, -1.5f);
    } else {
        for (int step = 0; step < steps; step++) x = fmaf(x, -x, 1.25f);
    }
    return x;
}

__global__ void mixed_warps(float *out, int steps) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    out[item] = work(item, steps);
}

// Of each 64 items, one warp takes the even ones and the next warp the odd ones.
__global__ void sorted_warps(float *out, int steps) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int item = thread / 64 * 64 + thread % 32 * 2 + thread / 32 % 2;
    out[item] = work(item, steps);
}

int main() {
    const int count = 2048, steps = 8000;
    float *a = device_array<float>(count), *b = device_array<float>(count);
    float before = timed([&] { mixed_warps<<<count / 128, 128>>>(a, steps); });
    float after = timed([&] { sorted_warps<<<count / 128, 128>>>(b, steps); });
    return conclude(before, after, a, b, count);
}
