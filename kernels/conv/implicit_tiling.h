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

/// In units of a cluster's tiles. A step is 64 channels of one tap.
pipeline::Schedule cluster_schedule(const Packing& packing, const pipeline::Tiling& tiling);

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
