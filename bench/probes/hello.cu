// The least that a CUDA program does: its whole run is start-up and exit.
#include <cstdio>

__global__ void hello() { printf("hello\n"); }

int main() {
    hello<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
