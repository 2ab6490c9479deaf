// The runtime works in the constructors and destructors of static objects.
#include "report.h"

__global__ void add(int *p, int x) { *p += x; }

struct Buffer {
  int *device;

  Buffer() {
    CHECK(cudaMalloc(&device, 4));
    CHECK(cudaMemset(device, 0, 4));
  }

  ~Buffer() {
    int value = 0;
    add<<<1, 1, 0, cudaStreamPerThread>>>(device, 100);
    TRY(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost)), SHOW(value);
    TRY(cudaFree(device));
  }
} global;

int main() {
  static Buffer local;
  add<<<1, 1, 0, cudaStreamPerThread>>>(global.device, 1);
  add<<<1, 1>>>(local.device, 2);
}
