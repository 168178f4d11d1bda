#pragma once

#include "benchmarks/google_flags.h"
#include "init/options.h"
#include "utils/errors.h"

namespace tcbench {

/// Selects the cases, runs them under Google Benchmark, and reports. Whatever it throws, the rows
/// that were finished have been written.
ExitStatus run_cases(const std::string& program, const Options& options, const GoogleFlags& flags);

}  // namespace tcbench
