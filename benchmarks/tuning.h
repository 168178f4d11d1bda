#pragma once

#include <optional>

#include "benchmarks/validation/validator.h"

namespace tcbench {

struct Tuned {
  Plan plan;
  bool is_validated;  ///< A lone plan is not.
};

/// The fastest of a kernel's plans that validates, or nothing if it offers none. If all of several
/// fail, this throws the first one's failure.
std::optional<Tuned> tune(Testbed& testbed, const Kernel& kernel);

/// The indexes of `plans`, fastest first, without those that fail to run.
std::vector<std::size_t> rank(Testbed& testbed, const std::vector<Plan>& plans);

/// Why `attempt` failed, or nothing. It rethrows where the failure has cost the GPU's context.
std::optional<std::string> failure_of(const Device& device, const Step& attempt);

}  // namespace tcbench
