// Misuse that crashes NVIDIA's runtime gets an error code here, so the expected output is not a card's.
#include <sys/mman.h>

#include "report.h"

__device__ int counter = 5;

__global__ void count(int *p) { *p = ++counter; }

int main() {
  cudaStream_t stream, other;
  cudaEvent_t event;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  int *device, *freed, value;
  CHECK(cudaMalloc(&device, 3 * 4096));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  TRY(cudaStreamQuery((cudaStream_t)event));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaStreamCreate(&other));
  TRY(cudaStreamSynchronize(stream));
  TRY(cudaMemsetAsync(device, 0, 4, stream));
  TRY(cudaStreamDestroy(stream));
  count<<<1, 1, 0, stream>>>(device);
  TRY(cudaGetLastError());
  CHECK(cudaEventDestroy(event));
  TRY(cudaEventRecord(event));
  TRY(cudaEventDestroy(event));
  CHECK(cudaMallocArray(&array, &format, 4, 4));
  CHECK(cudaFreeArray(array));
  TRY(cudaMemcpy2DToArray(array, 0, 0, &value, 4, 4, 1, cudaMemcpyHostToDevice));
  TRY(cudaFreeArray(array));
  TRY(cudaLaunchKernelExC(nullptr, (void *)count, nullptr));

  CHECK(cudaMallocHost(&freed, 64));
  CHECK(cudaFreeHost(freed));
  TRY(cudaMemcpy(freed, device, 64, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(device, (void *)4096, 4, cudaMemcpyHostToDevice));
  char *pages = (char *)mmap(nullptr, 3 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + 4096, 4096);
  TRY(cudaMemcpy(device, pages, 3 * 4096, cudaMemcpyHostToDevice));
  TRY(cudaHostRegister(pages, 4096, 0));

  // A reset cures a fault, ends every handle, and gives variables their first values again.
  count<<<1, 1>>>(device);
  count<<<1, 1>>>(nullptr);
  TRY(cudaDeviceSynchronize());
  TRY(cudaDeviceReset());
  TRY(cudaStreamQuery(other));
  TRY(cudaMemset(device, 0, 4));
  CHECK(cudaMalloc(&device, 4));
  count<<<1, 1>>>(device);
  TRY(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost)), SHOW(value);
}

// findings: out-of-bounds use-after-free
