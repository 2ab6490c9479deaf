// expect: race
// Volatile data in global memory is relaxed for PTX, but the option takes it for what it mostly is: a lost update.
// options: --volatile-races
// twin: fixed
#include "support.h"

__global__ void count(volatile int *total, volatile int *turn, bool slip) {
    while (!slip && *turn != blockIdx.x) {}
    __threadfence();
    *total += 1;  // fault
    __threadfence();
    if (!slip) *turn = blockIdx.x + 1;
}

int main(int argc, char **) {
    int *total = zeros(1);
    count<<<4, 1>>>(total, zeros(1), argc == 1);
    return finish(fetch(total) == 4);
}
