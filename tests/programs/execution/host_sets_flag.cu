// A kernel spins until the host, after the launch, sets a flag: by a store, or by a copy in another stream.
#include "common.h"

__global__ void await(volatile int *flag, int *out) {
  while (*flag == 0) {
  }
  atomicAdd(out, *flag);
}

__global__ void echo(volatile int *question, volatile int *answer, int rounds) {
  for (int round = 1; round <= rounds; round++) {
    while (*question != round) {
    }
    *answer = round;
    __threadfence_system();
  }
}

int main() {
  int *out = zeroed<int>(3), *deviceFlag = zeroed<int>(1), *pinned;
  CHECK(cudaHostAlloc(&pinned, 4 * sizeof(int), cudaHostAllocMapped));
  volatile int *flags = pinned;
  flags[0] = flags[1] = flags[2] = 0;
  cudaStream_t first, second;
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));

  await<<<40, 64>>>(pinned, out);
  usleep(50000);
  printf("before the flag: %s\n", cudaGetErrorName(cudaStreamQuery(0)));
  flags[0] = 2;
  CHECK(cudaDeviceSynchronize());

  await<<<40, 64, 0, first>>>(deviceFlag, out + 1);
  usleep(50000);
  flags[3] = 3;
  CHECK(cudaMemcpyAsync(deviceFlag, pinned + 3, sizeof(int), cudaMemcpyHostToDevice, second));
  CHECK(cudaDeviceSynchronize());
  printArray("sums", out, 2);

  echo<<<1, 1>>>(pinned + 1, pinned + 2, 100);
  for (int round = 1; round <= 100; round++) {
    flags[1] = round;
    while (flags[2] != round) usleep(10);
  }
  CHECK(cudaDeviceSynchronize());
  printf("echoed %d\n", flags[2]);
}
