// Coalescing: memory comes in sectors of 32 bytes, so neighbouring lanes should touch neighbouring addresses.
#include "lesson.h"

__global__ void down_columns(const float *in, float *out, int size) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y;
    float value = in[row * size + column];
    out[row * size + column] = 2 * value;
}

__global__ void along_rows(const float *in, float *out, int size) {
    int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[row * size + column];
    out[row * size + column] = 2 * value;
}

int main() {
    const int size = 2048, count = size * size;
    float *in = device_array<float>(count, small), *a = device_array<float>(count), *b = device_array<float>(count);
    dim3 grid(size / 256, size);
    float before = timed([&] { down_columns<<<grid, 256>>>(in, a, size); });
    float after = timed([&] { along_rows<<<grid, 256>>>(in, b, size); });
    return conclude(before, after, a, b, count);
}
