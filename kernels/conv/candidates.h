#pragma once

#include "kernels/conv/way.h"

namespace tcbench::conv_kernels {

/// The forms in which path 7's kernels may get a layer: as it is, and then each folding.
std::vector<Packing> packings_of(const Conv& problem);

/// The mergings that path 7's kernels can take, for 16-bit nhwc with few channels or filters.
std::vector<Merging> usable_mergings(const Conv& problem);

/// Every way but `direct` that takes the problem on this card.
std::vector<Way> candidate_ways(const Conv& problem, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
