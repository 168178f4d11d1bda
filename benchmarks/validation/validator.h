#pragma once

// Each check throws WrongKernel, or CudaError for a kernel that fails to launch or crashes.

#include <map>

#include "benchmarks/testbed.h"

namespace tcbench {

/// Calls `plan` once on each probe that has an exact answer.
void check_exact_probes(const Testbed& testbed, const Plan& plan);

struct Accuracy {
  double error;       ///< Relative, in the 2-norm.
  double bound_used;  ///< The largest share of its allowed error that any output has.

  std::map<std::string, double> counters() const {
    return {{"error", error}, {"bound_used", bound_used}};
  }
};

enum class Moment { before_timing, after_timing };

/// Gives the timed buffers fresh random data and checks what `burst`, a burst of `plan`, makes of
/// it.
Accuracy check_burst(const Testbed& testbed, const Plan& plan, const Burst& burst, Moment moment);

/// The same for `call`, which runs `plan` once on the first set.
Accuracy check_one_call(const Testbed& testbed, const Plan& plan, const Step& call);

/// Fills every set with Gaussian data. Kernels are timed on nothing else: zeros and small integers
/// draw less power, and so run faster.
void fill_for_timing(const Testbed& testbed);

}  // namespace tcbench
