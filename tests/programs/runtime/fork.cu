// A child that is forked before the runtime starts has a device; one forked later has none, and still exits cleanly.
#include <sys/wait.h>
#include <unistd.h>

#include "report.h"

__global__ void speak(int n) { printf("kernel %d\n", n); }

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
}
