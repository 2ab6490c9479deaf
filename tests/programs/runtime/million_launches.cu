// A host that runs far ahead of the device does not fill memory with queued work.
#include <sys/resource.h>

#include "report.h"

struct Padding {
  char bytes[500];
};

__global__ void count(unsigned *n, Padding padding) { *n += 1 + padding.bytes[*n % 500]; }

long peakMegabytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

int main() {
  unsigned *n;
  CHECK(cudaMallocManaged(&n, 4));
  *n = 0;
  count<<<1, 1>>>(n, {});
  CHECK(cudaDeviceSynchronize());
  long before = peakMegabytes();
  for (int i = 1; i < 1000000; i++) count<<<1, 1>>>(n, {});
  CHECK(cudaDeviceSynchronize());
  SHOW(*n), SHOW(peakMegabytes() - before < 30);
}

// unchecked: it measures the memory of its own process, and each launch would wait for its end
