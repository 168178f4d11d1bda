#pragma once

// The tiles of `mma_shifted`. Either of C's sides may take a tile's wide one.

#include <algorithm>
#include <array>

#include "kernels/pipeline/tiling.h"
#include "utils/problem/problem.h"

namespace tcbench::gemm_kernels {

struct ShiftedTile {
  static constexpr int kThreads = 256, kStages = 4;
  /// The warps that a tile's outputs leave over share its K.
  int wide, narrow, warp_wide, warp_narrow, depth;

  TCBENCH_HOST_DEVICE constexpr int warps_across() const {
    return wide / warp_wide * (narrow / warp_narrow);
  }
  TCBENCH_HOST_DEVICE constexpr int groups() const { return kThreads / 32 / warps_across(); }
  TCBENCH_HOST_DEVICE constexpr int blocks_per_sm() const {
    return narrow > 64 ? 1 : wide > 64 ? 2 : 3;
  }

  /// Of one input in a stage. A line has a spare packet, since it may start anywhere in its first.
  TCBENCH_HOST_DEVICE constexpr int input_bytes(int side, bool along_k) const {
    return 2 * (along_k ? side * (depth + 8) : depth * (side + 8));
  }

  /// At the end each group's sums lie over the stages, in lines along the wide side. These are an
  /// odd number of floats apart, so that they can be read either way.
  TCBENCH_HOST_DEVICE constexpr int pitch() const { return wide + 5; }
  TCBENCH_HOST_DEVICE constexpr int group_floats() const { return narrow * pitch(); }

  constexpr int shared_bytes(bool wide_along_k, bool narrow_along_k, int steps = kStages) const {
    const int stage = input_bytes(wide, wide_along_k) + input_bytes(narrow, narrow_along_k);
    return std::max(std::min(steps, kStages) * stage, 4 * groups() * group_floats());
  }
};

inline constexpr std::array<ShiftedTile, 7> kShiftedTiles{{{16, 16, 16, 16, 256},
                                                           {32, 32, 16, 16, 128},
                                                           {64, 32, 32, 16, 128},
                                                           {64, 64, 32, 32, 64},
                                                           {128, 32, 32, 32, 64},
                                                           {128, 64, 64, 32, 64},
                                                           {128, 96, 64, 48, 64}}};

/// Offsets within a tile, and the numbers of rows, columns and blocks, have 32 bits.
inline bool fits_shifted_indices(const Matmul& problem) {
  return std::max({problem.lda, problem.ldb, problem.ldc}) <= 1 << 22 &&
         std::max(problem.n, problem.k) <= 1 << 30 &&
         ceil_div(problem.m, 16) * ceil_div(problem.n, 16) <= (1 << 30) / problem.batch;
}

/// The one with the tiling's sides, or else the end.
inline const ShiftedTile* shifted_tile(const pipeline::Tiling& tiling) {
  return std::ranges::find_if(kShiftedTiles, [&](const ShiftedTile& tile) {
    return tile.wide == std::max(tiling.rows, tiling.cols) &&
           tile.narrow == std::min(tiling.rows, tiling.cols);
  });
}

}  // namespace tcbench::gemm_kernels
