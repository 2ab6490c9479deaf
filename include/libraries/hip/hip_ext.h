// AMD's launch that records events around a kernel.
#pragma once

#include "hip_runtime.h"

// This flag only permits the kernel to start early.
#define hipExtAnyOrderLaunch 1

#define hipExtLaunchKernelGGL(kernel, grid, block, shared, stream, start, stop, flags, ...) \
  do {                                                                                      \
    hipStream_t softwarp_stream = (stream);                                                 \
    if (hipEvent_t softwarp_event = (start)) hipEventRecord(softwarp_event, softwarp_stream); \
    kernel<<<(grid), (block), (shared), softwarp_stream>>>(__VA_ARGS__);                    \
    if (hipEvent_t softwarp_event = (stop)) hipEventRecord(softwarp_event, softwarp_stream); \
  } while (0)
