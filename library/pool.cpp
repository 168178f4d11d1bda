#include "library/pool.h"

#include <map>
#include <mutex>

#include "utils/cuda_check.h"

namespace tcbench {
namespace {

cudaMemPool_t current_gpus_pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  int gpu = 0;
  check(cudaGetDevice(&gpu), "finding the current GPU");
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& pool = pools[gpu];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  uint64_t kept_bytes = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "creating a memory pool");
  return pool;
}

}  // namespace

void* allocate_on(cudaStream_t stream, int64_t bytes) {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream, &capture), "inspecting the stream");
  void* memory = nullptr;
  // A graph has memory of its own, and no pool may be created during its capture.
  check(capture == cudaStreamCaptureStatusNone
            ? cudaMallocFromPoolAsync(&memory, bytes, current_gpus_pool(), stream)
            : cudaMallocAsync(&memory, bytes, stream),
        "allocating a workspace");
  return memory;
}

}  // namespace tcbench
