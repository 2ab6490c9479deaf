// HIP's 16-bit floats are CUDA's.
#pragma once

#include "cuda_names_begin.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cuda_names_end.h"
