// Thrust: sorting, scans, reductions, compaction and searching.
// compilers: nvcc
#include <cstdint>
#include <cstdio>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>
#include <vector>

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

template <class T, class F> std::vector<T> tabulate(int n, F f) {
  std::vector<T> v(n);
  for (int i = 0; i < n; i++) v[i] = T(f(i));
  return v;
}

template <class T> std::vector<T> toHost(const thrust::device_vector<T> &d) {
  std::vector<T> v(d.size());
  thrust::copy(d.begin(), d.end(), v.begin());
  return v;
}

struct ByLowByte {
  __host__ __device__ bool operator()(int a, int b) const { return (a & 255) < (b & 255); }
};

struct IsOdd {
  __host__ __device__ bool operator()(int a) const { return a & 1; }
};

struct Square {
  __host__ __device__ long long operator()(int a) const { return (long long)a * a; }
};

int main() {
  const int n = 20011;
  auto input = tabulate<int>(n, [](int) { return randomInt(-5000, 5000); });
  thrust::device_vector<int> data(input.begin(), input.end()), keys = data, order(n), out(n), sums(n);
  printf("reduce %d\n", thrust::reduce(data.begin(), data.end()));
  printf("transform_reduce %lld\n",
         thrust::transform_reduce(data.begin(), data.end(), Square(), 0ll, cuda::std::plus<long long>()));
  printf("max_element %d\n", int(thrust::max_element(data.begin(), data.end()) - data.begin()));
  thrust::inclusive_scan(data.begin(), data.end(), out.begin());
  printHash("inclusive_scan", toHost(out));
  thrust::sequence(order.begin(), order.end());
  thrust::stable_sort_by_key(keys.begin(), keys.end(), order.begin());
  printHash("sorted_keys", toHost(keys));
  printHash("sorted_values", toHost(order));
  thrust::lower_bound(keys.begin(), keys.end(), data.begin(), data.end(), out.begin());
  printHash("lower_bound", toHost(out));
  sums.erase(thrust::reduce_by_key(keys.begin(), keys.end(), order.begin(), out.begin(), sums.begin()).second,
             sums.end());
  printHash("reduce_by_key", toHost(sums));
  keys.erase(thrust::unique(keys.begin(), keys.end()), keys.end());
  printHash("unique", toHost(keys));
  out.erase(thrust::copy_if(data.begin(), data.end(), out.begin(), IsOdd()), out.end());
  printHash("copy_if", toHost(out));
  thrust::stable_sort(data.begin(), data.end(), ByLowByte());
  printHash("merge_sort", toHost(data));
}
