// Bank conflicts: shared memory has 32 banks, and lanes that want different words of one bank take turns.
#include "lesson.h"

template <int WIDTH> __device__ void transpose(const float *in, float *out, int size) {
    __shared__ float tile[32][WIDTH];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (int y = 0; y < 32; y += 8) tile[y + threadIdx.y][x] = in[(top + y + threadIdx.y) * size + left + x];
    __syncthreads();
    for (int y = 0; y < 32; y += 8) out[(left + y + threadIdx.y) * size + top + x] = tile[x][y + threadIdx.y];
}

// A column of the tile lies in one bank.
__global__ void square_tile(const float *in, float *out, int size) { transpose<32>(in, out, size); }

// One spare word in each row spreads a column over all banks.
__global__ void padded_tile(const float *in, float *out, int size) { transpose<33>(in, out, size); }

int main() {
    const int size = 2048, count = size * size;
    float *in = device_array<float>(count, small), *a = device_array<float>(count), *b = device_array<float>(count);
    dim3 grid(size / 32, size / 32), block(32, 8);
    float before = timed([&] { square_tile<<<grid, block>>>(in, a, size); });
    float after = timed([&] { padded_tile<<<grid, block>>>(in, b, size); });
    return conclude(before, after, a, b, count);
}
