/* IEEE half precision: __half and __half2. C sees nothing of it. */
#pragma once
#pragma GCC system_header

#ifdef __cplusplus

#define __CUDA_FP16_TYPES_EXIST__

struct __nv_bfloat16;

#define __SOFTWARP_ONE __half
#define __SOFTWARP_TWO __half2
#define __SOFTWARP_ONE_RAW __half_raw
#define __SOFTWARP_TWO_RAW __half2_raw
#define __SOFTWARP_NAME(before, after) before##half##after
#define __SOFTWARP_PTX ".f16"
#define __SOFTWARP_FRACTION_BITS 10
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define __SOFTWARP_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __SOFTWARP_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __SOFTWARP_NO_PAIR_OPERATORS
#endif
#include "softwarp/float16/format.h"

__SOFTWARP_BOTH __half2 __half2half2(__half a) { return {a, a}; }

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
