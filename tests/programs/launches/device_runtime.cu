// What a kernel can ask of the device runtime: order among its children, copies, memory, errors and attributes.
// compilers: nvcc clang nvcc12
// flags: -rdc=true -lcudadevrt
// stderr: writes zeros whatever its value
#include <cstdio>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

struct Wide {
  char letter;
  double real;
  int list[5];
};

__device__ unsigned digits, cells[64], copies[64];
__device__ int flag;

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {
  __shared__ volatile int tile[100];
  tile[threadIdx.x] = 1;
}
__global__ void append(unsigned digit) { digits = digits * 10 + digit; }
__global__ void showDigits(const char *name) {
  printf("%s %u\n", name, digits);
  digits = 0;
}
__global__ void showWide(char first, Wide wide, short last) {
  extern __shared__ int room[];
  room[255] = last;
  printf("arguments %c %c %g %d %d in (%d,%d,%d)\n", first, wide.letter, wide.real, wide.list[4], room[255], gridDim.x,
         blockDim.y, gridDim.z);
}
__global__ void showSum(const char *name, const unsigned *values, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) sum = sum * 31 + values[i];
  printf("%s %08x\n", name, sum);
}

__global__ void appendThroughChild(unsigned digit) { append<<<1, 1>>>(digit); }
__global__ void appendWithTail(unsigned digit) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(digit + 1);
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(digit);
}

// A grid is over only when its children and its tails are.
__device__ const char *orderName = "order";
__global__ void order() {
  appendWithTail<<<1, 1, 0, cudaStreamTailLaunch>>>(5);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(7);
  showDigits<<<1, 1, 0, cudaStreamTailLaunch>>>(orderName);
  appendThroughChild<<<1, 1>>>(1);
  appendWithTail<<<1, 1>>>(2);
  append<<<1, 1>>>(4);
}

__global__ void events() {
  cudaStream_t streams[3];
  cudaEvent_t event;
  for (auto &stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  for (int step = 0; step < 6; step++) {
    cudaStream_t stream = streams[2 - step % 3];
    cudaStreamWaitEvent(stream, event, 0);
    appendThroughChild<<<1, 1, 0, stream>>>(step + 1);
    cudaEventRecord(event, stream);
  }
  cudaEventDestroy(event);
  for (auto stream : streams) cudaStreamDestroy(stream);
}

// The threads of a block share its default stream, and a child sees what the block wrote before a barrier.
__global__ void blockStream() {
  cells[threadIdx.x] = threadIdx.x * 3;
  __syncthreads();
  if (threadIdx.x == 40) showSum<<<1, 1>>>("before the barrier", cells, 64);
  for (int turn = 0; turn < 3; turn++) {
    __syncthreads();
    if (threadIdx.x == 63 - 30 * turn) append<<<1, 1>>>(turn + 1);
  }
}

__global__ void release(void *memory) { SHOW(cudaFree(memory)); }

__global__ void transfers() {
  unsigned *heap;
  SHOW(cudaMalloc(&heap, 256));
  for (int i = 0; i < 64; i++) heap[i] = 0x01010101 * i;
  SHOW(cudaMemsetAsync(heap + 60, 0, 9, 0));
  // The H100 ignores the value.
  cudaMemsetAsync(heap + 60, 7, 9, 0);
  SHOW(cudaMemset2DAsync(heap + 1, 32, 0, 5, 3, 0));
  SHOW(cudaMemset3DAsync(cudaPitchedPtr{heap + 32, 16, 16, 3}, 0, cudaExtent{6, 2, 2}, 0));
  SHOW(cudaMemcpy2DAsync(heap + 4, 32, cells, 16, 8, 4, cudaMemcpyDeviceToDevice, 0));
  SHOW(cudaMemcpyAsync(copies, heap, 256, cudaMemcpyDefault, 0));
  cudaMemcpy3DParms box = {};
  box.srcPtr = {cells, 16, 16, 4}, box.dstPtr = {copies, 32, 32, 4};
  box.srcPos = {4, 1, 1}, box.dstPos = {8, 2, 0}, box.extent = {8, 2, 2};
  box.kind = cudaMemcpyDeviceToDevice;
  SHOW(cudaMemcpy3DAsync(&box, 0));
  showSum<<<1, 1>>>("transfers", copies, 64);
  release<<<1, 1, 0, cudaStreamTailLaunch>>>(heap);
}

__global__ void arguments() { showWide<<<1, 1, 1024>>>('a', Wide{'b', 2.5, {1, 2, 3, 4, 5}}, -7); }

__global__ void byHand() {
  unsigned *buffer = (unsigned *)cudaGetParameterBuffer(4, 4);
  *buffer = 8;
  SHOW(cudaLaunchDevice((void *)append, buffer, dim3(1), dim3(1), 0, 0));
}

__global__ void queries() {
  int number = -1;
  size_t size = 0;
  SHOW((cudaGetDevice(&number), number));
  SHOW((cudaGetDeviceCount(&number), number));
  SHOW((cudaDeviceGetAttribute(&number, cudaDevAttrMultiProcessorCount, 0), number));
  SHOW((cudaDeviceGetLimit(&size, cudaLimitDevRuntimePendingLaunchCount), size));
  SHOW((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, (void *)nothing, 256, 0), number));
  cudaFuncCache cache;
  SHOW((cudaDeviceGetCacheConfig(&cache), cache));
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, (void *)bounded));
  printf("attributes %d %d %d\n", (int)attributes.sharedSizeBytes, attributes.maxThreadsPerBlock,
         attributes.binaryVersion);
  printf("%s: %s\n", cudaGetErrorName(cudaErrorInvalidValue), cudaGetErrorString(cudaErrorInvalidValue));
}

__global__ void errors() {
  cudaStream_t stream;
  cudaEvent_t event;
  void *memory;
  int number;
  nothing<<<1, 2000>>>();
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  nothing<<<0, 1>>>();
  SHOW(cudaGetLastError());
  nothing<<<1, 1, 100000>>>();
  SHOW(cudaGetLastError());
  bounded<<<1, 65>>>();
  SHOW(cudaGetLastError());
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventDefault));
  SHOW(cudaMalloc(&memory, 1 << 30));
  SHOW(cudaFree(nullptr));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 5));
  SHOW(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)5000, 0));
  SHOW(cudaMemcpyAsync(copies, cells, 4, cudaMemcpyHostToDevice, 0));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  SHOW(cudaEventRecord(event, cudaStreamTailLaunch));
  SHOW(cudaEventRecord(event, cudaStreamFireAndForget));
  SHOW(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
  SHOW(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0));
  SHOW(cudaGetLastError());
}

__global__ void raiseFlag() { atomicExch(&flag, 1); }
__global__ void waitForChild() {
  raiseFlag<<<1, 1, 0, cudaStreamFireAndForget>>>();
  while (atomicAdd(&flag, 0) == 0) {}
  printf("the child ran beside its parent\n");
}

__global__ void loop(int left) {
  digits++;
  if (left) loop<<<1, 1, 0, cudaStreamTailLaunch>>>(left - 1);
}

__global__ void nest(int left) {
  digits++;
  if (left) nest<<<1, 1>>>(left - 1);
}

__device__ const char *names[] = {"events", "block's stream", "by hand", "tail loop", "nesting"};
__global__ void showNamed(int name) { showDigits<<<1, 1>>>(names[name]); }

int main() {
  order<<<1, 1>>>();
  events<<<1, 1>>>();
  showNamed<<<1, 1>>>(0);
  blockStream<<<1, 64>>>();
  showNamed<<<1, 1>>>(1);
  transfers<<<1, 1>>>();
  arguments<<<1, 1>>>();
  byHand<<<1, 1>>>();
  showNamed<<<1, 1>>>(2);
  queries<<<1, 1>>>();
  errors<<<1, 1>>>();
  waitForChild<<<1, 1>>>();
  loop<<<1, 1>>>(2999);
  showNamed<<<1, 1>>>(3);
  nest<<<1, 1>>>(19);
  showNamed<<<1, 1>>>(4);
  SHOW(cudaDeviceSynchronize());
}
