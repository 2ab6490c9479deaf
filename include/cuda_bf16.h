/* bfloat16, the upper half of a float: __nv_bfloat16 and __nv_bfloat162. C sees nothing of it. */
#pragma once
#pragma GCC system_header

#include "cuda_fp16.h"

#ifdef __cplusplus

#define __CUDA_BF16_TYPES_EXIST__

#define __SOFTWARP_ONE __nv_bfloat16
#define __SOFTWARP_TWO __nv_bfloat162
#define __SOFTWARP_ONE_RAW __nv_bfloat16_raw
#define __SOFTWARP_TWO_RAW __nv_bfloat162_raw
#define __SOFTWARP_NAME(before, after) before##bfloat16##after
#define __SOFTWARP_PTX ".bf16"
#define __SOFTWARP_FRACTION_BITS 7
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __SOFTWARP_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __SOFTWARP_NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define __SOFTWARP_NO_PAIR_OPERATORS
#endif
#include "softwarp/float16/format.h"

__SOFTWARP_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }
#ifndef __CUDA_NO_HALF_CONVERSIONS__
__SOFTWARP_BOTH __half::__half(__nv_bfloat16 value) : __half(__bfloat162float(value)) {}
#endif

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
