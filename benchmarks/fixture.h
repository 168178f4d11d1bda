#pragma once

#include "benchmarks/runner.h"

namespace tcbench {

/// Registers a Google Benchmark fixture for the case. Both arguments must outlive the run.
void register_case(Runner& runner, Case& subject);

}  // namespace tcbench
