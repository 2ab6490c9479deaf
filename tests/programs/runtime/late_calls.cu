// At exit: output that nobody waited for appears, and the destructor of an older static object is refused.
// The expected output joins what a card does in each of the two cases.
#include <unistd.h>

#include "report.h"

__global__ void speak(volatile int *done) {
  printf("nobody waited\n");
  *done = 1;
}

struct Late {
  int *device;

  ~Late() { TRY(cudaFree(device)); }
} late;

int main() {
  volatile int *done;
  CHECK(cudaMalloc(&late.device, 4));
  CHECK(cudaMallocHost((void **)&done, 4));
  *done = 0;
  speak<<<1, 1>>>(done);
  do usleep(300000);
  while (!*done);
}
