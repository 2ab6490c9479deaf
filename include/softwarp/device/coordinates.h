// threadIdx, blockIdx, blockDim, gridDim and warpSize.
//
// They are empty objects whose members are properties. Macros would give them their true types, but would break the
// many programs that have a local variable called blockDim.
#pragma once

#include "../../vector_types.h"

#define __SOFTWARP_COORDINATE(source, axis)                                                            \
  static __SOFTWARP_DEVICE unsigned read_##axis() { return __nvvm_read_ptx_sreg_##source##_##axis(); } \
  __declspec(property(get = read_##axis)) unsigned axis;

// The conversion to the other type is a template, so that the true type wins where either would do.
#define __SOFTWARP_COORDINATES(name, source, type, other)                                                       \
  namespace __softwarp::builtin {                                                                               \
  struct name {                                                                                                 \
    __SOFTWARP_COORDINATE(source, x)                                                                            \
    __SOFTWARP_COORDINATE(source, y)                                                                            \
    __SOFTWARP_COORDINATE(source, z)                                                                            \
    __SOFTWARP_DEVICE operator type() const { return {read_x(), read_y(), read_z()}; }                          \
    template <class = void> __SOFTWARP_DEVICE operator other() const { return {read_x(), read_y(), read_z()}; } \
  };                                                                                                            \
  }                                                                                                             \
  static constexpr __softwarp::builtin::name name = {};

__SOFTWARP_COORDINATES(threadIdx, tid, uint3, dim3)
__SOFTWARP_COORDINATES(blockIdx, ctaid, uint3, dim3)
__SOFTWARP_COORDINATES(blockDim, ntid, dim3, uint3)
__SOFTWARP_COORDINATES(gridDim, nctaid, dim3, uint3)

static constexpr int warpSize = 32;
