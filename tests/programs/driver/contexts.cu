// Starting the driver, devices, the stack of contexts and what the runtime makes of it, streams, events, entry points.
// flags: -lcuda -w
#include <thread>

#include "report.h"

__device__ int counter = 5;
__global__ void count(int *out) { *out = ++counter; }

CUcontext current() {
  CUcontext context = nullptr;
  DO(cuCtxGetCurrent(&context));
  return context;
}

int counted() {
  int *out, value = 0;
  DO(cudaMalloc(&out, 4));
  count<<<1, 1>>>(out);
  DO(cuMemcpyDtoH(&value, (CUdeviceptr)out, 4));
  DO(cuMemFree((CUdeviceptr)out));
  return value;
}

CUcontext context, primary, first, second;
CUdevice device;
CUdeviceptr pointer;
CUstream stream;
CUevent event;
unsigned flags;
int value, other;
size_t size;
void *pinned;

void beforeInit() {
  const char *text = "";
  TRY(cuDriverGetVersion(&value));
  TRY(cuDriverGetVersion(nullptr));
  TRY(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text));
  puts(text);
  TRY(cuGetErrorString(CUDA_ERROR_INVALID_CONTEXT, &text));
  puts(text);
  TRY(cuGetErrorName((CUresult)9, &text));
  SHOW(text == nullptr);
  TRY(cuDeviceGetCount(&value));
  TRY(cuCtxGetCurrent(&context));
  TRY(cuMemAlloc(&pointer, 4));
  TRY(cuInit(1));
  TRY(cuInit(0));
}

void devices() {
  char name[8];
  CUuuid uuid;
  TRY(cuDeviceGet(&device, 99));
  TRY(cuDeviceGet(nullptr, 0));
  TRY(cuDeviceGetCount(nullptr));
  TRY(cuDeviceGetName(name, sizeof name, 0));
  SHOW(strnlen(name, sizeof name));
  TRY(cuDeviceGetName(nullptr, 8, 0));
  TRY(cuDeviceTotalMem(&size, -1));
  TRY(cuDeviceGetAttribute(&value, (CUdevice_attribute)9999, 0));
  TRY(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  DO(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
  SHOW(value);
  DO(cuDeviceComputeCapability(&value, &other, 0));
  SHOW(10 * value + other);
  CUdevprop old;
  DO(cuDeviceGetProperties(&old, 0));
  SHOW(old.maxThreadsDim[2] + old.sharedMemPerBlock + old.SIMDWidth + old.regsPerBlock + old.textureAlign);
  cudaDeviceProp properties;
  DO(cuDeviceGetUuid(&uuid, 0));
  DO(cuDeviceTotalMem(&size, 0));
  DO(cudaGetDeviceProperties(&properties, 0));
  SHOW(memcmp(&uuid, &properties.uuid, 16) == 0 && size == properties.totalGlobalMem);
}

void withoutContext() {
  SHOW(current() == nullptr);
  TRY(cuCtxGetDevice(&device));
  TRY(cuCtxSynchronize());
  TRY(cuCtxPopCurrent(&context));
  TRY(cuCtxPushCurrent(nullptr));
  TRY(cuCtxSetCurrent(nullptr));
  TRY(cuCtxDestroy(nullptr));
  TRY(cuCtxGetApiVersion(nullptr, &flags));
  TRY(cuCtxGetStreamPriorityRange(&value, &other));
  TRY(cuStreamCreate(&stream, 0));
  TRY(cuStreamSynchronize(nullptr));
  TRY(cuEventCreate(&event, 0));
  TRY(cuMemGetInfo(&size, &size));
  TRY(cuMemFree(0));
  TRY(cudaGetLastError());
}

void primaryContext() {
  auto state = [] {
    DO(cuDevicePrimaryCtxGetState(0, &flags, &value));
    printf("primary: flags %u, active %d\n", flags, value);
  };
  state();
  TRY(cuDevicePrimaryCtxRelease(0));
  TRY(cuDevicePrimaryCtxRetain(nullptr, 0));
  TRY(cuDevicePrimaryCtxRetain(&primary, 99));
  TRY(cuDevicePrimaryCtxSetFlags(0, 3));
  TRY(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  state();
  DO(cuDevicePrimaryCtxRetain(&primary, 0));
  DO(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(context == primary && current() == nullptr);
  state();
  DO(cuCtxPushCurrent(primary));
  TRY(cuCtxDestroy(primary));
  DO(cuDevicePrimaryCtxRelease(0));
  state();
  DO(cuDevicePrimaryCtxRelease(0));
  state();
  SHOW(current() == primary);
  TRY(cuMemAlloc(&pointer, 4));
  TRY(cuCtxGetDevice(&device));
  DO(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(context == primary);
  DO(cuDevicePrimaryCtxReset(0));
  state();
  TRY(cuCtxSynchronize());
  DO(cuCtxPopCurrent(nullptr));
  SHOW(counted());
  SHOW(current() == primary);
  DO(cuDevicePrimaryCtxRelease(0));
  state();
  SHOW(counted());
}

void createdContexts() {
  unsigned long long ids[2];
  TRY(cuCtxCreate(nullptr, nullptr, 0, 0));
  TRY(cuCtxCreate(&first, nullptr, 0x1000, 0));
  TRY(cuCtxCreate(&first, nullptr, 0, 99));
  DO(cuCtxCreate(&first, nullptr, CU_CTX_SCHED_BLOCKING_SYNC, 0));
  DO(cuCtxGetFlags(&flags));
  SHOW(flags);
  DO(cuCtxGetApiVersion(first, &flags));
  SHOW(flags);
  SHOW(counted());
  DO(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  DO(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW(size);
  TRY(cuCtxGetLimit(&size, (CUlimit)99));
  DO(cuStreamCreate(&stream, 0));
  DO(cuEventCreate(&event, 0));
  DO(cuCtxCreate(&second, nullptr, 0, 0));
  DO(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
  SHOW(size);
  DO(cuCtxGetId(first, &ids[0]));
  DO(cuCtxGetId(nullptr, &ids[1]));
  SHOW(ids[0] != ids[1]);
  DO(cuStreamGetCtx(stream, &context));
  SHOW(context == first);
  DO(cuStreamGetCtx(nullptr, &context));
  SHOW(context == second);
  TRY(cuEventRecord(event, nullptr));
  TRY(cuEventRecord(event, stream));
  TRY(cuStreamWaitEvent(nullptr, event, 0));
  TRY(cuCtxRecordEvent(first, event));
  TRY(cuCtxWaitEvent(second, event));
  DO(cuMemAlloc(&pointer, 4));
  DO(cuMemAllocHost(&pinned, 4));
  std::thread([] {
    SHOW(current() == nullptr);
    TRY(cuStreamSynchronize(stream));
    TRY(cuMemsetD32Async(pointer, 1, 1, stream));
    DO(cuStreamSynchronize(stream));  // Freeing does not wait for another context's stream.
    TRY(cuMemFree(pointer));
    TRY(cuMemFreeHost(pinned));
    TRY(cuEventRecord(event, stream));
    TRY(cuEventSynchronize(event));
    TRY(cuEventDestroy(event));
    TRY(cuStreamDestroy(stream));
  }).join();
  DO(cuCtxPopCurrent(&context));
  SHOW(context == second && current() == first);
  SHOW(counted());
  DO(cuCtxSetCurrent(second));
  SHOW(counted());
  std::thread([] { DO(cuCtxDestroy(second)); }).join();
  TRY(cuMemAlloc(&pointer, 4));
  DO(cuCtxSetCurrent(first));
  DO(cuCtxAttach(&context, 0));
  DO(cuCtxDetach(context));
  SHOW(counted());
  DO(cuCtxDetach(first));
  SHOW(current() == primary);
  SHOW(counted());
}

void streamsAndEvents() {
  CUevent start, end;
  float milliseconds;
  TRY(cuStreamCreate(nullptr, 0));
  TRY(cuStreamCreate(&stream, 2));
  TRY(cuStreamDestroy(nullptr));
  TRY(cuEventCreate(&event, 8));
  TRY(cuEventDestroy(nullptr));
  TRY(cuEventQuery(nullptr));
  DO(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -99));
  DO(cudaStreamGetPriority(stream, &value));
  DO(cuStreamGetFlags(stream, &flags));
  SHOW(value * 10 - (int)flags);
  DO(cudaEventCreate(&start));
  DO(cuEventCreate(&end, CU_EVENT_DEFAULT));
  TRY(cuEventElapsedTime(&milliseconds, start, end));
  DO(cuEventRecord(start, stream));
  DO(cuLaunchHostFunc(stream, [](void *) { TRY(cuMemAlloc(&pointer, 4)); }, nullptr));
  DO(cuStreamAddCallback(stream, [](CUstream own, CUresult status, void *) { SHOW(own == stream && !status); }, nullptr, 0));
  DO(cudaEventRecord(end, stream));
  DO(cuEventSynchronize(end));
  TRY(cuEventElapsedTime(&milliseconds, start, end));
  TRY(cuStreamQuery(CU_STREAM_PER_THREAD));
  DO(cuEventDestroy(start));
  DO(cudaEventDestroy(end));
  DO(cudaStreamDestroy(stream));
  TRY(cudaGetLastError());
}

void entryPoints() {
  void *found, *again;
  auto look = [&](const char *name, int version, int how) {
    CUdriverProcAddressQueryResult status = (CUdriverProcAddressQueryResult)3;
    found = &found;
    int result = cuGetProcAddress(name, &found, version, how, &status);
    printf("%s at %d with %d: %d, status %d, %s\n", name, version, how, result, status,
           found == &found ? "untouched" : found ? "found" : "null");
    return found;
  };
  look("cuNoSuchThing", 13000, 0);
  look("cuMemAlloc_v2", 13000, 0);
  look("cuLaunchKernelEx", 11000, 0);
  look("cuInit", 99000, 0);
  look("cuInit", 13000, 7);
  again = look("cuStreamQuery", 13000, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
  SHOW(look("cuStreamQuery", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != again);
  DO(((CUresult(*)(CUcontext *, unsigned, CUdevice))look("cuCtxCreate", 3020, 0))(&first, 0, 0));
  DO(((CUresult(*)(CUcontext *, void *, int, unsigned, CUdevice))look("cuCtxCreate", 11040, 0))(&second, 0, 0, 0, 0));
  DO(cuCtxDestroy(second));
  DO(cuCtxDestroy(first));
  cudaDriverEntryPointQueryResult status;
  TRY(cudaGetDriverEntryPointByVersion("cuMemAlloc", &again, 12000, cudaEnableDefault, &status));
  SHOW(again == look("cuMemAlloc", 12000, 0));
  TRY(cudaGetDriverEntryPointByVersion("cuNoSuchThing", &again, 12000, cudaEnableDefault, &status));
  SHOW(status);
}

int main() {
  beforeInit();
  TRY(cuCtxGetCurrent(nullptr));
  withoutContext();
  primaryContext();
  devices();
  createdContexts();
  streamsAndEvents();
  entryPoints();
}
