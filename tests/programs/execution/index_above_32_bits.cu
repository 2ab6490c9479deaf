// Offsets above 2^32 are not cut short, and a large allocation costs only the pages that are touched.
#include "common.h"

__global__ void store(unsigned char *data, size_t first, size_t stride, int value) {
  data[first + threadIdx.x * stride] = value + threadIdx.x;
}

__global__ void sum(const unsigned char *data, size_t first, size_t stride, int *out) {
  atomicAdd(out, data[first + threadIdx.x * stride]);
}

int main() {
  const size_t fourGiB = size_t(1) << 32;
  unsigned char *data;
  CHECK(cudaMalloc(&data, 2 * fourGiB + 4096));
  store<<<1, 3>>>(data, 100, fourGiB, 10);
  for (size_t i = 0; i < 3; i++) printArray("strided", data + 100 + i * fourGiB, 1);

  // A warp's neighbouring addresses straddle a multiple of 2^32.
  size_t boundary = (size_t(data) / fourGiB + 2) * fourGiB - size_t(data);
  int *out = zeroed<int>(1);
  unsigned char *across = zeroed<unsigned char>(4);
  store<<<1, 32>>>(data, boundary - 13, 1, 50);
  sum<<<1, 32>>>(data, boundary - 13, 1, out);
  CHECK(cudaMemcpy(across, data + boundary - 2, 4, cudaMemcpyDeviceToDevice));
  printArray("across", across, 4);
  printArray("sum", out, 1);
  CHECK(cudaFree(data));
}
