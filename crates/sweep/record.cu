// Runs the sweep's kernels on a card. See examples/record.rs for the steps around it.
// Each line of the file `launches` has a kernel, a file of operands and a count of forms; the results go to stdout.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

static void check(CUresult result, const std::string &kernel) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "%s: error %d\n", kernel.c_str(), result);
  exit(1);
}

int main() {
  CUdevice device;
  CUcontext context;
  check(cuInit(0), "start");
  check(cuDeviceGet(&device, 0), "start");
  check(cuDevicePrimaryCtxRetain(&context, device), "start");
  check(cuCtxSetCurrent(context), "start");

  std::ifstream launches("launches");
  std::string kernel, operandFile;
  size_t forms;
  while (launches >> kernel >> operandFile >> forms) {
    std::ifstream file(operandFile, std::ios::binary);
    std::vector<char> operands(std::istreambuf_iterator<char>(file), {}), results(operands.size() / 3 * forms);
    unsigned cases = operands.size() / 3 / 8;
    CUmodule module;
    CUfunction function;
    CUdeviceptr in, out;
    void *arguments[] = {&in, &out};
    check(cuModuleLoad(&module, (kernel + ".cubin").c_str()), kernel);
    check(cuModuleGetFunction(&function, module, "sweep"), kernel);
    check(cuMemAlloc(&in, operands.size()), kernel);
    check(cuMemAlloc(&out, results.size()), kernel);
    check(cuMemcpyHtoD(in, operands.data(), operands.size()), kernel);
    check(cuLaunchKernel(function, cases / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr), kernel);
    check(cuMemcpyDtoH(results.data(), out, results.size()), kernel);
    fwrite(results.data(), 1, results.size(), stdout);
    check(cuMemFree(in), kernel);
    check(cuMemFree(out), kernel);
    check(cuModuleUnload(module), kernel);
  }
}
