// Function attributes, occupancy, and the ways to launch.
// stderr: no registered kernel
#include "report.h"

__global__ void plain(int *out, char tag, double scale) { *out = tag * scale + gridDim.x * blockDim.y; }

__global__ void __launch_bounds__(128) bounded() {}

__global__ void tiled(int *out) {
  __shared__ int tile[2500];
  tile[threadIdx.x] = *out;
  __syncthreads();
  *out = tile[*out];
}

__global__ void lastWord(int *out, int words) {
  extern __shared__ int dynamic[];
  dynamic[words - 1] = words;
  __syncthreads();
  *out = dynamic[words - 1 - threadIdx.x];
}

void notAKernel() {}

void describe(const char *name, const void *kernel) {
  cudaFuncAttributes a;
  CHECK(cudaFuncGetAttributes(&a, kernel));
  printf("%s: shared %zu const %zu local %zu threads %d ptx %d binary %d dynamic %d carveout %d\n", name,
         a.sharedSizeBytes, a.constSizeBytes, a.localSizeBytes, a.maxThreadsPerBlock, a.ptxVersion, a.binaryVersion,
         a.maxDynamicSharedSizeBytes, a.preferredShmemCarveout);
}

void printOccupancy(const char *name, const void *kernel) {
  for (size_t shared : {0, 1, 6200, 6300, 20000, 49152, 49153, 100000, 232448, 232449}) {
    printf("%s %zu:", name, shared);
    for (int threads : {-1, 0, 1, 32, 65, 96, 128, 129, 700, 1024, 1025}) {
      int blocks = -1, code = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
      code ? printf(" e%d", code) : printf(" %d", blocks);
    }
    printf("\n");
  }
  cudaGetLastError();
}

int main() {
  int *out, grid, block;
  CHECK(cudaMallocManaged(&out, 4));
  describe("plain", (void *)plain), describe("bounded", (void *)bounded), describe("tiled", (void *)tiled);
  printOccupancy("plain", (void *)plain), printOccupancy("bounded", (void *)bounded);
  printOccupancy("tiled", (void *)tiled);
  TRY(cudaOccupancyMaxPotentialBlockSize(&grid, &block, plain)), SHOW(grid), SHOW(block);
  TRY(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded)), SHOW(grid), SHOW(block);
  for (int blocks : {1, 2, 5, 8, 16, 17}) {
    size_t shared = 7;
    int code = cudaOccupancyAvailableDynamicSMemPerBlock(&shared, tiled, blocks, 128);
    printf("%d blocks: code %d shared %zu\n", blocks, code, shared);
  }
  cudaGetLastError();

  for (int preference : {1, 2, 3, 0}) {
    CHECK(cudaFuncSetCacheConfig(tiled, cudaFuncCache(preference)));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&block, tiled, 32, 0));
    printf("cache preference %d: %d blocks\n", preference, block);
  }

  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448 - 9999));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448 - 10000));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttribute(1), 1));
  printOccupancy("opted in", (void *)tiled);
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
  describe("tiled", (void *)tiled), printOccupancy("carved", (void *)tiled);
  TRY(cudaFuncSetCacheConfig(plain, cudaFuncCachePreferShared));
  TRY(cudaFuncSetCacheConfig(plain, cudaFuncCache(7)));
  TRY(cudaFuncSetAttribute(lastWord, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000));
  lastWord<<<1, 1, 200000>>>(out, 50000);
  TRY(cudaDeviceSynchronize()), SHOW(*out);
  TRY(cudaFuncSetAttribute(lastWord, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  lastWord<<<1, 1, 104>>>(out, 1);
  TRY(cudaGetLastError());

  char tag = 3;
  double scale = 2;
  void *arguments[] = {&out, &tag, &scale};
  cudaFuncAttributes attributes;
  TRY(cudaFuncGetAttributes(&attributes, (void *)notAKernel));
  TRY(cudaFuncGetAttributes(&attributes, (void *)nullptr));
  TRY(cudaFuncGetAttributes(nullptr, (void *)plain));
  TRY(cudaLaunchKernel((void *)notAKernel, 1, 1, arguments, 0, 0));
  TRY(cudaLaunchKernel((void *)nullptr, 1, 1, arguments, 0, 0));
  TRY(cudaLaunchKernel((void *)bounded, 1, 1, nullptr, 0, 0));
  TRY(cudaLaunchKernel((void *)plain, 1, 1, nullptr, 0, 0));
  TRY(cudaLaunchKernel((void *)plain, 1, 1, arguments, size_t(1) << 31, 0));
  TRY(cudaLaunchKernel((void *)plain, 5, dim3(1, 4), arguments, 0, 0));
  TRY(cudaDeviceSynchronize()), SHOW(*out);
  cudaLaunchAttribute attribute = {};
  attribute.id = cudaLaunchAttributePriority;
  attribute.val.priority = -1;
  cudaLaunchConfig_t config = {dim3(7), dim3(1, 2), 0, cudaStreamPerThread, &attribute, 1};
  TRY(cudaLaunchKernelExC(&config, (void *)plain, arguments));
  TRY(cudaDeviceSynchronize()), SHOW(*out);
  attribute.id = cudaLaunchAttributeID(99);
  TRY(cudaLaunchKernelExC(&config, (void *)plain, arguments));

  const char *name;
  size_t offset, size;
  TRY(cudaFuncGetName(&name, (void *)plain)), printf("%s\n", name);
  TRY(cudaFuncGetParamInfo((void *)plain, 2, &offset, &size)), SHOW(offset), SHOW(size);
  TRY(cudaFuncGetParamInfo((void *)plain, 3, &offset, &size));
}
