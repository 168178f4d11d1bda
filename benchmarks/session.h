#pragma once

#include <optional>

#include "benchmarks/case.h"
#include "benchmarks/timing/ceilings.h"
#include "benchmarks/validation/validator.h"
#include "init/default_state.h"
#include "init/monitor.h"

namespace tcbench {

/// The fastest vendor path that validates on a problem.
struct Baseline {
  std::string name;
  Plan plan;
};

/// What a row says of a kernel that has just been validated, without failing it.
std::vector<std::string> facts_of(const Kernel& kernel, const Findings& findings,
                                  const DefaultState& state);

/// The timing of one case. A kernel gets one only by passing every check, and every timed call is
/// checked too.
class Session {
 public:
  /// The testbed must have room for both plans' workspaces.
  Session(Testbed& testbed, Case& subject, const Plan& plan,
          const std::optional<Baseline>& baseline, DefaultState& state);

  /// Times the case's rounds and returns their median per call. The first batch sets their number.
  double time_batch(const Monitor& monitor);

  /// Checks the kernel again, and turns the batches since the last report into the case's figures.
  void report(const Ceilings& ceilings);

 private:
  void make_bursts(Testbed& testbed, const std::optional<Baseline>& baseline, DefaultState& state);
  void check_many_calls();
  void time_rounds(int rounds, const Monitor& monitor);
  std::vector<double> speedups() const;
  void add_energy(std::vector<std::string>& label);
  /// Adds the counter, or says why it has none. Throws for a time that cannot be true.
  void place_under_roofline(const Ceilings& ceilings, std::vector<std::string>& label);
  std::vector<std::string> label() const;

  const Testbed& testbed_;
  Case& case_;
  Trial trial_;
  Findings findings_;
  std::vector<std::string> facts_;
  bool has_edited_inputs_ = false;
  std::string baseline_name_;
  std::vector<Burst> bursts_;  ///< The kernel's, then the baseline's if there is one.
  std::vector<double> seconds_, baseline_seconds_;
  std::vector<ClockSample> clocks_;
  std::vector<std::vector<double>> watts_{2};  ///< As `bursts_`, under a sustained load.
};

}  // namespace tcbench
