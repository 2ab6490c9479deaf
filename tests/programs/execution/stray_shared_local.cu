// Wild accesses to the memory of a block or a thread.
// stderr: a write of 4 bytes at shared address
// stderr: a read of 4 bytes at shared address
// stderr: The block has 0 bytes of static and 128 of dynamic shared memory
// stderr: a write of 4 bytes at local address
#include "common.h"

__global__ void storeShared(int index, int *out) {
  __shared__ int tile[256];
  tile[threadIdx.x + index] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void loadDynamic(int index, int *out) {
  extern __shared__ int dynamic[];
  out[threadIdx.x] = dynamic[threadIdx.x + index];
}

__global__ void storeLocal(int index, int other, int *out) {
  // Too large to be kept in registers.
  volatile int cells[200];
#pragma unroll 1
  for (int i = 0; i < 200; i++) cells[i] = i;
  cells[index] = 1;
  out[threadIdx.x] = cells[other];
}

int main() {
  inOwnProcess("shared in range", [] { storeShared<<<1, 32>>>(224, zeroed<int>(32)); });
  inOwnProcess("shared past the end", [] { storeShared<<<1, 32>>>(4096, zeroed<int>(32)); });
  inOwnProcess("shared far past the end", [] { storeShared<<<1, 32>>>(1 << 20, zeroed<int>(32)); });
  inOwnProcess("dynamic in range", [] { loadDynamic<<<1, 32, 128>>>(0, zeroed<int>(32)); });
  inOwnProcess("dynamic past the end", [] { loadDynamic<<<1, 32, 128>>>(4096, zeroed<int>(32)); });
  inOwnProcess("local in range", [] { storeLocal<<<1, 32>>>(15, 3, zeroed<int>(32)); });
  inOwnProcess("local past the end", [] { storeLocal<<<1, 32>>>(1 << 16, 3, zeroed<int>(32)); });
  inOwnProcess("local before the start", [] { storeLocal<<<1, 32>>>(-(1 << 16), 3, zeroed<int>(32)); });
}

// findings: out-of-bounds
