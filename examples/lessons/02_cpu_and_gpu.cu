// CPU against GPU: a card's thread is slow, and the card is fast only because it runs thousands of them.
// Try `softwarp profile --device h100,cpu`.
#include "lesson.h"

__device__ float orbit(int item, int count, int steps) {
    float x = (item + 0.5f) / count;
    for (int step = 0; step < steps; step++) x = fmaf(x, x, -1.5f);
    return x;
}

// As for a CPU: one worker for each of a few cores, each with its share of the items.
__global__ void few_workers(float *out, int count, int steps) {
    for (int item = blockIdx.x; item < count; item += gridDim.x) out[item] = orbit(item, count, steps);
}

__global__ void thread_per_item(float *out, int count, int steps) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    out[item] = orbit(item, count, steps);
}

int main() {
    const int count = 512, steps = 5000;
    float *a = device_array<float>(count), *b = device_array<float>(count);
    float before = timed([&] { few_workers<<<16, 1>>>(a, count, steps); });
    float after = timed([&] { thread_per_item<<<count / 128, 128>>>(b, count, steps); });
    return conclude(before, after, a, b, count);
}
