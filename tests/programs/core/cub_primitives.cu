// CUB: warp, block and device-wide primitives.
// compilers: nvcc
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <vector>

#include "../support/arrays.h"

constexpr int THREADS = 128, ITEMS = 4, BLOCKS = 40, N = THREADS * ITEMS * BLOCKS;

__global__ void blockPrimitives(const int *in, int *sums, int *scanned, int *sorted, int *warpScanned) {
  using Load = cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Reduce = cub::BlockReduce<int, THREADS>;
  using Scan = cub::BlockScan<int, THREADS>;
  using Sort = cub::BlockRadixSort<int, THREADS, ITEMS>;
  using WarpScan = cub::WarpScan<int, 16>;

  __shared__ union {
    Load::TempStorage load;
    Reduce::TempStorage reduce;
    Scan::TempStorage scan;
    Sort::TempStorage sort;
    WarpScan::TempStorage warp[THREADS / 16];
  } temp;

  int items[ITEMS], prefixes[ITEMS], base = blockIdx.x * THREADS * ITEMS;
  Load(temp.load).Load(in + base, items);
  __syncthreads();
  int sum = Reduce(temp.reduce).Sum(items);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
  __syncthreads();
  Scan(temp.scan).ExclusiveSum(items, prefixes);
  cub::StoreDirectBlocked(threadIdx.x, scanned + base, prefixes);
  __syncthreads();
  WarpScan(temp.warp[threadIdx.x / 16])
      .InclusiveSum(items[0], warpScanned[blockIdx.x * THREADS + threadIdx.x]);
  __syncthreads();
  Sort(temp.sort).SortDescending(items);
  cub::StoreDirectBlocked(threadIdx.x, sorted + base, items);
}

// Calls a device-wide algorithm twice: to size its scratch memory, then to run.
template <class F> void withScratch(F algorithm) {
  size_t bytes = 0;
  CHECK(algorithm(nullptr, bytes));
  DeviceArray<char> scratch(bytes + 1);
  CHECK(algorithm(scratch.ptr, bytes));
  CHECK(cudaDeviceSynchronize());
}

int main() {
  DeviceArray<int> in(tabulate<int>(N, [](int) { return randomInt(-300, 300); })), sums(BLOCKS), scanned(N),
      sorted(N), warpScanned(BLOCKS * THREADS), one(1), bins(50), values(N), lengths(N);
  blockPrimitives<<<BLOCKS, THREADS>>>(in, sums, scanned, sorted, warpScanned);
  printHash("BlockReduce", sums.host());
  printHash("BlockScan", scanned.host());
  printHash("WarpScan", warpScanned.host());
  printHash("BlockRadixSort", sorted.host());
  withScratch([&](void *p, size_t &n) { return cub::DeviceReduce::Sum(p, n, in.ptr, one.ptr, N); });
  printValues("DeviceReduce", one.host());
  withScratch(
      [&](void *p, size_t &n) { return cub::DeviceScan::ExclusiveSum(p, n, in.ptr, scanned.ptr, N); });
  printHash("DeviceScan", scanned.host());
  withScratch([&](void *p, size_t &n) {
    return cub::DeviceHistogram::HistogramEven(p, n, in.ptr, bins.ptr, 51, -250, 250, N);
  });
  printHash("DeviceHistogram", bins.host());
  withScratch([&](void *p, size_t &n) {
    return cub::DeviceRunLengthEncode::Encode(p, n, sorted.ptr, values.ptr, lengths.ptr, one.ptr, N);
  });
  printValues("run_count", one.host());
  printHash("DeviceRunLengthEncode", lengths.host());
  DeviceArray<int> offsets(tabulate<int>(BLOCKS + 1, [](int i) { return i * i * 12; }));
  withScratch([&](void *p, size_t &n) {
    return cub::DeviceSegmentedReduce::Max(p, n, in.ptr, sums.ptr, BLOCKS, offsets.ptr, offsets.ptr + 1);
  });
  printHash("DeviceSegmentedReduce", sums.host());
  DeviceArray<float> keys(tabulate<float>(N, [](int) { return randomFloat(); })), sortedKeys(N);
  withScratch([&](void *p, size_t &n) {
    return cub::DeviceRadixSort::SortPairs(p, n, keys.ptr, sortedKeys.ptr, in.ptr, values.ptr, N);
  });
  printHash("DeviceRadixSort_keys", sortedKeys.host());
  printHash("DeviceRadixSort_values", values.host());
}
