// The microbenchmarks of `softwarp calibrate`. Each row that they print is a name, an amount of work, and nanoseconds.
// The amount is that of one multiprocessor unless the name says otherwise. Every kernel starts with cold caches.
// With the argument `once`, each kernel runs once and nothing else does: bench/model/record.py reads counters that way.
#include "tensor_forms.h"
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <mma.h>
#include <string>
#include <vector>

constexpr int MIB = 1 << 20, PASSES = 7;
__constant__ int table[1024];

__host__ __device__ inline unsigned mix(unsigned v) {
  v = (v ^ v >> 15) * 0x2c1b3c6du;
  v = (v ^ v >> 12) * 0x297a2d39u;
  return v ^ v >> 15;
}
__device__ inline int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void empty() {}
__global__ void store_one(int *out) { out[id()] = 1; }
__global__ void load_one(int *out) { out[id()] += 1; }

#define OPERATION(name, type, expression) \
  struct op_##name {                      \
    using T = type;                       \
    static __device__ T step(T v, T a) { return expression; } \
  };
OPERATION(ffma, float, fmaf(v, v, a))
OPERATION(dfma, double, fma(v, v, a))
OPERATION(hfma, __half, __hfma(v, v, a))
OPERATION(fminmax, float, fminf(-v, a))
OPERATION(shift, unsigned, __funnelshift_l(v, a, v))
OPERATION(imad, unsigned, v * v + a)
OPERATION(imadwide, unsigned long long, (unsigned long long)(unsigned)v * (unsigned)a + v)
OPERATION(popc, unsigned, __popc(v) ^ a)
OPERATION(lg2, float, __log2f(v))
OPERATION(sine, float, __sinf(v))
OPERATION(i2f, float, (float)__float_as_int(v))
OPERATION(f2i, float, __int_as_float((int)v))
OPERATION(f2d2f, float, (float)((double)v * 1.0000001))
OPERATION(fdiv, float, a / v)
OPERATION(fsqrt, float, sqrtf(v))
OPERATION(frcp, float, 1.0f / v)
OPERATION(ddiv, double, a / v)
OPERATION(dsqrt, double, sqrt(v))
OPERATION(drcp, double, 1.0 / v)
OPERATION(drsqrt, double, rsqrt(v))
OPERATION(udiv, unsigned, ~a / v)
OPERATION(udiv_invariant, unsigned, ~v / a)
OPERATION(shuffle, unsigned, __shfl_xor_sync(~0u, v, a))
OPERATION(ballot, unsigned, __ballot_sync(~0u, v > a + threadIdx.x))
#if __CUDA_ARCH_LIST__ >= 800
OPERATION(redux, unsigned, __reduce_add_sync(~0u, v + threadIdx.x))
#endif
OPERATION(selection, float, v > a ? a : -v)

template <class Op, int CHAINS, int LENGTH = 64> __global__ void arithmetic(typename Op::T *out, typename Op::T a, int rounds) {
  typename Op::T v[CHAINS];
  for (int c = 0; c < CHAINS; c++) v[c] = typename Op::T(float(threadIdx.x + c + 1));
#pragma unroll 1
  for (int r = 0; r < rounds; r++)
#pragma unroll
    for (int k = 0; k < LENGTH; k++) v[k % CHAINS] = Op::step(v[k % CHAINS], a);
  for (int c = 0; c < CHAINS; c++) out[c * 1024 + threadIdx.x] = v[c];
}

template <int LENGTH, int CHAINS> __global__ void looping(float *out, float a, int rounds) {
  float v[CHAINS] = {a};
  for (int c = 0; c < CHAINS; c++) v[c] = threadIdx.x + c;
#pragma unroll 1
  for (int r = 0; r < rounds; r++)
#pragma unroll
    for (int k = 0; k < LENGTH; k++) v[k % CHAINS] = fmaf(v[k % CHAINS], v[k % CHAINS], a);
  for (int c = 1; c < CHAINS; c++) v[0] += v[c];
  out[id()] = v[0];
}

__global__ void data_loop(float *out, float limit) {
  float v = threadIdx.x / 64;
#pragma unroll 1
  while (v < limit) v += 1;
  out[id()] = v;
}

__global__ void barriers(int rounds) {
  for (int r = 0; r < rounds; r++) __syncthreads();
}

__global__ void fences(int *out, int rounds) {
  for (int r = 0; r < rounds; r++) out[id()] = r, __threadfence();
}

__global__ void shared_chase(int *out, int zero, int rounds) {
  __shared__ int next[32];
  next[threadIdx.x] = zero;
  __syncthreads();
  int at = 0;
#pragma unroll 16
  for (int r = 0; r < rounds; r++) at = *(int *)((char *)next + at);
  out[0] = at;
}

__global__ void constant_chase(int *out, int rounds) {
  int at = threadIdx.x;
#pragma unroll 16
  for (int r = 0; r < rounds; r++) at = *(int *)((char *)table + at);
  out[0] = at;
}

__global__ void constant_reads(int *out, int mask, int rounds) {
  int sum = 0;
  for (int r = 0; r < rounds; r += 16)
#pragma unroll
    for (int k = 0; k < 16; k++) sum ^= table[(threadIdx.x & mask) + (r & 63) + k];
  out[id()] = sum;
}

// The address is the same in all lanes, and the compiler knows it.
__global__ void constant_in_order(int *out, int length, int rounds) {
  int sum = threadIdx.x;
  for (int r = 0; r < rounds; r++)
    for (int k = 0; k < length; k++) sum = sum * threadIdx.x + table[k];
  out[id()] = sum;
}

__global__ void random_writes(int *out, unsigned mask) { out[mix(id()) & mask] = 1; }

__device__ inline int fold(int v) { return v; }
__device__ inline int fold(int2 v) { return v.x ^ v.y; }
__device__ inline int fold(int4 v) { return v.x ^ v.y ^ v.z ^ v.w; }

template <class T> __global__ void shared_reads(int *out, int group, int rounds) {
  __shared__ T data[1024];
  data[threadIdx.x] = ((T *)out)[threadIdx.x];
  __syncthreads();
  int sum = 0;
  for (int r = 0; r < rounds; r += 16)
#pragma unroll
    for (int k = 0; k < 16; k++) sum ^= fold(data[threadIdx.x % 32 / group + (r & 64) * 4 + k * 32]);
  if (sum == 12345) out[0] = sum;
}

template <class T, bool ONE> __global__ void shared_atomics(T *out, T value, int mask, int rounds) {
  __shared__ T bins[2048];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int r = 0; r < rounds; r++) atomicAdd(&bins[(threadIdx.x & mask) + (r & 3) * 32], ONE ? T(1) : value);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void make_ring(char *base, unsigned lines) {
  *(char **)(base + 128ull * id()) = base + 128ull * ((id() * 69069u + 12345u) % lines);
}

__global__ void chase(char *base, int hops) {
  char *at = base + 128ull * (id() * 7919);
#pragma unroll 16
  for (int h = 0; h < hops; h++) asm("ld.global.u64 %0, [%0];" : "+l"(at));
  if (!at) *base = 1;
}

template <class T> __global__ void l1_reads(const T *in, int *out, int stride, int rounds) {
  int sum = 0;
  for (int r = 0; r < rounds; r += 8)
#pragma unroll
    for (int k = 0; k < 8; k++) sum ^= fold(in[threadIdx.x % 32 * stride + (r & 24) * 32 + k * 32]);
  if (sum == 12345) out[0] = sum;
}

// Lanes lie `stride` elements apart, and the grid sweeps over a region of `mask` + 1 elements.
template <class T, int DEPTH> __global__ void sweep_reads(const T *in, int *out, unsigned stride, unsigned mask, int rounds) {
  int sum = 0;
#pragma unroll 1
  for (int r = 0; r < rounds; r += DEPTH)
#pragma unroll
    for (int k = 0; k < DEPTH; k++) sum ^= fold(__ldcg(in + ((id() + (r + k) * gridDim.x * blockDim.x) * stride & mask)));
  if (sum == 12345) out[0] = sum;
}

// Each thread has one load in flight, and stores what it gets.
__global__ void sweep_moves(const int *in, int *out, int rounds) {
#pragma unroll 1
  for (int r = 0, at = id(); r < rounds; r++, at += gridDim.x * blockDim.x) out[at] = __ldcg(in + at);
}

template <class T> __global__ void sweep_writes(T *out, unsigned group, unsigned stride, unsigned mask, int rounds) {
  unsigned at = id() / group * stride + id() % group, step = gridDim.x * blockDim.x / group * stride;
  for (int r = 0; r < rounds; r++, at += step) out[at & mask] = T{r};
}

__global__ void random_reads(const int *in, int *out, unsigned mask, int rounds) {
  int sum = 0;
  for (int r = 0; r < rounds; r++) sum ^= in[mix(id() * rounds + r) & mask];
  if (sum == 12345) out[0] = sum;
}

__global__ void read_again(const int4 *in, int *out, int count) {
  int sum = 0;
  for (int pass = 0; pass < 4; pass++)
    for (int i = (id() + pass * 9472) % (gridDim.x * blockDim.x); i < count; i += gridDim.x * blockDim.x)
      sum ^= fold(__ldcg(in + i));
  if (sum == 12345) out[0] = sum;
}

__global__ void move(const int4 *in, int4 *out) { out[id()] = in[id()]; }

template <class T> __global__ void atomics(T *bins, unsigned mask, bool random, int rounds) {
  for (int r = 0; r < rounds; r++) atomicAdd(bins + ((random ? mix(id() * rounds + r) : id() + r * 4096) & mask), T(1));
}

template <int CHAINS> __global__ void tensor(const half *in, float *out, int rounds) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums[CHAINS];
  load_matrix_sync(a, in, 16), load_matrix_sync(b, in + 256, 16);
  for (int c = 0; c < CHAINS; c++) fill_fragment(sums[c], c);
  for (int r = 0; r < rounds; r += CHAINS)
    for (auto &sum : sums) mma_sync(sum, a, b, sum);
  for (int c = 0; c < CHAINS; c++) store_matrix_sync(out + 256 * c, sums[c], 16, mem_row_major);
}

// The tensor cores draw so much power that the clock drops, so these two count their own cycles.
__global__ void warp_products(uint32_t *out, long long *cycles, int rounds) {
#if __CUDA_ARCH__ >= 800
  uint32_t d[4][4] = {}, a[4][4], b[4][2];
  for (int i = 0; i < 16; i++) a[i / 4][i % 4] = b[i / 4][i % 2] = mix(id() * 16 + i) & 0xbbffbbff;
  __syncthreads();
  long long start = clock64();
#pragma unroll 4
  for (int r = 0; r < rounds; r += 4)
    for (int i = 0; i < 4; i++) F16::run(d[i], a[i], b[i]);
  __syncthreads();
  if (id() == 0) *cycles = clock64() - start;
  for (auto &sums : d) out[id()] += sums[0] + sums[3];
#endif
}

__global__ void __launch_bounds__(384) group_products(uint32_t *out, long long *cycles, int rounds) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) uint32_t tiles[2][4096];
  // Random halves below 1: zeros would cost less power, and flatter the rate.
  for (int i = threadIdx.x; i < 8192; i += blockDim.x) tiles[i / 4096][i % 4096] = mix(i) & 0xbbffbbff;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  uint32_t d[GroupF16::N / 2] = {};
  __syncthreads();
  long long start = clock64();
  for (int r = 0; r < rounds; r += 4) {
    begin_group();
    for (int i = 0; i < 4; i++) GroupF16::run(d, descriptor(tiles[0] + 8 * i), descriptor(tiles[1] + 8 * i));
    commit_group();
    wait_group<0>();
  }
  __syncthreads();
  if (id() == 0) *cycles = clock64() - start;
  for (uint32_t sum : d) out[id()] += sum;
#endif
}

__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}

static int SMS;
static bool once;
static cudaEvent_t started, ended;
static int4 *filler;
static int filler_bytes;

static void check(cudaError_t error) {
  if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error)), exit(1);
}

static int attribute(cudaDeviceAttr which) {
  int value;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

static void row(std::string name, double units, double nanoseconds = 0) {
  printf("%s,%.10g,%.0f\n", name.c_str(), units, nanoseconds);
}

// Empties the caches, and keeps the card busy until the next launch is queued, so that the host's time does not count.
static void prepare() {
  if (once) return;
  sweep_reads<int4, 1><<<filler_bytes / 4096, 256>>>(filler, (int *)filler, 1, ~0u, 1);
  spin<<<1, 1>>>(400000);
  cudaEventRecord(started);
}

// Times what was launched since the last call.
static void label(std::string name, double units) {
  float milliseconds = 0;
  cudaEventRecord(ended), check(cudaDeviceSynchronize()), check(cudaGetLastError());
  if (!once) check(cudaEventElapsedTime(&milliseconds, started, ended));
  row(name, units, milliseconds * 1e6);
  prepare();
}
static std::string with(std::string name, long number) { return name + " " + std::to_string(number); }

template <class Op> static void operation(std::string name, void *out) {
  using T = typename Op::T;
  arithmetic<Op, 1><<<SMS, 32>>>((T *)out, T(3.0f), 256), label("latency " + name, 64 * 256);
  arithmetic<Op, 4><<<SMS, 1024>>>((T *)out, T(3.0f), 32), label("throughput " + name, 32 * 64 * 32);
}

// The loop is long, so that its own instructions take less than 1% of the turns.
template <class Op> static void peak(std::string name, void *out) {
  using T = typename Op::T;
  arithmetic<Op, 4, 512><<<SMS, 1024>>>((T *)out, T(3.0f), 64), label("peak " + name, 32 * 512 * 64);
}

// The units are multiply-adds.
[[maybe_unused]] static void products(std::string name, void (*kernel)(uint32_t *, long long *, int), int threads, double each, char *memory) {
  long long cycles;
  kernel<<<SMS, threads>>>((uint32_t *)memory + 1024, (long long *)memory, 4096), label(name, each * 4096);
  if (once) return;
  check(cudaMemcpy(&cycles, memory, sizeof cycles, cudaMemcpyDefault));
  row("cycles of " + name, cycles), prepare();
}

template <class F> static void time_host(std::string name, double units, int repeats, F work) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  float best = 1e9, best_calls = 1e9, elapsed;
  for (int attempt = 0; attempt < 5; attempt++) {
    cudaDeviceSynchronize(), cudaEventRecord(start);
    auto before = std::chrono::steady_clock::now();
    for (int r = 0; r < repeats; r++) work();
    best_calls = fminf(best_calls, std::chrono::duration<float>(std::chrono::steady_clock::now() - before).count());
    cudaEventRecord(end), cudaEventSynchronize(end), cudaEventElapsedTime(&elapsed, start, end);
    best = fminf(best, elapsed);
  }
  check(cudaGetLastError());
  row(name, units, best * 1e6 / repeats), row("calls of " + name, units, best_calls * 1e9 / repeats);
}

static void host_side(char *device) {
  char *pinned, *pageable = (char *)memset(malloc(64 * MIB), 1, 64 * MIB);
  check(cudaMallocHost(&pinned, 64 * MIB));
  time_host("nothing", 1, 1, [] {});
  time_host("one launch", 1, 1, [] { empty<<<1, 32>>>(); });
  time_host("launches", 1, 500, [] { empty<<<1, 32>>>(); });
  time_host("launches of 16384 blocks", 1, 200, [] { empty<<<16384, 32>>>(); });
  time_host("launch and wait", 1, 200, [] { empty<<<1, 32>>>(), cudaDeviceSynchronize(); });
  for (long bytes : {4, 65536, MIB, 16 * MIB, 64 * MIB}) {
    time_host(with("pinned up", bytes), bytes, 4, [=] { cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyDefault); });
    time_host(with("pinned down", bytes), bytes, 4, [=] { cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDefault); });
    time_host(with("pageable up", bytes), bytes, 4, [=] { cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault); });
    time_host(with("pageable down", bytes), bytes, 4, [=] { cudaMemcpy(pageable, device, bytes, cudaMemcpyDefault); });
    time_host(with("within", bytes), bytes, 4, [=] { cudaMemcpy(device + bytes, device, bytes, cudaMemcpyDefault); });
    time_host(with("fill", bytes), bytes, 4, [=] { cudaMemset(device, 0, bytes); });
  }
}

static void kernels(char *memory) {
  int *words = (int *)memory;
  float *floats = (float *)memory;
  int4 *quads = (int4 *)memory;

  prepare();
  spin<<<1, 1>>>(2000000), label("clock", 2000000);
  empty<<<1, 32>>>(), label("empty", 1);
  empty<<<SMS, 256>>>(), label("empty everywhere", 1);
  store_one<<<SMS, 32>>>(words), label("one store", 1);
  load_one<<<SMS, 32>>>(words), label("one load and store", 1);
  for (int threads : {32, 256, 512, 1024}) empty<<<SMS * 400, threads>>>(), label(with("dispatch", threads), 400);
  int most_shared = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  cudaFuncSetAttribute(looping<1, 1>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared);
  for (int threads : {32, 256, 1024})
    looping<1, 1><<<SMS * 100, threads, most_shared>>>(floats, 0, 0), label(with("turnaround", threads), 100);

#define MEASURE(name) operation<op_##name>(#name, memory);
  MEASURE(ffma) MEASURE(dfma) MEASURE(hfma) MEASURE(fminmax) MEASURE(shift) MEASURE(imad) MEASURE(imadwide)
  MEASURE(popc) MEASURE(lg2) MEASURE(sine) MEASURE(i2f) MEASURE(f2i) MEASURE(f2d2f) MEASURE(fdiv) MEASURE(fsqrt)
  MEASURE(frcp) MEASURE(ddiv) MEASURE(dsqrt) MEASURE(drcp) MEASURE(drsqrt) MEASURE(udiv) MEASURE(udiv_invariant)
  MEASURE(shuffle) MEASURE(ballot) MEASURE(selection)
#define PEAK(name) peak<op_##name>(#name, memory);
  PEAK(ffma) PEAK(dfma) PEAK(shift) PEAK(imad) PEAK(sine) PEAK(shuffle)
#if __CUDA_ARCH_LIST__ >= 800
  MEASURE(redux)
  products("mma", warp_products, 512, 16 * (16 * 8 * 16), memory);
#endif
#if __CUDA_ARCH_LIST__ == 900
  products("wgmma", group_products, 384, 3 * (64 * 128 * 16), memory);
#endif
  tensor<1><<<SMS, 32>>>((half *)memory, floats + 1024, 4096), label("latency wmma", 4096);
  tensor<4><<<SMS, 512>>>((half *)memory, floats + 1024, 4096), label("throughput wmma", 16 * 4096);
  looping<1, 1><<<SMS, 32>>>(floats, 0, 8192), label("loop of 1", 8192);
  looping<32, 8><<<SMS, 32>>>(floats, 0, 8192), label("loop of 32", 8192);
  looping<1, 1><<<SMS * 2, 1024>>>(floats, 0, 2048), label("throughput loop of 1", 64 * 2048);
  data_loop<<<SMS, 32>>>(floats, 8192), label("loop on data", 8192);
  looping<256, 8><<<SMS, 32>>>(floats, 0, 1), label("straight 256", 256);
  looping<2048, 8><<<SMS, 32>>>(floats, 0, 1), label("straight 2048", 2048);
  for (int threads : {32, 256, 1024}) barriers<<<SMS, threads>>>(4096), label(with("barrier", threads), 4096);
  fences<<<SMS, 32>>>(words, 256), label("fence", 256);

  shared_chase<<<1, 32>>>(words, 0, 8192), label("latency shared", 8192);
  constant_chase<<<1, 1>>>(words, 8192), label("latency constant", 8192);
  for (int mask : {0, 3, 31}) constant_reads<<<SMS, 1024>>>(words, mask, 512), label(with("constant addresses", mask + 1), 32 * 512);
  for (int length : {16, 128, 512})
    constant_in_order<<<SMS * 2, 1024>>>(words, length, 1024 / length), label(with("constant in order", length), 64 * 1024);
  for (int group : {1, 8, 32}) {
    shared_reads<int><<<SMS, 1024>>>(words, group, 2048), label(with("shared 4 bytes in groups of", group), 32 * 2048);
    shared_reads<int2><<<SMS, 1024>>>(words, group, 2048), label(with("shared 8 bytes in groups of", group), 32 * 2048);
    shared_reads<int4><<<SMS, 1024>>>(words, group, 2048), label(with("shared 16 bytes in groups of", group), 32 * 2048);
  }
  for (int mask : {1023, 31, 7, 0}) {
    shared_atomics<int, true><<<SMS, 1024>>>(words, 1, mask, 512), label(with("shared increment bins", mask + 1), 32 * 512);
    shared_atomics<int, false><<<SMS, 1024>>>(words, 1, mask, 512), label(with("shared add bins", mask + 1), 32 * 512);
    shared_atomics<float, false><<<SMS, 1024>>>(floats, 1, mask, 64), label(with("shared float add bins", mask + 1), 32 * 64);
  }

  for (int stride : {0, 1, 2, 8, 32, 33, 40})
    l1_reads<<<SMS, 1024>>>(words, words, stride, 1024), label(with("l1 stride", stride), 32 * 1024);
  for (int stride : {0, 1}) l1_reads<<<SMS, 1024>>>(quads, words, stride, 1024), label(with("l1 wide stride", stride), 32 * 1024);
  for (int blocks : {8, SMS}) {
    std::string where = with("on", blocks) + " l2 ";
    sweep_reads<int4, 8><<<blocks, 1024>>>(quads, words, 1, MIB / 4 - 1, 512), label(where + "read 16 bytes", 32 * 512);
    for (int stride : {1, 8, 32})
      sweep_reads<int, 8><<<blocks, 1024>>>(words, words, stride, MIB - 1, 512), label(with(where + "read stride", stride), 32 * 512);
    sweep_writes<<<blocks, 1024>>>(quads, 1, 1, MIB / 4 - 1, 256), label(where + "write 16 bytes", 32 * 256);
    sweep_writes<<<blocks, 1024>>>(words, 8, 32, MIB - 1, 256), label(where + "write single sectors", 32 * 256);
    for (int stride : {1, 2, 8, 32})
      sweep_writes<<<blocks, 1024>>>(words, 1, stride, MIB - 1, 256), label(with(where + "write stride", stride), 32 * 256);
  }
  random_reads<<<SMS * 8, 256>>>(words, words, MIB - 1, 64), label("l2 random reads", 64 * 64);
  for (int mask : {0, 31, 255, 4095, 262143})
    for (bool random : {false, true}) {
      std::string name = with(random ? "random atomics bins" : "ordered atomics bins", mask + 1);
      atomics<<<SMS * 4, 256>>>(words, mask, random, 8), label(name + " int", 32 * 8);
      atomics<<<SMS * 4, 256>>>(floats, mask, random, 8), label(name + " float", 32 * 8);
    }

  for (int size : {16, 24, 32, 40, 56}) read_again<<<SMS * 8, 256>>>(quads, words, size * MIB / 16), label(with("read 4 times MiB", size), 1);
  for (int size : {2, 12, 20, 40, 200}) {
    move<<<size * MIB / 4096, 256>>>(quads, quads + 16 * MIB), label(with("move MiB", size), 1);
    sweep_reads<int4, 1><<<size * MIB / 4096, 256>>>(quads, words, 1, ~0u, 1), label(with("read MiB", size), 1);
    sweep_writes<<<size * MIB / 4096, 256>>>(quads, 1, 1, ~0u, 1), label(with("write MiB", size), 1);
    sweep_writes<<<size * MIB / 4096, 256>>>(words, 1, 4, ~0u, 1), label(with("write in part MiB", size), 1);
  }
  for (int size : {4, 32, 512}) random_writes<<<8192, 256>>>(words, size * (MIB / 4) - 1), label(with("random writes MiB", size), 65536.0 / SMS);
  // The units of these three are the bytes of the whole grid, each way.
  sweep_reads<int4, 4><<<1024 * MIB / 16384, 256>>>(quads, words, 1, ~0u, 4), label("stream read", 1024 * MIB);
  sweep_writes<<<1024 * MIB / 4096, 256>>>(quads, 1, 1, ~0u, 1), label("stream write", 1024 * MIB);
  move<<<1024 * MIB / 4096, 256>>>(quads, quads + 64 * MIB), label("stream copy", 1024 * MIB);
  random_reads<<<SMS * 8, 256>>>(words, words, 128 * MIB - 1, 16), label("dram random reads", 64 * 16);
  sweep_reads<int, 4><<<SMS * 8, 256>>>(words, words, 32, ~0u, 12), label("dram read stride 32", 64 * 12);
  for (int threads : {32, 256, 512, 1024}) sweep_reads<int, 1><<<SMS * 2, threads>>>(words, words, 1, ~0u, 200), label(with("dram bytes in flight", threads * 8), 200);
  sweep_reads<int2, 1><<<SMS * 2, 1024>>>((int2 *)memory, words, 1, ~0u, 200), label("dram bytes in flight 16384", 200);
  sweep_reads<int4, 1><<<SMS * 2, 1024>>>(quads, words, 1, ~0u, 100), label("dram bytes in flight 32768", 100);
  sweep_moves<<<SMS * 2, 512>>>(words, words + 256 * MIB, 400), label("dram bytes in flight 4096 among writes", 400);

  for (int lines : {32, 4096, MIB}) {
    make_ring<<<lines / 32, 32>>>(memory, lines), label("set-up", 1);
    for (int hops : {8192, 16384}) chase<<<1, 1>>>(memory, hops), label(with(with("chase lines", lines) + " hops", hops), hops);
  }
  chase<<<1, 8>>>(memory, 2048), label("chase by 8 lanes", 2048);
}

static void describe() {
  cudaDeviceProp card;
  check(cudaGetDeviceProperties(&card, 0));
  row(std::string("card ") + card.name, card.major * 10 + card.minor);
  row("multiprocessors", SMS);
  row("clock kHz", attribute(cudaDevAttrClockRate));
  row("threads", card.maxThreadsPerMultiProcessor);
  row("blocks", card.maxBlocksPerMultiProcessor);
  row("registers", card.regsPerMultiprocessor);
  row("reserved shared bytes", card.reservedSharedMemPerBlock);
  row("l2 bytes", card.l2CacheSize);
  row("memory bytes", card.totalGlobalMem);
  row("memory kHz", attribute(cudaDevAttrMemoryClockRate));
  row("memory bus bits", card.memoryBusWidth);
}

int main(int count, char **words) {
  once = count > 1 && !strcmp(words[1], "once");
  SMS = attribute(cudaDevAttrMultiProcessorCount);
  filler_bytes = std::max(4 * attribute(cudaDevAttrL2CacheSize), 64 * MIB);
  char *memory;
  check(cudaMalloc(&memory, 2048ul * MIB)), cudaMemset(memory, 0, 2048ul * MIB);
  check(cudaMalloc(&filler, filler_bytes)), cudaMemset(filler, 0, filler_bytes);
  cudaEventCreate(&started), cudaEventCreate(&ended);
  if (once) return kernels(memory), 0;
  describe();
  for (int pass = 0; pass < PASSES; pass++) cudaMemset(memory, 0, 2048ul * MIB), kernels(memory);
  host_side(memory);
}
