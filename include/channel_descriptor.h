/* cudaCreateChannelDesc<T>(): the format of an array whose elements have the type T. */
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus

template <class _Element> inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}

#define __SOFTWARP_CHANNEL(type, count, kind)                                                                   \
  template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<type>() {                                      \
    const int bits = 8 * sizeof(type) / count;                                                                  \
    return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind); \
  }
#define __SOFTWARP_CHANNELS(name, element, kind)                                                                 \
  __SOFTWARP_CHANNEL(element, 1, kind) __SOFTWARP_CHANNEL(name##1, 1, kind) __SOFTWARP_CHANNEL(name##2, 2, kind) \
  __SOFTWARP_CHANNEL(name##4, 4, kind)

__SOFTWARP_CHANNEL(char, 1, CHAR_MIN < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned)
__SOFTWARP_CHANNELS(char, signed char, cudaChannelFormatKindSigned)
__SOFTWARP_CHANNELS(uchar, unsigned char, cudaChannelFormatKindUnsigned)
__SOFTWARP_CHANNELS(short, short, cudaChannelFormatKindSigned)
__SOFTWARP_CHANNELS(ushort, unsigned short, cudaChannelFormatKindUnsigned)
__SOFTWARP_CHANNELS(int, int, cudaChannelFormatKindSigned)
__SOFTWARP_CHANNELS(uint, unsigned int, cudaChannelFormatKindUnsigned)
__SOFTWARP_CHANNELS(float, float, cudaChannelFormatKindFloat)

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cudaCreateChannelDesc(16, 16, 16, 16, cudaChannelFormatKindFloat);
}

#endif
