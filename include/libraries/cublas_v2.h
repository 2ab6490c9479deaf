/* cuBLAS with handles. */
#pragma once

#ifdef CUBLAS_H_
#error "cublas.h and cublas_v2.h give the same names to different functions: include only one"
#endif

#define CUBLAS_V2_H_

#include "cublas_api.h"
