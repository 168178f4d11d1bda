#include "benchmarks/runner.h"

#include "benchmarks/activity.h"
#include "benchmarks/plugin/python.h"
#include "benchmarks/profile.h"
#include "benchmarks/timing/race.h"
#include "init/attached_tool.h"
#include "kernels/registry.h"
#include "utils/statistics.h"
#include "utils/text.h"

namespace tcbench {

Runner::Runner(const Device& device, const Settings& settings, std::optional<Ceilings> ceilings)
    : device_(device),
      settings_(settings),
      monitor_(device),
      state_(device),
      ceilings_(std::move(ceilings)) {
  if (settings.profile) stop_profiler(device);
  if (settings.times() && !ceilings_) ceilings_ = measure_ceilings(device);
  if (settings.times() && device.is_gpu() && !attached_tool()) launch_cost_.emplace(device);
}

const std::optional<Tuned>& Runner::tuned_plan(const Kernel& kernel) {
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
  std::vector<bool> validated;
  for (const Kernel& kernel : registered_kernels()) {
    if (kernel.role != Role::baseline || kernel.op != testbed_->workload().op ||
        refusal(kernel, testbed_->problem(), device_.info())) {
      continue;
    }
    // A vendor path that fails is no baseline; its own row says why.
    failure_of(device_, [&] {
      if (const std::optional<Tuned>& tuned = tuned_plan(kernel)) {
        names.push_back(kernel.name);
        plans.push_back(tuned->plan);
        validated.push_back(tuned->is_validated);
      }
    });
  }
  for (const std::size_t i : rank(*testbed_, plans)) {
    if (validated[i] ||
        !failure_of(device_, [&] { validate(*testbed_, plans[i], Role::baseline); })) {
      return baselines_[key] = Baseline{names[i], plans[i]};
    }
  }
  return baselines_[key];
}

void Runner::switch_to(const Problem& problem, bool is_edge) {
  session_.reset();
  current_ = nullptr;
  if (!lost_by_.empty()) throw CudaError("not run: the GPU's context was lost in " + lost_by_);
  state_.restore();
  Settings settings = settings_;
  settings.validate_only = settings.validate_only || is_edge;
  if (!testbed_ || testbed_->problem() != problem ||
      testbed_->settings().validate_only != settings.validate_only) {
    testbed_.emplace(device_, problem, settings);
  }
}

/// Data other than Gaussian draws other power, and would not compare.
bool Runner::is_timed(const Case& subject) const {
  return settings_.times() && !subject.is_edge &&
         testbed_->workload().data == Distribution::gaussian;
}

void Runner::prepare(Case& subject) {
  guarded(subject, [&] {
    switch_to(subject.problem, subject.is_edge);
    if (!is_timed(subject) || baselines_.contains(testbed_->workload().name())) return;
    baseline();
    slowed_by_baseline_ = launch_cost_ && launch_cost_->has_risen();
  });
}

void Runner::begin(Case& subject) {
  switch_to(subject.problem, subject.is_edge);
  current_ = &subject;
  if (is_timed(subject)) baseline();  // Before the kernel can change the device's state.
  const std::optional<Tuned>& tuned = tuned_plan(*subject.kernel);
  if (!tuned) {
    subject.verdict = Verdict::declined;
    subject.message = "skipped: it offers no algorithm for this problem";
    return;
  }
  const Plan& plan = tuned->plan;
  subject.algorithm = plan.algorithm;
  if (is_timed(subject)) {
    testbed_->reserve_workspace(plan);
    if (baseline()) testbed_->reserve_workspace(baseline()->plan);
    session_.emplace(*testbed_, subject, plan, baseline(), state_);
    return;
  }
  const Findings findings = settings_.profile ? profile(*testbed_, plan, subject.name())
                                              : validate(*testbed_, plan, subject.kernel->role);
  std::vector<std::string> label = facts_of(*subject.kernel, findings, state_);
  label.insert(label.begin(), settings_.profile ? "profiled, not timed" : "validated, not timed");
  state_.restore(findings.has_l2_window);
  subject.counters = findings.counters(subject.problem);
  subject.verdict = Verdict::validated;
  subject.message = join(label, ", ");
}

void Runner::guarded(Case& subject, const Step& work) {
  if (!subject.is_open()) return;
  try {
    work();
  } catch (const std::exception& error) {
    const bool too_large = dynamic_cast<const TooLarge*>(&error) != nullptr;
    subject.fail(too_large ? Verdict::too_large : Verdict::wrong,
                 in_authors_language(*subject.kernel, error.what()));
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
  guarded(subject, [&] {
    session_->report(*ceilings_);
    launches_are_slower_ = launch_cost_ && launch_cost_->has_risen();
  });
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
