// A documented function that softwarp lacks is named, fails, and harms nothing else.
// stderr: cudaGetExportTable is not supported
#include "report.h"

extern "C" cudaError_t cudaGetExportTable(const void **, const cudaUUID_t *);

int main() {
  printStatus("first", cudaGetExportTable(nullptr, nullptr));
  printStatus("second", cudaGetExportTable(nullptr, nullptr));
  printStatus("last error", cudaGetLastError());
  TRY(cudaDeviceSynchronize());
}
