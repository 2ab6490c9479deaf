// expect: out-of-bounds misaligned use-after-free
// Stray accesses in every space, by one byte or into a neighbour.
// twin: fixed
#include "support.h"

__device__ int table[4], neighbour[4];

struct Weights { int of[4]; };

__global__ void global(char *bytes, int *words, int slip) {
    bytes[9 + slip] = 1;                                   // fault: out-of-bounds
    words[-slip] = 1;                                      // fault: out-of-bounds
    words[1] = *(int *)(bytes + 4 + 4 * slip);             // fault: out-of-bounds
    atomicAdd(words + 7 + slip, 1);                        // fault: out-of-bounds
    neighbour[0] = table[3 + slip];                        // fault: out-of-bounds
    words[2] = *(slip ? (int *)(size_t)slip - 64 : words); // fault: out-of-bounds
}

__global__ void parameter(const __grid_constant__ Weights weights, int *out, int index) {
    *out = weights.of[index];  // fault: out-of-bounds
}

__global__ void shared(int *out, int slip) {
    __shared__ int before[32], after[32];
    extern __shared__ int dynamic[];
    int t = threadIdx.x;
    before[t] = after[t] = t;
    dynamic[t + slip] = t;  // fault: out-of-bounds
    __syncthreads();
    out[t] = before[t] + after[t - slip];                   // fault: out-of-bounds
    out[t] += *(short *)((char *)before + 2 * t + slip);    // fault: misaligned
}

__noinline__ __device__ int pick(const int *values, int index) {
    return values[index];  // fault: out-of-bounds
}

__global__ void local(int *out, int count, int slip) {
    int low[8], high[8];
    for (int i = 0; i < count; i++) low[i] = high[i] = i;
    low[count - 1 + slip] = 5;  // fault: out-of-bounds
    out[threadIdx.x] = pick(high, -slip) + pick(low, threadIdx.x % count);
}

__global__ void heap(int *out, int slip) {
    int *first = (int *)malloc(16), *second = (int *)malloc(16);
    second[0] = first[0] = 1;
    first[3 + slip] = 2;  // fault: out-of-bounds
    if (slip) free(second);
    int *third = (int *)malloc(16);
    third[0] = 3;
    out[0] = *(volatile int *)second;  // fault: use-after-free
    out[1] = pick(first, 0) + pick(third, 0);
    free(first);
    free(third);
    if (!slip) free(second);
}

int main(int argc, char **) {
    const int slip = argc == 1;
    int *out = zeros(32);
    global<<<1, 1>>>(zeros<char>(10), zeros(8), slip);
    parameter<<<1, 1>>>({}, out, 3 + 20 * slip);
    shared<<<1, 32, 32 * sizeof(int)>>>(out, slip);
    local<<<1, 32>>>(out, 8, slip);
    heap<<<1, 1>>>(out, slip);
    return finish();
}
