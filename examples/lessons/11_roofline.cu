// The roofline: with few operations for each byte, memory sets the pace, and more arithmetic on the way is free.
#include "lesson.h"

const int STEPS = 4;

__device__ float4 advance(float4 v) {
    return make_float4(fmaf(v.x, 0.5f, 1), fmaf(v.y, 0.5f, 1), fmaf(v.z, 0.5f, 1), fmaf(v.w, 0.5f, 1));
}

__global__ void one_step(const float4 *in, float4 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = advance(in[i]);
}

__global__ void fused_steps(const float4 *in, float4 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 value = in[i];
    for (int step = 0; step < STEPS; step++) value = advance(value);
    out[i] = value;
}

int main() {
    const int count = 1 << 20;
    auto *in = (float4 *)device_array<float>(4 * count, small);
    float4 *a = device_array<float4>(count), *b = device_array<float4>(count);
    float before = timed([&] {
        for (int step = 0; step < STEPS; step++) one_step<<<count / 256, 256>>>(step == 0 ? in : a, a);
    });
    float after = timed([&] { fused_steps<<<count / 256, 256>>>(in, b); });
    return conclude(before, after, a, b, count);
}
