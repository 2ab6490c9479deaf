// Threads that wait for each other at different barriers are reported, with where each waits. A card would hang.
// stderr: kernel `crossed()` is deadlocked
// stderr: 32 threads in 1 block waiting at barrier 1, the first being thread (0,0,0) of block (0,0,0)
// stderr: deadlock_at_barrier.cu:12
// stderr: 32 threads in 1 block waiting at barrier 2, the first being thread (32,0,0) of block (0,0,0)
// stderr: deadlock_at_barrier.cu:14
// stderr: 31 threads in 1 block waiting for other lanes of the warp
#include "common.h"

__global__ void crossed() {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;");
  } else {
    asm volatile("bar.sync 2, 64;");
  }
}

__global__ void shuffleAgainstBarrier(int *out) {
  if (threadIdx.x == 0) {
    asm volatile("barrier.sync 0;");
  } else {
    *out = __shfl_sync(~0u, threadIdx.x, 0);
  }
}

int main() {
  inOwnProcess("crossed", [] { crossed<<<1, 64>>>(); });
  inOwnProcess("shuffle against barrier", [] { shuffleAgainstBarrier<<<1, 32>>>(zeroed<int>(1)); });
}

// findings: barrier
