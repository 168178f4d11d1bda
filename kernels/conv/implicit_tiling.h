#pragma once

// How the implicit GEMMs cut up a problem. Their rows are pixels and their columns filters. Plain
// functions, tested with no GPU.

#include <vector>

#include "kernels/gemm/tiling.h"
#include "utils/conv.h"

namespace tcbench::conv {

/// Splits the sums where the tiles alone would leave most of `wanted_blocks` empty.
gemm::Schedule filling_schedule(const Conv& problem, const gemm::TileShape& tile,
                                int wanted_blocks);

/// Whether the outputs are 16-bit lines of filters that start on 16-byte boundaries.
bool tma_can_store(const Conv& problem);

/// In units of a cluster's tiles. A step is 64 channels of one tap.
gemm::Schedule cluster_schedule(const Conv& problem, const gemm::Tiling& tiling);

inline constexpr int kStoreBytesPerConsumer = 16 << 10;
gemm::SharedLayout shared_layout(const DeviceInfo& device, const gemm::Tiling& tiling);

std::vector<gemm::Tiling> candidate_tilings(const Conv& problem, const DeviceInfo& device);
gemm::Tiling cheapest_tiling(const Conv& problem, const DeviceInfo& device);

}  // namespace tcbench::conv
