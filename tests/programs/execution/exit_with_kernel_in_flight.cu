// A program may end, in any way, while kernels spin, compute or are still queued.
// exit: 7
#include <signal.h>

#include "common.h"

__global__ void spin(volatile int *flag) {
  while (*flag == 0) continue;
}

__global__ void compute(unsigned long long rounds, unsigned *out) {
  unsigned value = threadIdx.x;
  for (unsigned long long i = 0; i < rounds; i++) value = value * value + 1;
  *out = value;
}

static void startEndlessWork() {
  int *flag = zeroed<int>(2);
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  spin<<<100, 64, 0, stream>>>(flag);
  for (int i = 0; i < 100; i++) compute<<<1 << 20, 256>>>(~0ull, (unsigned *)flag + 1);
  CHECK(cudaGetLastError());
  usleep(50000);
}

int main() {
  inOwnProcess("Ctrl-C while waiting", [] {
    signal(SIGINT, SIG_DFL);
    startEndlessWork();
    signal(SIGALRM, [](int) { kill(getpid(), SIGINT); });
    ualarm(50000, 0);
  });
  startEndlessWork();
  printf("leaving\n");
  return 7;
}
