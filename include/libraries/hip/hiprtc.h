// hipRTC, on NVIDIA's NVRTC. That is opened by name, and `softwarp run` puts the one beside nvcc within reach.
#pragma once

#include <string>
#include <vector>

#include "hip_runtime.h"

// NVRTC has the same numbers.
enum hiprtcResult {
  HIPRTC_SUCCESS,
  HIPRTC_ERROR_OUT_OF_MEMORY,
  HIPRTC_ERROR_PROGRAM_CREATION_FAILURE,
  HIPRTC_ERROR_INVALID_INPUT,
  HIPRTC_ERROR_INVALID_PROGRAM,
  HIPRTC_ERROR_INVALID_OPTION,
  HIPRTC_ERROR_COMPILATION,
  HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE,
  HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION,
  HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION,
  HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
  HIPRTC_ERROR_INTERNAL_ERROR,
};

typedef struct _nvrtcProgram *hiprtcProgram;

namespace softwarp_hip {

inline void *nvrtc_function(const char *name) {
  static void *library = dlopen("libnvrtc.so", RTLD_NOW);
  if (library) return dlsym(library, name);
  fputs("softwarp: hipRTC needs NVIDIA's NVRTC beside nvcc (`pip install 'nvidia-cuda-nvrtc==13.0.*'`), and a program "
        "that is started by `softwarp run`\n", stderr);
  return nullptr;
}

template <class... Arguments> inline hiprtcResult nvrtc(const char *name, Arguments... arguments) {
  auto function = (hiprtcResult(*)(Arguments...))nvrtc_function(name);
  return function ? function(arguments...) : HIPRTC_ERROR_INTERNAL_ERROR;
}

// Whether an option of AMD's compiler only chooses a target, warnings or optimisation. NVRTC refuses any other that it lacks.
inline bool is_tuning(const std::string &option) {
  for (const char *start : {"--gpu-architecture=", "--offload-arch=", "-O", "-W", "-g", "-m", "-ffast-math"})
    if (option.rfind(start, 0) == 0) return true;
  return false;
}

} // namespace softwarp_hip

#define __SOFTWARP_NVRTC(name, parameters, ...) \
  inline hiprtcResult name parameters { return softwarp_hip::nvrtc(__VA_ARGS__); }

__SOFTWARP_NVRTC(hiprtcVersion, (int *major, int *minor), "nvrtcVersion", major, minor)
__SOFTWARP_NVRTC(hiprtcCreateProgram,
                 (hiprtcProgram *program, const char *source, const char *name, int count, const char *const *headers,
                  const char *const *names),
                 "nvrtcCreateProgram", program, source, name, count, headers, names)
__SOFTWARP_NVRTC(hiprtcDestroyProgram, (hiprtcProgram *program), "nvrtcDestroyProgram", program)
__SOFTWARP_NVRTC(hiprtcAddNameExpression, (hiprtcProgram program, const char *name), "nvrtcAddNameExpression", program, name)
__SOFTWARP_NVRTC(hiprtcGetLoweredName, (hiprtcProgram program, const char *name, const char **lowered),
                 "nvrtcGetLoweredName", program, name, lowered)
__SOFTWARP_NVRTC(hiprtcGetProgramLogSize, (hiprtcProgram program, size_t *bytes), "nvrtcGetProgramLogSize", program, bytes)
__SOFTWARP_NVRTC(hiprtcGetProgramLog, (hiprtcProgram program, char *log), "nvrtcGetProgramLog", program, log)
__SOFTWARP_NVRTC(hiprtcGetCodeSize, (hiprtcProgram program, size_t *bytes), "nvrtcGetPTXSize", program, bytes)
__SOFTWARP_NVRTC(hiprtcGetCode, (hiprtcProgram program, char *code), "nvrtcGetPTX", program, code)

inline const char *hiprtcGetErrorString(hiprtcResult result) {
  auto function = (const char *(*)(hiprtcResult))softwarp_hip::nvrtc_function("nvrtcGetErrorString");
  return function ? function(result) : "NVRTC was not found";
}

inline hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char *const *given) {
  if (count < 0 || (count && !given)) return HIPRTC_ERROR_INVALID_INPUT;
  int device, major, minor;
  if (cudaGetDevice(&device) || hipDeviceComputeCapability(&major, &minor, device)) return HIPRTC_ERROR_INTERNAL_ERROR;
  const std::string here = __FILE__;
  std::vector<std::string> options = {
      "--gpu-architecture=compute_" + std::to_string(10 * major + minor),
      "--include-path=" + here.substr(0, here.rfind("hip/")),
      "--pre-include=hip/hip_runtime.h",
      "-DSOFTWARP_WAVEFRONT_LANES=" + std::to_string(SOFTWARP_WAVEFRONT_LANES),
      "-D__HIPCC_RTC__",
      "-lineinfo",
  };
  if (const char *toolkit = getenv("CUDA_HOME")) options.push_back(std::string("--include-path=") + toolkit + "/include");
  for (int i = 0; i < count; i++)
    if (given[i] && !softwarp_hip::is_tuning(given[i])) options.push_back(given[i]);
  std::vector<const char *> words;
  for (const std::string &option : options) words.push_back(option.c_str());
  return softwarp_hip::nvrtc("nvrtcCompileProgram", program, int(words.size()), words.data());
}
