// The headers in a C++ file that is not CUDA.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#ifdef __CUDACC__
#error "a plain file was told that it is CUDA"
#endif

static __host__ __device__ __forceinline__ float third() { return 1.f / 3; }

float fromPlainCxx() {
  half *memory;
  if (cudaMallocHost(&memory, sizeof *memory)) return -1;
  *memory = __float2half(third());
  float value = __half2float(*memory) + __bfloat162float(__float2bfloat16(third())) + dim3(2).y;
  cudaFreeHost(memory);
  return value;
}
