#pragma once

// Ranks the ways to run a quantised product, as GEMM's are ranked: by an estimate, and by a network
// that has learnt on an H100 what the estimate misses.

#include "kernels/gemm/correction.h"
#include "kernels/quantised/estimate.h"

namespace tcbench::quantised_kernels {

Traits traits_of(const Matmul& problem, const Way& way, const Estimate& guess);

/// All that the card has, fastest first. `correction` takes the place of the fitted one.
std::vector<Way> ranked_ways(const Matmul& problem, const DeviceInfo& device,
                             const Correction* correction = nullptr);

}  // namespace tcbench::quantised_kernels
