#pragma once

// How `halo_wgmma` and `halo_streamed` cut up a problem. Plain functions, tested with no GPU.

#include "kernels/conv/packing.h"
#include "kernels/pipeline/tiling.h"

namespace tcbench::conv_kernels {

struct HaloTiling {
  static constexpr int kMostTaps = 9;
  static constexpr int kPositions = 256;  ///< That a tile sums, the halo's columns included.
  static constexpr int kMostLines = 352;  ///< Of a tile's inputs.

  int rows, cols;  ///< Of outputs in a tile.
  int pitch;       ///< `cols` and the halo.
  int64_t tiles_down, tiles_across;
};

/// Whether the weights fit in shared memory, and TMA can load the tiles and store them.
bool fits_halo(const Packing& packing, const DeviceInfo& device);

/// The tile that covers an image in the fewest pieces. It has no rows if none fits the lines.
HaloTiling halo_tiling(const Conv& problem, int most_lines = HaloTiling::kMostLines);

struct StreamedTiling {
  static constexpr int kLeastFilters = 32, kMostFilters = 192, kFiltersStep = 16;
  static constexpr int kMostLines = 480, kLeastStages = 4;

  HaloTiling tile;
  int filters, filter_tiles;
  int64_t count;   ///< Of all tiles.
  int slot_bytes;  ///< Of a halo, and of the lines past it that only dropped sums read.
  pipeline::SharedLayout layout;
};

StreamedTiling streamed_tiling(const Conv& read, const DeviceInfo& device);

/// Whether `halo_streamed` can take the layer.
bool can_stream_halo(const Packing& packing, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
