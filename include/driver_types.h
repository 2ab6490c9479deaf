/* The types of the runtime API, with the numbers and layouts of CUDA 13.0. */
#pragma once

/* Programs test for this name to learn whether cudaError_t exists. */
#define __DRIVER_TYPES_H__

#include <limits.h>

#include "softwarp/api/device_attributes.h"
#include "softwarp/api/device_types.h"
#include "softwarp/api/errors.h"
#include "softwarp/api/graph_types.h"
#include "softwarp/api/launch_types.h"
#include "softwarp/api/memory_types.h"

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
