// The older name of HIP's bfloat16.
#pragma once

#include "hip_bf16.h"

typedef __hip_bfloat16 hip_bfloat16;
