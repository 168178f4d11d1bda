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

/// From random parameters, or gently from those of `start`. The same input gives the same result.
gemm_kernels::Correction fit(const std::vector<Samples>& problems, int epochs,
                             const gemm_kernels::Correction* start = nullptr);
gemm_kernels::Correction fit(const std::vector<Record>& records, int epochs);

struct Described {
  std::string name;
  gemm_kernels::Traits traits;
  double microseconds;  ///< The estimate's.
};

/// `ways_of` gives a shape's. A measured way that this build no longer has is passed over.
gemm_kernels::Correction fit_ways(
    const WayTimes& measurements, int epochs,
    const std::function<std::vector<Described>(const std::string&)>& ways_of);

/// Each is followed by a comma.
void write_parameters(std::ostream& out, const gemm_kernels::Correction& correction);

/// As a file of kernels/gemm/cards.
void write_correction(std::ostream& out, const std::string& card,
                      const gemm_kernels::Correction& correction);

}  // namespace tcbench::tuner
