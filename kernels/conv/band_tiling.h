#pragma once

// How `mma_few_channels` cuts up a problem. Plain functions, tested with no GPU.

#include "kernels/conv/geometry.h"
#include "utils/device_info.h"

namespace tcbench::conv_kernels {

/// A box of staged outputs, as runs that are contiguous in both shared and global memory.
struct Runs {
  int length, count;  ///< In a plane of a whole tile.
  int run_pitch, plane_pitch;
  int64_t run_stride, plane_stride;
  int vector = 1;      ///< The elements in one store: 4 or 1.
  int team_shift = 0;  ///< 2^team_shift threads store a run, and at most a warp.
};

struct BandTiling {
  static constexpr int kThreads = 128;
  static constexpr int kBandRows = 6;  ///< The output rows that a warp sums at once.
  static constexpr int kQuadsPerThread = 8;

  int shifts;         ///< The neighbouring pixels that share an MMA's 16 rows with the filters.
  int channel_shift;  ///< In shared memory a pixel has 2^channel_shift channels.
  int steps;          ///< The MMAs for one row of a filter: 1, 2 or 4.
  int height;         ///< The rows that a filter is padded to: 3 or 7.

  int rows, cols;  ///< Of outputs in a tile.
  int tiles_down, tiles_across;
  int quads_per_row;                         ///< Of the tile's inputs, four elements each.
  int rows_per_pass;                         ///< That the threads load at once.
  int filter_pitch, row_pitch, pixel_pitch;  ///< Of its staged outputs.
  Runs runs;
  int input_bytes;  ///< Before the staged outputs.
  int shared_bytes;

  TCBENCH_HOST_DEVICE int filters() const { return 16 / shifts; }
};

BandTiling band_tiling(const Conv& problem, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
