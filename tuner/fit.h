#pragma once

#include <functional>

#include "kernels/gemm/correction.h"
#include "tuner/records.h"
#include "tuner/way_times.h"

namespace tcbench::tuner {

/// One way to run a problem. Times are in log2 of microseconds.
struct Sample {
  gemm_kernels::Traits traits;
  float estimated, measured;
};

/// All of one problem's.
using Samples = std::vector<Sample>;

struct Training {
  int epochs;
  unsigned seed = 1;
  /// How hard the parameters are drawn to zero.
  float decay = 0.04F;
  /// Parameters to move gently from, in place of random ones.
  const gemm_kernels::Correction* start = nullptr;
};

/// The same input gives the same result.
gemm_kernels::Correction fit(const std::vector<Samples>& problems, const Training& training);
gemm_kernels::Correction fit(const std::vector<Record>& records, int epochs);

struct Described {
  std::string name;
  gemm_kernels::Traits traits;
  double microseconds;  ///< The estimate's.
};

using Networks = std::vector<gemm_kernels::Correction>;

/// Fits `count` networks, with seeds from the training's up. `ways_of` gives a shape's ways. A
/// measured way that this build no longer has is passed over.
Networks fit_ways(const WayTimes& measurements, Training training, int count,
                  const std::function<std::vector<Described>(const std::string&)>& ways_of);

/// Each is followed by a comma.
void write_parameters(std::ostream& out, const gemm_kernels::Correction& correction);

/// As a file of kernels/gemm/cards.
void write_correction(std::ostream& out, const std::string& card,
                      const gemm_kernels::Correction& correction);

}  // namespace tcbench::tuner
