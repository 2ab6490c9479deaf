// The scalar and pair types of one format, and moving their bits about. See format.h.

// One expression for the device, another for the host.
#ifdef __CUDA_ARCH__
#define __SOFTWARP_DEVICE_OR_HOST(device, host) device
#else
#define __SOFTWARP_DEVICE_OR_HOST(device, host) host
#endif

#define __SOFTWARP_SOFTWARE (__softwarp::Format16{__SOFTWARP_FRACTION_BITS})
#define __SOFTWARP_BITS(one) static_cast<__SOFTWARP_ONE_RAW>(one).x
#define __SOFTWARP_FROM_BITS(bits) (__SOFTWARP_ONE(__SOFTWARP_ONE_RAW{(unsigned short)(bits)}))

struct __align__(2) __SOFTWARP_ONE_RAW {
  unsigned short x;
};
struct __align__(4) __SOFTWARP_TWO_RAW {
  unsigned short x, y;
};

// The members that convert are defined in conversions.h.
#define __SOFTWARP_EACH_INTEGER(apply) \
  apply(short, short)                  \
  apply(ushort, unsigned short)        \
  apply(int, int)                      \
  apply(uint, unsigned)                \
  apply(ll, long long)                 \
  apply(ull, unsigned long long)
#define __SOFTWARP_DECLARE_MEMBERS(name, type)                                                    \
  __SOFTWARP_BOTH __SOFTWARP_ONE(type value);                                                     \
  __SOFTWARP_BOTH __SOFTWARP_ONE &operator=(type value) { return *this = __SOFTWARP_ONE(value); } \
  __SOFTWARP_BOTH operator type() const;

struct __align__(2) __SOFTWARP_ONE {
  __SOFTWARP_ONE() = default;
  __SOFTWARP_BOTH constexpr __SOFTWARP_ONE(const __SOFTWARP_ONE_RAW &raw) : __x(raw.x) {}
  __SOFTWARP_BOTH __SOFTWARP_ONE &operator=(const __SOFTWARP_ONE_RAW &raw) { return *this = __SOFTWARP_ONE(raw); }
  __SOFTWARP_BOTH volatile __SOFTWARP_ONE &operator=(const volatile __SOFTWARP_ONE_RAW &raw) volatile {
    __x = raw.x;
    return *this;
  }
  __SOFTWARP_BOTH operator __SOFTWARP_ONE_RAW() const { return {__x}; }
  __SOFTWARP_BOTH operator __SOFTWARP_ONE_RAW() const volatile { return {__x}; }

#ifndef __SOFTWARP_NO_CONVERSIONS
  __SOFTWARP_EACH_INTEGER(__SOFTWARP_DECLARE_MEMBERS)
  __SOFTWARP_DECLARE_MEMBERS(float, float)
  __SOFTWARP_BOTH __SOFTWARP_ONE(double value);
#if __SOFTWARP_FRACTION_BITS == 7
  explicit __SOFTWARP_BOTH __SOFTWARP_ONE(__half value) : __SOFTWARP_ONE(__half2float(value)) {}
#else
  explicit __SOFTWARP_BOTH __SOFTWARP_ONE(__nv_bfloat16 value);
#endif
  __SOFTWARP_BOTH __SOFTWARP_ONE(long value) : __SOFTWARP_ONE((long long)value) {}
  __SOFTWARP_BOTH __SOFTWARP_ONE(unsigned long value) : __SOFTWARP_ONE((unsigned long long)value) {}
  __SOFTWARP_BOTH __SOFTWARP_ONE &operator=(double value) { return *this = __SOFTWARP_ONE(value); }
  __SOFTWARP_BOTH operator long() const { return operator long long(); }
  __SOFTWARP_BOTH operator unsigned long() const { return operator unsigned long long(); }
  __SOFTWARP_BOTH operator signed char() const;
  __SOFTWARP_BOTH operator unsigned char() const;
  __SOFTWARP_BOTH operator char() const {
    return CHAR_MIN < 0 ? char(operator signed char()) : char(operator unsigned char());
  }
  __SOFTWARP_BOTH constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#endif

 protected:
  unsigned short __x;
};

struct __align__(4) __SOFTWARP_TWO {
  __SOFTWARP_ONE x, y;

  __SOFTWARP_TWO() = default;
  __SOFTWARP_BOTH constexpr __SOFTWARP_TWO(const __SOFTWARP_ONE &low, const __SOFTWARP_ONE &high) : x(low), y(high) {}
  __SOFTWARP_BOTH __SOFTWARP_TWO(const __SOFTWARP_TWO_RAW &raw)
      : x(__SOFTWARP_ONE_RAW{raw.x}), y(__SOFTWARP_ONE_RAW{raw.y}) {}
  __SOFTWARP_BOTH operator __SOFTWARP_TWO_RAW() const { return {__SOFTWARP_BITS(x), __SOFTWARP_BITS(y)}; }
};

__SOFTWARP_BOTH short __SOFTWARP_NAME(__, _as_short)(__SOFTWARP_ONE a) { return short(__SOFTWARP_BITS(a)); }
__SOFTWARP_BOTH unsigned short __SOFTWARP_NAME(__, _as_ushort)(__SOFTWARP_ONE a) { return __SOFTWARP_BITS(a); }
__SOFTWARP_BOTH __SOFTWARP_ONE __SOFTWARP_NAME(__short_as_, )(short bits) { return __SOFTWARP_FROM_BITS(bits); }
__SOFTWARP_BOTH __SOFTWARP_ONE __SOFTWARP_NAME(__ushort_as_, )(unsigned short bits) {
  return __SOFTWARP_FROM_BITS(bits);
}

__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(make_, 2)(__SOFTWARP_ONE low, __SOFTWARP_ONE high) {
  return {low, high};
}
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__halves2, 2)(__SOFTWARP_ONE low, __SOFTWARP_ONE high) {
  return {low, high};
}
__SOFTWARP_BOTH __SOFTWARP_ONE __SOFTWARP_NAME(__low2, )(__SOFTWARP_TWO a) { return a.x; }
__SOFTWARP_BOTH __SOFTWARP_ONE __SOFTWARP_NAME(__high2, )(__SOFTWARP_TWO a) { return a.y; }
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__low2, 2)(__SOFTWARP_TWO a) { return {a.x, a.x}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__high2, 2)(__SOFTWARP_TWO a) { return {a.y, a.y}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__lows2, 2)(__SOFTWARP_TWO a, __SOFTWARP_TWO b) { return {a.x, b.x}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __SOFTWARP_NAME(__highs2, 2)(__SOFTWARP_TWO a, __SOFTWARP_TWO b) { return {a.y, b.y}; }
__SOFTWARP_BOTH __SOFTWARP_TWO __lowhigh2highlow(__SOFTWARP_TWO a) { return {a.y, a.x}; }
