// Headers that programs include out of habit, in any order and after the standard ones.
// compilers: clang
#include <cmath>
#include <cstdio>

#include <builtin_types.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <device_atomic_functions.h>
#include <device_functions.h>
#include <driver_functions.h>
#include <driver_types.h>
#include <host_defines.h>
#include <math_functions.h>
#include <sm_20_atomic_functions.h>
#include <sm_30_intrinsics.h>
#include <vector_functions.h>
#include <vector_types.h>

__global__ void root(float2 v) { printf("%g\n", std::hypot(v.x, v.y)); }

int main() {
  printf("start %d\n", cudaProfilerStart());
  root<<<1, 1>>>(make_float2(3, 4));
  cudaDeviceSynchronize();
  printf("stop %d\n", cudaProfilerStop());
}
