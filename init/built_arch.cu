#include "init/built_arch.h"

#include "utils/cuda_check.h"

namespace tcbench {
namespace {

__global__ void empty_kernel() {}

}  // namespace

std::optional<int> built_arch() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, empty_kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    cudaGetLastError();
    return std::nullopt;
  }
  check(status, "loading this build's code");
  return attributes.ptxVersion;
}

}  // namespace tcbench
