// The host faults on a device pointer, as it does with a card, and is told why.
// stderr: cudaMemcpy
#include "common.h"

int main() {
  inOwnProcess("read", [] { printf("%d\n", *(volatile int *)zeroed<int>(1)); });
  inOwnProcess("write", [] { *(volatile int *)zeroed<int>(1) = 1; });
  inOwnProcess("pinned", [] {
    int *pinned;
    CHECK(cudaMallocHost(&pinned, sizeof(int)));
    *(volatile int *)pinned = 1;
  });
}

// findings: host-access
