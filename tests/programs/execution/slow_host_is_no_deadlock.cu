// One host thread waits for a spinning kernel, and another takes longer to release it than a deadlock takes to report.
#include <pthread.h>

#include "common.h"

__global__ void await(volatile int *flag) {
  while (*flag == 0) {
  }
}

static void *release(void *flag) {
  usleep(3000000);
  *(volatile int *)flag = 1;
  return nullptr;
}

int main() {
  int *flag;
  CHECK(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
  *flag = 0;
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, release, flag));
  await<<<1, 32>>>(flag);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  pthread_join(thread, nullptr);
}
