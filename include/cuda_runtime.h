/* The CUDA runtime API and, in a CUDA file, everything that device code has without an #include. */
#pragma once
#pragma GCC system_header

/* Programs test for this name to learn whether the runtime API is declared. */
#define __CUDA_RUNTIME_H__

/* Thrust and CUB would annotate their own calls, with parts of NVTX that our headers for it lack. */
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

#include "host_defines.h"

#ifdef __SOFTWARP_CUDA
/* First: the device's math functions must be declared before the C++ library declares its own. */
#include "softwarp/device/all.h"
#include "softwarp/api/launch_syntax.h"
#include "softwarp/api/rewritten.h"
#include "softwarp/device/runtime.h"
#endif

#include <stdlib.h>

#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "library_types.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "softwarp/api/occupancy.h"
#include "softwarp/api/overloads.h"
#if __cplusplus >= 201103L
#include "softwarp/api/removed.h"
#endif
#endif
