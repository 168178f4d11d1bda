#pragma once

// How the GEMM kernels cut up a problem. Plain functions, tested with no GPU.

#include <vector>

#include "kernels/gemm/schedule.h"
#include "utils/device_info.h"
#include "utils/matmul.h"

namespace tcbench::gemm_kernels {

// See swizzled_tile.cuh.
inline constexpr int kStepDepth = 64;  ///< In 16-bit elements.
inline constexpr int kLineBytes = 128;
inline constexpr int kPanelLines = 64;

/// Up to this K the inputs are small, and writing C is what takes the time.
inline constexpr int kSmallDepth = 256;

struct TileShape {
  int rows, cols, depth;
};

inline constexpr TileShape kUnalignedTile{64, 64, kStepDepth};
inline constexpr int kUnalignedBlocksPerSm = 3;

/// The tile of `mma_pipelined`.
struct PipelinedTile {
  static constexpr int kCols = 128;
  int rows;

  /// Only the code for sm_90 and sm_100 can meet a card with room for 256 rows.
  TCBENCH_HOST_DEVICE static constexpr int most_rows(int arch) {
    return arch >= 90 && arch < 110 ? 256 : 128;
  }
  TCBENCH_HOST_DEVICE constexpr int stages() const { return rows == 256 ? 4 : 3; }
  constexpr int shared_bytes() const { return stages() * (rows + kCols) * kLineBytes; }
};

/// The largest that the build has and the card holds: PTX for one card may run on a smaller one.
PipelinedTile pipelined_tile(const DeviceInfo& device);

Schedule tile_schedule(const Matmul& problem, const TileShape& tile, int splits = 1);

/// Splits K where the tiles alone would leave most of `wanted_blocks` empty.
Schedule filling_schedule(const Matmul& problem, const TileShape& tile, int wanted_blocks);

inline constexpr int kTileRowsStep = 32;
inline constexpr int kMostTileRows = 256;
inline constexpr int kWideTileCols = 192;

/// A configuration of the persistent wgmma kernel.
struct Tiling {
  int rows = 256;  ///< Of C in a tile: a multiple of kTileRowsStep, up to kMostTileRows.
  int cols = 128;  ///< 64 for each consumer warpgroup.
  /// A cluster's blocks in M, which share B, and in N, which share A: 1, 2 or 4. Ranks run along M.
  int cluster_m = 1, cluster_n = 1;
  int splits = 1;

  int cluster() const { return cluster_m * cluster_n; }
  TCBENCH_HOST_DEVICE int place_m(int rank) const { return rank & (cluster_m - 1); }
  TCBENCH_HOST_DEVICE int place_n(int rank) const { return rank >> (cluster_m >> 1); }
};

/// Whether the persistent kernel is compiled with such tiles. The 16-bit one has them all.
constexpr bool has_tile_rows(Types types, int rows) {
  if (types == Types::f32) return rows == 64 || rows == 128;  // It holds three sums an output.
  if (types == Types::e4m3_bf16) return rows == 32 || rows == 64 || rows == 128 || rows == 256;
  return types == Types::tf32 || types == Types::f16_acc16
             ? rows == 64 || rows == 128 || rows == 256
             : true;
}

/// The same for a whole tile. A wide one's three consumers have fewer registers each.
constexpr bool has_tile(Types types, int rows, int cols) {
  if (cols < kWideTileCols) return has_tile_rows(types, rows);
  return size_of(info(types).input) == 2 && types != Types::f16_acc16 && rows >= 96 && rows <= 192;
}

/// The persistent kernel's steps along the whole of K. Each takes 128 bytes of every line.
int64_t steps_of(const Matmul& problem);
/// The steps that belong together: a group's three pieces.
constexpr int steps_per_group(Types types) { return types == Types::f32 ? kPieces : 1; }

/// Where a Tiling puts things in shared memory.
struct SharedLayout {
  static constexpr int kMostStages = 16;
  /// At the end: two barriers for each stage, and a ring of as many tile numbers.
  static constexpr int kBarrierBytes = 2 * kMostStages * (8 + 4);
  int a_lines, b_lines;  ///< In a stage.
  int stages;
  int store_buffers;  ///< For each consumer warp: 1, 2 or 4.
  int bytes;

  TCBENCH_HOST_DEVICE int stage_bytes() const { return (a_lines + b_lines) * kLineBytes; }
  TCBENCH_HOST_DEVICE bool has_small_steps() const { return a_lines + b_lines < 160; }
  TCBENCH_HOST_DEVICE bool has_middling_steps() const {
    return !has_small_steps() && a_lines + b_lines < 256;
  }
};

SharedLayout shared_layout(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling);

/// In units of a cluster's tiles.
Schedule cluster_schedule(const Matmul& problem, const Tiling& tiling);

/// Whether the blocks take their tiles from a queue, which pays where writing C is the work.
bool queues_tiles(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling);

/// The clusters that a launch has: the fewest that need no more waves than a full card would.
/// An idle SM leaves its share of the power to the others.
int launched_clusters(const Schedule& schedule, const DeviceInfo& device, const Tiling& tiling);

}  // namespace tcbench::gemm_kernels
