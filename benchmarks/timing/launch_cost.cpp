#include "benchmarks/timing/launch_cost.h"

#include <algorithm>

#include "benchmarks/timing/burst.h"
#include "benchmarks/timing/rest.h"

namespace tcbench {

double LaunchCost::measure() const {
  constexpr int kCalls = 128, kTries = 8;
  const Burst burst(*device_, kCalls, [this](int) { begin_work(*device_); });
  const std::vector<Step> tries(kTries, [&] { burst.launch(); });
  return std::ranges::min(time_steps(*device_, tries)) / kCalls;
}

bool LaunchCost::has_risen() const {
  constexpr double kMostRatio = 1.12;
  return measure() > kMostRatio * first_seconds_;
}

}  // namespace tcbench
