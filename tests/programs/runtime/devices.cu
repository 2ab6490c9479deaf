// Attributes, properties, limits and settings of the device.
#include "report.h"

__device__ void *volatile allocated;

__global__ void allocate() { allocated = malloc(16); }

void printLimit(cudaLimit limit, size_t wanted) {
  size_t before = 0, after = 0;
  int got = cudaDeviceGetLimit(&before, limit), set = cudaDeviceSetLimit(limit, wanted);
  cudaDeviceGetLimit(&after, limit);
  cudaGetLastError();
  printf("limit %d: get %d %zu, set %zu %d, then %zu\n", limit, got, before, wanted, set, after);
}

int main() {
  int value, least, greatest;
  unsigned flags;
  // Left out: what depends on the machine around the card.
  for (int number = -1; number < 152; number++) {
    if (number == 33 || number == 34 || number == 50 || number == 85 || number == 134 || number == 139 || number == 140)
      continue;
    value = -7;
    int code = cudaDeviceGetAttribute(&value, cudaDeviceAttr(number), 0);
    printf("%d:%d:%d%c", number, code, value, number % 8 == 7 ? '\n' : ' ');
  }
  cudaGetLastError();
  cudaDeviceProp p;
  CHECK(cudaGetDeviceProperties(&p, 0));
  printf("%s %d.%d %zu\n", p.name, p.major, p.minor, p.totalGlobalMem);
  SHOW(p.sharedMemPerBlock), SHOW(p.memPitch), SHOW(p.maxThreadsDim[2]), SHOW(p.maxGridSize[1]);
  SHOW(p.totalConstMem), SHOW(p.multiProcessorCount), SHOW(p.maxTexture2DLinear[2]), SHOW(p.surfaceAlignment);
  SHOW(p.memoryBusWidth), SHOW(p.l2CacheSize), SHOW(p.sharedMemPerMultiprocessor), SHOW(p.sharedMemPerBlockOptin);
  SHOW(p.maxBlocksPerMultiProcessor), SHOW(p.reservedSharedMemPerBlock), SHOW(p.clusterLaunch);
  SHOW(p.unifiedFunctionPointers);
  TRY(cudaGetDeviceProperties(&p, 1));
  TRY(cudaGetDeviceProperties(nullptr, 0));
  TRY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, -1));
  TRY(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  TRY(cudaGetDeviceCount(nullptr));
  TRY(cudaGetDevice(nullptr));
  TRY(cudaSetDevice(-1));
  TRY(cudaChooseDevice(&value, &p)), SHOW(value);
  TRY(cudaDeviceCanAccessPeer(&value, 0, 0)), SHOW(value);
  TRY(cudaDeviceCanAccessPeer(&value, 0, 1));
  TRY(cudaDeviceEnablePeerAccess(0, 0));
  TRY(cudaDeviceDisablePeerAccess(0));
  TRY(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));
  char bus[32];
  TRY(cudaDeviceGetPCIBusId(bus, sizeof bus, 0)), SHOW(strlen(bus));
  TRY(cudaDeviceGetByPCIBusId(&value, bus)), SHOW(value);
  TRY(cudaDeviceGetByPCIBusId(&value, "7777:77:17.0"));
  TRY(cudaDeviceGetByPCIBusId(&value, "nonsense"));
  TRY(cudaRuntimeGetVersion(&value)), SHOW(value >= 12000);
  TRY(cudaDriverGetVersion(&value)), SHOW(value);
  TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest)), SHOW(least), SHOW(greatest);
  TRY(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));

  TRY(cudaGetDeviceFlags(&flags)), SHOW(flags);
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  TRY(cudaGetDeviceFlags(&flags)), SHOW(flags);
  TRY(cudaSetDeviceFlags(3));
  TRY(cudaSetDeviceFlags(0x1000));
  cudaFuncCache cache;
  TRY(cudaDeviceGetCacheConfig(&cache)), SHOW(cache);
  TRY(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  TRY(cudaDeviceGetCacheConfig(&cache)), SHOW(cache);
  TRY(cudaDeviceSetCacheConfig(cudaFuncCache(9)));

  printLimit(cudaLimitStackSize, 4001);
  printLimit(cudaLimitStackSize, 1 << 20);
  printLimit(cudaLimitPrintfFifoSize, 20 << 20);
  printLimit(cudaLimitMallocHeapSize, 32 << 20);
  printLimit(cudaLimitDevRuntimeSyncDepth, 4);
  printLimit(cudaLimitDevRuntimePendingLaunchCount, 4096);
  printLimit(cudaLimitMaxL2FetchGranularity, 32);
  printLimit(cudaLimitMaxL2FetchGranularity, 256);
  printLimit(cudaLimitPersistingL2CacheSize, 0);
  printLimit(cudaLimit(77), 1);
  allocate<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  printLimit(cudaLimitMallocHeapSize, 64 << 20);

  size_t before, after, total;
  void *block;
  CHECK(cudaMemGetInfo(&before, &total));
  CHECK(cudaMalloc(&block, 256 << 20));
  CHECK(cudaMemGetInfo(&after, &total));
  SHOW(total), SHOW((before - after) >> 24);
  CHECK(cudaDeviceReset());
  printLimit(cudaLimitStackSize, 2048);
  TRY(cudaFree(block));
}

// findings: use-after-free
