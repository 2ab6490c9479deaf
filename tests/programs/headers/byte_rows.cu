// Each thread holds 19 bytes, as in a radix sort. A vectoriser would join 16 of them in a load that is not aligned.
// compilers: clang
#include "support/check.cuh"

constexpr int EACH = 19, THREADS = 8;

__global__ void scatter(const signed char *keys, signed char *data, int rounds) {
  __shared__ signed char exchange[EACH * THREADS];
  for (int i = threadIdx.x; i < EACH * THREADS; i += THREADS) exchange[i] = 0;
  __syncthreads();
  signed char own[EACH];
#pragma unroll
  for (int i = 0; i < EACH; i++) own[i] = keys[i + threadIdx.x];
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < EACH; i++) exchange[own[i] & 255] = own[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < EACH; i++) own[i] = exchange[threadIdx.x * EACH + i];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < EACH; i++) data[threadIdx.x * EACH + i] = own[i] ^ 128;
}

int main() {
  signed char *data = zeroed<signed char>(EACH * THREADS);
  for (int i = 0; i < EACH * THREADS; i++) data[i] = i;
  scatter<<<1, THREADS>>>(data, data, 2);
  finish();
  printf("%d %d %d\n", data[0], data[EACH], data[EACH * THREADS - 1]);
}
