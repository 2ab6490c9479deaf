// The functions of cuda_fp16.h.
#include <cuda_fp16.h>

using One = __half;
using Two = __half2;
#define NAME(before, after) before##half##after
#include "support/float16.cuh"
