// Conversions between the 16-bit floating-point formats and other numbers, in plain arithmetic, for the host.
#pragma once

#include <math.h>

#include "../../host_defines.h"

namespace __softwarp {

enum Rounding { round_rn, round_rz, round_ru, round_rd };

struct Format16 {
  int fraction_bits;

  unsigned infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }
  // The exponent of the smallest normal number.
  int least_exponent() const { return 2 - (1 << (14 - fraction_bits)); }

  float decode(unsigned short bits) const {
    unsigned magnitude = bits & 0x7fff, field = magnitude >> fraction_bits, steps = field ? field - 1 : 0;
    if (magnitude > infinity()) return NAN;
    float value = magnitude == infinity() ? INFINITY
                                          : ldexpf(float(magnitude - (steps << fraction_bits)),
                                                   least_exponent() + int(steps) - fraction_bits);
    return bits >> 15 ? -value : value;
  }

  // A long double holds every float, double and 64-bit integer exactly.
  unsigned short encode(long double value, Rounding rounding) const {
    if (value != value) return 0x7fff;
    unsigned sign = __builtin_signbitl(value) ? 0x8000 : 0;
    if (__builtin_isinf(value)) return (unsigned short)(sign | infinity());
    int exponent = value == 0 || ilogbl(value) < least_exponent() ? least_exponent() : ilogbl(value);
    long double places = ldexpl(fabsl(value), fraction_bits - exponent), rest = places - floorl(places);
    // The leading bit of the significand carries into the exponent's field.
    unsigned magnitude = (unsigned(exponent - least_exponent()) << fraction_bits) + unsigned(places);
    bool nearest = rounding == round_rn, outward = rounding == (sign ? round_rd : round_ru);
    magnitude += nearest ? rest > 0.5 || (rest == 0.5 && magnitude % 2) : outward && rest > 0;
    unsigned largest = nearest || outward ? infinity() : infinity() - 1;
    return (unsigned short)(sign | (magnitude < largest ? magnitude : largest));
  }
};

// As the device converts: the result saturates, and NaN gives 0, or the top bit alone in 64 bits.
template <class _Integer> inline _Integer to_integer(float value, Rounding rounding) {
  const int bits = 8 * sizeof(_Integer), is_signed = _Integer(-1) < _Integer(1);
  const _Integer highest = _Integer(~0ull >> (64 - bits + is_signed)), lowest = _Integer(is_signed ? ~highest : 0);
  if (value != value) return _Integer(bits == 64 ? 1ull << 63 : 0);
  long double whole = rounding == round_rn   ? rintf(value)
                      : rounding == round_rz ? truncf(value)
                      : rounding == round_ru ? ceilf(value)
                                             : floorf(value);
  return whole >= highest ? highest : whole <= lowest ? lowest : _Integer(whole);
}

}  // namespace __softwarp
