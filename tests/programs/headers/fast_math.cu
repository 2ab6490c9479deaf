// Under --use_fast_math the library's functions are the intrinsics, and those are within their documented errors.
// flags: --use_fast_math --extended-lambda
#include "support/accuracy.cuh"

using Real = float;

// Within a range, to a number of steps or an absolute error.
#define WITHIN(expression, reference, steps, slack, low, high) \
  MEASURE(expression, reference, steps, low, high, EXACTLY(slack), false)

int main(int count, char **arguments) {
  readOptions(count, arguments);
  WITHIN(__expf(x), expl(x), 6, 0, -4, 4);
  WITHIN(__exp10f(x), exp10l(x), 7, 0, -2, 2);
  WITHIN(__logf(x), logl(x), 0, exp2l(-21.41), 0.5, 2);
  WITHIN(__log2f(x), log2l(x), 0, exp2l(-22), 0.5, 2);
  WITHIN(__log10f(x), log10l(x), 3, 0, 2, 1e6);
  WITHIN(__sinf(x), sinl(x), 1, exp2l(-21.19), -3, 3);
  WITHIN(__cosf(x), cosl(x), 1, exp2l(-21.19), -3, 3);
  WITHIN(__tanf(x), tanl(x), 0, 1e-5, -1, 1);
  WITHIN(__tanhf(x), tanhl(x), 0, exp2l(-11), -5, 5);
  WITHIN(__powf(x, y), powl(x, y), 16, 0, 0.5, 3);
  WITHIN(__fdividef(x, y), x / y, 2, 0, -100, 100);
  WITHIN(sqrtf(x), sqrtl(x), 2, 0, 0, 100);
  WITHIN(x / y, x / y, 2, 0, -100, 100);
  // What has no intrinsic keeps its accuracy.
  WITHIN(atanf(x), atanl(x), 3, 0, -5, 5);
  WITHIN(erfcf(x), erfcl(x), 5, 0, -2, 8);
  WITHIN(fmodf(x, y), fmodl(x, y), 0, 0, -100, 100);
  WITHIN(x * 1e-39f * 1e38f, 0, 0, 1e-30, 0.1, 1);
  WITHIN(expf(x) == __expf(x) && exp10f(x) == __exp10f(x) && powf(x, y) == __powf(x, y), 1, 0, 0, 0.1, 9);
  WITHIN(logf(x) == __logf(x) && log2f(x) == __log2f(x) && log10f(x) == __log10f(x), 1, 0, 0, 0.1, 9);
  WITHIN(sinf(x) == __sinf(x) && std::cos(x) == __cosf(x) && tanhf(x) == __tanhf(x), 1, 0, 0, 0.1, 9);
}
