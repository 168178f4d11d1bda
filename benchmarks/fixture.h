#pragma once

#include "benchmarks/worker/supervisor.h"

namespace tcbench {

/// Registers a Google Benchmark fixture for the case. Both arguments must outlive the run.
void register_case(Supervisor& supervisor, Case& subject);

}  // namespace tcbench
