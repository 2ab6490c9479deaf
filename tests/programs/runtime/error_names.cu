// The name and the text of every error code.
#include "report.h"

int main() {
  for (int code = 0; code <= 10001; code++) {
    const char *name = cudaGetErrorName(cudaError_t(code));
    if (code == 10 || strcmp(name, "unrecognized error code"))
      printf("%d %s: %s\n", code, name, cudaGetErrorString(cudaError_t(code)));
  }
}
