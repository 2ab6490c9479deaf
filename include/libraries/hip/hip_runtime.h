// HIP, on the CUDA runtime and its compilers.
#pragma once

#ifndef __CUDACC_RTC__
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "hip_runtime_api.h"
#endif

#include "hip_vector_types.h"

#ifdef __CUDACC__
#include "kernels.h"

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  do { kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__); } while (0)

#if SOFTWARP_WAVEFRONT_LANES == 32 && !defined(__CUDA_ARCH__)
// By this, softwarp can say that the program was built for another device.
__attribute__((used, section(".softwarp_hip_32"))) static const char softwarp_narrow_wavefronts = 1;
#endif
#endif
