// What `softwarp cc` puts in the place of constructs that nvcc accepts and clang refuses.
#pragma once

#include "../../host_defines.h"

namespace __softwarp {

// Room for __shared__ variables whose constructors and destructors do not run.
template <class _Members> union Unconstructed {
  _Members value;
  __device__ Unconstructed() {}
  __device__ ~Unconstructed() {}
};

template <class _Lambda> struct Body {
  static constexpr auto pointer = &_Lambda::operator();
};

}  // namespace __softwarp

// Calls a lambda in a way that clang does not follow when it looks for device code that names a kernel.
template <class _Lambda>
__SOFTWARP_BOTH auto __softwarp_unchecked(_Lambda lambda) -> decltype((lambda.*__softwarp::Body<_Lambda>::pointer)()) {
  return (lambda.*__softwarp::Body<_Lambda>::pointer)();
}
