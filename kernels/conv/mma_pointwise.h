#pragma once

#include <algorithm>

#include "utils/device_info.h"
#include "utils/problem/conv.h"

namespace tcbench::conv_kernels {

/// How `mma_pointwise` divides a layer. A block keeps one tile of filters, and its warps take turns
/// at a run of pixel tiles.
struct ResidentTiling {
  static constexpr int kPixels = 32;  ///< Of a warp's tile.
  static constexpr int kDepth = 16;   ///< The channels of a step, and the filters of a group.
  static constexpr int kMostFilters = 64, kLeastWarps = 4, kMostWarps = 12;
  static constexpr int kStages = 4, kStageBytes = kPixels * kDepth * 4;
  static constexpr int kGroupBytes = kPieces * kDepth * kDepth * 2;  ///< In one step.

  int64_t steps, weight_bytes;
  int64_t warps;  ///< As many as have room for their stages beside the weights.
  int64_t pixel_tiles, filter_tiles;
  int64_t run;       ///< A block's pixel tiles.
  bool has_packets;  ///< Whether every four pixels are an aligned packet of the images.

  ResidentTiling(const Conv& problem, const DeviceInfo& device, int filters)
      : steps(ceil_div(problem.c, kDepth)),
        weight_bytes(steps * (filters / kDepth) * kGroupBytes),
        warps(std::min<int64_t>(
            (device.shared_bytes_per_block - weight_bytes) / (int64_t{kStages} * kStageBytes),
            kMostWarps)),
        pixel_tiles(ceil_div(problem.pixels(), kPixels)),
        filter_tiles(ceil_div(problem.k, filters)),
        run(ceil_div(pixel_tiles, std::max<int64_t>(device.sm_count / filter_tiles, 1))),
        has_packets(!problem.is_strided() && problem.h * problem.w % 4 == 0) {}

  bool fits() const { return warps >= kLeastWarps; }
  int64_t blocks() const { return ceil_div(pixel_tiles, run) * filter_tiles; }
  /// More than half an SM's, so that no SM takes two blocks while another has none.
  int64_t shared_bytes(const DeviceInfo& device) const {
    return std::max(weight_bytes + warps * kStages * kStageBytes,
                    device.shared_bytes_per_block / 2 + 1024);
  }
};

}  // namespace tcbench::conv_kernels
