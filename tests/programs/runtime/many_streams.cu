// 64 host threads share 1,000 streams, on which work piles up behind one gate before any of it may run.
#include <atomic>
#include <thread>
#include <vector>

#include "report.h"

constexpr int THREADS = 64, STREAMS = 1000, VISITS = 48;

cudaStream_t streams[STREAMS];
int *sums;
std::atomic<bool> isOpen;
std::atomic<int> calls;

// No atomics: only the order within a stream keeps the sum right.
__global__ void add(int *sum, int x) { *sum += x; }

int streamOf(int id, int visit) { return (id * 16 + visit * 21) % STREAMS; }

void work(int id) {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int visit = 0; visit < VISITS; visit++) {
    int index = streamOf(id, visit);
    if (visit % 4) CHECK(cudaStreamWaitEvent(streams[index], event));
    add<<<1, 1, 0, streams[index]>>>(sums + index, id + 1);
    if (visit % 8 == 0) CHECK(cudaLaunchHostFunc(streams[index], [](void *) { calls++; }, nullptr));
    CHECK(cudaEventRecord(event, streams[index]));
  }
  CHECK(cudaEventDestroy(event));
}

int main() {
  CHECK(cudaMalloc(&sums, STREAMS * sizeof *sums));
  CHECK(cudaMemset(sums, 0, STREAMS * sizeof *sums));
  add<<<1, 1>>>(sums, 0);
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamCreateWithPriority(&streams[i], i % 2, -i % 3));
  cudaEvent_t gate;
  CHECK(cudaEventCreate(&gate));
  auto keep = [](void *) {
    while (!isOpen) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  CHECK(cudaLaunchHostFunc(streams[0], keep, nullptr));
  CHECK(cudaEventRecord(gate, streams[0]));
  for (cudaStream_t stream : streams) CHECK(cudaStreamWaitEvent(stream, gate));

  std::vector<std::thread> threads;
  for (int id = 0; id < THREADS; id++) threads.emplace_back(work, id);
  for (auto &thread : threads) thread.join();
  isOpen = true;
  CHECK(cudaDeviceSynchronize());

  int found[STREAMS], wrong = 0;
  CHECK(cudaMemcpy(found, sums, sizeof found, cudaMemcpyDeviceToHost));
  for (int id = 0; id < THREADS; id++)
    for (int visit = 0; visit < VISITS; visit++) found[streamOf(id, visit)] -= id + 1;
  for (int rest : found) wrong += rest != 0;
  SHOW(wrong), SHOW(calls);
  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaEventDestroy(gate));
  CHECK(cudaFree(sums));
}
