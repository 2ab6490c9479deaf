// expect: out-of-bounds
// The program ends right after its last launch.
// twin: fixed
#include <cstdio>

__device__ int table[1 << 16];

__global__ void fill(int slip) {
    table[blockIdx.x * blockDim.x + threadIdx.x + slip] = 1;  // fault
}

int main(int argc, char **) {
    puts("ok");
    fill<<<256, 256>>>(argc == 1);
}
