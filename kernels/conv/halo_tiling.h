#pragma once

// How `halo_wgmma` cuts up a problem. Plain functions, tested with no GPU.

#include "kernels/conv/packing.h"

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

/// The tile that covers an image in the fewest pieces.
HaloTiling halo_tiling(const Conv& problem);

}  // namespace tcbench::conv_kernels
