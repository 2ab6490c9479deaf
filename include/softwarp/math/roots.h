// Cube roots and Euclidean lengths.
#pragma once

#include "exact.h"

namespace __softwarp::math {

// |x| = cube 2^(3 exponent), and a guess at the reciprocal cube root of the cube, with over half the type's bits right.
template <class _Real> struct CubeRoot {
  _Real cube, guess;
  int exponent;
};

template <class _Real> __SOFTWARP_MATH CubeRoot<_Real> guess_cube_root(_Real x) {
  int exponent;
  _Real fraction = frexp(abs(x), &exponent);
  _Real cube = fraction * power_of_two<_Real>(exponent % 3);
  _Real guess = rough_exp2(rough_log2(float(cube)) * (-1.f / 3));
  if constexpr (sizeof x == 8) guess = fma(fma(-cube * guess, guess * guess, 1.0), guess * (1.0 / 3), guess);
  return {cube, guess, exponent / 3};
}

// Each ends with one Newton step, from a residual in twice the precision.
template <class _Real> __SOFTWARP_MATH _Real cbrt(_Real x) {
  CubeRoot<_Real> parts = guess_cube_root(x);
  _Real inverse_square = parts.guess * parts.guess, root = parts.cube * inverse_square;
  Wide<_Real> cubed = exact_product(root, root) * root;
  root = fma((parts.cube - cubed.high) - cubed.low, inverse_square * _Real(1.0 / 3), root);
  return x != 0 && is_finite(x) ? copysign(root * power_of_two<_Real>(parts.exponent), x) : x;
}

template <class _Real> __SOFTWARP_MATH _Real rcbrt(_Real x) {
  CubeRoot<_Real> parts = guess_cube_root(x);
  Wide<_Real> one = exact_product(parts.guess, parts.guess) * parts.guess * parts.cube;
  _Real root = fma((1 - one.high) - one.low, parts.guess * _Real(1.0 / 3), parts.guess);
  return x != 0 && is_finite(x) ? copysign(root * power_of_two<_Real>(-parts.exponent), x) : divide(_Real(1), x);
}

// The length of a vector, or its reciprocal. An infinite coordinate decides, even beside a NaN.
template <bool _Reciprocal> __SOFTWARP_MATH float length(int count, const float *coordinates) {
  double sum = 0;
  bool infinite = false;
  for (int i = 0; i < count; i++) {
    sum = fma(double(coordinates[i]), double(coordinates[i]), sum);
    infinite |= abs(coordinates[i]) == Format<float>::infinity;
  }
  double root = infinite ? Format<double>::infinity : sqrt(sum);
  return float(_Reciprocal ? 1 / root : root);
}

template <bool _Reciprocal> __SOFTWARP_MATH double length(int count, const double *coordinates) {
  double largest = 0;
  for (int i = 0; i < count; i++) largest = __builtin_fmax(largest, abs(coordinates[i]));
  // One of three scales keeps the largest square, and its rounding error, in range.
  double factor = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p700 : 1;
  Wide<double> sum = {0, 0};
  for (int i = 0; i < count; i++) sum = sum + exact_product(coordinates[i] * factor, coordinates[i] * factor);
  if (!is_finite(largest)) return _Reciprocal ? 0 : largest;
  double root = sqrt(sum.rounded());
  if (!_Reciprocal) return root / factor;
  double inverse = 1 / root;
  Wide<double> one = sum * inverse * inverse;
  return root == 0 ? inverse : fma((1 - one.high) - one.low, 0.5 * inverse, inverse) * factor;
}

template <bool _Reciprocal, class _Real, class... _Rest> __SOFTWARP_MATH _Real length_of(_Real first, _Rest... rest) {
  const _Real coordinates[] = {first, rest...};
  return length<_Reciprocal>(1 + sizeof...(rest), coordinates);
}

}  // namespace __softwarp::math
