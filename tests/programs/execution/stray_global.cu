// A wild global access ends in CUDA's error, with a message that says where and why.
// stderr: kernel `store(int*, long long)` made an illegal access: a write of 4 bytes at global address 0x10
// stderr: in thread (5,0,0) of block (2,0,0)
// stderr: stray_global.cu:12
// stderr: That is a null pointer
// stderr: past the end of the nearest allocation, of 1024 bytes
// stderr: a read of 4 bytes
#include "common.h"

__global__ void store(int *data, long long index) {
  if (blockIdx.x != 2 || threadIdx.x != 5) return;
  data[index] = 1;
}

__global__ void load(const int *data, long long stride, int *out) { out[threadIdx.x] = data[threadIdx.x * stride]; }

__global__ void add(int *data, long long index) { atomicAdd(data + index, 1); }

int main() {
  inOwnProcess("in range", [] { store<<<4, 32>>>(zeroed<int>(256), 255); });
  inOwnProcess("null", [] { store<<<4, 32>>>(nullptr, 4); });
  inOwnProcess("far past the end", [] { store<<<4, 32>>>(zeroed<int>(256), 1 << 28); });
  inOwnProcess("far before the start", [] { store<<<4, 32>>>(zeroed<int>(256), -(1ll << 34)); });
  inOwnProcess("top of the address space", [] { store<<<4, 32>>>(nullptr, -1); });
  inOwnProcess("some lanes", [] { load<<<1, 32>>>(zeroed<int>(256), 1 << 26, zeroed<int>(32)); });
  inOwnProcess("atomic", [] { add<<<1, 32>>>(zeroed<int>(256), 1 << 28); });
  inOwnProcess("freed", [] {
    int *data = zeroed<int>(16 << 20);
    CHECK(cudaFree(data));
    store<<<4, 32>>>(data, 8 << 20);
  });
}

// findings: out-of-bounds use-after-free
