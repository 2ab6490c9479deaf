// Shuffles within groups of 8 and 16 lanes, and in a block that does not fill its warp.
#include "common.h"

__global__ void shuffles(int width, int *out) {
  int lane = threadIdx.x;
  out[lane] = __shfl_sync(~0u, lane, 19, width);
  out[32 + lane] = __shfl_up_sync(~0u, lane, 3, width);
  out[64 + lane] = __shfl_down_sync(~0u, lane, 3, width);
  out[96 + lane] = __shfl_xor_sync(~0u, lane, 9, width);
}

// Lanes that do not exist count as exited, so the full mask is allowed too.
__global__ void twenty(unsigned mask, int *out) {
  int lane = threadIdx.x, sum = lane + 1;
  for (int step = 1; step < 32; step *= 2) {
    int below = __shfl_up_sync(mask, sum, step);
    if (lane >= step) sum += below;
  }
  out[lane] = sum;
  out[20 + lane] = __shfl_sync(mask, lane, 19 - lane);
  unsigned odd = __ballot_sync(mask, lane & 1);
  int all = __all_sync(mask, lane < 20);
  if (lane == 0) out[40] = odd, out[41] = all;
}

int main() {
  int *out = zeroed<int>(128);
  for (int width = 8; width <= 32; width *= 2) {
    shuffles<<<1, 32>>>(width, out);
    printf("width %d\n", width);
    printArray("index", out, 32);
    printArray("up", out + 32, 32);
    printArray("down", out + 64, 32);
    printArray("xor", out + 96, 32);
  }
  const unsigned masks[] = {0xfffff, ~0u};
  for (unsigned mask : masks) {
    twenty<<<1, 20>>>(mask, out);
    printArray("scan", out, 20);
    printArray("reversed", out + 20, 20);
    printArray("votes", out + 40, 2);
  }
}
