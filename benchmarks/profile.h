#pragma once

// For Nsight: a profiler that obeys the profiler API sees the cases' calls and nothing else.

#include "benchmarks/validation/validator.h"

namespace tcbench {

/// A profiler records from the program's start, until this is called.
void stop_profiler(const Device& device);

/// Calls `plan` once, in an NVTX range of this name. Checks the outputs.
Findings profile(Testbed& testbed, const Plan& plan, const std::string& name);

}  // namespace tcbench
