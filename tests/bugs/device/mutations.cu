// expect: clean
// Correct kernels, from which one barrier, fence or guard at a time is removed: the one on the line given as argument.
#include <cstdlib>

#include "support.h"

__constant__ int removed_line;

#define KEEP(statement) \
    if (removed_line != __LINE__) statement
#define GUARD(condition) (removed_line == __LINE__ || (condition))

__global__ void reduce(const int *in, int *sums, int n) {
    __shared__ int part[128];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = 0;
    if (GUARD(i < n)) part[t] = in[i];  // removal: out-of-bounds
    KEEP(__syncthreads());              // removal: race
    for (int s = 64; s >= 32; s /= 2) {
        if (GUARD(t < s)) part[t] += part[t + s];  // removal: out-of-bounds
        KEEP(__syncthreads());                     // removal: race
    }
    if (t >= 32) return;
    for (int s = 16; s > 0; s /= 2) {
        int sum = part[t] + part[t + s];
        KEEP(__syncwarp());  // removal: race
        part[t] = sum;
        KEEP(__syncwarp());  // removal: race
    }
    KEEP(__syncwarp());                               // removal: harmless
    if (GUARD(t == 0)) sums[blockIdx.x] = part[t];  // removal: race
}

__global__ void multiply(const int *a, int *product, int n) {
    __shared__ int left[8][8], right[8][8];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y, column = blockIdx.x * 8 + x, sum = 0;
    for (int k = 0; k < n; k += 8) {
        left[y][x] = right[y][x] = 0;
        if (GUARD(row < n) && k + x < n) left[y][x] = a[row * n + k + x];            // removal: out-of-bounds
        if (GUARD(k + y < n) && column < n) right[y][x] = a[(k + y) * n + column];  // removal: out-of-bounds
        KEEP(__syncthreads());                                                       // removal: race
        for (int j = 0; j < 8; j++) sum += left[y][j] * right[j][x];
        KEEP(__syncthreads());  // removal: race
    }
    if (row < n && GUARD(column < n)) product[row * n + column] = sum;  // removal: out-of-bounds
}

__global__ void scan(int *data) {
    __shared__ int sums[64];
    int t = threadIdx.x;
    sums[t] = data[t];
    for (int s = 1; s < 64; s *= 2) {
        KEEP(__syncthreads());                         // removal: race
        int earlier = GUARD(t >= s) ? sums[t - s] : 0;  // removal: out-of-bounds
        KEEP(__syncthreads());                         // removal: race
        sums[t] += earlier;
    }
    KEEP(__syncthreads());  // removal: harmless
    data[t] = sums[t];
}

__global__ void histogram(const int *in, int *bins, int n) {
    __shared__ int counts[16];
    int t = threadIdx.x;
    if (GUARD(t < 16)) counts[t] = 0;  // removal: out-of-bounds
    KEEP(__syncthreads());             // removal: race
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i] % 16], 1);
    KEEP(__syncthreads());  // removal: race
    if (t < 16) atomicAdd(&bins[t], counts[t]);
}

__global__ void digits(const int *in, int *out) {
    int tally[8] = {};
    for (int value = in[threadIdx.x]; value > 0; value /= 10)
        if (GUARD(value % 10 < 8)) tally[value % 10]++;  // removal: out-of-bounds
    out[threadIdx.x] = tally[threadIdx.x % 8];
}

__global__ void last_block(int *parts, unsigned *tickets, int *total) {
    __shared__ bool last;
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    KEEP(__syncthreads());  // removal: race
    if (threadIdx.x == 0) {
        KEEP(__threadfence());  // removal: race
        last = atomicAdd(tickets, 1) == gridDim.x - 1;
        KEEP(__threadfence());  // removal: race
    }
    KEEP(__syncthreads());  // removal: race
    if (GUARD(last))        // removal: race
        for (int i = threadIdx.x; i < gridDim.x * blockDim.x; i += blockDim.x) atomicAdd(total, parts[i]);
}

__global__ void locked(int *lock, int *count) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    KEEP(__threadfence());  // removal: race
    *count += 1;
    KEEP(__threadfence());  // removal: race
    atomicExch(lock, 0);
}

int main(int argc, char **argv) {
    const int line = argc > 1 ? atoi(argv[1]) : 0, n = 400;
    int host[n], *in = unwritten(n), *sums = zeros(4), *total = zeros(1), *count = zeros(1);
    for (int i = 0; i < n; i++) host[i] = i;
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(removed_line, &line, sizeof line);
    reduce<<<4, 128>>>(in, sums, n);
    multiply<<<dim3(3, 3), dim3(8, 8)>>>(in, unwritten(n), 20);
    histogram<<<2, 64>>>(in, zeros(16), n);
    digits<<<1, 32>>>(in, unwritten(32));
    scan<<<1, 64>>>(in);
    last_block<<<4, 64>>>(zeros(4 * 64), zeros<unsigned>(1), total);
    locked<<<3, 2>>>(zeros(1), count);
    return finish(fetch(sums) == 8128 && fetch(in + 63) == 2016 && fetch(total) == 256 && fetch(count) == 6);
}
