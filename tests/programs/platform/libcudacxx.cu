// libcu++: scoped atomics with memory orders, wait and notify, a semaphore, barriers, and a two-stage pipeline.
// compilers: nvcc
#include <cooperative_groups.h>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <vector>

#include "../support/arrays.h"

#pragma nv_diag_suppress static_var_with_dynamic_init
namespace cg = cooperative_groups;
template <class T> using DeviceRef = cuda::atomic_ref<T, cuda::thread_scope_device>;
__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);
__device__ cuda::atomic<unsigned char, cuda::thread_scope_device> narrow;

__global__ void atomics(int *ints, float *real) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  DeviceRef<int>(ints[0]).fetch_add(t, cuda::memory_order_relaxed);
  DeviceRef<int>(ints[1]).fetch_max(t * 37 % 1009, cuda::memory_order_acq_rel);
  cuda::atomic_ref<int>(ints[2]).fetch_xor(t * t);
  DeviceRef<float>(*real).fetch_add(0.5f);
  narrow.fetch_add(3);
  if (t % 16 == 0) {
    semaphore.acquire();
    ints[3] += t;
    semaphore.release();
  }
}

__global__ void readNarrow(int *out) { *out = narrow.load(); }

__global__ void message(int *data, int *flag) {
  DeviceRef<int> ready(*flag);
  if (threadIdx.x == 0) {
    ready.wait(0, cuda::memory_order_acquire);
    data[1] = data[0] + 1;
  } else if (threadIdx.x == 40) {
    data[0] = 41;
    ready.store(1, cuda::memory_order_release);
    ready.notify_all();
  }
}

__global__ void splitBarrier(unsigned *out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ unsigned cell[96];
  unsigned t = threadIdx.x, v = t;
  if (t == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 5; round++) {
    cell[t] = v;
    auto token = barrier.arrive();
    v *= 3;
    barrier.wait(std::move(token));
    v += cell[(t + 33) % 96];
    barrier.arrive_and_wait();
  }
  out[t] = v;
}

__global__ void pipelined(const unsigned *in, unsigned *out, int batches) {
  __shared__ alignas(16) unsigned stage[2][128];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  unsigned sum = 0;
  for (int used = 0, fetched = 0; used < batches; used++) {
    for (; fetched < batches && fetched < used + 2; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, stage[fetched % 2], in + fetched * 128, sizeof stage[0], pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum = sum * 3 + stage[used % 2][127 - threadIdx.x];
    pipe.consumer_release();
  }
  out[threadIdx.x] = sum;
}

int main() {
  DeviceArray<int> ints(4), byte(1), data(2), flag(1);
  DeviceArray<float> real(1);
  DeviceArray<unsigned> a(96), b(128), in(tabulate<unsigned>(128 * 9, [](int) { return randomBits(); }));
  atomics<<<4, 75>>>(ints, real);
  readNarrow<<<1, 1>>>(byte);
  printValues("add_max_xor_semaphore", ints.host());
  printValues("float_add", real.host());
  printValues("byte_add", byte.host());
  message<<<1, 64>>>(data, flag);
  printValues("release_acquire", data.host());
  splitBarrier<<<1, 96>>>(a);
  printHash("barrier", a.host());
  pipelined<<<1, 128>>>(in, b, 9);
  printHash("pipeline", b.host());
}
