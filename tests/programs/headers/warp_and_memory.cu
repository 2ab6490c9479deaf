// Warp functions and barriers, address spaces, and loads and stores with cache hints.
#include "support/digest.cuh"

constexpr unsigned ALL = 0xffffffff;

#define ACROSS_LANES(value)                                                        \
  SHOW(__shfl_sync(ALL, value, lane * 5 - 9)) SHOW(__shfl_sync(ALL, value, 11, 8)) \
  SHOW(__shfl_up_sync(ALL, value, 3)) SHOW(__shfl_up_sync(ALL, value, 3, 16))      \
  SHOW(__shfl_down_sync(ALL, value, 5)) SHOW(__shfl_down_sync(ALL, value, 1, 4))   \
  SHOW(__shfl_xor_sync(ALL, value, 21)) SHOW(__shfl_xor_sync(ALL, value, 9, 8))
#define MATCHES(value) SHOW(__match_any_sync(ALL, value)) SHOW(__match_all_sync(ALL, value, &same)) SHOW(same)
#define TYPE(T) ACROSS_LANES(T(n)) MATCHES(T(few))
#define REDUCE(name) SHOW(__reduce_##name##_sync(ALL, int(n))) SHOW(__reduce_##name##_sync(ALL, unsigned(n)))

__global__ void warps() {
  int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize, shown = 0, same;
  long long n = scramble(threadIdx.x), few = (n & 0x300000003) * (warp % 2);
  bool vote = warp == 1 || (warp > 1 && n % 3 == 0);
  TYPE(int) TYPE(unsigned) TYPE(long) TYPE(size_t) TYPE(float) TYPE(double) ACROSS_LANES(n) ACROSS_LANES(short(n))
  REDUCE(add) REDUCE(min) REDUCE(max)
  SHOW(__reduce_and_sync(ALL, unsigned(n) | 0xf0)) SHOW(__reduce_or_sync(ALL, unsigned(few)))
  SHOW(__reduce_xor_sync(ALL, unsigned(n)))
  SHOW(__all_sync(ALL, vote * 4)) SHOW(__any_sync(ALL, vote * 4)) SHOW(__uni_sync(ALL, vote * 4))
  SHOW(__ballot_sync(ALL, vote * 4))
  SHOW(__syncthreads_count(vote * 4)) SHOW(__syncthreads_and(vote)) SHOW(__syncthreads_and(2))
  SHOW(__syncthreads_or(vote * 4))
  SHOW(__activemask() >> lane & 1)

  __shared__ long long passed[128];
  passed[threadIdx.x] = n;
  __threadfence_block();
  __syncwarp();
  SHOW(passed[threadIdx.x ^ 1])
  __barrier_sync_count(1 + warp / 2, 64);
  SHOW(passed[threadIdx.x ^ 32])
  __threadfence();
  __threadfence_system();
  __nanosleep(10);
  __barrier_sync(3);
  SHOW(passed[threadIdx.x ^ 64])
}

__device__ int inGlobal = 1;
__constant__ int inConstant = 2;

#define SPACE(title, name, pointer) \
  SHOW(__is##title(chosen)) SHOW(*(int *)__cvta_##name##_to_generic(__cvta_generic_to_##name(pointer)))

__global__ void spaces() {
  __shared__ int inShared;
  int inLocal = 4, shown = 0;
  if (threadIdx.x == 0) inShared = 3;
  __syncthreads();
  const int *pointers[] = {&inGlobal, &inConstant, &inShared, &inLocal}, *chosen = pointers[threadIdx.x % 4];
  SPACE(Global, global, &inGlobal) SPACE(Constant, constant, &inConstant) SPACE(Shared, shared, &inShared)
  SPACE(Local, local, &inLocal)
}

// Each hint moves the value one place on, and the last place is hashed.
template <class T> __device__ unsigned long long relay(const ulonglong2 *from, ulonglong2 *places) {
  T *place = (T *)places;
  __stwb(place, __ldg((const T *)from));
  __stcg(place + 1, __ldca(place));
  __stcs(place + 2, __ldcg(place + 1));
  __stwt(place + 3, __ldcs(place + 2));
  __stwb(place + 4, __ldlu(place + 3));
  ulonglong2 last = bitCast<ulonglong2>(__ldcv(place + 4));
  return last.x + 3 * last.y;
}

#define RELAY(T) SHOW(relay<T>(from, places += 5 * blockDim.x))

__global__ void hints(const ulonglong2 *sources, ulonglong2 *places) {
  const ulonglong2 *from = sources + threadIdx.x;
  int shown = 0;
  places += 5 * threadIdx.x;
  RELAY(char) RELAY(signed char) RELAY(unsigned char) RELAY(short) RELAY(int) RELAY(long) RELAY(unsigned long long)
  RELAY(float) RELAY(double) RELAY(char2) RELAY(uchar4) RELAY(short2) RELAY(ushort4) RELAY(int2) RELAY(uint4)
  RELAY(float2) RELAY(float4) RELAY(double2) RELAY(longlong2)
}

int main() {
  warps<<<1, 128>>>();
  printDigest();
  spaces<<<1, 32>>>();
  printDigest();
  ulonglong2 *sources = zeroed<ulonglong2>(32);
  for (int i = 0; i < 32; i++) sources[i] = make_ulonglong2(scramble(i), scramble(-i));
  hints<<<1, 32>>>(sources, zeroed<ulonglong2>(5 * 32 * 32));
  printDigest();
}
