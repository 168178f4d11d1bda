#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "utils/errors.h"

namespace tcbench {

inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The next launch must not be blamed for this one.
  throw CudaError(std::string(what) + ": " + cudaGetErrorString(status) + " (" +
                  cudaGetErrorName(status) + ")");
}

}  // namespace tcbench
