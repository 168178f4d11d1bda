#include "utils/statistics.h"

#include <algorithm>
#include <cmath>

namespace tcbench {
namespace {

/// How many values at each end lie outside the interval: the number of values below the true
/// median is binomial, and each tail may hold 2.5%.
std::size_t values_outside_interval(std::size_t count) {
  const auto n = static_cast<double>(count);
  double tail = 0;
  for (std::size_t below = 0;; ++below) {
    const auto k = static_cast<double>(below);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                     n * std::log(2.0));
    if (tail > 0.025) return below == 0 ? 0 : below - 1;
  }
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double>& values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

double median_noise(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t outside = values_outside_interval(values.size());
  return (values[values.size() - 1 - outside] - values[outside]) / 2 / median(values);
}

}  // namespace tcbench
