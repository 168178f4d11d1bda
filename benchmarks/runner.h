#pragma once

#include <map>
#include <optional>

#include "benchmarks/session.h"
#include "benchmarks/timing/launch_cost.h"
#include "benchmarks/tuning.h"

namespace tcbench {

/// Takes cases from plan to figures, whatever their operation. Google Benchmark enters a case
/// several times, so allocation, tuning and validation are kept until another case comes.
/// A failure does not throw: it becomes the verdict of its case.
class Runner {
 public:
  /// Measures the ceilings, unless they are given or nothing is timed.
  Runner(const Device& device, const Settings& settings, std::optional<Ceilings> ceilings = {});

  const Monitor& monitor() const { return monitor_; }
  const std::optional<Ceilings>& ceilings() const { return ceilings_; }

  bool has_lost_context() const { return !lost_by_.empty(); }
  /// Whether a kernel has changed the device's settings or slowed its launches, so that later cases
  /// want a fresh process.
  bool was_disturbed() const {
    return (launches_are_slower_ && !slowed_by_baseline_) || state_.was_disturbed() ||
           state_.has_changed();
  }
  /// Whether finding a baseline has slowed the launches. A fresh process would do so again, and
  /// only another problem gains by one.
  bool was_slowed_by_baseline() const { return slowed_by_baseline_; }

  /// Does ahead of `time_batch` what is not the kernel's own: allocation, and finding the baseline.
  void prepare(Case& subject);
  /// Validates the case if it is new, and times one batch of it. Returns the seconds per call,
  /// or nothing if the case is not to be timed.
  std::optional<double> time_batch(Case& subject);
  /// Validates the case again and sets its figures from the batches since the last call.
  void finish(Case& subject);

  /// The fastest vendor path's seconds per call on any problem, or nothing if it cannot be run.
  std::optional<double> time_baseline(const Problem& problem);

 private:
  void switch_to(const Problem& problem, bool is_edge = false);
  bool is_timed(const Case& subject) const;
  void begin(Case& subject);
  const std::optional<Tuned>& tuned_plan(const Kernel& kernel);
  const std::optional<Baseline>& baseline();
  void guarded(Case& subject, const Step& work);

  const Device& device_;
  Settings settings_;
  Monitor monitor_;
  DefaultState state_;
  std::optional<Ceilings> ceilings_;
  std::optional<LaunchCost> launch_cost_;
  bool launches_are_slower_ = false, slowed_by_baseline_ = false;
  std::string lost_by_;  ///< The case that crashed the GPU's context.

  // By problem name.
  std::map<std::pair<std::string, const Kernel*>, std::optional<Tuned>> plans_;
  std::map<std::string, std::optional<Baseline>> baselines_;

  std::optional<Testbed> testbed_;
  std::optional<Session> session_;
  const Case* current_ = nullptr;
};

}  // namespace tcbench
