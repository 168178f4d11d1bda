#pragma once

#include <optional>

#include "benchmarks/validation/validator.h"

namespace tcbench {

/// The fastest of a kernel's plans that validates, or nothing if it offers none. A lone plan is
/// returned unchecked. If all of several fail, this throws the first one's failure.
std::optional<Plan> tune(Testbed& testbed, const Kernel& kernel);

/// The indexes of `plans`, fastest first, without those that fail to run.
std::vector<std::size_t> rank(Testbed& testbed, const std::vector<Plan>& plans);

/// Runs every check that needs no timing.
Accuracy validate(Testbed& testbed, const Plan& plan);

/// Why `attempt` failed, or nothing. It rethrows where the failure has cost the GPU's context.
std::optional<std::string> failure_of(const Device& device, const Step& attempt);

}  // namespace tcbench
