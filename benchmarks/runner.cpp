#include "benchmarks/runner.h"

#include "benchmarks/activity.h"
#include "benchmarks/profile.h"
#include "benchmarks/timing/race.h"
#include "benchmarks/tuning.h"
#include "benchmarks/validation/validator.h"
#include "kernels/registry.h"
#include "utils/statistics.h"

namespace tcbench {

Runner::Runner(const Device& device, const Settings& settings, std::optional<Ceilings> ceilings)
    : device_(device), settings_(settings), monitor_(device), ceilings_(std::move(ceilings)) {
  if (settings.profile) stop_profiler(device);
  if (settings.times() && !ceilings_) ceilings_ = measure_ceilings(device);
}

const std::optional<Plan>& Runner::tuned_plan(const Kernel& kernel) {
  const std::pair key(testbed_->workload().name(), &kernel);
  const Activity activity("the planning of " + kernel.name);
  if (!plans_.contains(key)) plans_.emplace(key, tune(*testbed_, kernel));
  return plans_.at(key);
}

const std::optional<Baseline>& Runner::baseline() {
  const std::string key = testbed_->workload().name();
  if (baselines_.contains(key)) return baselines_.at(key);

  std::vector<std::string> names;
  std::vector<Plan> plans;
  for (const Kernel& kernel : registered_kernels()) {
    if (kernel.role != Role::baseline || kernel.op != testbed_->workload().op ||
        refusal(kernel, testbed_->problem(), device_.info())) {
      continue;
    }
    // A vendor path that fails is no baseline; its own row says why.
    failure_of(device_, [&] {
      if (const std::optional<Plan>& plan = tuned_plan(kernel)) {
        names.push_back(kernel.name);
        plans.push_back(*plan);
      }
    });
  }
  for (const std::size_t i : rank(*testbed_, plans)) {
    if (!failure_of(device_, [&] { validate(*testbed_, plans[i]); })) {
      return baselines_[key] = Baseline{names[i], plans[i]};
    }
  }
  return baselines_[key];
}

void Runner::switch_to(const Problem& problem) {
  session_.reset();
  current_ = nullptr;
  if (!lost_by_.empty()) throw CudaError("not run: the GPU's context was lost in " + lost_by_);
  if (!testbed_ || testbed_->workload().name() != describe(problem).name()) {
    testbed_.emplace(device_, problem, settings_);
  }
}

/// Data other than Gaussian draws other power, and would not compare.
bool Runner::is_timed() const {
  return settings_.times() && testbed_->workload().data == Distribution::gaussian;
}

void Runner::prepare(Case& subject) {
  guarded(subject, [&] {
    switch_to(subject.problem);
    if (is_timed()) baseline();
  });
}

void Runner::begin(Case& subject) {
  switch_to(subject.problem);
  current_ = &subject;
  const std::optional<Plan>& plan = tuned_plan(*subject.kernel);
  if (!plan) {
    subject.verdict = Verdict::declined;
    subject.message = "skipped: it offers no algorithm for this problem";
  } else if (settings_.profile) {
    subject.counters = profile(*testbed_, *plan, subject.name()).counters();
    subject.verdict = Verdict::validated;
    subject.message = "profiled, not timed";
  } else if (!is_timed()) {
    subject.counters = validate(*testbed_, *plan).counters();
    subject.verdict = Verdict::validated;
    subject.message = "validated, not timed";
  } else {
    session_.emplace(*testbed_, subject, *plan, baseline());
  }
}

void Runner::guarded(Case& subject, const Step& work) {
  if (!subject.is_open()) return;
  try {
    work();
  } catch (const std::exception& error) {
    const bool too_large = dynamic_cast<const TooLarge*>(&error) != nullptr;
    subject.fail(too_large ? Verdict::too_large : Verdict::wrong, error.what());
    session_.reset();
    if (lost_by_.empty() && device_.is_lost()) lost_by_ = subject.name();
  }
}

std::optional<double> Runner::time_batch(Case& subject) {
  std::optional<double> seconds;
  const Activity activity("the timing");
  guarded(subject, [&] {
    if (current_ != &subject) begin(subject);
    if (session_) seconds = session_->time_batch(monitor_);
  });
  return seconds;
}

void Runner::finish(Case& subject) {
  guarded(subject, [&] { session_->report(*ceilings_); });
}

std::optional<double> Runner::time_baseline(const Problem& problem) {
  try {
    switch_to(problem);
    if (!baseline()) return std::nullopt;
    testbed_->reserve_workspace(baseline()->plan);
    fill_for_timing(*testbed_);
    const Burst burst = calibrated_burst(*testbed_, baseline()->plan);
    return median(race(*testbed_, {&burst}, kFewestSamples).front());
  } catch (const std::exception&) {
    return std::nullopt;  // It is only advice, and must not change the run's outcome.
  }
}

}  // namespace tcbench
