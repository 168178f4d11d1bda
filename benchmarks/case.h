#pragma once

#include <map>
#include <string>

#include "kernels/kernel.h"

namespace tcbench {

enum class Verdict {
  not_run,
  timed,
  validated,  ///< Right, but not to be timed.
  declined,   ///< The kernel offered no plan.
  wrong,
  too_large,
};

/// One kernel on one problem, and what became of it.
struct Case {
  const Kernel* kernel = nullptr;
  Problem problem;
  int64_t count = 0;     ///< How often shape files name the problem.
  bool is_edge = false;  ///< Derived from what the kernel takes, to be validated and not timed.

  Verdict verdict = Verdict::not_run;
  std::string message{};  ///< The row's label, or why it failed.
  std::map<std::string, double> counters{};
  std::string algorithm{}, baseline_algorithm{};  ///< Of the plans that won, where they have names.
  double seconds = 0;                             ///< Per call.

  /// Fixed by the first timing, because Google Benchmark needs all repetitions to be equally long.
  int calls_per_burst = 0;
  int rounds = 0;

  /// Without Google Benchmark's suffix.
  std::string name() const {
    const Workload workload = describe(problem);
    return workload.family + "/" + kernel->name + "/" + workload.dimensions;
  }
  std::optional<double> counter(const std::string& key) const {
    return counters.contains(key) ? std::optional(counters.at(key)) : std::nullopt;
  }
  /// Whether it may still be run, or run again.
  bool is_open() const { return verdict == Verdict::not_run || verdict == Verdict::timed; }
  void fail(Verdict how, std::string why) {
    verdict = how;
    message = std::move(why);
    counters.clear();
  }
  bool failed() const { return verdict == Verdict::wrong || verdict == Verdict::too_large; }
};

}  // namespace tcbench
