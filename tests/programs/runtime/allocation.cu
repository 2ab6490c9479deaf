// Every kind of allocation: alignment, pitches, flags, pointer attributes, and the codes for misuse.
#include "report.h"

void describe(const char *name, const void *p) {
  cudaPointerAttributes a;
  int code = cudaPointerGetAttributes(&a, p);
  printf("%s: code %d type %d device %d device pointer %s host pointer %s\n", name, code, a.type, a.device,
         !a.devicePointer ? "null" : a.devicePointer == p ? "same" : "other",
         !a.hostPointer ? "null" : a.hostPointer == p ? "same" : "other");
}

__global__ void increment(int *p) { ++*p; }

int main() {
  char *device, *pinned, *managed, *p, *q;
  unsigned flags;
  size_t pitch;
  CHECK(cudaMalloc(&device, 1000));
  CHECK(cudaMallocHost(&pinned, 1000));
  CHECK(cudaMallocManaged(&managed, 1000));
  SHOW((size_t(device) | size_t(pinned) | size_t(managed)) % 256);
  describe("device", device + 999), describe("pinned", pinned + 5), describe("managed", managed + 5);
  describe("stack", &pitch), describe("null", nullptr);

  TRY(cudaMalloc((void **)nullptr, 8));
  p = device, TRY(cudaMalloc(&p, 0)), SHOW(p == nullptr);
  p = device, TRY(cudaMalloc(&p, size_t(90) << 30)), SHOW(p == nullptr);
  TRY(cudaMalloc(&p, ~size_t(0)));
  p = device, TRY(cudaMallocHost(&p, 0)), SHOW(p == nullptr);
  p = device, TRY(cudaMallocManaged(&p, 0)), SHOW(p == nullptr);
  TRY(cudaMallocManaged(&p, 8, 0));
  TRY(cudaMallocManaged(&p, 8, cudaMemAttachSingle));
  TRY(cudaHostAlloc(&p, 8, 0x100));
  TRY(cudaFree(pinned));
  TRY(cudaFreeHost(nullptr));
  TRY(cudaFreeHost(managed));
  TRY(cudaFreeHost(pinned + 1));
  TRY(cudaFree(managed + 1));
  TRY(cudaHostGetFlags(&flags, pinned)), SHOW(flags);
  CHECK(cudaHostAlloc(&p, 64, cudaHostAllocPortable | cudaHostAllocWriteCombined));
  TRY(cudaHostGetFlags(&flags, p + 3)), SHOW(flags);
  TRY(cudaHostGetFlags(&flags, device));
  TRY(cudaHostGetFlags(&flags, &pitch));
  TRY(cudaHostGetDevicePointer(&q, pinned + 4, 0)), SHOW(q - pinned);
  TRY(cudaHostGetDevicePointer(&q, pinned, 1));
  TRY(cudaHostGetDevicePointer(&q, &pitch, 0));
  TRY(cudaHostGetDevicePointer(&q, device, 0));
  TRY(cudaHostGetDevicePointer(&q, managed, 0));

  for (size_t width : {0, 1, 511, 512, 513, 5000}) {
    pitch = 7;
    int code = cudaMallocPitch(&p, &pitch, width, 3);
    printf("width %zu: code %d pitch %zu null %d\n", width, code, pitch, !p);
  }
  TRY(cudaMallocPitch(&p, &pitch, size_t(1) << 40, size_t(1) << 40));
  cudaPitchedPtr volume;
  TRY(cudaMalloc3D(&volume, make_cudaExtent(600, 5, 4))), SHOW(volume.pitch), SHOW(volume.xsize), SHOW(volume.ysize);
  TRY(cudaMalloc3D(&volume, make_cudaExtent(600, 5, 0))), SHOW(volume.ptr == nullptr);

  char *plain = (char *)aligned_alloc(4096, 3 * 4096);
  memset(plain, 0, 3 * 4096);
  TRY(cudaHostRegister(plain, 0, 0));
  TRY(cudaHostRegister(nullptr, 64, 0));
  TRY(cudaHostRegister(plain, 64, 0x100));
  TRY(cudaHostRegister(pinned, 64, 0));
  TRY(cudaHostRegister(device, 64, 0));
  TRY(cudaHostRegister((void *)4096, 64, 0));
  TRY(cudaHostRegister(plain + 100, 5000, cudaHostRegisterMapped));
  TRY(cudaHostRegister(plain + 4000, 5000, 0));
  describe("registered", plain + 200);
  TRY(cudaHostGetFlags(&flags, plain + 100)), SHOW(flags);
  CHECK(cudaHostGetDevicePointer(&q, plain + 104, 0));
  increment<<<1, 1>>>((int *)q);
  CHECK(cudaDeviceSynchronize());
  SHOW(plain[104]);
  TRY(cudaFreeHost(plain + 100));
  TRY(cudaHostUnregister(plain + 104));
  TRY(cudaHostUnregister(pinned));
  TRY(cudaHostUnregister(plain + 100));
  describe("unregistered", plain + 200);

  cudaArray_t array;
  cudaExtent extent;
  cudaChannelFormatDesc format = cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindSigned), seen;
  TRY(cudaMallocArray(&array, &format, 20));
  TRY(cudaArrayGetInfo(&seen, &extent, &flags, array));
  SHOW(seen.y), SHOW(seen.z), SHOW(seen.f), SHOW(extent.width), SHOW(extent.height), SHOW(extent.depth), SHOW(flags);
  TRY(cudaFreeArray(array));
  TRY(cudaFreeArray(nullptr));
  TRY(cudaMallocArray(&array, &format, 0, 4));
  TRY(cudaMallocArray(&array, &format, 1 << 20, 4));
  TRY(cudaMallocArray(&array, &format, 4, 4, 0x4000));
  TRY(cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 0, 4)));
  TRY(cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 0, 4), cudaArrayLayered));
  TRY(cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 4, 5), cudaArrayCubemap));
  TRY(cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 4, 6), cudaArrayCubemap));
  TRY(cudaGetChannelDesc(&seen, array)), SHOW(seen.x);
  format = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  TRY(cudaMallocArray(&array, &format, 4, 4));
  format = cudaCreateChannelDesc(8, 0, 0, 0, cudaChannelFormatKindFloat);
  TRY(cudaMallocArray(&array, &format, 4, 4));
  format = cudaCreateChannelDesc(8, 16, 0, 0, cudaChannelFormatKindUnsigned);
  TRY(cudaMallocArray(&array, &format, 4, 4));

  TRY(cudaFree(device));
  describe("freed", device);
}

// findings: api use-after-free
