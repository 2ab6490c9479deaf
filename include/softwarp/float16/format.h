// Everything about one 16-bit floating-point format. cuda_fp16.h and cuda_bf16.h each include this once, with:
//
//   __SOFTWARP_ONE, __SOFTWARP_TWO   the scalar type and the pair; __SOFTWARP_ONE_RAW and __SOFTWARP_TWO_RAW their bits
//   __SOFTWARP_NAME(before, after)   a name with the format's word ("half") between two other parts
//   __SOFTWARP_PTX                   the PTX type, as a string
//   __SOFTWARP_FRACTION_BITS

#include "../../cuda_runtime.h"
#include "rounding.h"

#include "types.h"
#include "conversions.h"
#include "arithmetic.h"
#ifdef __SOFTWARP_CUDA
#include "device.h"
#endif

#undef __SOFTWARP_ONE
#undef __SOFTWARP_TWO
#undef __SOFTWARP_ONE_RAW
#undef __SOFTWARP_TWO_RAW
#undef __SOFTWARP_NAME
#undef __SOFTWARP_PTX
#undef __SOFTWARP_FRACTION_BITS
#undef __SOFTWARP_NO_CONVERSIONS
#undef __SOFTWARP_NO_OPERATORS
#undef __SOFTWARP_NO_PAIR_OPERATORS
