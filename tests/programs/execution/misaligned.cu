// An access must be aligned to its whole size, in every space.
// stderr: made a misaligned access: a read of 16 bytes at global address
// stderr: made a misaligned access: a write of 4 bytes at shared address
// stderr: The address must be a multiple of 16
#include "common.h"

template <class T> __global__ void copy(char *data, int offset, T *out) { *out = *(T *)(data + offset); }

// In assembly, since a compiler may copy a float4 in halves.
__global__ void loadVector(char *data, int offset, float *out) {
  asm volatile("ld.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(out[0]), "=f"(out[1]), "=f"(out[2]), "=f"(out[3])
               : "l"(data + offset));
}

__global__ void add(char *data, int offset) { atomicAdd((int *)(data + offset), 1); }

__global__ void storeShared(int offset, int *out) {
  __shared__ int tile[64];
  *(int *)((char *)tile + offset) = 1;
  __syncthreads();
  *out = tile[0];
}

int main() {
  inOwnProcess("aligned", [] { loadVector<<<1, 1>>>(zeroed<char>(64), 16, zeroed<float>(4)); });
  inOwnProcess("short", [] { copy<<<1, 1>>>(zeroed<char>(64), 1, zeroed<short>(1)); });
  inOwnProcess("int", [] { copy<<<1, 1>>>(zeroed<char>(64), 2, zeroed<int>(1)); });
  inOwnProcess("double", [] { copy<<<1, 1>>>(zeroed<char>(64), 4, zeroed<double>(1)); });
  inOwnProcess("float4", [] { loadVector<<<1, 1>>>(zeroed<char>(64), 8, zeroed<float>(4)); });
  inOwnProcess("atomic", [] { add<<<1, 1>>>(zeroed<char>(64), 2); });
  inOwnProcess("shared", [] { storeShared<<<1, 1>>>(2, zeroed<int>(1)); });
}

// findings: misaligned
