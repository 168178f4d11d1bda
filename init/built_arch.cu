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

int resident_clusters(int blocks, int shared_bytes) {
  check(
      cudaFuncSetAttribute(empty_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
      "raising the shared memory limit");
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
  const cudaLaunchConfig_t config{dim3(blocks), dim3(1),  static_cast<size_t>(shared_bytes),
                                  nullptr,      &cluster, 1};
  int count = 0;
  check(cudaOccupancyMaxActiveClusters(&count, empty_kernel, &config), "counting clusters");
  return count;
}

}  // namespace tcbench
