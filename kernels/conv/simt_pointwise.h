#pragma once

#include "utils/problem/conv.h"

namespace tcbench::conv_kernels {

/// How `simt_pointwise` divides a layer. A block's warps share its pixels, and have filters of
/// their own.
struct PointwiseTiling {
  static constexpr int kPixels = 64, kWarpFilters = 16, kMostWarps = 8;
  static constexpr int kDepth = 16;  ///< The channels of a step.

  int filter_tiles, warps;
  int64_t blocks;

  explicit PointwiseTiling(const Conv& problem)
      : filter_tiles(static_cast<int>(ceil_div(problem.k, int64_t{kMostWarps} * kWarpFilters))),
        warps(static_cast<int>(ceil_div(problem.k, int64_t{filter_tiles} * kWarpFilters))),
        blocks(ceil_div(problem.pixels(), kPixels) * filter_tiles) {}
};

}  // namespace tcbench::conv_kernels
