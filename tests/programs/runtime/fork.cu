// A child that is forked before the runtime starts has a device; one forked later has none, and still exits cleanly.
#include <sys/wait.h>
#include <unistd.h>

#include "report.h"

__global__ void speak(int n) { printf("kernel %d\n", n); }

__global__ void hold(volatile int *turns) {
  printf("held\n");
  while (turns[1] == 0) turns[0] = 1;
}

void inChild(int n) {
  fflush(stdout);
  if (fork() == 0) {
    speak<<<1, 1>>>(n);
    TRY(cudaDeviceSynchronize());
    exit(0);
  }
  int status;
  wait(&status);
  SHOW(status);
}

int main() {
  inChild(1);
  speak<<<1, 1>>>(2);
  CHECK(cudaDeviceSynchronize());
  inChild(3);
  speak<<<1, 1>>>(4);
  CHECK(cudaDeviceSynchronize());

  // The child neither waits for what is running and queued, nor prints its output.
  volatile int *turns;
  CHECK(cudaMallocHost((void **)&turns, 2 * sizeof *turns));
  turns[0] = turns[1] = 0;
  hold<<<1, 1>>>(turns);
  speak<<<1, 1>>>(5);
  while (turns[0] == 0) usleep(1000);
  inChild(6);
  turns[1] = 1;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFreeHost((void *)turns));
}
