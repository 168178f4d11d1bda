#pragma once

#include <cuda.h>

#include "utils/cuda_check.h"

namespace tcbench {

/// Looked up at run time, so that the program starts on a machine with no driver.
template <class Function>
Function* find_in_driver(const std::string& name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name.c_str(), &function, 12000, cudaEnableDefault),
        ("looking up " + name).c_str());
  if (function == nullptr) throw CudaError("the driver has no " + name);
  return reinterpret_cast<Function*>(function);
}

inline void check(CUresult status, const char* what) {
  if (status != CUDA_SUCCESS) throw CudaError(what + (": error " + std::to_string(status)));
}

}  // namespace tcbench

/// The driver's function of this name.
#define TCBENCH_DRIVER(name)                                                        \
  [] {                                                                              \
    static auto* const function = ::tcbench::find_in_driver<decltype(name)>(#name); \
    return function;                                                                \
  }()
