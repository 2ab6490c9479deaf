// Code that C++ leaves undefined but nvcc compiles as it reads, and that real programs are full of.
// flags: -O2
#include "support/check.cuh"

// Moves floats as integers, the usual way to get wide loads.
__global__ void punning(float *values, int index) {
  values[0] = 1;
  reinterpret_cast<int *>(values)[index] = 0x40000000;
  float first = values[0];
  reinterpret_cast<int4 *>(values)[index] = make_int4(0x40400000, 0, 0, 0);
  printf("punned %g %g\n", first, values[0]);
}

__global__ void exhaustedHeap(size_t count, int **kept) {
  int *array = new int[count];
  *kept = array;
  printf("new gives null %d\n", array == nullptr);
}

// Neither caller looks at the result that is never returned.
__device__ __noinline__ int forgetfulOnDevice(float *value) { *value = 5; }
int forgetfulOnHost(float *value) { *value += 1; }

__global__ void callForgetful(float *value) {
  forgetfulOnDevice(value);
  value[1] = 7;
}

#ifdef __clang__
__attribute__((noinline)) bool grows(int value) { return value + 1 > value; }
#else
// GCC makes no promise here, though it lets most overflows wrap.
bool grows(int value) { return int(value + 1u) > value; }
#endif

int main() {
  printf("the largest int grows %d\n", grows(0x7fffffff));
  float *values = zeroed<float>(4);
  punning<<<1, 1>>>(values, 0);
  exhaustedHeap<<<1, 1>>>(1 << 28, zeroed<int *>(1));
  callForgetful<<<1, 1>>>(values);
  finish();
#ifdef __clang__
  forgetfulOnHost(values);
#else
  // nvcc leaves host code to g++, which traps there from version 13 on.
  values[0] += 1;
#endif
  printf("no return %g %g\n", values[0], values[1]);
}
