#pragma once

// A configuration of the pipeline in persistent.cuh. Plain data, tested with no GPU.

#include "kernels/pipeline/schedule.h"
#include "utils/device_info.h"

namespace tcbench::pipeline {

// In shared memory a tile consists of lines: 128 bytes as they lie in global memory.
inline constexpr int kLineBytes = 128;
inline constexpr int kStepDepth = 64;  ///< The K of one step, in 16-bit elements.
inline constexpr int kPanelLines = 64, kPanelBytes = kPanelLines * kLineBytes;

inline constexpr int kTileRowsStep = 8, kMostTileRows = 256;
inline constexpr int kConsumerCols = 64, kWarpCols = 16, kWideTileCols = 3 * kConsumerCols;
inline constexpr int kLeastStepsToPause = 10;  ///< In a tile: see held_rows.cuh.
inline constexpr int kLeastPingPongRows = 96, kMostPingPongRows = 192;

/// How the sums of blocks that share a tile's K come together. Each way keeps a fixed order.
enum class Summing {
  second_kernel,  ///< The splits go to the workspace.
  in_cluster,     ///< The splits are one cluster's blocks, which read each other's shared memory.
  stream_k,       ///< No splits, but the last wave's steps are shared out evenly.
};

/// A tile's rows take wgmma's N side, which moves in steps of 8. Its columns take the M side: 64
/// for each consumer warpgroup. "A" is the input that the rows come from, and "B" the other.
struct Tiling {
  int rows = 256, cols = 128;
  /// The blocks along the rows, which share B, and along the columns, which share A: 1, 2 or 4.
  int cluster_m = 1, cluster_n = 1;
  int splits = 1;
  Summing summing = Summing::second_kernel;
  /// Whether the tiles cover the output's transpose, so that the rows run along N.
  bool transposed = false;
  bool ping_pong = false;  ///< Whether two consumers take alternate tiles: see ping_pong.cuh.

  /// The blocks that share loads. Their ranks run along the rows first.
  int cluster() const { return cluster_m * cluster_n; }
  TCBENCH_HOST_DEVICE int place_m(int rank) const { return rank & (cluster_m - 1); }
  TCBENCH_HOST_DEVICE int place_n(int rank) const { return rank >> (cluster_m >> 1); }

  bool operator==(const Tiling&) const = default;
};

/// Where a Tiling puts things in shared memory.
struct SharedLayout {
  static constexpr int kMostStages = 16, kBufferBytes = 2048;
  static constexpr int kMailSlots = 16, kMailBarriers = 24, kLetterBytes = 32;
  /// At the end: two barriers for each stage, and the mailbox.
  static constexpr int kBarrierBytes =
      (2 * kMostStages + kMailBarriers) * 8 + kMailSlots * kLetterBytes;
  int a_lines, b_lines;  ///< In a stage.
  int stages;
  int store_buffers;  ///< For each consumer warp: 1, 2 or 4.
  int bytes;

  /// For tiles of so many steps. With more, the producer could get a lap ahead in the mailbox.
  static int most_stages(int64_t tile_steps) {
    return tile_steps > 1 ? kMostStages : kMailSlots - 4;
  }

  /// All but the stages.
  static int fixed_bytes(const Tiling& tiling, int buffers) {
    return kBarrierBytes + tiling.cols / kWarpCols * buffers * kBufferBytes;
  }
  TCBENCH_HOST_DEVICE int stage_bytes() const { return (a_lines + b_lines) * kLineBytes; }
};

/// The clusters of a launch, for `count` pieces of work: the fewest that need no more waves than a
/// full card would. An idle SM leaves its share of the power to the others.
inline int launched_clusters(int64_t count, const DeviceInfo& device, const Tiling& tiling) {
  const int resident = device.resident_clusters(tiling.cluster());
  if (tiling.summing == Summing::in_cluster) return static_cast<int>(count);
  if (tiling.summing == Summing::stream_k) return resident;
  return static_cast<int>(ceil_div(count, ceil_div(count, resident)));
}

}  // namespace tcbench::pipeline
