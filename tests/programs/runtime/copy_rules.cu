// Which copies and fills are refused, and what a copy promises when it returns.
#include <vector>

#include "report.h"

__global__ void waitForHost(volatile int *flag) {
  while (!*flag) {
  }
}

__device__ int table[4] = {1, 2, 3, 4};
__constant__ short constants[8];

int main() {
  static char host[4096], other[4096];
  char *device, *second, *pinned, *managed;
  CHECK(cudaMalloc(&device, 1000));
  CHECK(cudaMalloc(&second, 1000));
  CHECK(cudaMallocHost(&pinned, 1000));
  CHECK(cudaMallocManaged(&managed, 1000));
  const char *names[] = {"pageable", "pinned", "managed", "device"};
  char *to[] = {host, pinned, managed, device}, *from[] = {other, pinned + 500, managed + 500, second};
  for (int t = 0; t < 4; t++)
    for (int f = 0; f < 4; f++) {
      printf("%s from %s:", names[t], names[f]);
      for (int kind = 0; kind <= 4; kind++) printf(" %d", cudaMemcpy(to[t], from[f], 16, cudaMemcpyKind(kind)));
      printf("\n");
    }
  cudaGetLastError();
  TRY(cudaMemcpy(device, host, 1001, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(host, device + 990, 11, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(pinned + 990, device, 11, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(managed + 990, device, 11, cudaMemcpyDefault));
  TRY(cudaMemcpy(device, nullptr, 16, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy(nullptr, device, 16, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy(device, host, 0, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(device, host, ~size_t(0), cudaMemcpyHostToDevice));
  TRY(cudaMemset(device + 1, 0, 1000));
  TRY(cudaMemset(host, 0, 16));
  TRY(cudaMemset(pinned, 7, 16)), SHOW(pinned[15]);
  TRY(cudaMemset(nullptr, 0, 0));
  TRY(cudaMemset2D(device, 10, 0, 20, 2));
  TRY(cudaMemset2D(device, 10, 0, 20, 1));
  TRY(cudaMemset2D(device, 100, 0, 20, 11));
  TRY(cudaMemset2D(device, 330, 0, 10, 4));
  TRY(cudaMemcpy2D(device, 330, host, 10, 10, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(device, 330, host, 11, 11, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(device, 4, host, 8, 8, 1, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(device, 4, host, 8, 8, 0, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2D(device, 8, host, 0, 8, 2, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyPeer(device, 0, second, 0, 16));
  TRY(cudaMemcpyPeer(device, 0, second, 3, 16));

  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  CHECK(cudaMallocArray(&array, &format, 10, 4));
  for (int i = 0; i < 4096; i++) host[i] = i;
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 40, 40, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(array, 4, 0, host, 40, 40, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(array, 0, 1, host, 40, 40, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 20, 40, 4, cudaMemcpyHostToDevice));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 40, 40, 4, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpy2DToArray(nullptr, 0, 0, host, 40, 40, 4, cudaMemcpyHostToDevice));
  cudaMemcpy3DParms p = {};
  p.extent = make_cudaExtent(8, 2, 2);
  p.kind = cudaMemcpyHostToDevice;
  TRY(cudaMemcpy3D(nullptr));
  TRY(cudaMemcpy3D(&p));
  p.srcPtr = make_cudaPitchedPtr(host, 16, 16, 4), p.dstPtr = make_cudaPitchedPtr(device, 16, 16, 4);
  TRY(cudaMemcpy3D(&p));
  p.dstArray = array, TRY(cudaMemcpy3D(&p)), p.dstArray = nullptr;
  p.dstPtr.pitch = 4, TRY(cudaMemcpy3D(&p)), p.dstPtr.pitch = 16;
  p.dstPtr.ysize = 1, TRY(cudaMemcpy3D(&p)), p.dstPtr.ysize = 4;
  p.dstPos.x = 12, TRY(cudaMemcpy3D(&p)), p.dstPos.x = 0;
  p.dstPos.y = 3, TRY(cudaMemcpy3D(&p)), p.dstPos.y = 0;
  p.dstPos.z = 15, TRY(cudaMemcpy3D(&p)), p.dstPos.z = 0;
  p.extent.depth = 1, p.dstPtr.ysize = 0, TRY(cudaMemcpy3D(&p));
  p.extent.depth = 0, TRY(cudaMemcpy3D(&p));

  int values[4];
  size_t size;
  void *address;
  TRY(cudaMemcpyFromSymbol(values, table, 8, 8)), SHOW(values[1]);
  TRY(cudaMemcpyFromSymbol(values, table, 12, 8));
  TRY(cudaMemcpyToSymbol(table, values, 4, ~size_t(0)));
  TRY(cudaMemcpyToSymbol(table, values, 4, 0, cudaMemcpyDeviceToHost));
  TRY(cudaMemcpyFromSymbol(values, table, 4, 0, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyToSymbol(constants, device, 16, 0, cudaMemcpyDeviceToDevice));
  TRY(cudaMemcpyToSymbolAsync(constants, values, 16, 0, cudaMemcpyDefault));
  TRY(cudaGetSymbolSize(&size, constants)), SHOW(size);
  TRY(cudaGetSymbolSize(&size, host));
  TRY(cudaGetSymbolAddress(&address, (const void *)nullptr));
  TRY(cudaGetSymbolAddress(&address, table));
  TRY(cudaMemcpy(values, address, 16, cudaMemcpyDeviceToHost)), SHOW(values[0]);
  TRY(cudaFree(address));

  // An asynchronous copy has read pageable memory by the time it returns, even behind a kernel that cannot end yet.
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  volatile int *flag = (int *)pinned;
  *flag = 0, values[0] = 41;
  waitForHost<<<1, 1, 0, stream>>>(flag);
  CHECK(cudaMemcpyAsync(device, values, 4, cudaMemcpyHostToDevice, stream));
  values[0] = 0, *flag = 1;
  // And it has written pageable memory.
  CHECK(cudaMemcpyAsync(values, device, 4, cudaMemcpyDeviceToHost, stream));
  SHOW(values[0]);
  // Fills of device memory and copies within it do not wait.
  *flag = 0;
  waitForHost<<<1, 1>>>(flag);
  CHECK(cudaMemset(device, 3, 1000));
  CHECK(cudaMemcpy(second, device, 1000, cudaMemcpyDeviceToDevice));
  *flag = 1;
  CHECK(cudaMemcpy(host, second, 1000, cudaMemcpyDeviceToHost));
  SHOW(host[999]);

  // Large enough to be spread over the workers, and not a whole number of pieces.
  const size_t large = (40 << 20) + 12345;
  std::vector<unsigned char> source(large), back(large);
  for (size_t i = 0; i < large; i++) source[i] = i * 2654435761u >> 13;
  CHECK(cudaMalloc(&device, large));
  CHECK(cudaMalloc(&second, large));
  CHECK(cudaMemcpyAsync(device, source.data(), large, cudaMemcpyHostToDevice, stream));
  CHECK(cudaMemsetAsync(device + 77, 9, 17 << 20, stream));
  CHECK(cudaMemcpyAsync(second, device, large, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaMemcpy2DAsync(back.data(), 4099, second, 4099, 4000, large / 4099, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  size_t wrong = 0;
  for (size_t i = 0; i < large; i++) {
    bool copied = i % 4099 < 4000 && i / 4099 < large / 4099;
    wrong += back[i] != (!copied ? 0 : i >= 77 && i < 77 + (17 << 20) ? 9 : source[i]);
  }
  SHOW(wrong);
}

// findings: out-of-bounds api use-after-free
