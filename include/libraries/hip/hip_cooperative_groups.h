// HIP's cooperative groups. With 32 lanes they are CUDA's. With 64, only blocks and grids are.
#pragma once

#include "hip_runtime.h"

#if SOFTWARP_WAVEFRONT_LANES == 64
#define cooperative_groups softwarp_cuda_groups
#endif

#include "cuda_names_begin.h"

#include <cooperative_groups.h>

#include "cuda_names_end.h"

#if SOFTWARP_WAVEFRONT_LANES == 64 && defined(__CUDACC__)
#undef cooperative_groups

namespace cooperative_groups {

class thread_group {
public:
  __device__ unsigned size() const {
    return lanes_ ? __popcll(lanes_) : is_grid_ ? softwarp_cuda_groups::this_grid().size() : block().size();
  }
  __device__ unsigned num_threads() const { return size(); }
  __device__ unsigned thread_rank() const {
    if (lanes_) return __popcll(lanes_ & __lanemask_lt());
    return is_grid_ ? softwarp_cuda_groups::this_grid().thread_rank() : block().thread_rank();
  }
  __device__ bool is_valid() const { return !is_grid_ || softwarp_cuda_groups::this_grid().is_valid(); }
  __device__ void sync() const {
    lanes_ ? softwarp_hip::barrier() : is_grid_ ? softwarp_cuda_groups::this_grid().sync() : block().sync();
  }

  // The lanes of the caller's part, when the group is cut into parts of `count` threads.
  __device__ unsigned long long softwarp_part(unsigned count) const {
    if (count == 0 || count > 64) __trap();
    if (!lanes_) return ~0ull >> (64 - count) << (__lane_id() & -count);
    unsigned long long part = 0, rest = lanes_;
    for (unsigned rank = 0; rest; rank++, rest &= rest - 1) part |= rank / count == thread_rank() / count ? rest & -rest : 0;
    return part;
  }

protected:
  __device__ explicit thread_group(unsigned long long lanes, bool is_grid = false) : lanes_(lanes), is_grid_(is_grid) {}
  static __device__ softwarp_cuda_groups::thread_block block() { return softwarp_cuda_groups::this_thread_block(); }

  // 0 for a block or a grid.
  unsigned long long lanes_;
  bool is_grid_;
};

struct thread_block : thread_group {
  __device__ thread_block() : thread_group(0) {}
  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
  static __device__ dim3 dim_threads() { return blockDim; }
};

struct grid_group : thread_group {
  __device__ grid_group() : thread_group(0, true) {}
  static __device__ dim3 group_dim() { return gridDim; }
};

// Any lanes of one wavefront.
class coalesced_group : public thread_group {
public:
  __device__ explicit coalesced_group(unsigned long long lanes, unsigned rank = 0, unsigned siblings = 1)
      : thread_group(lanes), rank_(rank), siblings_(siblings) {}

  __device__ unsigned meta_group_rank() const { return rank_; }
  __device__ unsigned meta_group_size() const { return siblings_; }

  template <class T> __device__ T shfl(T value, unsigned rank) const {
    unsigned long long rest = lanes_;
    for (rank %= size(); rank; rank--) rest &= rest - 1;
    return softwarp_hip::value_of(value, __ffsll(rest) - 1);
  }
  template <class T> __device__ T shfl_up(T value, unsigned distance) const {
    return shfl(value, thread_rank() - (distance <= thread_rank() ? distance : 0));
  }
  template <class T> __device__ T shfl_down(T value, unsigned distance) const {
    return shfl(value, thread_rank() + (distance < size() - thread_rank() ? distance : 0));
  }
  __device__ int any(int predicate) const { return __any_sync(lanes_, predicate); }
  __device__ int all(int predicate) const { return __all_sync(lanes_, predicate); }
  __device__ unsigned long long ballot(int predicate) const { return by_rank(__ballot(predicate)); }
  template <class T> __device__ unsigned long long match_any(T value) const { return by_rank(__match_any(value)); }
  template <class T> __device__ unsigned long long match_all(T value, int &are_equal) const {
    return by_rank(__match_all_sync(lanes_, value, &are_equal));
  }

  friend __device__ coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    unsigned long long chosen = __ballot(side);
    return coalesced_group(parent.lanes_ & (side ? chosen : ~chosen), side, 2);
  }

private:
  __device__ unsigned long long by_rank(unsigned long long lanes) const {
    unsigned long long ranks = 0;
    for (unsigned long long rest = lanes_, bit = 1; rest; rest &= rest - 1, bit <<= 1) ranks |= lanes & rest & -rest ? bit : 0;
    return ranks;
  }

  unsigned rank_, siblings_;
};

__SOFTWARP_WAVE coalesced_group tiled_partition(const thread_group &parent, unsigned count) {
  return coalesced_group(parent.softwarp_part(count), parent.thread_rank() / count, (parent.size() + count - 1) / count);
}

template <unsigned count, class Parent = void> struct thread_block_tile : coalesced_group {
  static_assert(count && count <= 64 && !(count & (count - 1)), "a tile is a power of two, and within a wavefront");

  __device__ explicit thread_block_tile(const thread_group &parent) : coalesced_group(tiled_partition(parent, count)) {}
  template <class Other> __device__ thread_block_tile(const thread_block_tile<count, Other> &tile) : coalesced_group(tile) {}

  static constexpr __device__ unsigned size() { return count; }
  static constexpr __device__ unsigned num_threads() { return count; }
  template <class T> __device__ T shfl(T value, int rank) const { return __shfl(value, rank, count); }
  template <class T> __device__ T shfl_up(T value, unsigned distance) const { return __shfl_up(value, distance, count); }
  template <class T> __device__ T shfl_down(T value, unsigned distance) const { return __shfl_down(value, distance, count); }
  template <class T> __device__ T shfl_xor(T value, unsigned bits) const { return __shfl_xor(value, bits, count); }
};

template <unsigned count, class Parent> __SOFTWARP_WAVE thread_block_tile<count, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<count, Parent>(static_cast<const thread_group &>(parent));
}

__SOFTWARP_WAVE thread_block this_thread_block() { return {}; }
__SOFTWARP_WAVE grid_group this_grid() { return {}; }
__SOFTWARP_WAVE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group> __SOFTWARP_WAVE void sync(const Group &group) { group.sync(); }
template <class Group> __SOFTWARP_WAVE unsigned group_size(const Group &group) { return group.size(); }
template <class Group> __SOFTWARP_WAVE unsigned thread_rank(const Group &group) { return group.thread_rank(); }

} // namespace cooperative_groups
#endif
