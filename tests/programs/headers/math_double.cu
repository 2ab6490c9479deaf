// The double-precision math library, within its documented errors.
// compilers: clang
// flags: --extended-lambda
using Real = double;
#define F(name) name
#include "support/math_library.cuh"
