// NVRTC: templates compiled at run time, loaded as a module and as a library, on memory from the runtime API.
// compilers: nvcc
// flags: -lnvrtc -lcuda
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <nvrtc.h>
#include <string>
#include <vector>

#include "../support/arrays.h"

const char *SOURCE = R"(
namespace demo {
__constant__ int offset;
template <class T, int Power> __global__ void raise(T *v, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    T product = SCALE;
    for (int k = 0; k < Power; k++) product *= v[i];
    v[i] = product + offset;
  }
}
}
extern "C" __global__ void negate(int *v) { v[threadIdx.x] = -v[threadIdx.x]; }
)";

int main() {
  int n = 1000, offset = 5;
  DeviceArray<int> ints(tabulate<int>(n, [](int i) { return i - 500; }));
  DeviceArray<double> doubles(tabulate<double>(n, [](int i) { return i / 8.0; }));
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, SOURCE, "raise.cu", 0, nullptr, nullptr));
  const char *names[] = {"demo::raise<int, 3>", "demo::raise<double, 2>", "&demo::offset"}, *lowered[3],
             *options[] = {"--gpu-architecture=compute_90", "-DSCALE=3"};
  for (const char *name : names) CHECK(nvrtcAddNameExpression(program, name));
  CHECK(nvrtcCompileProgram(program, 2, options));
  for (int i = 0; i < 3; i++) CHECK(nvrtcGetLoweredName(program, names[i], &lowered[i]));
  size_t size;
  CHECK(nvrtcGetPTXSize(program, &size));
  std::string ptx(size, 0);
  CHECK(nvrtcGetPTX(program, ptx.data()));

  // The runtime has made the primary context current, so the driver API can go straight on.
  CUmodule module;
  CUfunction cube, square;
  CUdeviceptr symbol;
  CHECK(cuModuleLoadDataEx(&module, ptx.c_str(), 0, nullptr, nullptr));
  CHECK(cuModuleGetFunction(&cube, module, lowered[0]));
  CHECK(cuModuleGetFunction(&square, module, lowered[1]));
  CHECK(cuModuleGetGlobal(&symbol, nullptr, module, lowered[2]));
  CHECK(cuMemcpyHtoD(symbol, &offset, 4));
  void *intArguments[] = {&ints.ptr, &n}, *doubleArguments[] = {&doubles.ptr, &n};
  CHECK(cuLaunchKernel(cube, 3, 1, 1, 64, 1, 1, 0, nullptr, intArguments, nullptr));
  printHash("int_template", ints.host());
  CHECK(cuLaunchKernel(square, 2, 1, 1, 96, 1, 1, 0, nullptr, doubleArguments, nullptr));
  printHash("double_template", doubles.host());

  cudaLibrary_t library;
  cudaKernel_t negate;
  CHECK(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK(cudaLibraryGetKernel(&negate, library, "negate"));
  CHECK(cudaLaunchKernel((const void *)negate, 1, 200, intArguments, 0, nullptr));
  printHash("library_kernel", ints.host());
  CHECK(cudaLibraryUnload(library));
  CHECK(cuModuleUnload(module));
  CHECK(nvrtcDestroyProgram(&program));
}
