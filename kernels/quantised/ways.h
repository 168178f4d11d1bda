#pragma once

// The ways to run a quantised product. Plain functions, tested with no GPU.

#include <variant>

#include "kernels/quantised/rungs.h"

namespace tcbench::quantised_kernels {

/// On the streaming kernel, or on the pipeline.
using Way = std::variant<Slab, Tiling>;

/// Such as "mma 16x8 warps:8", or as GEMM names a tiling.
std::string name_of(const Way& way);

/// None on a card before sm_80.
std::vector<Way> candidate_ways(const Matmul& problem, const DeviceInfo& device);

/// With no preparation.
Plan plan_way(const Matmul& problem, const DeviceInfo& device, const Way& way, Start start);

}  // namespace tcbench::quantised_kernels
