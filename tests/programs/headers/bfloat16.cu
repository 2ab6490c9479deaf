// The functions of cuda_bf16.h.
#include <cuda_bf16.h>

using One = __nv_bfloat16;
using Two = __nv_bfloat162;
#define NAME(before, after) before##bfloat16##after
#include "support/float16.cuh"
