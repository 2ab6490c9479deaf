// Dependent against independent instructions: a result takes some cycles, which other instructions can fill.
#include "lesson.h"

__device__ float advance(float x) { return fmaf(x, x, -1.5f); }

__global__ void one_chain(float *out, int steps) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
#pragma unroll 1
    for (int item = first; item < first + 4; item++) {
        float x = item / 8192.0f;
        for (int step = 0; step < steps; step++) x = advance(x);
        out[item] = x;
    }
}

__global__ void four_chains(float *out, int steps) {
    int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    float x[4];
    for (int chain = 0; chain < 4; chain++) x[chain] = (first + chain) / 8192.0f;
    for (int step = 0; step < steps; step++)
        for (int chain = 0; chain < 4; chain++) x[chain] = advance(x[chain]);
    for (int chain = 0; chain < 4; chain++) out[first + chain] = x[chain];
}

int main() {
    const int blocks = 8, count = 4 * blocks * 128, steps = 8000;
    float *a = device_array<float>(count), *b = device_array<float>(count);
    float before = timed([&] { one_chain<<<blocks, 128>>>(a, steps); });
    float after = timed([&] { four_chains<<<blocks, 128>>>(b, steps); });
    return conclude(before, after, a, b, count);
}
