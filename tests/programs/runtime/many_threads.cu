// Many host threads use the whole runtime at once, and meet on the default stream and on one event.
#include <atomic>
#include <thread>
#include <vector>

#include "report.h"

__device__ unsigned launches;

__global__ void add(int *v, int x) {
  v[threadIdx.x] += x;
  if (threadIdx.x == 0) atomicAdd(&launches, 1);
}

std::atomic<int> wrong, calls;

void work(int id, cudaEvent_t common) {
  for (int round = 0; round < 50; round++) {
    cudaStream_t a, b;
    cudaEvent_t event;
    int *v, host[32];
    CHECK(cudaStreamCreateWithFlags(&a, round % 2 ? cudaStreamNonBlocking : cudaStreamDefault));
    CHECK(cudaStreamCreateWithPriority(&b, cudaStreamDefault, -id % 3));
    CHECK(cudaEventCreate(&event));
    CHECK(round % 3 ? cudaMallocAsync(&v, sizeof host, a) : cudaMalloc(&v, sizeof host));
    for (int &x : host) x = round;
    CHECK(cudaMemcpyAsync(v, host, sizeof host, cudaMemcpyHostToDevice, a));
    add<<<1, 32, 0, a>>>(v, id);
    CHECK(cudaEventRecord(event, a));
    CHECK(cudaEventRecord(common, a));
    CHECK(cudaStreamWaitEvent(b, event));
    CHECK(cudaStreamWaitEvent(b, common));
    CHECK(cudaEventDestroy(event));
    CHECK(cudaStreamDestroy(a));
    add<<<1, 32, 0, b>>>(v, 1000);
    CHECK(cudaLaunchHostFunc(b, [](void *) { calls++; }, nullptr));
    add<<<1, 32>>>(v, 100000);
    CHECK(cudaMemcpyAsync(host, v, sizeof host, cudaMemcpyDeviceToHost, cudaStreamPerThread));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    wrong += host[31] != round + id + 101000;
    CHECK(round % 3 ? cudaFreeAsync(v, b) : cudaFree(v));
    CHECK(cudaStreamDestroy(b));
  }
}

int main() {
  cudaEvent_t common;
  CHECK(cudaEventCreate(&common));
  std::vector<std::thread> threads;
  for (int id = 0; id < 32; id++) threads.emplace_back(work, id, common);
  for (auto &thread : threads) thread.join();
  unsigned launched;
  CHECK(cudaMemcpyFromSymbol(&launched, launches, sizeof launched));
  SHOW(wrong), SHOW(calls), SHOW(launched);
}
