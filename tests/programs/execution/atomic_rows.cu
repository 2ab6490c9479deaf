// Atomics whose lanes have neighbouring words, from many blocks at once, at each alignment and with lanes left out.
#include "../support/arrays.h"

constexpr int BLOCKS = 600, WORDS = 70;

__global__ void update(unsigned *counts, float *sums, int *highest, unsigned *tickets, int shift, int absent) {
  int word = threadIdx.x + shift;
  if (threadIdx.x == absent) return;
  atomicAdd(&sums[word], float(threadIdx.x));
  atomicMax(&highest[word], int(blockIdx.x * 7 % BLOCKS) - 1000 + word);
  // The counts wrap, and must not carry into their neighbours. Each old value is handed out once.
  unsigned old = atomicAdd(&counts[word], 0x00800001u);
  atomicXor(&tickets[word], old * old);
}

int main() {
  for (int shift : {0, 1, 6}) {
    for (int absent : {-1, 0, 13}) {
      DeviceArray<unsigned> counts(WORDS), tickets(WORDS);
      DeviceArray<float> sums(WORDS);
      DeviceArray<int> highest(std::vector<int>(WORDS, -2000));
      update<<<BLOCKS, 64>>>(counts, sums, highest, tickets, shift, absent);

      unsigned mixed = 0;
      for (unsigned turn = 0; turn < BLOCKS; turn++) mixed ^= turn * 0x00800001u * turn * 0x00800001u;
      auto isUsed = [=](int word) { return word >= shift && word < shift + 64 && word - shift != absent; };
      bool ok = counts.host() == tabulate<unsigned>(WORDS, [=](int w) { return isUsed(w) * BLOCKS * 0x00800001u; }) &&
                tickets.host() == tabulate<unsigned>(WORDS, [=](int w) { return isUsed(w) * mixed; }) &&
                sums.host() == tabulate<float>(WORDS, [=](int w) { return isUsed(w) * BLOCKS * (w - shift); }) &&
                highest.host() == tabulate<int>(WORDS, [=](int w) { return isUsed(w) ? BLOCKS - 1001 + w : -2000; });
      printf("shift %d, without lane %d:", shift, absent);
      printVerdict("", ok);
    }
  }
}
