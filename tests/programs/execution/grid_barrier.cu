// Blocks wait for each other, and there are far more of them than the host has cores.
#include "common.h"

__device__ void meet(unsigned *arrived, unsigned target) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    while (*(volatile unsigned *)arrived < target) {
    }
    __threadfence();
  }
  __syncthreads();
}

// In each round a block takes over the value of the next one.
__global__ void rotate(volatile unsigned *values, unsigned *arrived, int rounds) {
  unsigned value = blockIdx.x, meetings = 0;
  for (int round = 0; round < rounds; round++) {
    if (threadIdx.x == 0) values[blockIdx.x] = value;
    meet(arrived, ++meetings * gridDim.x);
    value = values[(blockIdx.x + 1) % gridDim.x] * 3 + 1;
    meet(arrived, ++meetings * gridDim.x);
  }
  if (threadIdx.x == 0) values[blockIdx.x] = value;
}

// The waiting threads count their rounds, so no two of their states are alike. No count gets large enough to be stored.
__global__ void countingWait(unsigned *arrived, unsigned long long *spins) {
  unsigned long long count = 0;
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x) count++;
  if (count >> 40) *spins = count;
}

// The first block outlasts a grid that is too large to be resident at once.
__global__ void firstWaitsForAll(unsigned *finished) {
  if (blockIdx.x > 0) {
    atomicAdd(finished, 1);
    return;
  }
  while (atomicAdd(finished, 0) < gridDim.x - 1) {
  }
  finished[1] = 1;
}

// Each block waits for the one before it, as a scan with look-back does.
__global__ void chain(volatile unsigned *sums, unsigned *tickets) {
  unsigned place = atomicAdd(tickets, 1);
  while (place > 0 && sums[place - 1] == 0) {
  }
  sums[place] = (place > 0 ? sums[place - 1] : 1) + place;
}

int main() {
  unsigned *values = zeroed<unsigned>(20000);
  chain<<<20000, 1>>>(values, zeroed<unsigned>(1));
  printArray("chain", values + 19999, 1);
  rotate<<<264, 128>>>(values, zeroed<unsigned>(1), 10);
  printArray("rotate", values + 252, 4);
  rotate<<<2000, 32>>>(values, zeroed<unsigned>(1), 2);
  printArray("rotate", values + 1996, 4);
  unsigned *counter = zeroed<unsigned>(1);
  countingWait<<<200, 1>>>(counter, zeroed<unsigned long long>(1));
  printArray("counting_wait", counter, 1);
  counter = zeroed<unsigned>(2);
  firstWaitsForAll<<<50000, 1>>>(counter);
  printArray("first_waits_for_all", counter, 2);
}
