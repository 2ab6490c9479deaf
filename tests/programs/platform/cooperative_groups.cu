// Cooperative groups: tiles, partitions, reductions, scans, and a grid-wide barrier in a cooperative launch.
// findings: api
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../support/arrays.h"

namespace cg = cooperative_groups;

__global__ void tiles(int *out) {
  auto block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  auto eight = cg::tiled_partition<8>(warp);
  auto wide = cg::tiled_partition<64>(block);
  int t = block.thread_rank(), v = t * t % 101;
  out += t;
  out[0] = eight.meta_group_rank() * 100 + eight.thread_rank() + eight.shfl_down(v, 3) * 1000 +
           eight.ballot(v & 1) * 1000000;
  out[128] =
      cg::reduce(warp, v, cg::plus<int>()) + int(cg::reduce(eight, float(v), cg::greater<float>())) * 10000;
  out[256] = cg::inclusive_scan(warp, v) + cg::exclusive_scan(eight, v) * 10000;
  out[384] = cg::reduce(wide, v, cg::plus<int>());
  auto labelled = cg::labeled_partition(warp, v % 3);
  out[512] = cg::inclusive_scan(labelled, v) * 1000 + labelled.size() * 32 + labelled.shfl(t, 0) % 32;
  auto half = cg::binary_partition(warp, v > 50);
  out[640] = cg::reduce(half, v, cg::less<int>()) * 100 + half.thread_rank();
}

// However the lanes happen to be grouped, every caller gets a different slot.
__global__ void aggregate(int *count, int *taken) {
  if (threadIdx.x % 3) return;
  auto active = cg::coalesced_threads();
  int base = 0;
  if (active.thread_rank() == 0) base = atomicAdd(count, active.size());
  taken[active.shfl(base, 0) + active.thread_rank()]++;
}

__global__ void diffuse(unsigned *a, unsigned *b, int *valid) {
  auto grid = cg::this_grid();
  unsigned i = grid.thread_rank(), n = grid.size();
  if (i == 0) *valid = grid.is_valid();
  for (int step = 0; step < 6; step++) {
    b[i] = a[(i + 301) % n] * 3 + a[n - 1 - i] + i;
    grid.sync();
    a[i] = b[(i * 7) % n] + step;
    grid.sync();
  }
}

int main() {
  DeviceArray<int> out(768), count(1), taken(200), valid(1);
  tiles<<<1, dim3(16, 8)>>>(out);
  auto all = out.host();
  int row = 0;
  for (const char *name :
       {"tile_of_8", "reduce", "scan", "tile_of_64", "labeled_partition", "binary_partition"}) {
    printHash(name, std::vector<int>(all.data() + row, all.data() + row + 128));
    row += 128;
  }
  aggregate<<<4, 100>>>(count, taken);
  printValues("coalesced_count", count.host());
  printHash("coalesced_slots", taken.host());
  DeviceArray<unsigned> a(40 * 64), b(40 * 64);
  void *arguments[] = {&a.ptr, &b.ptr, &valid.ptr};
  CHECK(cudaLaunchCooperativeKernel((void *)diffuse, 40, 64, arguments));
  printHash("grid_sync", a.host());
  printValues("grid_is_valid", valid.host());
  printStatus("grid_too_large", cudaLaunchCooperativeKernel((void *)diffuse, 1000000, 64, arguments));
}
