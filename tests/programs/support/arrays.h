// Making arrays for kernels, and printing what comes back.
#pragma once
#include <cmath>
#include <cstdint>
#include <vector>

#include "check.h"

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

template <class T, class F> std::vector<T> tabulate(int n, F f) {
  std::vector<T> v(n);
  for (int i = 0; i < n; i++) v[i] = T(f(i));
  return v;
}

// Prints the FNV-1a hash of the bytes of v.
template <class T> void printHash(const char *name, const std::vector<T> &v) {
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < v.size() * sizeof(T); i++)
    hash = (hash ^ reinterpret_cast<const uint8_t *>(v.data())[i]) * 0x100000001b3;
  printf("%s %016llx\n", name, hash);
}

template <class T> void printValues(const char *name, const std::vector<T> &v) {
  printf("%s", name);
  for (T x : v) printf(" %.17g", (double)x);
  printf("\n");
}

// Passes when no element is further from the reference than tolerance times the largest reference magnitude.
template <class T>
void printClose(const char *name, const std::vector<T> &got, const std::vector<double> &want,
                double tolerance) {
  double scale = 0;
  for (double w : want) scale = std::fmax(scale, std::fabs(w));
  for (size_t i = 0; i < want.size(); i++)
    if (!(std::fabs((double)got[i] - want[i]) <= tolerance * scale)) {
      printf("%s WRONG at %zu: %g, expected %g\n", name, i, (double)got[i], want[i]);
      return;
    }
  printf("%s ok\n", name);
}

inline void printVerdict(const char *name, bool ok) { printf("%s %s\n", name, ok ? "ok" : "WRONG"); }

inline void printStatus(const char *name, cudaError_t e) { printf("%s %d %s\n", name, e, cudaGetErrorName(e)); }

inline uint32_t randomBits() {
  static uint32_t state = 2463534242u;
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state;
}

inline int randomInt(int low, int high) { return low + int(randomBits() % (high - low + 1)); }

// Uniform in [-1, 1), and the same on every host.
inline float randomFloat() { return (int(randomBits() >> 8) - (1 << 23)) * 0x1p-23f; }
