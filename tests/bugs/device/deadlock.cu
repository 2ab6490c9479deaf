// expect: barrier
// Half a warp waits for the other half, which waits at the block's barrier.
// twin: fixed
#include "support.h"

__global__ void stuck(int *out, unsigned mask) {
    if (threadIdx.x < 16) __syncwarp(mask);  // fault
    __syncthreads();
    out[threadIdx.x] = 1;
}

int main(int argc, char **) {
    stuck<<<1, 32>>>(zeros(32), argc == 1 ? ~0u : 0xffff);
    return finish();
}
