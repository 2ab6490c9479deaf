// Advice and prefetches for managed memory, in the signatures of either toolkit, and stream-ordered allocation.
#include <cstdint>

#include "report.h"

#if CUDART_VERSION >= 13000
cudaMemLocation at(int id) { return {id == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, id}; }
cudaError_t prefetch(void *p, size_t bytes, int id) { return cudaMemPrefetchAsync(p, bytes, at(id), 0, 0); }
#else
int at(int id) { return id; }
cudaError_t prefetch(void *p, size_t bytes, int id) { return cudaMemPrefetchAsync(p, bytes, id, 0); }
#endif

void printRange(const char *name, void *p, size_t bytes) {
  printf("%s:", name);
  for (int attribute = 1; attribute <= 4; attribute++) {
    int value = 77;
    CHECK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttribute(attribute), p, bytes));
    printf(" %d", value);
  }
  printf("\n");
}

uint64_t poolValue(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t value = 0;
  CHECK(cudaMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

__global__ void fill(int *p) { p[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t half = 1 << 16;
  char *managed, *device;
  int value;
  CHECK(cudaMallocManaged(&managed, 2 * half));
  CHECK(cudaMalloc(&device, 64));
  printRange("fresh", managed, 2 * half);
  TRY(cudaMemAdvise(managed, half, cudaMemAdviseSetReadMostly, at(0)));
  TRY(cudaMemAdvise(managed, half, cudaMemAdviseSetPreferredLocation, at(cudaCpuDeviceId)));
  TRY(cudaMemAdvise(managed, 2 * half, cudaMemAdviseSetAccessedBy, at(0)));
  TRY(prefetch(managed, half, 0));
  CHECK(cudaDeviceSynchronize());
  printRange("first half", managed, half), printRange("whole", managed, 2 * half);
  TRY(cudaMemAdvise(managed, half, cudaMemAdviseUnsetReadMostly, at(0)));
  TRY(cudaMemAdvise(managed, half, cudaMemAdviseUnsetPreferredLocation, at(0)));
  TRY(cudaMemAdvise(managed, half, cudaMemAdviseUnsetAccessedBy, at(0)));
  printRange("unset", managed, half);
  TRY(cudaMemAdvise(device, 64, cudaMemAdviseSetReadMostly, at(0)));
  TRY(cudaMemAdvise(managed, 64, cudaMemoryAdvise(9), at(0)));
  TRY(cudaMemAdvise(managed, 0, cudaMemAdviseSetReadMostly, at(0)));
  TRY(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, at(5)));
  TRY(prefetch(device, 64, 0));
  TRY(prefetch(managed, 0, 0));
  TRY(prefetch(managed, 64, 5));
  TRY(prefetch(managed, 100 * half, 0));
  TRY(cudaMemRangeGetAttribute(&value, 2, cudaMemRangeAttributeReadMostly, managed, 64));
  TRY(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, device, 64));

  cudaStream_t stream;
  cudaMemPool_t pool, current;
  int *p, host[32];
  CHECK(cudaStreamCreate(&stream));
  TRY(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
  TRY(cudaStreamAttachMemAsync(stream, device, 0, cudaMemAttachSingle));
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaDeviceGetMemPool(&current, 0));
  SHOW(pool == current);
  uint64_t threshold = 1 << 30;
  SHOW(poolValue(pool, cudaMemPoolAttrReleaseThreshold)), SHOW(poolValue(pool, cudaMemPoolReuseAllowOpportunistic));
  TRY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  SHOW(poolValue(pool, cudaMemPoolAttrReleaseThreshold));
  CHECK(cudaMallocAsync(&p, 1000, stream));
  SHOW(poolValue(pool, cudaMemPoolAttrUsedMemCurrent));
  fill<<<1, 32, 0, stream>>>(p);
  CHECK(cudaMemcpyAsync(host, p, sizeof host, cudaMemcpyDeviceToHost, stream));
  TRY(cudaFreeAsync(p, stream));
  CHECK(cudaStreamSynchronize(stream));
  SHOW(host[31]), SHOW(poolValue(pool, cudaMemPoolAttrUsedMemCurrent)), SHOW(poolValue(pool, cudaMemPoolAttrUsedMemHigh));
  TRY(cudaMemPoolTrimTo(pool, 0));
  TRY(cudaMemPoolDestroy(pool));
  TRY(cudaMallocAsync(&p, 0, stream)), SHOW(p == nullptr);
  TRY(cudaMallocAsync(&p, size_t(1) << 50, stream));
  TRY(cudaFreeAsync(nullptr, stream));
  TRY(cudaFreeAsync(host, stream));
  TRY(cudaFreeAsync(managed, stream));
  TRY(cudaFreeAsync(device, stream));
  CHECK(cudaMallocAsync(&p, 64, stream));
  TRY(cudaFree(p));
}

// findings: api
