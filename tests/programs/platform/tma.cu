// The bulk copy engine with mbarriers: linear copies, reductions, and 2D tensor maps with swizzles and edges.
// compilers: nvcc
// flags: -lcuda
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <string>
#include <vector>

#include "../support/arrays.h"

__device__ unsigned address(const void *p) { return __cvta_generic_to_shared(p); }

__device__ void fenceProxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ void finishStores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ void initBarrier(uint64_t *barrier) {
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address(barrier)) : "memory");
  fenceProxy();
  __syncthreads();
}

__device__ void expectBytes(uint64_t *barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(barrier)), "r"(bytes)
               : "memory");
}

__device__ void waitPhase(uint64_t *barrier, int parity) {
  for (unsigned done = 0; !done;)
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(address(barrier)), "r"(parity)
        : "memory");
}

// Five chunks pass through one buffer, so the barrier's phase flips five times.
__global__ void linear(const unsigned *in, unsigned *out, unsigned *total) {
  __shared__ alignas(128) unsigned buffer[128];
  __shared__ uint64_t barrier;
  initBarrier(&barrier);
  for (int chunk = 0; chunk < 5; chunk++) {
    if (threadIdx.x == 0) {
      expectBytes(&barrier, 512);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];" ::"r"(
              address(buffer)),
          "l"(in + chunk * 128), "r"(address(&barrier))
          : "memory");
    }
    waitPhase(&barrier, chunk & 1);
    buffer[threadIdx.x] += threadIdx.x * chunk;
    fenceProxy();
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(out + chunk * 128),
                   "r"(address(buffer))
                   : "memory");
      asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 512;" ::"l"(total),
                   "r"(address(buffer))
                   : "memory");
      finishStores();
    }
  }
}

// Loads the box at (x, y), dumps shared memory as it lies, and stores the box at (24, 20) of another tensor.
__global__ void box(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to, int x,
                    int y, unsigned *dump) {
  __shared__ alignas(1024) unsigned tile[512];
  __shared__ uint64_t barrier;
  initBarrier(&barrier);
  if (threadIdx.x == 0) {
    expectBytes(&barrier, blockDim.x * 4);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::
            "r"(address(tile)),
        "l"(&from), "r"(x), "r"(y), "r"(address(&barrier))
        : "memory");
  }
  waitPhase(&barrier, 0);
  dump[threadIdx.x] = tile[threadIdx.x];
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&to),
                 "r"(24), "r"(20), "r"(address(tile))
                 : "memory");
    finishStores();
  }
}

// A tensor of 44 x 30 words in rows of 48, cut into boxes 16 rows high.
CUtensorMap describe(unsigned *data, unsigned width, CUtensorMapSwizzle swizzle) {
  CUtensorMap map;
  cuuint64_t size[] = {44, 30}, stride[] = {48 * 4};
  cuuint32_t box[] = {width, 16}, step[] = {1, 1};
  CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, data, size, stride, box, step,
                               CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

void testBox(std::string name, unsigned *in, unsigned width, CUtensorMapSwizzle swizzle, int x, int y) {
  DeviceArray<unsigned> dump(width * 16), out(48 * 40);
  box<<<1, width * 16>>>(describe(in, width, swizzle), describe(out, width, swizzle), x, y, dump);
  printHash((name + "_load").c_str(), dump.host());
  printHash((name + "_store").c_str(), out.host());
}

int main() {
  DeviceArray<unsigned> in(tabulate<unsigned>(48 * 30, [](int i) { return i + 1; })), out(640), total(128);
  linear<<<1, 128>>>(in, out, total);
  printHash("linear", out.host());
  printHash("reduce", total.host());
  testBox("inside", in, 12, CU_TENSOR_MAP_SWIZZLE_NONE, 8, 3);
  testBox("past_the_end", in, 16, CU_TENSOR_MAP_SWIZZLE_NONE, 36, 25);
  testBox("before_the_start", in, 16, CU_TENSOR_MAP_SWIZZLE_NONE, -4, -2);
  testBox("swizzle_32", in, 8, CU_TENSOR_MAP_SWIZZLE_32B, 4, 1);
  testBox("swizzle_64", in, 16, CU_TENSOR_MAP_SWIZZLE_64B, 4, 1);
  testBox("swizzle_128", in, 32, CU_TENSOR_MAP_SWIZZLE_128B, 4, 1);
}
