// Dynamic parallelism: child grids, recursion, device-side streams, tail launches and fire-and-forget launches.
// compilers: nvcc
// flags: -rdc=true -lcudadevrt
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../support/arrays.h"

__global__ void affine(unsigned *v, unsigned a, unsigned b) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  v[i] = v[i] * a + b + i;
}

__global__ void sum(const unsigned *v, int n, unsigned *total) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(total, v[i]);
}

// A child sees what its parent wrote before the launch.
__global__ void childPerThread(unsigned *v) {
  unsigned *mine = v + threadIdx.x * 64;
  mine[0] = 1000 + threadIdx.x;
  affine<<<2, 4 * (threadIdx.x + 1)>>>(mine, 3, threadIdx.x);
}

__global__ void inOrder(unsigned *v) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (int k = 2; k < 6; k++) affine<<<1, 64, 0, stream>>>(v, k, 1);
  cudaMemcpyAsync(v + 64, v, 256, cudaMemcpyDeviceToDevice, stream);
  cudaStreamDestroy(stream);
}

// A tail launch starts only after the parent and its other children have finished, even if it is launched first.
__global__ void withTail(unsigned *v, unsigned *total) {
  sum<<<1, 32, 0, cudaStreamTailLaunch>>>(v, 256, total);
  for (int k = 0; k < 4; k++) affine<<<1, 64, 0, cudaStreamFireAndForget>>>(v + k * 64, 1, k);
}

__global__ void tree(unsigned *perLevel, int level) {
  atomicAdd(perLevel + level, 1);
  if (level < 4) tree<<<1, 2 + threadIdx.x % 2>>>(perLevel, level + 1);
}

int main() {
  DeviceArray<unsigned> a(512), b(128), c(256), total(1), levels(5);
  childPerThread<<<1, 8>>>(a);
  printHash("child_per_thread", a.host());
  inOrder<<<1, 1>>>(b);
  printHash("device_stream", b.host());
  withTail<<<1, 1>>>(c, total);
  printValues("tail_launch", total.host());
  tree<<<1, 2>>>(levels, 0);
  printValues("recursion", levels.host());
}
