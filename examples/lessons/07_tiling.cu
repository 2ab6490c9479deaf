// Tiling: a block fetches each piece of the matrices once, and its threads use it many times from shared memory.
#include "lesson.h"

const int TILE = 16;

__global__ void from_global(const float *a, const float *b, float *product, int size) {
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < size; k++) sum += a[row * size + k] * b[k * size + column];
    product[row * size + column] = sum;
}

__global__ void from_tiles(const float *a, const float *b, float *product, int size) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        tile_a[y][x] = a[row * size + start + x];
        tile_b[y][x] = b[(start + y) * size + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    product[row * size + column] = sum;
}

int main() {
    const int size = 384, count = size * size;
    float *left = device_array<float>(count, small), *right = device_array<float>(count, small);
    float *a = device_array<float>(count), *b = device_array<float>(count);
    dim3 grid(size / TILE, size / TILE), block(TILE, TILE);
    float before = timed([&] { from_global<<<grid, block>>>(left, right, a, size); });
    float after = timed([&] { from_tiles<<<grid, block>>>(left, right, b, size); });
    return conclude(before, after, a, b, count);
}
