// Threads that spin on something that nobody is left to do are reported. A card would hang.
// stderr: kernel `forgetfulLock(int*)` is deadlocked
// stderr: 3 threads in 3 blocks spinning
// stderr: deadlock_spinning.cu:13
// stderr: 189 threads in 3 blocks waiting at barrier 0
// stderr: Only 264 of the grid's 300 blocks are resident
#include "common.h"

// The first block to take the lock never releases it.
__global__ void forgetfulLock(int *lock) {
  if (threadIdx.x == 0) {
    // The line of the loop is what the report must name.
    while (atomicCAS(lock, 0, 1) != 0) continue;
  }
  __syncthreads();
  lock[1] = 1;
}

// The card holds two blocks of 1,024 threads on each of its 132 multiprocessors.
__global__ void meetAll(unsigned *arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (*(volatile unsigned *)arrived < gridDim.x) continue;
}

int main() {
  inOwnProcess("lock never released", [] { forgetfulLock<<<4, 64>>>(zeroed<int>(2)); });
  inOwnProcess("grid that just fits", [] { meetAll<<<264, 1024>>>(zeroed<unsigned>(1)); });
  inOwnProcess("grid too large to be resident", [] { meetAll<<<300, 1024>>>(zeroed<unsigned>(1)); });
}

// findings: barrier
