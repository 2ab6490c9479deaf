// Mathematical constants. Written by tools/fit_math.py.
#pragma once

#include "primitives.h"

namespace __softwarp::math {

// Each constant, and what rounding left of it.
template <class _Real> struct Constants;

template <> struct Constants<float> {
  static constexpr float ln2 = 6.93147182e-01f, ln2_low = -1.90465421e-09f;
  static constexpr float ln10 = 2.30258512e+00f, ln10_low = -3.19754356e-08f;
  static constexpr float log2e = 1.44269502e+00f, log2e_low = 1.92596303e-08f;
  static constexpr float log10e = 4.34294492e-01f, log10e_low = -1.01030500e-08f;
  static constexpr float pi = 3.14159274e+00f, pi_low = -8.74227766e-08f;
  static constexpr float two_over_pi = 6.36619747e-01f, two_over_pi_low = 2.56825530e-08f;
  static constexpr float two_thirds = 6.66666687e-01f, two_thirds_low = -1.98682155e-08f;
  static constexpr float sqrt_half = 7.07106769e-01f, sqrt_half_low = 1.21016175e-08f;
  static constexpr float log_sqrt_two_pi = 9.18938518e-01f, log_sqrt_two_pi_low = 1.56341766e-08f;
  static constexpr float half_pi = 1.57079637e+00f, half_pi_low = -4.37113883e-08f, half_pi_lowest = -1.71512451e-15f;
};

template <> struct Constants<double> {
  static constexpr double ln2 = 6.9314718055994529e-01, ln2_low = 2.3190468138462996e-17;
  static constexpr double ln10 = 2.3025850929940459e+00, ln10_low = -2.1707562233822494e-16;
  static constexpr double log2e = 1.4426950408889634e+00, log2e_low = 2.0355273740931033e-17;
  static constexpr double log10e = 4.3429448190325182e-01, log10e_low = 1.0983196502167651e-17;
  static constexpr double pi = 3.1415926535897931e+00, pi_low = 1.2246467991473532e-16;
  static constexpr double two_over_pi = 6.3661977236758138e-01, two_over_pi_low = -3.9357353350364972e-17;
  static constexpr double two_thirds = 6.6666666666666663e-01, two_thirds_low = 3.7007434154171883e-17;
  static constexpr double sqrt_half = 7.0710678118654757e-01, sqrt_half_low = -4.8336466567264567e-17;
  static constexpr double log_sqrt_two_pi = 9.1893853320467278e-01, log_sqrt_two_pi_low = -3.8782941580672414e-17;
  static constexpr double half_pi = 1.5707963267948966e+00, half_pi_low = 6.1232339957367660e-17,
                          half_pi_lowest = -1.4973849048591698e-33;
};

// The binary digits of 2 / pi, 64 at a time, starting with a word of zeros before the point.
__SOFTWARP_MATH unsigned long long two_over_pi_word(int index) {
  static constexpr unsigned long long words[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  return words[index];
}

}  // namespace __softwarp::math
