// What a CUDA file may take for granted without an #include, and what it may define itself.
// flags: --expt-relaxed-constexpr support/plain_c.c support/plain_cxx.cpp
#include <cuComplex.h>
#include <cuda.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <algorithm>
#include <complex>
#include <random>
#include <type_traits>

#if !defined(__CUDACC__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ < 12 || CUDART_VERSION < 12000 || \
    CUDA_VERSION < 12000
#error "a macro of nvcc's is missing"
#endif

extern "C" int fromPlainC(void);
float fromPlainCxx();

__device__ unsigned volume(dim3 size) { return size.x * size.y * size.z; }
__device__ unsigned sum(const uint3 &index) { return index.x + index.y + index.z; }

__global__ void __launch_bounds__(64, 2) coordinates() {
  auto thread = threadIdx;
  dim3 block(blockDim), asSize = blockIdx;
  uint3 grid = gridDim;
  if (sum(threadIdx) != 6 || sum(blockIdx) != 3) return;
  printf("coordinates %u %u %u, %u %u %u, %u %d\n", thread.x, thread.y, thread.z, block.z, asSize.z, grid.y,
         volume(blockDim) * volume(gridDim), min(warpSize, threadIdx.x + 40));
}

struct alignas(32) Aligned {
  char byte;
};
struct __align__(16) AlsoAligned {
  char byte;
};
template <class... Types> struct Storage {
  alignas(Types...) char byte;
};
static_assert(alignof(Aligned) == 32 && alignof(AlsoAligned) == 16 && alignof(Storage<short, double, int>) == 8, "");

__device__ __noinline__ int twice(int n) { return 2 * n; }
static __host__ __device__ __forceinline__ int side() {
#ifdef __CUDA_ARCH__
  return __CUDA_ARCH__ >= 500;
#else
  return 0;
#endif
}

__global__ void qualifiers(const __grid_constant__ int4 constant, const int *__restrict__ unused) {
  __shared__ char before;
  __shared__ alignas(Aligned) char aligned[3];
  extern __shared__ __align__(16) char dynamic[];
  before = aligned[0] = dynamic[0] = 1;
  printf("qualifiers %d %d %d %d\n", twice(constant.w), side(), int(size_t(aligned) % 32), int(size_t(dynamic) % 16));
}

#define HAS_TYPE(type, ...) static_assert(std::is_same<decltype(__VA_ARGS__), type>::value, #__VA_ARGS__)

__global__ void overloads(int n, float f, double d) {
  HAS_TYPE(float, sqrt(f));
  HAS_TYPE(float, std::exp(f));
  HAS_TYPE(float, rsqrt(f));
  HAS_TYPE(float, abs(f));
  HAS_TYPE(float, max(f, f));
  HAS_TYPE(double, max(f, d));
  HAS_TYPE(double, pow(f, n));
  HAS_TYPE(double, std::log(n));
  HAS_TYPE(unsigned, min(n, 1u));
  HAS_TYPE(bool, isnan(f));
  printf("integers %.6f %.6f %.6f %.6f %.6f %g\n", sin(n), std::log2(n), std::atan2(n, f), exp(long(n)), std::cbrt(n),
         ldexp(n, n));
  printf("std %.5f %.5f %.5f %g %d %g\n", std::tanh(f), std::pow(f, f), std::erf(d), std::abs(-f), std::abs(-n),
         std::fmod(d, n));
  // Programs cast these to integers.
  printf("exact %a %a %a %a\n", pow(10, n), pow(d, n), log10(1000.0 * n / 3), cbrt(9.0 * n));
  printf("exact %a %a %a %a %a %a\n", powf(f * 4, n), exp2f(n), log2f(1 << n), cbrtf(9 * n), expf(n - 3), cosf(n - 3));
  printf("constants %a %a %g %g %d\n", CUDART_PI_F, CUDART_LN2, CUDART_INF_F, CUDART_MAX_NORMAL_F, isnan(CUDART_NAN));
  cuFloatComplex z = cuCdivf(cuCmulf(make_cuComplex(f, n), make_cuComplex(2, -1)), cuConjf(make_cuComplex(1, 2)));
  cuDoubleComplex w = cuCfma(cuComplexFloatToDouble(z), make_cuDoubleComplex(0, 1), make_cuDoubleComplex(d, 0));
  printf("complex %.4f %.4f %.4f %.4f\n", cuCrealf(z), cuCimagf(z), cuCabsf(z), cuCabs(cuCsub(w, cuCadd(w, w))));
  float (*pointer)(float) = floorf;
  printf("pointer %g clock %d\n", pointer(f), clock64() != 0);
}

// A program's own overloads live beside CUDA's.
__host__ __device__ float2 min(float2 a, float2 b) { return make_float2(min(a.x, b.x), fminf(a.y, b.y)); }
__host__ __device__ float norm(float2 a) { return sqrtf(a.x * a.x + a.y * a.y); }

namespace with_std {
using namespace std;
__host__ __device__ float largest(int n, float f) { return max(n, 2) + max(f, 1.f) + abs(-f) + sqrt(f * f); }
__global__ void kernel(int n, float f) {
  printf("with std %g %g\n", largest(n, f), norm(min(float2{3, 9}, float2{5, 4})));
}
}  // namespace with_std

__global__ void converted(double value, long count) { printf("converted %g %ld\n", value, count); }

int main() {
  dim3 blockDim(2, 3, 4), gridDim(1, 2, 3);
  coordinates<<<gridDim, blockDim>>>();
  qualifiers<<<1, 1, 16>>>(make_int4(1, 2, 3, 4), nullptr);
  overloads<<<1, 1>>>(3, 1.5f, 4);
  with_std::kernel<<<1, 1>>>(3, 1.5f);
  cudaLaunchConfig_t configuration = {1, 1};
  cudaLaunchKernelEx(&configuration, converted, 2.5f, short(-7));
  printf("status %d\n", cudaDeviceSynchronize());

  printf("host %d %g %d %g %g\n", side(), with_std::largest(3, 1.5f), min(1, 2), max(1.f, NAN),
         std::abs(std::complex<double>(3, 4)));
  printf("host math %.5f %.9f %.9f %.9f %.9f %.9f\n", rsqrtf(2), rcbrt(2.0), sinpi(0.25), erfinv(0.5), normcdf(1.0),
         erfcx(2.0));
  for (int limit : {0, 100, 700}) {
    int grid = 0, block = 0;
    cudaError_t error = cudaOccupancyMaxPotentialBlockSize(&grid, &block, converted, 0, limit);
    printf("occupancy %d %d %d\n", error, grid, block);
  }
  cudaChannelFormatDesc format = cudaCreateChannelDesc<ushort2>();
  printf("format %d %d %d %d %d\n", format.x, format.y, format.z, format.w, format.f);
  printf("plain files %d %g\n", fromPlainC(), fromPlainCxx());
}
