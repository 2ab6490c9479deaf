// Calls that are deprecated or seldom used, but that real programs make.
// compilers: nvcc nvcc12
#include "report.h"

__global__ void put(int *p, int value) { *p = value; }

int launchInside(int *p) {
  put<<<1, 1>>>(p, 5);
  return 6;
}

int main() {
  unsigned char host[160], back[160] = {};
  for (int i = 0; i < 160; i++) host[i] = i;
  cudaArray_t a, b;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  CHECK(cudaMallocArray(&a, &format, 10, 4));
  CHECK(cudaMallocArray(&b, &format, 8, 5));
  TRY(cudaMemcpyToArray(a, 0, 0, host, 160, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyToArray(a, 8, 1, host, 100, cudaMemcpyHostToDevice));
  TRY(cudaMemcpyArrayToArray(b, 0, 0, a, 0, 0, 160));
  TRY(cudaMemcpy2DArrayToArray(b, 4, 3, a, 8, 0, 12, 2));
  TRY(cudaMemcpyFromArray(back, b, 4, 0, 156, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 160; i += 4) printf("%d%c", back[i], i == 156 ? '\n' : ' ');
  TRY(cudaMemcpyFromArray(back, b, 0, 5, 4, cudaMemcpyDeviceToHost));

  cudaStream_t stream, other;
  cudaStreamAttrValue value = {};
  int *p, device;
  CHECK(cudaMallocManaged(&p, 4096));
  CHECK(cudaStreamCreateWithPriority(&stream, 0, -2));
  CHECK(cudaStreamCreate(&other));
  TRY(cudaStreamGetAttribute(stream, cudaStreamAttributePriority, &value)), SHOW(value.priority);
  value.accessPolicyWindow = {p, 4096, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  TRY(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  TRY(cudaStreamCopyAttributes(other, stream));
  value = {};
  TRY(cudaStreamGetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW(value.accessPolicyWindow.num_bytes);
  TRY(cudaStreamGetPriority(other, &device)), SHOW(device);
  value.priority = -3;
  TRY(cudaStreamSetAttribute(other, cudaStreamAttributePriority, &value));
  TRY(cudaStreamGetPriority(other, &device)), SHOW(device);
  TRY(cudaCtxResetPersistingL2Cache());
  TRY(cudaStreamGetDevice(other, &device)), SHOW(device);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  TRY(cudaThreadExchangeStreamCaptureMode(&mode)), SHOW(mode);
  TRY(cudaThreadExchangeStreamCaptureMode(&mode)), SHOW(mode);
  cudaSharedMemConfig banks;
  TRY(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  TRY(cudaDeviceGetSharedMemConfig(&banks)), SHOW(banks);
  TRY(cudaInitDevice(0, 0, 0));
  TRY(cudaSetValidDevices(&(device = 0), 1));

  put<<<1, 1>>>(p + 1, launchInside(p));
  TRY(cudaDeviceSynchronize()), SHOW(p[0]), SHOW(p[1]);
}
