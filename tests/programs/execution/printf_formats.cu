// The corners of device printf: what it prints, and what it returns.
#include <math.h>

#include "common.h"

#define SHOW(...) printf(" -> %d\n", printf(__VA_ARGS__))

__global__ void formats(const char *null, double zero) {
  __shared__ char inShared[4];
  char inLocal[4] = {'l', 'o', char('c' + zero), 0};
  inShared[0] = 's', inShared[1] = 'h', inShared[2] = 0;
  SHOW("no arguments");
  SHOW("100%% of %d", 1);
  SHOW("[%s] [%s] [%5.1s] [%-5s]", inShared, inLocal, inLocal, "");
  SHOW("[%s]", null);
  SHOW("[%p] [%p] [%18p]", null, (void *)0x1234, (void *)0xabc);
  SHOW("[%3c] [%-3c] [%c]", 'a', 'b', 'c' + 256);
  SHOW("%hd %hu %hx", 70000, -1, -2);
  SHOW("%ld %d %lu %d %llx %lli", -1l, 2, 3ul, 4, 1ull << 63, -6ll);
  SHOW("%f %f %e %g %G", 1 / zero, -1 / zero, 1 / zero, -zero, 1e-10);
  SHOW("%a %A %.2a %#.0f %#g %+.0e %lf", 0.1, 255.0, 1.0 / 3, 2.0, 1.0, 25.0, 0.5);
  SHOW("%.0f %.0f %.30f %010.3f % f", 0.5, 1.5, 0.1, -3.14159, 1.0f);
  SHOW("%f", 1e100);
  SHOW("[%*d] [%d]", 6, 42, 7);
  SHOW(null);
  SHOW("%d", 1, 2, 3);
  SHOW("[%#o] [%#X] [%+.0d] [%-+5d] [%05x] [%8.3u]", 0, 255, 0, 3, 10, 7);
}

int main() {
  formats<<<1, 1>>>(nullptr, 0);
  CHECK(cudaDeviceSynchronize());
}
