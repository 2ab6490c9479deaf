// A tile loads its halo first, and only then asks whether there is one. An H100 lets the first allocation's be read.
// findings: out-of-bounds
// compilers: nvcc
#include <cstdio>

constexpr int WIDTH = 128;

__global__ void rowAbove(const volatile int *image, int *result) {
  int x = threadIdx.x, y = blockIdx.x;
  int above = image[(y - 1) * WIDTH + x];
  result[y * WIDTH + x] = y == 0 ? -1 : above;
}

int main() {
  int *image, *result, host[2 * WIDTH];
  cudaMalloc(&image, sizeof host);
  cudaMalloc(&result, sizeof host);
  cudaMemset(image, 1, sizeof host);
  rowAbove<<<2, WIDTH>>>(image, result);
  cudaError_t error = cudaMemcpy(host, result, sizeof host, cudaMemcpyDeviceToHost);
  printf("%s: %d %x\n", cudaGetErrorName(error), host[0], host[WIDTH]);
}
