#include "benchmarks/session.h"

#include <algorithm>

#include "benchmarks/timing/race.h"
#include "benchmarks/validation/validator.h"
#include "kernels/vendor/cudnn.h"
#include "utils/statistics.h"
#include "utils/stopwatch.h"
#include "utils/text.h"

namespace tcbench {
namespace {

// Rounds are added until the speedup is this steady, or the time is up.
constexpr double kWantedNoise = 0.003;
constexpr double kGpuBudgetSeconds = 0.08;

}  // namespace

Session::Session(Testbed& testbed, Case& subject, Plan plan,
                 const std::optional<Baseline>& baseline)
    : testbed_(testbed), case_(subject), plan_(std::move(plan)) {
  testbed.reserve_workspace(plan_);
  if (baseline) testbed.reserve_workspace(baseline->plan);
  check_exact_probes(testbed, plan_);

  fill_for_timing(testbed);
  bursts_.push_back(case_.calls_per_burst > 0 ? testbed.burst(plan_, case_.calls_per_burst)
                                              : calibrated_burst(testbed, plan_));
  case_.calls_per_burst = bursts_.front().calls();
  check_burst(testbed, plan_, bursts_.front(), Moment::before_timing);

  if (baseline) {
    baseline_name_ = baseline->name;
    if (const auto& stand_in = baseline->plan.stand_in)
      baseline_name_ += concat(" in ", name_of(stand_in->layout));
    bursts_.push_back(calibrated_burst(testbed, baseline->plan));
    // A burst's launch costs a few microseconds, which close rivals must spread over as many calls.
    const int own = case_.calls_per_burst, other = bursts_.back().calls();
    if (own != other && std::max(own, other) <= 2 * std::min(own, other))
      bursts_.back() = testbed.burst(baseline->plan, own);
  }
}

void Session::time_rounds(int rounds, const Monitor& monitor) {
  std::vector<const Burst*> rivals;
  for (const Burst& burst : bursts_) rivals.push_back(&burst);
  const auto seconds = race(testbed_, rivals, rounds, [&] { clocks_.push_back(monitor.sample()); });
  seconds_.insert(seconds_.end(), seconds.front().begin(), seconds.front().end());
  if (seconds.size() > 1) {
    baseline_seconds_.insert(baseline_seconds_.end(), seconds[1].begin(), seconds[1].end());
  }
}

double Session::time_batch(const Monitor& monitor) {
  if (case_.rounds > 0) {
    time_rounds(case_.rounds, monitor);
  } else {
    const double budget = testbed_.device().is_gpu() ? kGpuBudgetSeconds : 0;
    const Stopwatch stopwatch;
    do {
      time_rounds(kFewestSamples, monitor);
    } while (stopwatch.seconds() < budget && !baseline_seconds_.empty() &&
             median_noise(speedups()) > kWantedNoise);
    case_.rounds = static_cast<int>(seconds_.size());
  }
  return median({seconds_.end() - case_.rounds, seconds_.end()});
}

std::vector<double> Session::speedups() const {
  std::vector<double> ratios(baseline_seconds_.size());
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = baseline_seconds_[i] / seconds_[i];
  return ratios;
}

std::string Session::label() const {
  std::string text = baseline_name_.empty() ? "no vendor path" : "vs " + baseline_name_;
  if (testbed_.workload().op == Op::conv && testbed_.device().is_gpu() && !vendor::has_cudnn())
    text += " (built without cuDNN)";
  if (testbed_.settings().cache == Cache::warm) text += ", warm cache";
  if (bursts_.front().is_uncaptured()) text += ", not capturable: timed with events";
  return text;
}

void Session::report(const Ceilings& ceilings) {
  const Accuracy accuracy = check_burst(testbed_, plan_, bursts_.front(), Moment::after_timing);
  const Workload& workload = testbed_.workload();
  const double seconds = median(seconds_);
  case_.verdict = Verdict::timed;
  case_.message = label();
  case_.seconds = seconds;
  case_.counters = {{"TFLOPS", workload.flops() / seconds * 1e-12},
                    {"GBps", workload.bytes() / seconds * 1e-9},
                    {"roofline", ceilings.floor_seconds(workload) / seconds},
                    {"samples", seconds_.size()},
                    {"buffer_sets", std::min(case_.calls_per_burst, testbed_.sets())},
                    {"workspace_bytes", plan_.workspace_bytes}};
  case_.counters.merge(accuracy.counters());
  if (case_.count > 0) case_.counters["count"] = static_cast<double>(case_.count);
  if (!baseline_seconds_.empty()) {
    case_.counters["speedup"] = median(speedups());
    case_.counters["noise"] = median_noise(speedups());
    case_.counters["baseline_us"] = median(baseline_seconds_) * 1e6;
  }
  if (!clocks_.empty() && clocks_.back().sm_mhz > 0) {
    case_.counters["sm_mhz"] = clocks_.back().sm_mhz;
    case_.counters["throttled"] = static_cast<double>(std::any_of(
        clocks_.begin(), clocks_.end(), [](const ClockSample& clock) { return clock.throttled; }));
  }
  seconds_.clear();
  baseline_seconds_.clear();
  clocks_.clear();
}

}  // namespace tcbench
