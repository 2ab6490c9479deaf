// Transforms on several devices: where each element lies, before and after. One card stands for all, if it is alone.
// flags: -lcufft
#include <cufftXt.h>

#include <vector>

#include "support.h"

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

int devices[3];

// The first numbers of each part, but for one that the padding of real rows would be.
void showParts(const char *name, const cudaLibXtDesc *array) {
  printf("  %s in format %d:", name, array->subFormat);
  for (int part = 0; part < array->descriptor->nGPUs; part++) {
    float start[100];
    CHECK(array->descriptor->GPUs[part] != devices[part]);
    CHECK(cudaMemcpy(start, array->descriptor->data[part], sizeof start, cudaMemcpyDefault));
    printf(" [%zu] %.1f %.1f %.1f", array->descriptor->size[part], start[2], start[45], start[83]);
  }
  puts("");
}

cufftResult makePlan(cufftHandle *plan, int count, std::vector<int> sizes, cufftType type, int batch) {
  size_t work[3];
  CHECK(cufftCreate(plan) || cufftXtSetGPUs(*plan, count, devices));
  return cufftMakePlanMany(*plan, sizes.size(), sizes.data(), NULL, 1, 0, NULL, 1, 0, type, batch, work);
}

void transform(const char *name, int count, std::vector<int> sizes, cufftType type, int batch, cufftXtSubFormat format) {
  puts(name);
  std::vector<float> host(1 << 17);
  for (float &number : host) number = draw();
  cufftHandle plan;
  cudaLibXtDesc *in, *out, *natural;
  CHECK(makePlan(&plan, count, sizes, type, batch));
  CHECK(cufftXtMalloc(plan, &in, format) || cufftXtMemcpy(plan, in, host.data(), CUFFT_COPY_HOST_TO_DEVICE));
  showParts("input", out = in);
  if (format == CUFFT_XT_FORMAT_INPUT) CHECK(cufftXtMalloc(plan, &out, CUFFT_XT_FORMAT_OUTPUT));
  CHECK(type == CUFFT_C2C   ? cufftXtExecDescriptorC2C(plan, in, out, CUFFT_FORWARD)
        : type == CUFFT_R2C ? cufftXtExecDescriptorR2C(plan, in, out)
                            : cufftXtExecDescriptorC2R(plan, in, out));
  // The order of a shuffled line is the library's own affair.
  const bool isLine = sizes.size() == 1 && batch == 1;
  if (isLine) SHOW(cufftXtExecDescriptorC2C(plan, out, out, CUFFT_INVERSE));
  else showParts("output", out);
  CHECK(cufftXtMemcpy(plan, host.data(), out, CUFFT_COPY_DEVICE_TO_HOST));
  printf("  on the host: %.1f %.1f\n", host[2], host[161]);
  if (type == CUFFT_C2C && out->subFormat == CUFFT_XT_FORMAT_INPLACE_SHUFFLED) {
    CHECK(cufftXtMalloc(plan, &natural, CUFFT_XT_FORMAT_INPLACE));
    CHECK(cufftXtMemcpy(plan, natural, out, CUFFT_COPY_DEVICE_TO_DEVICE));
    showParts("copy", natural);
    CHECK(cufftXtFree(natural));
  }
  CHECK((out != in && cufftXtFree(out)) || cufftXtFree(in) || cufftDestroy(plan));
}

int main() {
  int count;
  CHECK(cudaGetDeviceCount(&count));
  for (int i = 0; i < 3; i++) devices[i] = i % count;
  transform("line", 2, {1024}, CUFFT_C2C, 1, CUFFT_XT_FORMAT_INPLACE);
  transform("plane", 3, {34, 35}, CUFFT_C2C, 1, CUFFT_XT_FORMAT_INPLACE);
  transform("shuffled plane", 2, {33, 35}, CUFFT_C2C, 1, CUFFT_XT_FORMAT_INPLACE_SHUFFLED);
  transform("box", 2, {33, 35, 32}, CUFFT_C2C, 1, CUFFT_XT_FORMAT_INPLACE);
  transform("real plane", 2, {33, 36}, CUFFT_R2C, 1, CUFFT_XT_FORMAT_INPLACE);
  transform("real box", 2, {33, 35, 32}, CUFFT_R2C, 1, CUFFT_XT_FORMAT_INPLACE);
  transform("batch", 2, {32}, CUFFT_C2C, 5, CUFFT_XT_FORMAT_INPLACE);
  transform("real batch", 2, {64}, CUFFT_R2C, 5, CUFFT_XT_FORMAT_INPUT);
  transform("batch back to real", 2, {64}, CUFFT_C2R, 5, CUFFT_XT_FORMAT_INPUT);

  cufftHandle plan;
  int absent[] = {0, 99};
  SHOW(makePlan(&plan, 2, {1000}, CUFFT_C2C, 1));
  SHOW(makePlan(&plan, 2, {8, 8}, CUFFT_C2C, 1));
  CHECK(cufftCreate(&plan));
  SHOW(cufftXtSetGPUs(plan, 2, absent));
  SHOW(cufftXtSetGPUs(plan, 1, devices));
  CHECK(cufftPlan1d(&plan, 64, CUFFT_C2C, 1));
  SHOW(cufftXtSetGPUs(plan, 2, devices));
}
