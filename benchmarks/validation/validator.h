#pragma once

// Each check throws WrongKernel, or CudaError for a kernel that fails to launch or crashes.

#include "benchmarks/testbed.h"

namespace tcbench {

/// Calls `plan` once on each probe that has an exact answer.
void check_exact_probes(const Testbed& testbed, const Plan& plan);

enum class Moment { before_timing, after_timing };

/// Gives the timed buffers fresh Gaussian data and checks what `burst`, a burst of `plan`, makes of
/// it. Returns the relative error in the 2-norm.
double check_burst(const Testbed& testbed, const Plan& plan, const Burst& burst, Moment moment);

/// Fills every set with Gaussian data. Kernels are timed on nothing else: zeros and small integers
/// draw less power, and so run faster.
void fill_for_timing(const Testbed& testbed);

}  // namespace tcbench
