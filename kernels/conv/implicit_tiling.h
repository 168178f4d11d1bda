#pragma once

// How the implicit GEMMs cut up a problem. Their rows are pixels and their columns filters. Plain
// functions, tested with no GPU.

#include <vector>

#include "kernels/conv/packing.h"
#include "kernels/gemm/tiling.h"

namespace tcbench::conv_kernels {

inline constexpr gemm_kernels::TileShape kMmaTile{128, 64, pipeline::kStepDepth};
inline constexpr int kMmaBlocksPerSm = 2;

/// Splits the sums where the tiles alone would leave most of `wanted_blocks` empty.
pipeline::Schedule filling_schedule(const Conv& problem, const gemm_kernels::TileShape& tile,
                                    int wanted_blocks);

/// That of `implicit_mma`, for a packed layer.
pipeline::Schedule mma_schedule(const Conv& read, const DeviceInfo& device);

/// Whether the outputs are 16-bit lines of filters that start on 16-byte boundaries.
bool tma_can_store(const Conv& problem);

/// Whether a packed layer is within the limits of TMA's im2col mode.
bool tma_can_gather(const Conv& read);

/// With three consumers, which have fewer registers each.
inline constexpr int kMostWideRows = 192;

/// A whole step is 64 channels of one tap. TMA is slow to fill a step up with zeros, so up to 32
/// channels that are left over go in short steps, a tail for each tap, after all the whole ones.
/// In f32 the tails are the slices of gemm/restage.h.
struct ChannelSteps {
  int tail_depth;     ///< 16 or 32, or 64 for a slice, or 0 for no tails.
  int tails;          ///< Of a tap. Only slices may be two.
  int blocks, whole;  ///< The whole steps of a tap, and of all.
  Divisor by_width;

  explicit ChannelSteps(const Packing& packing);

  TCBENCH_HOST_DEVICE int whole_in(const pipeline::Stretch& work) const {
    const int left = whole - work.first_step;
    return left < 0 ? 0 : left < work.steps ? left : work.steps;
  }
};

/// In units of a cluster's tiles.
pipeline::Schedule cluster_schedule(const Packing& packing, const pipeline::Tiling& tiling);

/// The whole steps that a tap takes before the next has its turn. That is all of them, unless L2
/// would lose a wave's pixels before the next tap reads them again.
int steps_per_turn(const Packing& packing, const DeviceInfo& device,
                   const pipeline::Tiling& tiling);

pipeline::SharedLayout shared_layout(const DeviceInfo& device, const pipeline::Tiling& tiling);

std::vector<pipeline::Tiling> candidate_tilings(const Packing& packing, const DeviceInfo& device);

/// In microseconds. Multiplying is a part of summing, whose rest is waiting for loads.
struct TileTimes {
  double summing, multiplying, storing;
};
TileTimes tile_times(const Packing& packing, const DeviceInfo& device,
                     const pipeline::Tiling& tiling);

/// By those times alone.
pipeline::Tiling cheapest_tiling(const Packing& packing, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
