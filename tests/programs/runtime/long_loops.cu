// What a program makes and destroys again and again costs no memory in the end.
// unchecked: it measures the memory of its own process, and a check remembers freed allocations
#include <malloc.h>

#include "report.h"

constexpr int ROUNDS = 4000;

__global__ void put(int *to, int value) { *to = value; }

long heapBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// The first pass lets tables and queues grow. Of the others, one may still see a queue double or a kernel get compiled.
void expectFlat(const char *name, void (*step)(int)) {
  int flatPasses = 0;
  for (int pass = 0; pass < 5 && !flatPasses; pass++) {
    long before = heapBytes();
    for (int round = 0; round < ROUNDS; round++) {
      step(round);
      if (round % 50 == 49) CHECK(cudaDeviceSynchronize());
    }
    flatPasses += pass > 0 && heapBytes() - before < 4 * ROUNDS;
  }
  printf("%s: %s\n", name, flatPasses ? "flat" : "grows");
}

cudaStream_t first, second;
int *word;

int main() {
  CHECK(cudaStreamCreate(&first));
  CHECK(cudaStreamCreate(&second));
  CHECK(cudaMalloc(&word, sizeof *word));
  expectFlat("events", [](int) {
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    CHECK(cudaEventRecord(event, first));
    CHECK(cudaStreamWaitEvent(second, event));
    CHECK(cudaEventDestroy(event));
  });
  expectFlat("streams", [](int round) {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    put<<<1, 1, 0, stream>>>(word, round);
    CHECK(cudaStreamDestroy(stream));
  });
  expectFlat("allocations", [](int round) {
    int *plain, *ordered;
    CHECK(round % 2 ? cudaMalloc(&plain, 4 + round) : cudaMallocManaged(&plain, 4 + round));
    CHECK(cudaMallocAsync(&ordered, 4 + round, first));
    put<<<1, 1, 0, first>>>(ordered, round);
    CHECK(cudaFreeAsync(ordered, first));
    CHECK(cudaFree(plain));
  });
  expectFlat("graphs", [](int round) {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    put<<<1, 1, 0, first>>>(word, round);
    CHECK(cudaStreamEndCapture(first, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph, 0));
    CHECK(cudaGraphLaunch(instance, first));
    CHECK(cudaGraphExecDestroy(instance));
    CHECK(cudaGraphDestroy(graph));
  });
}
