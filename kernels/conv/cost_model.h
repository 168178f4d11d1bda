#pragma once

// Ranks the ways to run a layer as GEMM's are ranked: an estimate makes a shortlist, and a
// correction of the same form, which the tuner fits, orders that.

#include "kernels/conv/estimate.h"
#include "kernels/gemm/correction.h"

namespace tcbench::conv_kernels {

struct Ranked {
  Way way;
  double microseconds;
};

/// The correction is the mean of so many networks, fitted alike from different starts. One alone
/// guesses where measurements are sparse, and guesses otherwise after every fit.
inline constexpr int kNetworks = 4;

struct Search {
  std::function<bool(const Way&)> allows{};
  /// How many of one kernel's ways are corrected, as a multiple of the usual number.
  int breadth = 1;
  std::span<const gemm_kernels::Correction> networks{};  ///< In place of the build's.
};

gemm_kernels::Traits traits_of(const Conv& problem, const Way& way, const Estimate& estimate);

/// The shortlist, fastest first. With no rule of what to allow, it has the ways that `best` may
/// take.
std::vector<Ranked> ranked_ways(const Conv& problem, const DeviceInfo& device,
                                const Search& search = {});

/// What `best` runs.
Way choose(const Conv& problem, const DeviceInfo& device);

}  // namespace tcbench::conv_kernels
