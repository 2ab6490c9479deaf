// What the tests of asynchronous copies and clusters share.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "../support/check.h"

template <class T> struct Buffer {
  T *data;
  size_t size;

  explicit Buffer(const std::vector<T> &values) : size(values.size()) {
    CHECK(cudaMalloc(&data, size * sizeof(T)));
    CHECK(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Buffer(size_t count) : Buffer(std::vector<T>(count)) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }
  operator T *() const { return data; }

  std::vector<T> fetch() const {
    std::vector<T> values(size);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  // With DUMP set, the bytes are also left in a file of that folder, to be compared with a card's.
  void printHash(const char *name) const {
    std::vector<T> values = fetch();
    unsigned long long hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size * sizeof(T); i++) hash = (hash ^ ((const uint8_t *)values.data())[i]) * 0x100000001b3;
    printf("%s %016llx\n", name, hash);
    if (const char *folder = getenv("DUMP")) {
      char path[512];
      snprintf(path, sizeof path, "%s/%s", folder, name);
      FILE *file = fopen(path, "wb");
      fwrite(values.data(), sizeof(T), size, file);
      fclose(file);
    }
  }

  void print(const char *name) const {
    printf("%s", name);
    for (T value : fetch()) printf(" %llu", (unsigned long long)value);
    printf("\n");
  }
};

inline std::vector<unsigned> noise(size_t count, unsigned state = 2463534242u) {
  std::vector<unsigned> words(count);
  for (unsigned &word : words) state ^= state << 13, state ^= state >> 17, word = state ^= state << 5;
  return words;
}

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

__device__ inline unsigned at(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline void fenceProxy() { PTX("fence.proxy.async;"); }
__device__ inline void finishStores() { PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"); }
__device__ inline void syncCluster() { PTX("barrier.cluster.arrive; barrier.cluster.wait;"); }
__device__ inline void arrive(uint64_t *barrier) { PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(at(barrier))); }

__device__ inline void initialize(uint64_t *barrier, unsigned count) {
  PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(at(barrier)), "r"(count));
}

__device__ inline void arriveExpecting(uint64_t *barrier, unsigned bytes) {
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(at(barrier)), "r"(bytes));
}

__device__ inline bool hasPassed(uint64_t *barrier, unsigned parity) {
  unsigned passed;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(passed)
               : "r"(at(barrier)), "r"(parity)
               : "memory");
  return passed;
}

__device__ inline void await(uint64_t *barrier, unsigned parity) {
  while (!hasPassed(barrier, parity)) {}
}

__device__ inline unsigned inBlock(const void *pointer, unsigned rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(at(pointer)), "r"(rank));
  return address;
}

__device__ inline void fetchBulk(void *to, const void *from, unsigned bytes, uint64_t *barrier) {
  PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", "r"(at(to)),
      "l"(from), "r"(bytes), "r"(at(barrier)));
}
