#pragma once

#include <vector>

namespace tcbench {

// All of these need at least one value.

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

/// The fewest samples whose range covers their median with 95% confidence.
inline constexpr int kFewestSamples = 6;

/// Half the width of the median's 95% interval, relative to the median. The interval comes from
/// order statistics, so it assumes no distribution.
double median_noise(std::vector<double> values);

}  // namespace tcbench
