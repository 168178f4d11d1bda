#pragma once

// Ranks the ways to run a GEMM, on the host and in microseconds. A quick estimate of all the
// candidates makes a shortlist, and the card's fitted correction orders that.

#include <vector>

#include "kernels/gemm/choice.h"

namespace tcbench::gemm_kernels {

struct Correction;

struct Ranked {
  Choice choice;
  float microseconds;
};

struct Search {
  int tiles = 10;                           ///< The pipeline's tiles whose clusters are tried.
  int choices = 24;                         ///< Of all those, the ones that are corrected.
  bool (*allows)(const Choice&) = nullptr;  ///< It sees a tile before its cluster is chosen.
  const Correction* correction = nullptr;   ///< In place of the card's.
};

/// The indices of the `most` shortest times, in order. Of equals, the earlier comes first.
std::vector<int> shortest(const std::vector<float>& times, int most);

/// The shortlist, fastest first. It is empty only if `search` allows no candidate.
std::vector<Ranked> ranked_choices(const Matmul& problem, const DeviceInfo& device,
                                   const Search& search = {});

/// For `mma_unaligned`, on any problem.
Tiling unaligned_tiling(const Matmul& problem, const DeviceInfo& device);

/// What `best` runs.
Choice choose(const Matmul& problem, const DeviceInfo& device);

}  // namespace tcbench::gemm_kernels
