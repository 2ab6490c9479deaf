// The single-precision math library, within its documented errors.
// compilers: clang
// flags: --extended-lambda
using Real = float;
#define F(name) name##f
#include "support/math_library.cuh"
