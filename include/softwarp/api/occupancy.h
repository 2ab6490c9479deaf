// The C++ occupancy calculators, built on the runtime's count of resident blocks.
#pragma once

#include "../../cuda_runtime_api.h"

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, _Kernel kernel, int threads,
                                                                        size_t shared_bytes) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, _Kernel kernel,
                                                                                 int threads, size_t shared_bytes,
                                                                                 unsigned int flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)kernel, threads, shared_bytes,
                                                                  flags);
}

template <class _Kernel>
static inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, _Kernel *kernel, int blocks,
                                                                    int threads) {
  return ::cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, (const void *)kernel, blocks, threads);
}

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialClusterSize(int *blocks, _Kernel *kernel,
                                                               const cudaLaunchConfig_t *configuration) {
  return ::cudaOccupancyMaxPotentialClusterSize(blocks, (const void *)kernel, configuration);
}

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, _Kernel *kernel,
                                                         const cudaLaunchConfig_t *configuration) {
  return ::cudaOccupancyMaxActiveClusters(clusters, (const void *)kernel, configuration);
}

// Finds the largest block that keeps the most threads resident, and the smallest grid that fills the device with it.
template <class _SharedBytes, class _Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int *grid, int *block, _Kernel kernel,
                                                                                  _SharedBytes shared_bytes,
                                                                                  int limit = 0,
                                                                                  unsigned int flags = 0) {
  if (!grid || !block || !kernel) return cudaErrorInvalidValue;
  const int warp = 32;
  int device = 0, multiprocessors = 0;
  cudaFuncAttributes attributes;
  cudaError_t error = ::cudaGetDevice(&device);
  if (!error) error = ::cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  if (!error) error = ::cudaFuncGetAttributes(&attributes, (const void *)kernel);
  if (error) return error;
  if (limit == 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;

  int best_threads = 0, best_blocks = 0;
  for (int threads = limit; threads > 0; threads = (threads - 1) / warp * warp) {
    int blocks = 0;
    error = ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, (const void *)kernel, threads,
                                                                     shared_bytes(threads), flags);
    if (error) return error;
    if (blocks * threads > best_blocks * best_threads) {
      best_threads = threads;
      best_blocks = blocks;
    }
  }
  *grid = best_blocks * multiprocessors;
  *block = best_threads;
  return cudaSuccess;
}

template <class _SharedBytes, class _Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, _Kernel kernel,
                                                                         _SharedBytes shared_bytes, int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid, block, kernel, shared_bytes, limit);
}

namespace __softwarp {
struct FixedSharedBytes {
  size_t bytes;
  size_t operator()(int) const { return bytes; }
};
}  // namespace __softwarp

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, _Kernel kernel,
                                                                      size_t shared_bytes = 0, int limit = 0,
                                                                      unsigned int flags = 0) {
  __softwarp::FixedSharedBytes fixed = {shared_bytes};
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid, block, kernel, fixed, limit, flags);
}

template <class _Kernel>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, _Kernel kernel,
                                                             size_t shared_bytes = 0, int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeWithFlags(grid, block, kernel, shared_bytes, limit);
}
