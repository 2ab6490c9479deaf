// A million threads print a line each. The program reads its own output back: every line is there once, and whole.
#include <string.h>

#include "common.h"

const unsigned threads = 1 << 20;

__global__ void speak() {
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  printf("thread %u says %s %u\n", id, "hello", id * 7);
}

static bool seen[threads];

int main() {
  CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 512 << 20));
  FILE *capture = tmpfile();
  int original = dup(1);
  dup2(fileno(capture), 1);
  speak<<<threads / 256, 256>>>();
  cudaError_t status = cudaDeviceSynchronize();
  fflush(stdout);
  dup2(original, 1);

  rewind(capture);
  unsigned good = 0, bad = 0;
  for (char line[100], expected[100]; fgets(line, sizeof line, capture);) {
    unsigned id = strtoul(line + strlen("thread"), nullptr, 10) % threads;
    snprintf(expected, sizeof expected, "thread %u says hello %u\n", id, id * 7);
    (strcmp(line, expected) == 0 && !seen[id] ? good : bad)++;
    seen[id] = true;
  }
  printf("%s, %u good lines, %u bad\n", cudaGetErrorName(status), good, bad);
}
