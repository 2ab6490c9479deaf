// half and bfloat16, scalar and packed: arithmetic, comparisons and conversions. NaN results are hashed as all ones.
// compilers: nvcc
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <string>
#include <type_traits>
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

// Prints the FNV-1a hash of the bytes of v.
template <class T> void printHash(const char *name, const std::vector<T> &v) {
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < v.size() * sizeof(T); i++)
    hash = (hash ^ reinterpret_cast<const uint8_t *>(v.data())[i]) * 0x100000001b3;
  printf("%s %016llx\n", name, hash);
}

uint32_t randomBits() {
  static uint32_t state = 2463534242u;
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state;
}

int randomInt(int low, int high) { return low + int(randomBits() % (high - low + 1)); }

// Uniform in [-1, 1), and the same on every host.
float randomFloat() { return (int(randomBits() >> 8) - (1 << 23)) * 0x1p-23f; }

template <class T, class F> std::vector<T> tabulate(int n, F f) {
  std::vector<T> v(n);
  for (int i = 0; i < n; i++) v[i] = T(f(i));
  return v;
}

#define COMMON_OPS(X) \
  X(__hadd_rn(a, b)) X(__hsub_rn(a, b)) X(__hmul_rn(a, b)) X(__hfma(a, b, c)) X(__hfma_relu(a, b, c)) \
  X(__hadd_sat(a, b)) X(__hfma_sat(a, b, c)) X(__hneg(a)) X(__habs(a)) X(__hmin(a, b)) X(__hmax(a, b)) \
  X(__hmax_nan(a, b)) X(hrint(a)) X(hfloor(a)) X(hceil(a)) X(htrunc(a)) X(T(int(__hlt(a, b)))) \
  X(T(int(__hgeu(a, b)))) X(T(int(__heq(a, b)))) X(T(__hisinf(a))) X(T(f)) X(T(double(f) * 1.0000001)) X(T(i * 37)) \
  X(__hadd2_rn(ab, bc).x) X(__hmul2_rn(ab, bc).y) X(__hfma2(ab, bc, ab).x) X(__hfma2(ab, bc, ab).y) \
  X(__hmin2(ab, bc).y) X(__hneg2(ab).y) X(__hle2(ab, bc).x) X(__hneu2(ab, bc).y) X(__lowhigh2highlow(ab).x)

#define HALF_OPS(X) \
  X(__float2half_rz(f)) X(__float2half_rd(f)) X(__float2half_ru(f)) X(__floats2half2_rn(f, -f).y) \
  X(__int2half_rz(i * 37)) X(__short_as_half(__half2short_rn(a) & 0x3fff))

#define BFLOAT_OPS(X) \
  X(__float2bfloat16_rz(f)) X(__float2bfloat16_rd(f)) X(__float2bfloat16_ru(f)) \
  X(__floats2bfloat162_rn(f, -f).y) X(__int2bfloat16_rz(i * 37)) \
  X(__short_as_bfloat16(__bfloat162int_rz(a) & 0x3fff))

constexpr int N = 8192;
#define NAME(expression) #expression,
#define RUN(expression)                                                      \
  {                                                                          \
    T d = expression;                                                        \
    *out = __hisnan(d) ? 0xffff : reinterpret_cast<uint16_t &>(d), out += N; \
  }

template <class T, class T2> __global__ void apply(const T *in, const float *floats, uint16_t *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  T a = in[i], b = in[N + i], c = in[2 * N + i];
  T2 ab(a, b), bc(b, c);
  float f = floats[i];
  out += i;
  COMMON_OPS(RUN);
  if constexpr (std::is_same_v<T, __half>) {
    HALF_OPS(RUN)
  } else {
    BFLOAT_OPS(RUN)
  }
}

template <class T, class T2>
void test(std::string type, uint16_t one, uint16_t infinity, std::vector<const char *> names) {
  const int edges[] = {0, 0x8000, 1, 0x8003, one, one + 1, one - 1, one | 0x8000, infinity, infinity | 0x8000,
                       infinity - 1, 0x7fff};
  std::vector<uint16_t> bits(3 * N);
  for (int i = 0; i < N; i++)
    for (int k = 0, rest = i; k < 3; k++, rest /= 12)
      bits[k * N + i] = i < 12 * 12 * 12 ? edges[rest % 12]
                        : i & 1          ? randomBits()
                                         : one + (randomBits() & 0x87ff) - 0x400;
  DeviceArray<uint16_t> in(bits), out(names.size() * N);
  DeviceArray<float> floats(tabulate<float>(N, [](int i) {
    return std::ldexp(i & 1 ? randomFloat() : randomInt(-4096, 4096) / 4096.f, i % 47 - 28);
  }));
  apply<T, T2><<<N / 128, 128>>>(reinterpret_cast<T *>(in.ptr), floats, out);
  std::vector<uint16_t> all = out.host();
  for (size_t i = 0; i < names.size(); i++)
    printHash((type + " " + names[i]).c_str(),
              std::vector<uint16_t>(all.data() + i * N, all.data() + (i + 1) * N));
}

int main() {
  test<__half, __half2>("half", 0x3c00, 0x7c00, {COMMON_OPS(NAME) HALF_OPS(NAME)});
  test<__nv_bfloat16, __nv_bfloat162>("bfloat16", 0x3f80, 0x7f80, {COMMON_OPS(NAME) BFLOAT_OPS(NAME)});
}
