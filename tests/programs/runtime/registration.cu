// Device code that comes and goes, as with dlopen and dlclose; a damaged image fails only its own kernels.
// stderr: damaged fat binary
// stderr: PTX line 4
// exit: 125
#include "report.h"

struct Wrapper {
  unsigned magic, version;
  const void *image, *parts;
};

// Under other names, since a compiler's own declarations of these vary.
void **registerBinary(Wrapper *) asm("__cudaRegisterFatBinary");
void registerFunction(void **, const void *stub, const char *, const char *name) asm("__cudaRegisterFunction");
void unregisterBinary(void **) asm("__cudaUnregisterFatBinary");

char stub;

void use(const char *name, const void *image) {
  Wrapper wrapper = {0x466243b1, 1, image, nullptr};
  void **handle = registerBinary(&wrapper);
  registerFunction(handle, &stub, "put", "put");
  int *out;
  CHECK(cudaMallocManaged(&out, 4));
  void *arguments[] = {&out};
  cudaError_t launched = cudaLaunchKernel(&stub, 1, 1, arguments, 0, 0);
  unregisterBinary(handle);
  CHECK(cudaDeviceSynchronize());
  printf("%s: %s, %d, ", name, cudaGetErrorName(launched), *out);
  printStatus("afterwards", cudaLaunchKernel(&stub, 1, 1, arguments, 0, 0));
}

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"
#define PUT(value)                                                                   \
  HEADER ".global .u32 value = " #value ";\n"                                        \
         ".entry put(.param .u64 p) { .reg .b64 a; .reg .b32 v; ld.param.u64 a, [p];" \
         " ld.global.u32 v, [value]; st.u32 [a], v; ret; }\n"

int main() {
  use("first", PUT(11));
  use("second", PUT(22));
  use("cut short", HEADER ".entry put() { ret;");
  const unsigned long long garbled[] = {0x00100001ba55ed50, 8, 0};
  use("garbled", garbled);
  const unsigned long long endless[] = {0x00100001ba55ed50, 1ull << 31};
  use("endless", endless);
  use("third", PUT(33));
}
