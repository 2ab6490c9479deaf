// A program loads and runs although it links functions that it never calls.
// flags: -Xlinker -z -Xlinker now
#include "common.h"

__global__ void answer(int *out) { *out = 42; }

int main(int count, char **) {
  if (count > 100) {
    cudaDestroyExternalSemaphore(nullptr);
    cudaGraphicsUnregisterResource(nullptr);
    cudaDestroyExternalMemory(nullptr);
  }
  int *out = zeroed<int>(1);
  answer<<<1, 1>>>(out);
  printArray("answer", out, 1);
}
