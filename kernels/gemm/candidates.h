#pragma once

// Every way to run a GEMM that could be the fastest.

#include <vector>

#include "kernels/gemm/estimate.h"

namespace tcbench::gemm_kernels {

/// The pipeline's tiles, each with its ways to share K, and all without clusters that share loads.
/// Empty where the pipeline does not take the problem.
std::vector<Choice> candidate_tiles(const Estimator& estimator);

/// Adds `tile` in every cluster that suits it, one block included.
void add_clusters(const Estimator& estimator, const Tiling& tile, std::vector<Choice>& choices);

/// Adds `mma_unaligned`, with the splits that suit it.
void add_unaligned(const Estimator& estimator, std::vector<Choice>& choices);

/// The choices of the other kernels. With `candidate_tiles`, there is always one.
std::vector<Choice> other_candidates(const Estimator& estimator);

}  // namespace tcbench::gemm_kernels
