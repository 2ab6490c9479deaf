// Atomics of every type on global and shared memory. Each final value is independent of the order of threads.
// compilers: nvcc
#include <cstdio>
#include <cstdlib>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vector>

#define CHECK(call)                                   \
  do {                                                \
    if (int code_ = (int)(call)) {                    \
      printf("line %d: error %d\n", __LINE__, code_); \
      exit(1);                                        \
    }                                                 \
  } while (0)

// An array in device memory, zeroed or copied from the host.
template <class T> struct DeviceArray {
  T *ptr;
  size_t size;

  explicit DeviceArray(size_t n) : size(n) {
    CHECK(cudaMalloc(&ptr, n * sizeof(T)));
    CHECK(cudaMemset(ptr, 0, n * sizeof(T)));
  }

  explicit DeviceArray(const std::vector<T> &v) : size(v.size()) {
    CHECK(cudaMalloc(&ptr, size * sizeof(T)));
    CHECK(cudaMemcpy(ptr, v.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }

  DeviceArray(const DeviceArray &) = delete;

  ~DeviceArray() { cudaFree(ptr); }

  operator T *() const { return ptr; }

  std::vector<T> host() const {
    std::vector<T> v(size);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(v.data(), ptr, size * sizeof(T), cudaMemcpyDeviceToHost));
    return v;
  }
};

struct Cells {
  int add = 0, sub = 0, minS = 0, maxS = 0, cas = 0;
  unsigned minU = ~0u, maxU = 0, inc = 0, dec = 0, andU = ~0u, orU = 0, xorU = 0, exchange = 0, exchanged = 0,
           tickets = 0, ticketSum = 0;
  unsigned long long add64 = 0, maxU64 = 0, xor64 = 0, cas64 = 0;
  long long minS64 = 0;
  float addF = 0;
  double addD = 0;
  unsigned short cas16[2] = {0, 0};
  __half addH[2] = {0, 0};
  __half2 addH2 = {0, 0};
  __nv_bfloat16 addB = 0;
};

template <class T> __device__ void addByCas(T *p, T amount) {
  T seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(p, expected, T(expected + amount));
  } while (seen != expected);
}

__device__ __forceinline__ void update(Cells *c, unsigned t) {
  unsigned v = (t + 1) * 2654435761u;
  unsigned long long wide = v * 0x9e3779b97f4a7c15;
  atomicAdd(&c->add, int(t) - 99);
  atomicSub(&c->sub, int(t));
  atomicMin(&c->minS, int(v));
  atomicMax(&c->maxS, int(v));
  atomicMin(&c->minU, v);
  atomicMax_system(&c->maxU, v);
  atomicInc(&c->inc, 36);
  atomicDec(&c->dec, 22);
  atomicAnd(&c->andU, ~(1u << t % 19));
  atomicOr(&c->orU, 1u << t % 27);
  atomicXor(&c->xorU, v);
  atomicAdd(&c->exchanged, atomicExch(&c->exchange, t + 1));
  unsigned ticket = atomicAdd(&c->tickets, 1);
  atomicAdd(&c->ticketSum, ticket * ticket);
  atomicAdd(&c->add64, wide);
  atomicMax(&c->maxU64, wide);
  atomicXor(&c->xor64, wide);
  atomicMin(&c->minS64, (long long)wide);
  atomicAdd(&c->addF, t * 0.25f);
  atomicAdd(&c->addD, t * 0x1p-20 + 1);
  if (t % 8 == 0) {
    addByCas(&c->cas, int(t));
    addByCas(&c->cas64, wide);
    addByCas<unsigned short>(&c->cas16[t / 8 % 2], t);
    atomicAdd(&c->addH[t / 8 % 2], __half(0.5f));
    atomicAdd(&c->addH2, __half2(1.f, -2.f));
    atomicAdd(&c->addB, __nv_bfloat16(1.f));
  }
}

__global__ void inGlobal(Cells *c) { update(c, blockIdx.x * blockDim.x + threadIdx.x); }

// With a pointer chosen at run time, the atomics use generic addresses.
template <bool Generic> __global__ void inShared(Cells *c, bool useShared) {
  __shared__ alignas(Cells) char storage[sizeof(Cells)];
  Cells *shared = reinterpret_cast<Cells *>(storage);
  if (threadIdx.x == 0) *shared = *c;
  __syncthreads();
  update(!Generic || useShared ? shared : c, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) *c = *shared;
}

// Vector and 128-bit atomics are new in sm_90.
__global__ void wideAtomics(float4 *sum, uint4 *pair) {
  atomicAdd(sum, make_float4(1, 2, -0.5f, threadIdx.x));
  uint4 seen = {}, expected;
  do {
    expected = seen;
    seen = atomicCAS(pair, expected,
                     make_uint4(expected.x + 1, expected.y + threadIdx.x, expected.z - 1, expected.w + 3));
  } while (seen.x != expected.x);
}

void print(const char *space, const Cells &c) {
  printf("%s add_sub %d %d\n", space, c.add, c.sub);
  printf("%s min_max %d %d %u %u\n", space, c.minS, c.maxS, c.minU, c.maxU);
  printf("%s inc_dec %u %u\n", space, c.inc, c.dec);
  printf("%s and_or_xor %x %x %x\n", space, c.andU, c.orU, c.xorU);
  printf("%s old_values %u %u\n", space, c.exchange + c.exchanged, c.ticketSum);
  printf("%s 64_bit %llx %llx %llx %lld\n", space, c.add64, c.maxU64, c.xor64, c.minS64);
  printf("%s cas %u %u %d %llx\n", space, c.cas16[0], c.cas16[1], c.cas, c.cas64);
  printf("%s float_double %a %a\n", space, c.addF, c.addD);
  printf("%s half_bfloat %g %g %g %g %g\n", space, float(c.addH[0]), float(c.addH[1]), float(c.addH2.x),
         float(c.addH2.y), float(c.addB));
}

int main() {
  std::vector<Cells> fresh(1);
  DeviceArray<Cells> global(fresh), shared(fresh), generic(fresh);
  DeviceArray<float4> sum(1);
  DeviceArray<uint4> pair(1);
  inGlobal<<<10, 100>>>(global);
  print("global", global.host()[0]);
  inShared<false><<<1, 300>>>(shared, true);
  print("shared", shared.host()[0]);
  inShared<true><<<1, 200>>>(generic, true);
  print("generic", generic.host()[0]);
  wideAtomics<<<2, 40>>>(sum, pair);
  float4 s = sum.host()[0];
  uint4 p = pair.host()[0];
  printf("add_float4 %g %g %g %g\ncas_128 %u %u %u %u\n", s.x, s.y, s.z, s.w, p.x, p.y, p.z, p.w);
}
