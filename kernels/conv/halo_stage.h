#pragma once

// How `halo_mma` cuts up a problem, and where it keeps things in shared memory. Plain functions,
// tested with no GPU.
//
// A stage holds a few channels of a tile's inputs and of its filters, in packets of eight channels.
// A "line" is one input pixel or one tap of a filter, and a "plane" holds one packet of each line.

#include <vector>

#include "kernels/conv/geometry.h"
#include "utils/device_info.h"

namespace tcbench::conv_kernels {

struct HaloTile {
  static constexpr int kWarps = 8, kWarpPixels = 32, kMostPixels = kWarps * kWarpPixels;
  static constexpr int kMostFilters = 64;
  int pixels = 0;                      ///< 32 to 256. The warps that are left over share the steps.
  int images = 0, rows = 0, cols = 0;  ///< Of outputs, which are at most so many pixels.
  int filters = 0;                     ///< 8 to 64.
  int packets = 0;                     ///< In a stage.
  int splits = 1;                      ///< The blocks that share the channels.

  bool operator==(const HaloTile&) const = default;

  TCBENCH_HOST_DEVICE static constexpr int blocks_per_sm(int filters) {
    return filters <= 16 ? 3 : 2;
  }
};

/// The part of a stage that comes from one tensor.
struct StagedTensor {
  static constexpr int kItemsPerLane = 4, kBatchItems = 32 * kItemsPerLane;
  int lines, first_line;  ///< The second counts the other tensor's lines too.
  int start, plane;       ///< In packets.
  int channel_stride;     ///< In the tensor.
  bool is_aligned;        ///< Whether 16 bytes can be read at once.
  int swizzle;            ///< 1 if odd groups of eight lines swap neighbours, for an even stride.
  int items, minor;       ///< The packets to load, and how many of them follow each other.
  Divisor by_minor{1};

  struct Item {
    int line, packet;
  };
  /// Neighbouring numbers are neighbours in the tensor.
  TCBENCH_HOST_DEVICE Item item(int index) const {
    const int major = by_minor.divide(index), rest = index - major * minor;
    return channel_stride == 1 ? Item{major, rest} : Item{rest, major};
  }
  TCBENCH_HOST_DEVICE int batches() const { return (items + kBatchItems - 1) / kBatchItems; }
};

/// One side of a tile. A filter that is one tap wide here skips pixels while they are loaded.
struct HaloSide {
  int outputs, inputs;
  int stride, skip;
};

struct HaloStage {
  static constexpr int kStagedFilters = 32, kStagedPitch = HaloTile::kMostPixels + 5;

  HaloStage(const Conv& problem, const HaloTile& chosen);

  Geometry shape;  ///< A 1 x 1 layer's planes are one row.
  HaloTile tile;
  int batch;
  HaloSide down, across;
  int taps, filter_pitch;  ///< The second is odd, for the banks' sake. Its spare lines are zeros.
  int steps;               ///< In a full stage. Each multiplies two packets.
  int tiles, filter_tiles, stages_per_split, splits;
  StagedTensor of[2];  ///< Images and filters.  // NOLINT(modernize-avoid-c-arrays)
  int piece_packets;   ///< f32 has three such stages, one after the other.
  /// In bytes. Before them come the stage, or at the end the sums.
  int step_table, window_table, output_table, line_table, bytes;
  PixelOrder tile_order, output_order, input_order;
  Divisor by_filter_tiles{1}, by_pitch{1}, by_taps{1}, by_width{1};

  /// Its first output.
  TCBENCH_HOST_DEVICE Pixel corner(int index) const {
    const Pixel at = tile_order[index];
    return {at.n * tile.images, at.p * down.outputs, at.q * across.outputs};
  }

  /// Where a line's channel 0 lies in its tensor, or -1 for a line of zeros.
  TCBENCH_HOST_DEVICE int source_of(int line, const Pixel& first, int first_filter) const {
    if (line >= of[1].first_line) {
      line -= of[1].first_line;
      const int filter = by_pitch.divide(line), tap = line - filter * filter_pitch;
      if (tap >= taps || first_filter + filter >= shape.k) return -1;
      return static_cast<int>(shape.filter.at(first_filter + filter, 0, 0, tap));
    }
    const Pixel at = input_order[line];
    const int n = first.n + at.n, y = shape.top(first.p) + at.p * down.skip,
              x = shape.left(first.q) + at.q * across.skip;
    return n < batch && shape.has_row(y) && shape.has_col(x)
               ? static_cast<int>(shape.image.at(n, 0, y, x))
               : -1;
  }

  /// The line at which the window of a tile's pixel starts.
  TCBENCH_HOST_DEVICE int window_of(int pixel) const {
    const Pixel at = output_order[pixel];
    if (at.n >= tile.images) return 0;
    return (at.n * down.inputs + at.p * down.stride) * across.inputs + at.q * across.stride;
  }

  /// Where that pixel's output for filter 0 goes, or -1 for nowhere.
  TCBENCH_HOST_DEVICE int output_of(int pixel, const Pixel& first) const {
    const Pixel at = output_order[pixel];
    const int n = first.n + at.n, p = first.p + at.p, q = first.q + at.q;
    return at.n < tile.images && n < batch && p < shape.p && q < shape.q
               ? static_cast<int>(shape.out.at(n, 0, p, q))
               : -1;
  }

  /// From the start of a window and of a filter, in packets.
  struct HalfStep {
    int image, filter;
  };
  TCBENCH_HOST_DEVICE HalfStep half_step(int index) const {
    const int packet = by_taps.divide(index), tap = index - packet * taps;
    if (packet >= tile.packets) return {0, taps};  // The end of an odd count meets zeros.
    const int r = by_width.divide(tap);
    return {packet * of[0].plane + r * across.inputs + tap - r * shape.s,
            packet * of[1].plane + tap};
  }

  /// In the stage whose channels start at `channel`.
  TCBENCH_HOST_DEVICE int steps_from(int channel) const {
    const int packets = (shape.c - channel + 7) / 8;
    return packets < tile.packets ? (packets * taps + 1) / 2 : steps;
  }
};

/// Whether the smallest tile fits shared memory.
bool has_halo_tile(const Conv& problem, const DeviceInfo& device);

/// Those that fit shared memory and may pay. The problem's tensors must have under 2^30 elements.
std::vector<HaloTile> halo_tiles(const Conv& problem, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
