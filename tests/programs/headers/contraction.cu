// A product and a sum are fused in device code, as nvcc fuses them, but never inside an intrinsic or across a call
// into the math library.
#include "support/check.cuh"

__global__ void evaluate(float a, float b, float c) {
  printf("plain %a\n", a * a - 1);
  printf("intrinsic %a\n", __fadd_rn(__fmul_rn(b, b), -1));
  float whole;
  printf("library %a\n", modff(c * 10, &whole));
}

int main() {
  evaluate<<<1, 1>>>(1 + 0x1p-13f, 1 + 0x1p-13f, 0.1f);
  finish();
}
