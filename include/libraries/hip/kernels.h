// What HIP adds to CUDA's language inside kernels. hipRTC gives this to its programs, so it includes no system header.
#pragma once

#include "atomics.h"
#include "hip_vector_types.h"
#include "wavefront.h"

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

namespace softwarp_hip {

template <class T> __SOFTWARP_WAVE T field(unsigned width) { return (T(1) << width % (8 * sizeof(T))) - 1; }

template <class T> __SOFTWARP_WAVE T extract(T from, unsigned offset, unsigned width) {
  return from >> offset % (8 * sizeof(T)) & field<T>(width);
}

template <class T> __SOFTWARP_WAVE T insert(T into, T value, unsigned offset, unsigned width) {
  offset %= 8 * sizeof(T);
  return (into & ~(field<T>(width) << offset)) | (value & field<T>(width)) << offset;
}

} // namespace softwarp_hip

#define __bitextract_u32 softwarp_hip::extract<unsigned>
#define __bitextract_u64 softwarp_hip::extract<unsigned long long>
#define __bitinsert_u32 softwarp_hip::insert<unsigned>
#define __bitinsert_u64 softwarp_hip::insert<unsigned long long>

// It counts nanoseconds, as hipDeviceAttributeWallClockRate says.
__SOFTWARP_WAVE long long wall_clock64() {
  long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// The built-in functions of AMD's compiler that are only another way to write a vote, a shuffle or a barrier.
#ifdef __HIP_PLATFORM_AMD__
#define __builtin_amdgcn_wavefrontsize() unsigned(warpSize)
#define __builtin_amdgcn_ballot_w64(predicate) softwarp_hip::ballot(predicate)
#define __builtin_amdgcn_read_exec() softwarp_hip::ballot(1)
#define __builtin_amdgcn_readlane(value, lane) softwarp_hip::shuffle(int(value), lane)
#define __builtin_amdgcn_readfirstlane(value) softwarp_hip::shuffle(int(value), __ffsll(softwarp_hip::ballot(1)) - 1)
#define __builtin_amdgcn_ds_bpermute(address, value) softwarp_hip::shuffle(int(value), (address) >> 2)
#define __builtin_amdgcn_mbcnt_lo(mask, base) (unsigned(__popc((mask) & unsigned(__lanemask_lt()))) + (base))
#define __builtin_amdgcn_mbcnt_hi(mask, base) (unsigned(__popc((mask) & unsigned(__lanemask_lt() >> 32))) + (base))
#define __builtin_amdgcn_wave_barrier() softwarp_hip::barrier()
#define __builtin_amdgcn_s_barrier() __syncthreads()
#define __builtin_amdgcn_fence(...) __threadfence()
#endif
