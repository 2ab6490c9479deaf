// Two files, each with its own device code: like names stay apart, and a template that both use is one kernel.
// flags: parts/second_file.cu
// compilers: nvcc nvcc12 clang
#include "parts/shared_kernel.h"
#include "report.h"

static __device__ int own = 1;

static __global__ void readOwn(int *out) { *out = own; }

int main() {
  int *out;
  CHECK(cudaMallocManaged(&out, 4 * sizeof(int)));
  readOwn<<<1, 1>>>(out);
  put<7><<<1, 1>>>(out + 1);
  launchFromSecondFile(out + 2);
  CHECK(cudaDeviceSynchronize());
  printf("%d %d %d %d\n", out[0], out[1], out[2], out[3]);
}
