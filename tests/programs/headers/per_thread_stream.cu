// With a default stream per thread, <<<>>> and the plain calls no longer wait for other streams.
// flags: --default-stream per-thread
#include "support/check.cuh"

__global__ void waitFor(volatile int *flag) {
  while (!*flag) continue;
}

__global__ void set(volatile int *flag) { *flag = 1; }

int main() {
  int *flags, copied = 0;
  CHECK(cudaMallocHost(&flags, 2 * sizeof(int)));
  flags[0] = flags[1] = 0;
  // A card loads a kernel at its first launch, and waits for running ones to do so.
  set<<<1, 1>>>(flags + 1);
  finish();
  cudaStream_t other;
  CHECK(cudaStreamCreate(&other));
  waitFor<<<1, 1, 0, other>>>(flags);
  // On the legacy stream, each of these would wait for the kernel above for ever.
  CHECK(cudaMemcpyAsync(&copied, flags + 1, sizeof copied, cudaMemcpyDefault));
  CHECK(cudaStreamSynchronize(0));
  printf("copied %d while the other stream says %s\n", copied, cudaGetErrorName(cudaStreamQuery(other)));
  set<<<1, 1>>>(flags);
  CHECK(cudaStreamSynchronize(other));
  printf("released\n");
}
