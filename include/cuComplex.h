/* Complex numbers for host and device, in C and C++. */
#pragma once

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

/* The functions of one precision, whose names end as those of <math.h> do. */
#define __SOFTWARP_COMPLEX(number, real, f)                                                            \
  __SOFTWARP_BOTH number make_##number(real x, real y) {                                               \
    number z = {x, y};                                                                                 \
    return z;                                                                                          \
  }                                                                                                    \
  __SOFTWARP_BOTH real cuCreal##f(number z) { return z.x; }                                            \
  __SOFTWARP_BOTH real cuCimag##f(number z) { return z.y; }                                            \
  __SOFTWARP_BOTH real cuCabs##f(number z) { return hypot##f(z.x, z.y); }                              \
  __SOFTWARP_BOTH number cuConj##f(number z) { return make_##number(z.x, -z.y); }                      \
  __SOFTWARP_BOTH number cuCadd##f(number a, number b) { return make_##number(a.x + b.x, a.y + b.y); } \
  __SOFTWARP_BOTH number cuCsub##f(number a, number b) { return make_##number(a.x - b.x, a.y - b.y); } \
  __SOFTWARP_BOTH number cuCmul##f(number a, number b) {                                               \
    return make_##number(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                \
  }                                                                                                    \
  __SOFTWARP_BOTH number cuCfma##f(number a, number b, number c) {                                     \
    return make_##number(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);                    \
  }                                                                                                    \
  __SOFTWARP_BOTH number cuCdiv##f(number a, number b) {                                               \
    /* Bringing the divisor near 1 keeps its square in range. */                                       \
    real size = fmax##f(fabs##f(b.x), fabs##f(b.y));                                                   \
    number unit = make_##number(b.x / size, b.y / size);                                               \
    number product = cuCmul##f(make_##number(a.x / size, a.y / size), cuConj##f(unit));                \
    real square = unit.x * unit.x + unit.y * unit.y;                                                   \
    return make_##number(product.x / square, product.y / square);                                      \
  }

__SOFTWARP_COMPLEX(cuFloatComplex, float, f)
__SOFTWARP_COMPLEX(cuDoubleComplex, double, )

__SOFTWARP_BOTH cuComplex make_cuComplex(float x, float y) { return make_cuFloatComplex(x, y); }
__SOFTWARP_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
__SOFTWARP_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return make_cuFloatComplex((float)z.x, (float)z.y);
}
