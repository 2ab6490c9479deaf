// A kernel that is given the host's own memory faults, and leaves that memory alone.
// stderr: That is not device memory
#include "common.h"

__global__ void fill(int *data) { data[threadIdx.x] = -1; }

static int global[32];

static void attempt(int *data) {
  for (int i = 0; i < 32; i++) data[i] = i;
  fill<<<1, 32>>>(data);
  cudaDeviceSynchronize();
  int changed = 0;
  for (int i = 0; i < 32; i++) changed += data[i] != i;
  printf("%d changed\n", changed);
}

int main() {
  inOwnProcess("heap", [] { attempt(new int[32]); });
  inOwnProcess("static", [] { attempt(global); });
  inOwnProcess("stack", [] {
    int local[32];
    attempt(local);
  });
}

// findings: out-of-bounds
