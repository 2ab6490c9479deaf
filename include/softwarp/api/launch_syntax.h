// What clang's expansion of kernel<<<...>>>(...) calls, besides cudaLaunchKernel.
#pragma once

#include "../../cuda_runtime_api.h"

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                cudaStream_t stream = 0);

// The device pass is not told the toolkit's version, and checks launches against the oldest protocol. It emits none.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0);

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(__CUDA_ARCH__)
// clang's launch stubs call the symbol cudaLaunchKernel whatever its declaration is renamed to.
// A definition of that symbol, private to this file, sends them on to the per-thread entry point.
namespace __softwarp {
static cudaError_t launch_per_thread(const void *, dim3, dim3, void **, size_t,
                                     cudaStream_t) __asm__("cudaLaunchKernel");
__attribute__((used)) static cudaError_t launch_per_thread(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                                           size_t shared_bytes, cudaStream_t stream) {
  return ::cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}  // namespace __softwarp
#endif
