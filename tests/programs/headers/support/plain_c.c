/* The headers in a C file. */
#include <cuComplex.h>
#include <cuda.h>
#include <cuda_runtime.h>

int fromPlainC(void) {
  struct cudaDeviceProp properties;
  int *memory, value = make_int2(5, 6).y;
  dim3 size = {1, 2, 3};
  if (cudaGetDeviceProperties(&properties, 0) || cudaMalloc((void **)&memory, sizeof value)) return -1;
  cudaMemcpy(memory, &value, sizeof value, cudaMemcpyHostToDevice);
  cudaMemcpy(&size.x, memory, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(memory);
  return properties.warpSize + size.x + (int)cuCabsf(make_cuComplex(3, 4));
}
