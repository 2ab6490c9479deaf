// Special registers, and clocks that only go forwards and can be waited on.
#include "common.h"

#define READ(name)                                      \
  [] {                                                  \
    unsigned value;                                     \
    asm volatile("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                       \
  }()

__device__ unsigned long long globalTimer() {
  unsigned long long value;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(value));
  return value;
}

__global__ void describe() {
  if (blockIdx.x != 1 || blockIdx.y != 2 || blockIdx.z != 3) return;
  if (threadIdx.x != 4 || threadIdx.y != 1 || threadIdx.z != 2) return;
  printf("tid %u %u %u of %u %u %u\n", READ("tid.x"), READ("tid.y"), READ("tid.z"), READ("ntid.x"), READ("ntid.y"),
         READ("ntid.z"));
  printf("ctaid %u %u %u of %u %u %u\n", READ("ctaid.x"), READ("ctaid.y"), READ("ctaid.z"), READ("nctaid.x"),
         READ("nctaid.y"), READ("nctaid.z"));
  printf("lane %u of %d, masks %08x %08x %08x %08x %08x\n", READ("laneid"), warpSize, READ("lanemask_eq"),
         READ("lanemask_lt"), READ("lanemask_le"), READ("lanemask_gt"), READ("lanemask_ge"));
  printf("nwarpid %u, nsmid %u\n", READ("nwarpid"), READ("nsmid"));
  printf("in range %d %d\n", READ("warpid") < READ("nwarpid"), READ("smid") < READ("nsmid"));
  printf("dynamic shared %u\n", READ("dynamic_smem_size"));
}

__global__ void gridId(unsigned long long *out) { asm volatile("mov.u64 %0, %%gridid;" : "=l"(*out)); }

__global__ void waitOnClocks(int *out) {
  long long start = clock64(), last = start;
  int backwards = 0;
  while (last - start < 2000000) {
    long long now = clock64();
    backwards += now < last;
    last = now;
  }
  for (unsigned first = clock(); unsigned(clock()) - first < 2000000;) {
  }
  for (unsigned long long end = globalTimer() + 2000000; globalTimer() < end;) __nanosleep(1000);
  atomicAdd(out, backwards);
  atomicAdd(out + 1, 1);
}

// Longer than a deadlock takes to report, and with nothing but the time changing.
__global__ void longWait(unsigned long long nanoseconds) {
  for (unsigned long long end = globalTimer() + nanoseconds; globalTimer() < end;) {
  }
}

int main() {
  describe<<<dim3(2, 3, 4), dim3(7, 3, 5), 200>>>();
  CHECK(cudaDeviceSynchronize());
  unsigned long long *ids = zeroed<unsigned long long>(2);
  gridId<<<1, 1>>>(ids);
  gridId<<<1, 1>>>(ids + 1);
  printf("grid ids differ %d\n", fetch(ids) != fetch(ids + 1));
  int *out = zeroed<int>(2);
  waitOnClocks<<<4, 64>>>(out);
  printArray("backwards_finished", out, 2);
  longWait<<<1, 1>>>(2600000000);
  printf("long wait %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
