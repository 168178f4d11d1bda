#pragma once

#include "benchmarks/case.h"
#include "init/options.h"

namespace tcbench {

/// A shell command that runs this case alone, on the same inputs.
std::string repeat_command(const std::string& program, const Options& options, const Case& subject);

}  // namespace tcbench
