#pragma once

#include <optional>

#include "benchmarks/case.h"
#include "benchmarks/testbed.h"
#include "benchmarks/timing/ceilings.h"
#include "init/monitor.h"

namespace tcbench {

/// The fastest vendor path that validates on a problem.
struct Baseline {
  std::string name;
  Plan plan;
};

/// The timing of one case. A kernel gets one only by passing every check.
class Session {
 public:
  Session(Testbed& testbed, Case& subject, Plan plan, const std::optional<Baseline>& baseline);

  /// Times the case's rounds and returns their median per call. The first batch sets their number.
  double time_batch(const Monitor& monitor);

  /// Checks the kernel again, and turns the batches since the last report into the case's figures.
  void report(const Ceilings& ceilings);

 private:
  void time_rounds(int rounds, const Monitor& monitor);
  std::vector<double> speedups() const;
  std::string label() const;

  const Testbed& testbed_;
  Case& case_;
  Plan plan_;
  std::string baseline_name_;
  std::vector<Burst> bursts_;  ///< The kernel's, then the baseline's if there is one.
  std::vector<double> seconds_, baseline_seconds_;
  std::vector<ClockSample> clocks_;
};

}  // namespace tcbench
