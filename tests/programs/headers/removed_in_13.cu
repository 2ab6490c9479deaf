// Calls and fields that CUDA 13 removed still work with clang, as they do with nvcc 12.
// compilers: clang nvcc12
// flags: -arch=sm_60
#include "support/check.cuh"

int attribute(cudaDeviceAttr name) {
  int value;
  CHECK(cudaDeviceGetAttribute(&value, name, 0));
  return value;
}

// A program's own overload, for a type that CUDA has none for.
template <class T> struct Pair {
  T low, high;
};
template <class T> __device__ Pair<T> __shfl_xor(Pair<T> pair, int bits) {
  return {__shfl_xor(pair.low, bits), __shfl_xor(pair.high, bits)};
}

__global__ void without_masks() {
  int lane = threadIdx.x, sum = lane;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  float first = __shfl(lane + 0.5f, 0, 8);
  double below = __shfl_up(lane * 2.0, 3);
  Pair<int> other = __shfl_xor(Pair<int>{lane, -lane}, 1);
  sum = __shfl(sum, 0);
  if (lane < 8 || lane >= 12) return;
  unsigned odd = __ballot(lane % 2);
  int all = __all(lane >= 8), any = __any(lane == 7);
  if (lane == 9) printf("%d %.1f %.1f %d %d, %x %d %d\n", sum, first, below, other.low, other.high, odd, all, any);
}

int main() {
  without_masks<<<1, 32>>>();
  CHECK(cudaDeviceSynchronize());

  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  printf("clocks %d %d\n", properties.clockRate == attribute(cudaDevAttrClockRate),
         properties.memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
  printf("overlap %d timeout %d\n", properties.deviceOverlap, properties.kernelExecTimeoutEnabled);

  const size_t bytes = 1 << 16;
  char *memory = zeroed<char>(bytes);
  for (int device : {0, cudaCpuDeviceId}) {
    int preferred, prefetched;
    CHECK(cudaMemAdvise(memory, bytes, cudaMemAdviseSetPreferredLocation, device));
    CHECK(cudaMemPrefetchAsync(memory, bytes, device));
    CHECK(cudaThreadSynchronize());
    CHECK(cudaMemRangeGetAttribute(&preferred, 4, cudaMemRangeAttributePreferredLocation, memory, bytes));
    CHECK(cudaMemRangeGetAttribute(&prefetched, 4, cudaMemRangeAttributeLastPrefetchLocation, memory, bytes));
    printf("preferred %d prefetched %d\n", preferred, prefetched);
  }
  CHECK(cudaThreadExit());
}
