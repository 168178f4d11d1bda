#pragma once

// Passes a warp's sums to the same warp of another cluster, through the workspace.

#include "kernels/launch.cuh"
#include "kernels/pipeline/tile_queue.cuh"
#include "kernels/pipeline/tiling.h"

namespace tcbench::pipeline {

/// The workspace starts as garbage, so a flag is raised by writing a tag, and its reader lowers it.
class Handover {
 public:
  static int64_t bytes(const Tiling& tiling, int clusters) {
    return flag_bytes(tiling, clusters) +
           int64_t{4} * tiling.rows * tiling.cols * tiling.cluster() * clusters;
  }

  Handover() = default;
  Handover(void* scratch, const Tiling& tiling, int clusters)
      : flags_(static_cast<uint64_t*>(scratch)),
        sums_(reinterpret_cast<float4*>(flags_ + flag_bytes(tiling, clusters) / 8)),
        quads_(tiling.rows / 8),
        warps_(tiling.cols / kWarpCols) {}

  template <int Count>
  __device__ void give(int warp, const float (&sums)[Count]) const {
    const int slot = slot_of(blockIdx.y, warp);
    float4* const target = lane_sums(slot);
#pragma unroll
    for (int i = 0; i < Count / 4; ++i) {
      if (i < quads_)
        __stcg(target + i * kWarpSize,
               {sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]});
    }
    __syncwarp();
    if (threadIdx.x % kWarpSize == 0)
      asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(flags_ + slot), "l"(kRaised)
                   : "memory");
  }

  template <int Count>
  __device__ void add(int cluster, int warp, float (&sums)[Count]) const {
    const int slot = slot_of(cluster, warp);
    // All lanes wait: after a loop of one, the compiler no longer trusts the warp to be together,
    // and moves the main loop's addresses out of the uniform registers.
    uint64_t flag;
    do {
      asm volatile("ld.acquire.gpu.global.u64 %0, [%1];"
                   : "=l"(flag)
                   : "l"(flags_ + slot)
                   : "memory");
    } while (__any_sync(kFullWarp, flag != kRaised));
    if (threadIdx.x % kWarpSize == 0) flags_[slot] = 0;
    // As many loads in flight as there are spare registers.
    constexpr int kBatch = Count == 128 ? 16 : Count > 32 ? 7 : 4;
    const float4* const source = lane_sums(slot);
#pragma unroll
    for (int first = 0; first < Count / 4; first += kBatch) {
      float4 parts[kBatch];
#pragma unroll
      for (int i = first; i < first + kBatch && i < Count / 4; ++i)
        parts[i - first] = i < quads_ ? __ldcg(source + i * kWarpSize) : float4{};
#pragma unroll
      for (int i = first; i < first + kBatch && i < Count / 4; ++i) {
        const float4& part = parts[i - first];
        sums[4 * i] += part.x, sums[4 * i + 1] += part.y;
        sums[4 * i + 2] += part.z, sums[4 * i + 3] += part.w;
      }
      __syncwarp();
    }
  }

 private:
  static constexpr uint64_t kRaised = kWorkspaceTag << 32 | kWorkspaceTag;

  static int64_t flag_bytes(const Tiling& tiling, int clusters) {
    return round_up(int64_t{8} * (tiling.cols / kWarpCols) * tiling.cluster() * clusters, 256);
  }

  __device__ int slot_of(int cluster, int warp) const {
    return (cluster * gridDim.x + blockIdx.x) * warps_ + warp;
  }
  __device__ float4* lane_sums(int slot) const {
    return sums_ + slot * quads_ * kWarpSize + threadIdx.x % kWarpSize;
  }

  uint64_t* flags_ = nullptr;
  float4* sums_ = nullptr;
  int quads_ = 0, warps_ = 0;
};

}  // namespace tcbench::pipeline
