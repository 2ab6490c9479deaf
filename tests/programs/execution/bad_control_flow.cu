// Endless recursion, a trap, a bad function pointer and a failed assertion.
// stderr: overflowed a thread's stack
// stderr: cudaLimitStackSize (now 1024 bytes)
// stderr: executed a trap
// stderr: where there is no device code
// stderr: block: [1,0,0], thread: [3,0,0] Assertion `threadIdx.x != bad` failed.
#include <assert.h>

#include "common.h"

__device__ __noinline__ int descend(int depth, volatile int *out) {
  if (depth == 0) return 0;
  int below = descend(depth - 1, out);
  *out = below;
  return below + 1;
}

__global__ void recurse(int depth, int *out) { out[1] = descend(depth, out); }

__global__ void trap(unsigned thread) {
  if (threadIdx.x == thread) __trap();
}

typedef int (*Function)(int, volatile int *);
__device__ Function known = descend;

__global__ void call(Function function, int *out) { out[1] = (function == (Function)1 ? known : function)(1, out); }

__global__ void asserts(unsigned bad) {
  if (blockIdx.x == 1) assert(threadIdx.x != bad);
}

int main() {
  inOwnProcess("shallow recursion", [] { recurse<<<1, 32>>>(10, zeroed<int>(2)); });
  inOwnProcess("endless recursion", [] { recurse<<<8, 64>>>(-1, zeroed<int>(2)); });
  inOwnProcess("deep recursion with a larger stack", [] {
    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10));
    int *out = zeroed<int>(2);
    recurse<<<1, 32>>>(1000, out);
    printf("depth %d\n", fetch(out + 1));
  });
  inOwnProcess("trap not reached", [] { trap<<<1, 32>>>(32); });
  inOwnProcess("trap", [] { trap<<<1, 32>>>(9); });
  inOwnProcess("good function pointer", [] { call<<<1, 32>>>((Function)1, zeroed<int>(2)); });
  inOwnProcess("null function pointer", [] { call<<<1, 32>>>(nullptr, zeroed<int>(2)); });
  inOwnProcess("assertion", [] { asserts<<<2, 32>>>(3); });
}

// findings: api
