// Kernels in different streams wait for each other, whatever their priorities.
#include "common.h"

__global__ void player(volatile int *turn, volatile unsigned *trace, int me, int players) {
  for (int round = 0; round < 20; round++) {
    while (*turn != round * players + me) {
    }
    __threadfence();
    *trace = *trace * 31 + me;
    __threadfence();
    *turn = *turn + 1;
  }
}

int main() {
  int least, greatest;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t streams[4];
  for (int i = 0; i < 4; i++)
    CHECK(cudaStreamCreateWithPriority(&streams[i], cudaStreamNonBlocking, i % 2 ? greatest : least));
  for (int players = 2; players <= 4; players += 2) {
    int *turn = zeroed<int>(1);
    unsigned *trace = zeroed<unsigned>(1);
    for (int me = players - 1; me >= 0; me--) player<<<1, 1, 0, streams[me]>>>(turn, trace, me, players);
    CHECK(cudaDeviceSynchronize());
    printf("%d players: %d turns, trace %u\n", players, fetch(turn), fetch(trace));
  }
}
