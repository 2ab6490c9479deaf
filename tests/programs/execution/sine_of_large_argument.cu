// Large arguments take the slow path of argument reduction, with its table and its local array.
#include <math.h>

#include "common.h"

__global__ void evaluate(float x, double *out) {
  out[0] = sinf(x);
  out[1] = cosf(x);
  out[2] = sin((double)x);
  out[3] = cos((double)x);
}

int main() {
  double *out = zeroed<double>(4);
  const float arguments[] = {1e9f, -1e9f, 105616.f, 1e20f, 3e38f};
  for (float x : arguments) {
    evaluate<<<1, 1>>>(x, out);
    printf("%g: %.5f %.5f %.12f %.12f\n", x, fetch(out), fetch(out + 1), fetch(out + 2), fetch(out + 3));
  }
}
