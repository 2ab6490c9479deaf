// With CUDA_LAUNCH_BLOCKING, a launch returns when its kernel has ended, and reports its fault itself.
// The expected output follows the manual, not a card.
#include "report.h"

__global__ void slowStore(int *p) {
  for (long long start = clock64(); clock64() - start < 20000000;) {
  }
  *p = 1;
}

int main() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  int *flag;
  CHECK(cudaMallocHost(&flag, 4));
  *flag = 0;
  slowStore<<<1, 1>>>(flag);
  SHOW(*flag);
  slowStore<<<1, 1>>>(nullptr);
  TRY(cudaGetLastError());
}

// findings: out-of-bounds
