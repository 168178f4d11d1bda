#pragma once

// Google Benchmark 1.8 replaced a run's error fields; these work with both kinds.

#include <benchmark/benchmark.h>

#include <string>

namespace tcbench {

using Run = benchmark::BenchmarkReporter::Run;

template <class RunType = Run>
void set_error(RunType& run, const std::string& message) {
  if constexpr (requires { run.error_occurred; }) {
    run.error_occurred = true;
    run.error_message = message;
  } else {
    run.skipped = decltype(run.skipped)::SkippedWithError;
    run.skip_message = message;
  }
}

/// Empty for a run that did not fail.
template <class RunType = Run>
std::string error_of(const RunType& run) {
  if constexpr (requires { run.error_occurred; }) {
    return run.error_message;
  } else {
    return run.skip_message;
  }
}

}  // namespace tcbench
