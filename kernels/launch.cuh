#pragma once

#include <cuda_runtime.h>

#include "utils/cuda_check.h"
#include "utils/integers.h"

namespace tcbench {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kFullWarp = 0xFFFFFFFF;

struct Launch {
  dim3 grid;
  dim3 block;
  int64_t shared_bytes = 0;
  dim3 cluster = {1, 1, 1};  ///< Above one block: sm_90 and later.
  /// Lets the blocks be set up while the stream's previous kernel drains (sm_90 and later). The
  /// kernel must call `wait_for_previous_kernel` before it touches global memory.
  bool dependent = false;
};

/// The limit belongs to the function, across threads. So it goes straight to the card's, and no
/// launch can lower it under another.
template <class... Parameters>
void allow_shared_bytes(void (*kernel)(Parameters...), int64_t bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "reading the shared memory limit");
  if (attributes.maxDynamicSharedSizeBytes >= bytes) return;
  int gpu = 0, most = 0;
  check(cudaGetDevice(&gpu), "finding the current GPU");
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
        "reading the card's shared memory");
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most - static_cast<int>(attributes.sharedSizeBytes)),
        "raising the shared memory limit");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Launch& shape, cudaStream_t stream,
            const Arguments&... arguments) {
  if (shape.shared_bytes > 48 << 10) allow_shared_bytes(kernel, shape.shared_bytes);
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (shape.cluster.x * shape.cluster.y * shape.cluster.z > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
  }
  if (shape.dependent) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{shape.grid, shape.block, static_cast<size_t>(shape.shared_bytes),
                                  stream,     attributes,  count};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch");
}

/// Returns once the stream's previous kernel has finished and its writes are visible.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The same, once `address` (not null) and `other` have been computed. The assembler otherwise
/// moves the wait to the top of the kernel, and with it all index arithmetic behind the previous
/// kernel.
__device__ inline void wait_for_previous_kernel(const void* address, int other = 0) {
#if __CUDA_ARCH__ >= 900
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %0, 0; @p griddepcontrol.wait; }" ::"l"(
                   reinterpret_cast<uintptr_t>(address) | other)
               : "memory");
#endif
}

/// Has `value` worked out here and kept, while there is a wait to hide that. The compiler would
/// otherwise repeat the work in the main loop, or leave it until after, where all waits for it.
__device__ inline int computed_now(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Lets a dependent launch that follows take the places that this grid's blocks leave.
__device__ inline void allow_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace tcbench
